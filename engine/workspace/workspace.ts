// Everything that one exploration holds: the locked state after setup, and the means to run the operation in it.
import { fromText, toText } from "../../ffi/bytes.ts";
import { BY_PATH, close, Open, tryOpen } from "../../ffi/files.ts";
import { withHelper } from "../../ffi/helper.ts";
import type { NativeParts } from "../../ffi/native_parts.ts";
import { ownEnvironment } from "../../ffi/process.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { describeEnding, showOutput } from "../process/ending.ts";
import { commandEnvironment } from "../support/environment.ts";
import type { CommandSetting } from "../process/command.ts";
import { verifyApparatus } from "../define/apparatus.ts";
import type { Define } from "../define/define.ts";
import { furnish } from "./operation_runner.ts";
import { DEFAULT_TIMEOUT_SECONDS, type Options, type Progress, refuseBadOptions } from "../define/options.ts";
import { TimeSlicer } from "../support/time_slicer.ts";
import { dirname, resolve } from "../support/paths.ts";
import { refuseMissingGate, refuseOtherPlatforms } from "../support/platform.ts";
import { CommandRunner } from "../record/command_runner.ts";
import type { Recording } from "../journal/journal.ts";
import type { KillSwitch } from "../record/recorder.ts";
import { Refusal } from "../support/refusal.ts";
import type { Facts } from "../report/facts.ts";
import { refuseUnsafeState, surroundings } from "../state/unsafe_states.ts";
import { HeldState, type Holding } from "../state/held_state.ts";
import { makeLastingDirectory, makeWorkDirectory, realPath, workPath } from "../support/places.ts";
import { storagePathOf } from "../state/private_copy.ts";
import type { Snapshot } from "../state/disk/read_tree.ts";
import { Spool } from "../state/disk/stores.ts";
import { some } from "../support/words.ts";

export interface Workspace {
  readonly define: Define;
  readonly options: Options;
  readonly facts: Facts;
  readonly work: string;
  readonly state: HeldState;
  readonly setting: CommandSetting;
  readonly commands: CommandRunner;
  warn(warning: string, topic?: string): void;
  progress(progress: Progress): void;
  /** The first run: it must end as expected, print the marker, and reconcile with the disk. */
  recordFirst(): Promise<Recording>;
  /** A later whole run, held to the same. */
  recordSecond(): Promise<Recording>;
  /** A later run from the starting state, to be killed. */
  recordAgain(killSwitch: KillSwitch): Promise<Recording>;
}

/** Validates, locks and sets up; runs `use`; and puts the state back, whatever happened. */
export async function withWorkspace<T>(
  define: Define,
  options: Options,
  facts: Facts,
  use: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  facts.define = define;
  refuseOtherPlatforms();
  refuseBadOptions(options);
  refuseMissingGate(options);
  if (IS_MACOS) facts.observe = "wrappers";
  const slicer = new TimeSlicer(options), warn = facts.warn.bind(facts);
  return await withHelper(async (parts) => {
    const work = workPath(options.work), statePath = realPath(define.state);
    refuseUnsafeState(statePath, surroundings(work, dirname(dirname(parts.helper)), options.stateUnder));
    const inherited = options.environment
      ? Object.entries(options.environment).map((pair) => fromText(pair.join("=")))
      : ownEnvironment();
    const environment = commandEnvironment(inherited, define.env, statePath);
    verifyApparatus(define, environment, ["env"]);
    const timeoutSeconds = options.timeout ?? DEFAULT_TIMEOUT_SECONDS;
    const setting = { keeperPath: parts.keeper, environment, cwd: define.cwd, timeoutSeconds, slicer, warn };
    makeWorkDirectory(work);
    const spool = Spool.temporary(work), shim = openShim(options, parts);
    try {
      options.signal?.throwIfAborted();
      options.onProgress?.({ phase: "copying" });
      const holding: Holding = {
        ...{ lasting: makeLastingDirectory(work), work, keeperPath: parts.keeper, spool, slicer, warn },
        isolation: options.privateCopy ? "private-copy" : options.inPlace ? "in-place" : undefined,
        onIsolation: (isolation, cause) => facts.isolation = { isolation, cause },
        onOutside: (restored, made) => {
          facts.outside = { restored, made };
          // An aborted run has no report to name them.
          if (!options.signal?.aborted) return;
          if (restored.length) warn(`Put back outside the state: ${some(restored.map(toText), 10)}`);
          if (made.length) warn(`New outside the state, and left there: ${some(made.map(toText), 10)}`);
        },
      };
      return await HeldState.during(statePath, holding, async (state) => {
        const commands = new CommandRunner(state, setting, shim.path);
        const bench = { define, options, facts, work, state, setting, commands };
        try {
          return await use(furnish(bench, await setUp(bench), spool, shim.path));
        } finally {
          commands.close();
          options.onProgress?.({ phase: "restoring" });
        }
      });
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
  return { path: !IS_MACOS && /[\s:]/.test(path) ? `/proc/${Deno.pid}/fd/${fd}` : path, close: () => close(fd) };
}

async function setUp(
  { define, options, state, setting, commands }: Pick<
    Workspace,
    "define" | "options" | "state" | "setting" | "commands"
  >,
): Promise<Snapshot> {
  if (options.freshState) state.empty();
  if (define.setup) {
    options.onProgress?.({ phase: "setup" });
    const { ending, output } = await commands.run("setup", define.setup);
    if (ending.code !== 0) {
      throw new Refusal(
        "setup_failed",
        `The setup ${describeEnding(ending)}${showOutput(output)}`,
        `Run it by hand in "${define.cwd}" with SIDEEYE_STATE_DIR${
          Object.keys(define.env).length ? " and the define's env" : ""
        } set, and correct it. It starts from what the state holds now.`,
        ending,
      );
    }
  }
  verifyApparatus(
    define,
    setting.environment,
    ["preload", "pythonpath"],
    (path) => storagePathOf(state.directory, path),
  );
  return await state.readStart(define.setup !== undefined || options.freshState === true);
}
