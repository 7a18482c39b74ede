// Judges a recording's worlds, from its journal or by a real kill at each point.
import { toText } from "../../ffi/bytes.ts";
import type { Lab } from "../lab.ts";
import { baselinePoint, type Journal, type Recording } from "../record/journal.ts";
import { Refusal } from "../refusal.ts";
import { quoted, some } from "../words.ts";
import { judgeJournal, touchedPaths } from "./built_in.ts";
import { examineWorlds } from "./examine_worlds.ts";
import { Examiner } from "./examiner.ts";
import { learnUnstablePaths } from "./real_kills.ts";
import { Rulebook } from "./rulebook.ts";
import { covers, sortWindows, type Window } from "./windows.ts";

export { judgeByKilling } from "./real_kills.ts";

/** A recording, with the judges that are ready for it. */
export interface Trial {
  recording: Recording;
  rulebook: Rulebook;
  examiner: Examiner;
}

export interface Judgement {
  windows: Window[];
  /** The run in which a failing world arose. */
  journalAt(point: number): Journal;
  /** Whether the worlds came from real kills. */
  isReal: boolean;
}

export async function prepareTrial(lab: Lab, recording: Recording): Promise<Trial> {
  const { define, facts } = lab;
  if (!recording.calls.length) throw nothingCouldFail("The operation made no call that changes the state", recording);
  if (facts.strategy === "rerun") await learnUnstablePaths(lab, recording);
  if (facts.strategy === "rerun" && (lab.options.jobs ?? 1) > 1) {
    lab.warn("--jobs has no effect on --strategy rerun, whose checks see what each real kill left");
  }
  const judgesCreated = define.invariants.includes("created");
  const rulebook = new Rulebook(recording.start, recording.final, {
    scratch: define.scratch,
    judgesCreated,
    unstable: facts.unstable,
  });
  facts.touched = await lab.setting.pace.run(touchedPaths(recording));
  facts.rulebook = rulebook;
  const examiner = new Examiner(lab, recording, facts.touched);
  await examiner.prepare();
  return { recording, rulebook, examiner };
}

/** With `only`, just those points are judged. */
export async function judgeFromJournal(
  lab: Lab,
  { recording, rulebook, examiner }: Trial,
  only?: number[],
): Promise<Judgement> {
  lab.progress({ phase: "judging" });
  const builtIn = await lab.setting.pace.run(judgeJournal(recording, rulebook, lab.facts.touched));
  const keepBuiltIn = (error: unknown): never => {
    const [window] = builtIn;
    if (window && error instanceof Refusal) {
      lab.warn(
        `Without the check this is a FAIL: at crash point ${window.first}, ${
          quoted(window.subject!)
        } is ${window.rule}`,
      );
    }
    throw error;
  };
  const examined = examiner.hasCheck || examiner.reruns
    ? await examineWorlds(lab, recording, examiner, only).catch(keepBuiltIn)
    : [];
  lab.facts.explored = only?.length ?? baselinePoint(recording);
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
