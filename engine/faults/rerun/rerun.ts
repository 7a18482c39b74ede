// The rerun strategy: the operation runs again for each point, and is really killed there.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { baselinePoint, type Call, type Journal, type Recording } from "../../journal/journal.ts";
import { Refusal } from "../../support/refusal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import { judgeJournal, judgeTree } from "../../judge/rules/built_in.ts";
import { needsNewState } from "../../judge/rules/rulebook.ts";
import type { Judgement, Trial } from "../kill/kill.ts";
import { type Violation, type Window, WindowLog } from "../../judge/rules/windows.ts";

const KILL_ATTEMPTS = 3;
const MOST_EXTRA_RUNS = 12;

/** Runs the operation whole once more, and notes the paths that it leaves otherwise than `first` did. */
export async function learnUnstablePaths(workspace: Workspace, first: Recording): Promise<Recording> {
  const run = await workspace.recordSecond();
  workspace.facts.unstable = new Set([
    ...workspace.facts.unstable,
    ...diffTrees(first.final, run.final).map(({ path }) => path),
  ]);
  return run;
}

export async function judgeByKilling(workspace: Workspace, trial: Trial): Promise<Judgement> {
  const { recording, rulebook, checks } = trial;
  const total = baselinePoint(recording), log = new WindowLog(), journals = new Map<number, Journal>();
  const seen = new Set<string>(), keyOf = ({ rule, subject }: Violation): Bytes => subject ?? `/${rule}`;
  workspace.facts.explored = 0;
  for (let point = 1; point <= total; point++) {
    workspace.progress({ phase: "judging", done: point - 1, total });
    const { run, journal } = point < total
      ? await killAt(workspace, recording, point)
      : { run: await learnUnstablePaths(workspace, recording), journal: recording };
    const { tree } = await workspace.state.read(run.final);
    const builtIn = point < total ? judgeTree(tree, rulebook, run.markerPoint !== undefined) : [];
    const violations = [...builtIn, ...await checks.examine(() => workspace.state.show(tree))];
    const found = new Map(violations.map((violation) => [keyOf(violation), violation]));
    for (const key of new Set([...log.openKeys, ...found.keys()])) log.set(key, point, found.get(key));
    // Only a violation's first world can be reported, so only that run is kept.
    for (const violation of violations.map(({ rule, subject }) => `${rule} ${subject}`)) {
      if (!seen.has(violation)) journals.set(point, journal);
      seen.add(violation);
    }
    workspace.facts.distinctWorlds = ++workspace.facts.explored;
  }
  const windows = await withoutUnstable(workspace, trial, log.close(total));
  return { windows, journalAt: (point) => journals.get(point) ?? recording, isReal: true };
}

/**
 * Two runs can agree by chance: in the same second, or with their threads in the same order. A killed run's complete
 * output then looks damaged. So where the first run's own worlds show no such damage, more whole runs are compared.
 */
async function withoutUnstable(
  workspace: Workspace,
  { recording, rulebook }: Trial,
  windows: Window[],
): Promise<Window[]> {
  const { facts, setting } = workspace;
  const inFirstRun = await setting.slicer.run(judgeJournal(recording, rulebook, facts.touched));
  const damaged = new Set(inFirstRun.map(({ subject }) => subject));
  const doubtful = new Set(windows.filter(({ rule, subject }) => needsNewState(rule) && !damaged.has(subject)));
  const isExplained = (window: Window): boolean => doubtful.has(window) && facts.unstable.has(window.subject!);
  for (let runs = 0; runs < MOST_EXTRA_RUNS && ![...doubtful].every(isExplained); runs++) {
    await learnUnstablePaths(workspace, recording);
  }
  return windows.filter((window) => !isExplained(window));
}

/** The journal is the killed run's up to the point, and goes on as the whole run did. */
export async function killAt(
  workspace: Workspace,
  whole: Journal,
  point: number,
): Promise<{ run: Recording; journal: Journal }> {
  for (let attempt = 1;; attempt++) {
    let stopped: Call | undefined;
    const run = await workspace.recordAgain({ beforeCall: (next, at) => (stopped = next, at === point) });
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
