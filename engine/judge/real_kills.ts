// The rerun strategy: the operation runs again for each point, and is really killed there.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Lab } from "../lab.ts";
import { baselinePoint, type Call, type Journal, type Recording } from "../record/journal.ts";
import { Refusal } from "../refusal.ts";
import { diffTrees } from "../tree/diff.ts";
import { judgeJournal, judgeTree } from "./built_in.ts";
import { needsNewState } from "./rulebook.ts";
import type { Judgement, Trial } from "./trial.ts";
import { type Violation, type Window, WindowLog } from "./windows.ts";

const KILL_ATTEMPTS = 3;
const MOST_EXTRA_RUNS = 12;

/** Runs the operation whole once more, and notes the paths that it leaves otherwise than `first` did. */
export async function learnUnstablePaths(lab: Lab, first: Recording): Promise<Recording> {
  const run = await lab.recordSecond();
  lab.facts.unstable = new Set([...lab.facts.unstable, ...diffTrees(first.final, run.final).map(({ path }) => path)]);
  return run;
}

export async function judgeByKilling(lab: Lab, trial: Trial): Promise<Judgement> {
  const { recording, rulebook, examiner } = trial;
  const total = baselinePoint(recording), log = new WindowLog(), journals = new Map<number, Journal>();
  const seen = new Set<string>(), keyOf = ({ rule, subject }: Violation): Bytes => subject ?? `/${rule}`;
  lab.facts.explored = 0;
  for (let point = 1; point <= total; point++) {
    lab.progress({ phase: "judging", done: point - 1, total });
    const { run, journal } = point < total
      ? await killAt(lab, recording, point)
      : { run: await learnUnstablePaths(lab, recording), journal: recording };
    const { tree } = await lab.state.read(run.final);
    const builtIn = point < total ? judgeTree(tree, rulebook, run.markerPoint !== undefined) : [];
    const violations = [...builtIn, ...await examiner.examine(() => lab.state.show(tree))];
    const found = new Map(violations.map((violation) => [keyOf(violation), violation]));
    for (const key of new Set([...log.openKeys, ...found.keys()])) log.set(key, point, found.get(key));
    // Only a violation's first world can be reported, so only that run is kept.
    for (const violation of violations.map(({ rule, subject }) => `${rule} ${subject}`)) {
      if (!seen.has(violation)) journals.set(point, journal);
      seen.add(violation);
    }
    lab.facts.distinctWorlds = ++lab.facts.explored;
  }
  const windows = await withoutUnstable(lab, trial, log.close(total));
  return { windows, journalAt: (point) => journals.get(point) ?? recording, isReal: true };
}

/**
 * Two runs can agree by chance: in the same second, or with their threads in the same order. A killed run's complete
 * output then looks damaged. So where the first run's own worlds show no such damage, more whole runs are compared.
 */
async function withoutUnstable(lab: Lab, { recording, rulebook }: Trial, windows: Window[]): Promise<Window[]> {
  const { facts, setting } = lab;
  const inFirstRun = await setting.pace.run(judgeJournal(recording, rulebook, facts.touched));
  const damaged = new Set(inFirstRun.map(({ subject }) => subject));
  const doubtful = new Set(windows.filter(({ rule, subject }) => needsNewState(rule) && !damaged.has(subject)));
  const isExplained = (window: Window): boolean => doubtful.has(window) && facts.unstable.has(window.subject!);
  for (let runs = 0; runs < MOST_EXTRA_RUNS && ![...doubtful].every(isExplained); runs++) {
    await learnUnstablePaths(lab, recording);
  }
  return windows.filter((window) => !isExplained(window));
}

/** The journal is the killed run's up to the point, and goes on as the whole run did. */
export async function killAt(lab: Lab, whole: Journal, point: number): Promise<{ run: Recording; journal: Journal }> {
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
