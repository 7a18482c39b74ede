// Judges a recording's worlds, from its journal or by a real kill at each point.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import type { Lab } from "../lab.ts";
import { baselinePoint, type Call, type Journal, type Recording } from "../record/journal.ts";
import { Refusal } from "../refusal.ts";
import { diffTrees } from "../tree/diff.ts";
import { some } from "../words.ts";
import { judgeJournal, judgeTree, touchedPaths } from "./built_in.ts";
import { examineWorlds } from "./examine_worlds.ts";
import { Examiner } from "./examiner.ts";
import { isBuiltIn, Rulebook } from "./rulebook.ts";
import { covers, sortWindows, type Violation, type Window, WindowLog } from "./windows.ts";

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

const KILL_ATTEMPTS = 3;

export async function prepareTrial(lab: Lab, recording: Recording): Promise<Trial> {
  const { define, facts } = lab;
  if (!recording.calls.length) throw nothingCouldFail("The operation made no call that changes the state", recording);
  if (facts.strategy === "rerun") {
    const second = await lab.recordSecond();
    facts.unstable = new Set(diffTrees(recording.final, second.final).map(({ path }) => path));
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
  const examined = examiner.hasCheck || examiner.reruns ? await examineWorlds(lab, recording, examiner, only) : [];
  lab.facts.explored = only?.length ?? baselinePoint(recording);
  const windows = [...builtIn, ...examined].filter((window) => only?.some((point) => covers(window, point)) ?? true);
  return { windows: sortWindows(windows), journalAt: () => recording, isReal: false };
}

export async function judgeByKilling(lab: Lab, { recording, rulebook, examiner }: Trial): Promise<Judgement> {
  const total = baselinePoint(recording), log = new WindowLog(), journals = new Map<number, Journal>();
  const kindsSeen = new Set<string>(), keyOf = ({ rule, subject }: Violation): Bytes => subject ?? `/${rule}`;
  lab.facts.explored = 0;
  for (let point = 1; point <= total; point++) {
    lab.progress({ phase: "judging", done: point - 1, total });
    const { run, journal } = point < total
      ? await killAt(lab, recording, point)
      : { run: await lab.recordSecond(), journal: recording };
    const { tree } = await lab.state.read(run.final);
    const builtIn = point < total ? judgeTree(tree, rulebook, run.markerPoint !== undefined) : [];
    const violations = [...builtIn, ...await examiner.examine(() => lab.state.show(tree))];
    const found = new Map(violations.map((violation) => [keyOf(violation), violation]));
    for (const key of new Set([...log.openKeys, ...found.keys()])) log.set(key, point, found.get(key));
    // Only the first failure of each kind is reported, so only its run is kept.
    for (const kind of violations.map(({ rule }) => isBuiltIn(rule) ? "built in" : rule)) {
      if (!kindsSeen.has(kind)) journals.set(point, journal);
      kindsSeen.add(kind);
    }
    lab.facts.distinctWorlds = ++lab.facts.explored;
  }
  return { windows: log.close(total), journalAt: (point) => journals.get(point) ?? recording, isReal: true };
}

/** The journal is the killed run's up to the point, and goes on as the whole run did. */
async function killAt(lab: Lab, whole: Recording, point: number): Promise<{ run: Recording; journal: Journal }> {
  for (let attempt = 1;; attempt++) {
    let stopped: Call | undefined;
    const run = await lab.recordAgain({ beforeCall: (next, at) => (stopped = next, at === point) });
    if (run.wasKilled) {
      return {
        run,
        journal: { ...run, final: whole.final, calls: [...run.calls, stopped!, ...whole.calls.slice(point)] },
      };
    }
    if (attempt < KILL_ATTEMPTS) continue;
    throw new Refusal(
      "kill_did_not_land",
      `The operation made ${whole.calls.length} calls in its first run, but ${KILL_ATTEMPTS} later runs ended before call ${point}`,
      "Its calls vary from run to run. The default strategy judges one run, and needs no repeat.",
    );
  }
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
