// The workspace's runs of the operation: which gate each has, and what each is held to.
import { PART_FILES } from "../../ffi/build.ts";
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import type { FileStatus } from "../../ffi/files.ts";
import { describeEnding, showOutput } from "../process/ending.ts";
import { GateDenied } from "../process/keeper.ts";
import type { Define } from "../define/define.ts";
import type { Workspace } from "./workspace.ts";
import type { Progress } from "../define/options.ts";
import { withAdviceFor } from "../support/platform.ts";
import type { Recording } from "../journal/journal.ts";
import { reconcile } from "../record/reconcile.ts";
import { record } from "../record/record.ts";
import type { KillSwitch } from "../record/recorder.ts";
import { Refusal } from "../support/refusal.ts";
import { OWN_UID } from "../state/disk/access.ts";
import { realPath } from "../support/places.ts";
import type { Snapshot } from "../state/disk/read_tree.ts";
import { findRealChange } from "../state/real_changes.ts";
import { NeedsRealDirectory } from "../state/state_directory.ts";
import type { Spool } from "../state/disk/stores.ts";
import type { Inode, Tree } from "../journal/tree/tree.ts";
import { quoted } from "../support/words.ts";

export function furnish(
  bench: Pick<Workspace, "define" | "options" | "facts" | "work" | "state" | "setting" | "commands">,
  start: Snapshot,
  spool: Spool,
  shimPath: string,
): Workspace {
  const { define, options, facts, state, setting, commands } = bench;
  const progress = (progress: Progress): void => options.onProgress?.(progress);
  let isFirstRun = true, lastStart = start;
  /** In a private copy: the change time that everything which the last run changed has reached. */
  let since: bigint | undefined;

  const run = (killSwitch?: KillSwitch): Promise<Recording> =>
    commands.startingOver(async () => {
      state.outside.putBackOperation();
      lastStart = isFirstRun ? start : state.reset(start.tree);
      isFirstRun = false;
      const { directory } = state, isCopy = directory.isolation === "private-copy";
      since = isCopy ? directory.area.nextChangeTime() : undefined;
      const recording = await record({
        argv: define.operation,
        marker: define.marker,
        observe: facts.observe,
        shimPath,
        directory,
        watchdog: state.watchdog,
        protect: define.protect.map((path) => fromText(realPath(path))),
        start: lastStart,
        spool,
        setting,
        killSwitch,
        guard: commands.newGuard("operation", { isOperation: true, seesEnds: true, seesReads: false }),
        onProgress: (done) => killSwitch || progress({ phase: "recording", done }),
      });
      // The shim hears of no exec, and in an ordinary user's namespace a setuid program has no privileges.
      const hasFailed = !recording.wasKilled && recording.ending.code !== define.expectedStatus;
      if (hasFailed && isCopy && facts.observe === "wrappers" && OWN_UID !== 0 && !options.privateCopy) {
        throw new NeedsRealDirectory("the operation failed there, perhaps for want of a setuid program");
      }
      return recording;
    });

  const refuseRealChange = async (): Promise<void> => {
    const { directory } = state;
    if (directory.isolation !== "private-copy") return;
    const path = await setting.slicer.run(findRealChange(directory.root, directory.real!.tree, since!));
    if (path !== undefined) throw realDirectoryChanged(path);
  };

  /** Nobody else knows the copy, so a file there with an old change time is as it was, unless it was mapped. */
  const readAfter = async (recording: Recording): Promise<Tree> => {
    const trustsTimes = since !== undefined && !recording.mapped.length && recording.observe !== "wrappers";
    const unchanged = ({ identity, ctime }: FileStatus): Inode | undefined =>
      ctime < since! ? lastStart.tree.find(lastStart.known.get(identity) ?? -1) : undefined;
    return (await state.read(recording.final, trustsTimes ? { unchanged } : {})).tree;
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
    await refuseRealChange();
    if (recording.ending.code !== define.expectedStatus) throw runFailed(ifFailed, which, define, recording);
    reconcile(recording, await readAfter(recording));
    facts.isReconciled = true;
    if (define.marker !== undefined && recording.markerPoint === undefined) {
      throw markerNeverSeen(define.marker, recording);
    }
    return recording;
  };

  const advising = (run: () => Promise<Recording>) => (): Promise<Recording> =>
    run().catch((error) => Promise.reject(withAdviceFor(error)));

  return {
    ...bench,
    warn: setting.warn,
    progress,
    recordFirst: advising(async () =>
      accept(facts.recording = await runWithAnyGate(), "recording_run_failed", "With no crash")
    ),
    recordSecond: advising(async () =>
      accept(await run(), "baseline_run_failed", "Run a second time from the same state")
    ),
    recordAgain: run,
  };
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
