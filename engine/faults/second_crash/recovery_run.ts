// The check on a crashed world, recorded like an operation: whatever it repairs there can be crashed in its turn.
import { toText } from "../../../ffi/bytes.ts";
import type { Recording } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { violationOfCheck } from "../../judge/checks/check_runner.ts";
import type { Circumstances } from "../../judge/checks/circumstances.ts";
import { ownSlot } from "../../judge/checks/check_slots.ts";
import { changesOf } from "../../judge/rules/changes.ts";
import { isRebuilt, unseenStoresIn } from "../../judge/rules/mapped_files.ts";
import { Policy } from "../../judge/rules/policy.ts";
import { describeFailure } from "../../judge/rules/windows.ts";
import { reconcile } from "../../record/reconcile.ts";
import type { KillSwitch } from "../../record/recorder.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Trial } from "../../workspace/trial_runner.ts";
import type { Crash, Exploration } from "../model/fault_model.ts";

export function runRecovery(
  { workspace, checks }: Exploration,
  world: Tree,
  circumstances: Circumstances,
  killSwitch?: KillSwitch,
): Promise<Trial> {
  const trapsStoresTo = (path: string): boolean => !isRebuilt(path);
  return workspace!.trials.run(ownSlot(checks!), {
    ...checks!.recordable(circumstances),
    world,
    killSwitch,
    trapsStoresTo,
  });
}

/** It must pass, as it did when it was not recorded, and all that it changed must have been seen. */
export async function recordRecovery(exploration: Exploration, crash: Crash): Promise<Trial> {
  const trial = await runRecovery(exploration, crash.world(), crash.circumstances), { run, left } = trial;
  const failure = violationOfCheck(run), unseen = run.storedUnseen.filter((path) => !isRebuilt(path));
  if (failure) {
    throw new Refusal(
      "baseline_run_failed",
      `The world of crash point ${crash.point} held, but when that was recorded, ${describeFailure(failure)}`,
      "The check may be flaky, or may need ptrace for itself. If it is only slower when recorded, raise --timeout.",
    );
  }
  if (unseen.length) {
    throw new Refusal(
      "unsupported_syscall_observed",
      `While the check ran, ${unseenStoresIn(unseen.map(toText))}`,
      "Use --observe syscalls on a Linux that allows ptrace, or drop --depth 2.",
    );
  }
  reconcile(run, left.tree);
  return trial;
}

/** Only the commands judge a recovery's worlds: the built-in rules know nothing of what it is to leave. */
export async function explorationOf(first: Exploration, crash: Crash, recording: Recording): Promise<Exploration> {
  const policy = new Policy(recording, await first.slicer.run(changesOf(recording)), { judge: "check" });
  return { ...first, recording, policy, circumstances: crash.circumstances };
}
