// The runs of the operation: which gate each has, and what each is held to.
import { PART_FILES } from "../../ffi/build.ts";
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { IS_MACOS, OWN_UID } from "../../ffi/system.ts";
import type { Define } from "../define/define.ts";
import { type Observe, OBSERVE_MODES, type Progress, type Settings } from "../define/settings.ts";
import type { Recording } from "../journal/journal.ts";
import type { Tree } from "../journal/tree/tree.ts";
import { judgedBetweenStores } from "../judge/rules/mapped_files.ts";
import type { CommandSetting } from "../process/command.ts";
import { describeEnding, showOutput } from "../process/ending.ts";
import { GateDenied } from "../process/keeper.ts";
import { oddStopOf, refuseTrouble } from "../process/server_trouble.ts";
import type { CommandRunner } from "../record/command_runner.ts";
import type { Injector } from "../record/injector.ts";
import { reconcile } from "../record/reconcile.ts";
import { record, type ServedRecording } from "../record/record.ts";
import type { KillSwitch } from "../record/recorder.ts";
import type { Baseline } from "../state/disk/read_changes.ts";
import type { Snapshot } from "../state/disk/read_tree.ts";
import type { Spool } from "../state/disk/stores.ts";
import type { HeldState } from "../state/held_state.ts";
import { RealDirectoryWatch } from "../state/real_changes.ts";
import { NeedsRealDirectory } from "../state/state_directory.ts";
import { realPath } from "../support/places.ts";
import { withAdviceFor } from "../support/platform.ts";
import { Refusal } from "../support/refusal.ts";
import { quoted } from "../support/words.ts";

export interface OperationPlan {
  define: Define;
  settings: Settings;
  state: HeldState;
  commands: CommandRunner;
  setting: CommandSetting;
  /** What setup left. */
  start: Snapshot;
  spool: Spool;
  shimPath: string;
  progress(progress: Progress): void;
}

const UNSEEN: Refusal["reason"][] = ["no_shim_marker", "state_changed_unaccounted", "state_changed_without_ops"];

export function isChecked({ check, recovery }: Define): boolean {
  return check !== undefined || recovery !== undefined;
}

/** The gate that is tried first. */
export function observeModeOf({ observe }: Settings): Observe {
  return IS_MACOS ? "wrappers" : OBSERVE_MODES.find((mode) => mode === observe) ?? "syscalls";
}

export class OperationRunner {
  /** The gate in use, which the first run may have had to change. */
  observe: Observe;
  /** The first run, even where it was then refused. */
  recording?: Recording;
  isReconciled = false;
  readonly plan: OperationPlan;
  /** What the last run started from. In a private copy, all that it changed has a change time from `since` on. */
  #last?: { start: Snapshot; since?: bigint; real?: RealDirectoryWatch };
  #makeSurvey?: () => Injector;

  constructor(plan: OperationPlan) {
    this.plan = plan;
    this.observe = observeModeOf(plan.settings);
  }

  /** It must end as expected, print the marker, and reconcile with the disk. The survey is shown its calls. */
  recordFirst(makeSurvey?: () => Injector): Promise<Recording> {
    this.#makeSurvey = makeSurvey;
    return this.#accept(
      async () => this.recording = await this.#runWithAnyGate(),
      "recording_run_failed",
      "With no crash",
    );
  }

  /** A later whole run, held to the same. */
  recordWhole(): Promise<Recording> {
    return this.#accept(() => this.#run(), "baseline_run_failed", "Run a second time from the same state");
  }

  /** A later run that is to be killed. Where it is, `left` is what is then on disk. */
  async recordUntilKilled(killSwitch: KillSwitch): Promise<{ run: Recording; left: Tree } | undefined> {
    const run = await this.#run(killSwitch);
    return run.wasKilled ? { run, left: await this.#readAfter(run) } : undefined;
  }

  #run(killSwitch?: KillSwitch): Promise<ServedRecording> {
    const { define, settings, state, commands, setting, start, spool, shimPath, progress } = this.plan;
    return commands.startingOver(async () => {
      state.outside.putBackOperation();
      const from = this.#last ? state.reset(start.tree) : start;
      const { directory } = state, isCopy = directory.isolation === "private-copy";
      const since = isCopy ? directory.area.nextChangeTime() : undefined;
      const real = isCopy && !killSwitch ? new RealDirectoryWatch(directory, since!, spool) : undefined;
      this.#last = { start: from, since, real };
      const recording = await record({
        ...{ argv: define.operation, marker: define.marker, observe: this.observe, start: from },
        ...{ shimPath, directory, spool, killSwitch, watchdog: state.watchdog },
        setting: { ...setting, server: commands.serverLaunch(commands.server?.onCleanState(!this.recording)) },
        seesReads: !this.recording && define.judge !== "check",
        injector: this.recording || this.observe === "wrappers" ? undefined : this.#makeSurvey?.(),
        keepsStdout: isChecked(define),
        trapsStoresTo: await judgedBetweenStores(define, from.tree),
        noHooks: settings.noHooks,
        protect: define.protect.map((path) => fromText(realPath(path))),
        guard: commands.newGuard("operation", { isOperation: true, seesEnds: true, seesReads: false }),
        onProgress: (done) => killSwitch || progress({ phase: "recording", done }),
      });
      const hasFailed = !recording.wasKilled && recording.ending.code !== define.expectedStatus;
      if (hasFailed && isCopy && !settings.privateCopy) {
        if (mayMissInodes(from.tree, recording.output)) {
          throw new NeedsRealDirectory("the operation failed there, perhaps because Git's index knows other inodes");
        }
        // The shim hears of no exec, and in an ordinary user's namespace a setuid program has no privileges.
        if (this.observe === "wrappers" && OWN_UID !== 0) {
          throw new NeedsRealDirectory("the operation failed there, perhaps for want of a setuid program");
        }
      }
      return recording;
    });
  }

  async #runWithAnyGate(): Promise<ServedRecording> {
    const { define, settings, setting: { warn }, progress } = this.plan;
    const runAgain = (observe: Observe, cause: string): Promise<Recording> => {
      warn(`${cause} --observe ${this.observe = observe}`);
      return this.#run();
    };
    progress({ phase: "recording" });
    let recording: Recording;
    try {
      recording = await this.#run();
    } catch (error) {
      if (!(error instanceof GateDenied)) throw error;
      if (settings.observe || settings.oracle) throw gateDenied(error);
      return await runAgain("wrappers", `The kernel gate is denied here (${error.message}), so Sideeye fell back to`);
    }
    const isShimAtFault = recording.ending.code !== define.expectedStatus && recording.output.includes(PART_FILES.shim);
    if (!isShimAtFault || this.observe !== "syscalls") return recording;
    return await runAgain("supervised", "The operation cannot load the shim, so it ran again with");
  }

  async #accept(run: () => Promise<ServedRecording>, ifFailed: Refusal["reason"], which: string): Promise<Recording> {
    const { define, state, commands: { server }, setting: { slicer, warn } } = this.plan;
    try {
      const recording = await run(), { real } = this.#last!, changed = real && await slicer.run(real.findChange());
      if (changed) throw realDirectoryChanged(changed);
      refuseTrouble(recording.server, "operation", ifFailed, which);
      const oddStop = oddStopOf(recording.server);
      if (oddStop) warn(oddStop, "server's stop");
      if (server) server.usualSeconds ||= recording.seconds!;
      if (recording.ending.code !== define.expectedStatus) throw runFailed(ifFailed, which, define, recording, !!real);
      reconcile(recording, await this.#readAfter(recording));
      this.isReconciled = true;
      if (define.marker !== undefined && recording.markerPoint === undefined) {
        throw markerNeverSeen(define.marker, recording);
      }
      return recording;
    } catch (error) {
      const wasUnseen = this.observe === "wrappers" && error instanceof Refusal && UNSEEN.includes(error.reason);
      if (wasUnseen && this.#last) await state.keepChangesSince(this.#last.start.tree);
      throw withAdviceFor(error);
    }
  }

  async #readAfter(recording: Recording): Promise<Tree> {
    const { start, since } = this.#last!;
    return (await this.plan.state.read(recording.final, baselineOf(start, since, recording))).tree;
  }
}

/** Nobody else knows a private copy, so a file there with an old change time is as it was, unless it was mapped. */
export function baselineOf(start: Snapshot, since: bigint | undefined, run: Recording): Baseline | undefined {
  return since === undefined || run.mapped.length || run.observe === "wrappers" ? undefined : { start, since };
}

/** Some of Git's commands refuse a file whose inode is not the one in the index. */
function mayMissInodes(state: Tree, output: string): boolean {
  return state.lookup(".git") !== undefined || /does not match index|not uptodate/.test(output);
}

function realDirectoryChanged(path: Bytes): Refusal {
  return new Refusal(
    "state_changed_unaccounted",
    `While the operation ran in a private copy, another program changed the real ${quoted(path)}`,
    "That change is safe. If it was your own, run the same command again. If a service writes for the operation, have " +
      "the operation start that service.",
  );
}

function gateDenied(error: GateDenied): Refusal {
  return new Refusal(
    "platform_unsupported",
    `The kernel gate is denied here (${error.message})`,
    "Allow ptrace (in Docker: --cap-add SYS_PTRACE), or use --observe wrappers without --oracle.",
  );
}

export function runFailed(
  reason: Refusal["reason"],
  which: string,
  define: Define,
  { ending, output, mapped }: Recording,
  isCopy: boolean,
): Refusal {
  const expected = define.expectedStatus ? `, not ${define.expectedStatus},` : "";
  return new Refusal(
    reason,
    `${which}, the operation ${describeEnding(ending)}${expected}${showOutput(output)}`.replace(",.", "."),
    reason === "baseline_run_failed"
      ? "It depends on something outside the state that the first run changed. Put that in the state."
      : `Make it succeed by hand in "${define.cwd}" after setup` +
        (ending.code === undefined
          ? "."
          : `, or, if that status means success, set expected_status = ${ending.code}.`) +
        (isCopy ? " If it does succeed, try --in-place." : "") +
        (mapped.length
          ? " It maps a file for writing, which Sideeye keeps read-only between stores. A program can notice that if it " +
            "reads /proc/self/maps, ignores SIGSEGV or SIGTRAP, or keeps a signal stack or a robust mutex in the mapping."
          : ""),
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
