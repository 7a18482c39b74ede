// Everything that one exploration holds: the locked state after setup, and the means to run the operation in it.
import { PART_FILES } from "../ffi/build.ts";
import { fromText } from "../ffi/bytes.ts";
import { BY_PATH, close, Open, tryOpen } from "../ffi/files.ts";
import { withHelper } from "../ffi/helper.ts";
import type { NativeParts } from "../ffi/native_parts.ts";
import { ownEnvironment } from "../ffi/process.ts";
import { describeEnding, showOutput } from "./commands/ending.ts";
import { GateDenied } from "./commands/keeper.ts";
import { type CommandSetting, runCommand, withVariables } from "./commands/runner.ts";
import { verifyApparatus } from "./define/apparatus.ts";
import type { Define } from "./define/define.ts";
import { DEFAULT_TIMEOUT_SECONDS, type Options, type Progress, refuseBadOptions } from "./options.ts";
import { Pace } from "./pace.ts";
import { dirname, resolve } from "./paths.ts";
import type { Recording } from "./record/journal.ts";
import { reconcile } from "./record/reconcile.ts";
import { record } from "./record/record.ts";
import type { KillSwitch } from "./record/recorder.ts";
import { Refusal } from "./refusal.ts";
import type { Facts } from "./report/facts.ts";
import { refuseUnsafeState, surroundings } from "./state/guard.ts";
import { HeldState } from "./state/held_state.ts";
import { makeLastingDirectory, makeWorkDirectory, realPath, workPath } from "./state/places.ts";
import type { Snapshot } from "./state/read_tree.ts";
import { Spool } from "./state/stores.ts";

export interface Lab {
  readonly define: Define;
  readonly options: Options;
  readonly facts: Facts;
  readonly work: string;
  readonly state: HeldState;
  readonly setting: CommandSetting;
  warn(warning: string, topic?: string): void;
  progress(progress: Progress): void;
  /** The first run: it must end as expected, print the marker, and reconcile with the disk. */
  recordFirst(): Promise<Recording>;
  /** A later whole run, held to the same. */
  recordSecond(): Promise<Recording>;
  /** A later run from the starting state, to be killed. */
  recordAgain(killSwitch: KillSwitch): Promise<Recording>;
}

export function refuseOtherPlatforms(): void {
  if (Deno.build.os === "linux") return;
  throw new Refusal(
    "platform_unsupported",
    `Sideeye does not run on ${Deno.build.os}`,
    "Run it on Linux, or in a Linux container.",
  );
}

/** Validates, locks and sets up; runs `use`; and puts the state back, whatever happened. */
export async function inLab<T>(
  define: Define,
  options: Options,
  facts: Facts,
  use: (lab: Lab) => Promise<T>,
): Promise<T> {
  facts.define = define;
  refuseOtherPlatforms();
  refuseBadOptions(options);
  if (define.invariants.includes("durable")) {
    throw new Refusal(
      "define_invalid",
      'The invariant "durable" is about power loss, and this version models only a killed process',
      "Remove it. To hold the program to what it claims, set a marker.",
    );
  }
  const pace = new Pace(options), warn = facts.warn.bind(facts);
  return await withHelper(async (parts) => {
    const work = workPath(options.work), statePath = realPath(define.state);
    refuseUnsafeState(statePath, surroundings(work, dirname(dirname(parts.helper)), options.stateUnder));
    const inherited = options.environment
      ? Object.entries(options.environment).map((pair) => fromText(pair.join("=")))
      : ownEnvironment();
    const environment = withVariables(inherited, { SIDEEYE_STATE_DIR: fromText(statePath) });
    verifyApparatus(define, environment, ["env"]);
    const timeoutSeconds = options.timeout ?? DEFAULT_TIMEOUT_SECONDS;
    const setting = { keeperPath: parts.keeper, environment, cwd: define.cwd, timeoutSeconds, pace, warn };
    makeWorkDirectory(work);
    const spool = Spool.temporary(work), shim = openShim(options, parts);
    try {
      options.signal?.throwIfAborted();
      options.onProgress?.({ phase: "copying" });
      return await HeldState.during(
        statePath,
        { lasting: makeLastingDirectory(work), spool, pace, warn, setup: define.setup, cwd: define.cwd },
        async (state) => {
          try {
            const start = await setUp(define, options, state, setting);
            return await use(furnish({ define, options, facts, work, state, setting }, start, spool, shim.path));
          } finally {
            options.onProgress?.({ phase: "restoring" });
          }
        },
      );
    } finally {
      spool.close();
      shim.close();
    }
  });
}

function openShim({ shim }: Options, parts: NativeParts): { path: string; close(): void } {
  if (shim === undefined) return { path: parts.shim, close: () => {} };
  const path = resolve(shim), fd = tryOpen(BY_PATH, fromText(path), Open.READ | Open.FOLLOW);
  if (fd < 0) {
    throw new Refusal(
      "environment",
      `The shim "${path}" cannot be read`,
      "Correct --shim, or drop it to use the built-in one.",
    );
  }
  // LD_PRELOAD splits its value at spaces and colons.
  return { path: /[\s:]/.test(path) ? `/proc/${Deno.pid}/fd/${fd}` : path, close: () => close(fd) };
}

async function setUp(define: Define, options: Options, state: HeldState, setting: CommandSetting): Promise<Snapshot> {
  if (options.freshState) state.empty();
  if (define.setup) {
    options.onProgress?.({ phase: "setup" });
    const { ending, output } = await runCommand("setup", define.setup, setting);
    if (ending.code !== 0) {
      throw new Refusal(
        "setup_failed",
        `The setup ${describeEnding(ending)}${showOutput(output)}`,
        `Run it by hand in "${define.cwd}" with SIDEEYE_STATE_DIR set, and correct it. It starts from what the state holds now.`,
        ending,
      );
    }
  }
  verifyApparatus(define, setting.environment, ["preload", "pythonpath"]);
  return await state.readStart();
}

function furnish(
  bench: Pick<Lab, "define" | "options" | "facts" | "work" | "state" | "setting">,
  start: Snapshot,
  spool: Spool,
  shimPath: string,
): Lab {
  const { define, options, facts, state, setting } = bench;
  const progress = (progress: Progress): void => options.onProgress?.(progress);
  let isFirstRun = true;

  const run = (killSwitch?: KillSwitch): Promise<Recording> => {
    const wasFirstRun = isFirstRun;
    isFirstRun = false;
    return record({
      argv: define.operation,
      marker: define.marker,
      observe: facts.observe,
      shimPath,
      root: state.root,
      protect: define.protect.map((path) => fromText(realPath(path))),
      start: wasFirstRun ? start : state.reset(start.tree),
      spool,
      setting,
      killSwitch,
      movedIn: (...arrival) => state.keep(...arrival),
      onProgress: (done) => killSwitch || progress({ phase: "recording", done }),
    });
  };

  const runWithAnyGate = async (): Promise<Recording> => {
    progress({ phase: "recording" });
    let recording: Recording;
    try {
      recording = await run();
    } catch (error) {
      if (!(error instanceof GateDenied)) throw error;
      if (options.observe || options.oracle) throw gateDenied(error);
      facts.warn(`The kernel gate is denied here (${error.message}), so Sideeye fell back to --observe wrappers`);
      facts.observe = "wrappers";
      return await run();
    }
    const isShimAtFault = recording.ending.code !== define.expectedStatus && recording.output.includes(PART_FILES.shim);
    if (!isShimAtFault || facts.observe !== "syscalls") return recording;
    facts.warn("The operation cannot load the shim, so it ran again with --observe supervised");
    facts.observe = "supervised";
    return await run();
  };

  const accept = async (recording: Recording, ifFailed: Refusal["reason"], which: string): Promise<Recording> => {
    if (recording.ending.code !== define.expectedStatus) throw runFailed(ifFailed, which, define, recording);
    reconcile(recording, (await state.read(recording.final)).tree);
    facts.isReconciled = true;
    if (define.marker !== undefined && recording.markerPoint === undefined) {
      throw markerNeverSeen(define.marker, recording);
    }
    return recording;
  };

  return {
    ...bench,
    warn: setting.warn,
    progress,
    recordFirst: async () => accept(facts.recording = await runWithAnyGate(), "recording_run_failed", "With no crash"),
    recordSecond: async () => accept(await run(), "baseline_run_failed", "Run a second time from the same state"),
    recordAgain: run,
  };
}

function gateDenied(error: GateDenied): Refusal {
  return new Refusal(
    "platform_unsupported",
    `The kernel gate is denied here (${error.message})`,
    "Allow ptrace (in Docker: --cap-add SYS_PTRACE), or use --observe wrappers without --oracle.",
  );
}

function runFailed(reason: Refusal["reason"], which: string, define: Define, { ending, output }: Recording): Refusal {
  const expected = define.expectedStatus ? `, not ${define.expectedStatus},` : "";
  return new Refusal(
    reason,
    `${which}, the operation ${describeEnding(ending)}${expected}${showOutput(output)}`.replace(",.", "."),
    reason === "baseline_run_failed"
      ? "It depends on something outside the state that the first run changed. Put that in the state."
      : `Make it succeed by hand in "${define.cwd}" after setup` +
        (ending.code === undefined ? "." : `, or, if that status means success, set expected_status = ${ending.code}.`),
  );
}

function markerNeverSeen(marker: string, { output }: Recording): Refusal {
  return new Refusal(
    "marker_never_observed",
    `The operation never printed the marker ${JSON.stringify(marker)} on stdout`,
    output.includes(marker)
      ? "It printed it on stderr, which claims nothing. Send it to stdout, or remove the marker."
      : "Set the marker to text that a successful run prints on stdout, or remove it.",
  );
}
