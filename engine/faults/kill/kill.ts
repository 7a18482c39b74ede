// Judges a recording's worlds, from its journal or by a real kill at each point.
import { toText } from "../../../ffi/bytes.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { baselinePoint, type Journal, type Recording } from "../../journal/journal.ts";
import { Refusal } from "../../support/refusal.ts";
import { quoted, some } from "../../support/words.ts";
import { judgeJournal, touchedPaths } from "../../judge/rules/built_in.ts";
import { examineWorlds } from "./check_worlds.ts";
import { CheckRunner } from "../../judge/checks/check_runner.ts";
import { learnUnstablePaths } from "../rerun/rerun.ts";
import { Rulebook } from "../../judge/rules/rulebook.ts";
import { covers, sortWindows, type Window } from "../../judge/rules/windows.ts";

export { judgeByKilling } from "../rerun/rerun.ts";

/** A recording, with the judges that are ready for it. */
export interface Trial {
  recording: Recording;
  rulebook: Rulebook;
  checks: CheckRunner;
}

export interface Judgement {
  windows: Window[];
  /** The run in which a failing world arose. */
  journalAt(point: number): Journal;
  /** Whether the worlds came from real kills. */
  isReal: boolean;
}

export async function prepareTrial(workspace: Workspace, recording: Recording): Promise<Trial> {
  const { define, facts } = workspace;
  if (!recording.calls.length) throw nothingCouldFail("The operation made no call that changes the state", recording);
  if (facts.strategy === "rerun") await learnUnstablePaths(workspace, recording);
  if (facts.strategy === "rerun" && (workspace.options.jobs ?? 1) > 1) {
    workspace.warn("--jobs has no effect on --strategy rerun, whose checks see what each real kill left");
  }
  const judgesCreated = define.invariants.includes("created");
  const rulebook = new Rulebook(recording.start, recording.final, {
    scratch: define.scratch,
    judgesCreated,
    unstable: facts.unstable,
  });
  facts.touched = await workspace.setting.slicer.run(touchedPaths(recording));
  facts.rulebook = rulebook;
  const checks = new CheckRunner(workspace, recording, facts.touched);
  await checks.prepare();
  return { recording, rulebook, checks };
}

/** With `only`, just those points are judged. */
export async function judgeFromJournal(
  workspace: Workspace,
  { recording, rulebook, checks }: Trial,
  only?: number[],
): Promise<Judgement> {
  workspace.progress({ phase: "judging" });
  const builtIn = await workspace.setting.slicer.run(judgeJournal(recording, rulebook, workspace.facts.touched));
  const keepBuiltIn = (error: unknown): never => {
    const [window] = builtIn;
    if (window && error instanceof Refusal) {
      workspace.warn(
        `Without the check this is a FAIL: at crash point ${window.first}, ${
          quoted(window.subject!)
        } is ${window.rule}`,
      );
    }
    throw error;
  };
  const examined = checks.hasCheck || checks.reruns
    ? await examineWorlds(workspace, recording, checks, only).catch(keepBuiltIn)
    : [];
  workspace.facts.explored = only?.length ?? baselinePoint(recording);
  const windows = [...builtIn, ...examined].filter((window) => only?.some((point) => covers(window, point)) ?? true);
  return { windows: sortWindows(windows), journalAt: () => recording, isReal: false };
}

export function nothingCouldFail(cause: string, { outsideWrites }: Recording, otherwise?: string): Refusal {
  return new Refusal(
    "nothing_could_fail",
    `${cause}, so nothing could fail`,
    outsideWrites.length
      ? `It wrote to ${some(outsideWrites.map(toText), 5)}. ${
        otherwise ?? "Set the state to the directory that holds what matters."
      }`
      : otherwise ?? "It wrote no file anywhere. Check that, after setup, the operation has something to change.",
  );
}
