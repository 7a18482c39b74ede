// --depth 2: a second crash, while the check repairs what the first one left.
import { baselinePoint, type Journal, numberedCalls, pointAfter } from "../../journal/journal.ts";
import { describeFailure, type Window } from "../../judge/rules/windows.ts";
import { groupBy } from "../../support/maps.ts";
import { Refusal } from "../../support/refusal.ts";
import { count } from "../../support/words.ts";
import { edgesOf, MOST_UNGROUPED, sampleOf, shapeOfCalls } from "../injected/sampling.ts";
import { killSwitchFor } from "../kill/kill_switch.ts";
import type { Crash, Exploration, FaultModel, Judgement, Reproduction } from "../model/fault_model.ts";
import { crashedWorldOf, type Finding } from "../model/finding.ts";
import { explorationOf, recordRecovery, runRecovery } from "./recovery_run.ts";

interface Tally {
  recorded: number;
  judged: number;
  worlds: number;
  distinctWorlds: number;
  /** What was left out, each as a part of a sentence. */
  omissions: Set<string>;
}

/** `first` is the judgement of the first crashes, in which nothing failed. `model` makes the second ones. */
export async function judgeSecondCrashes(
  exploration: Exploration,
  first: Judgement,
  model: FaultModel,
  focus?: number,
): Promise<Judgement> {
  const tally: Tally = { recorded: 0, judged: 0, worlds: 0, distinctWorlds: 0, omissions: new Set() };
  const all = (await first.crashes!()).filter(({ point }) => !first.isFocused || point === focus);
  let failure: Partial<Judgement> | undefined;
  for (const crash of await choose(exploration, all, tally)) {
    const { run, discard } = await recordRecovery(exploration, crash);
    if (run.calls.length) {
      const recovery = { ...await explorationOf(exploration, crash, run), points: pointsOf(exploration, run, tally) };
      const second = await model.judge(recovery);
      if (second.cutShort) throw second.cutShort;
      if (second.baseline) throw rejectsItsOwn(crash, second.baseline);
      tally.judged++, tally.worlds += second.explored, tally.distinctWorlds += second.distinctWorlds;
      if (second.windows.length) {
        failure = await failureOf(exploration, crash, second);
        break;
      }
      await second.vouch?.();
    }
    discard();
  }
  return {
    ...{ windows: [], violations: 0, runs: first.runs, isFocused: first.isFocused, excused: first.excused },
    ...{ hasWorldsAfterClaim: first.hasWorldsAfterClaim, warnings: first.warnings, proof: first.proof },
    explored: first.explored + tally.worlds,
    distinctWorlds: first.distinctWorlds + tally.distinctWorlds,
    secondCrashes: describe(tally),
    notTested: [
      ...first.notTested ?? [],
      ...Array.from(tally.omissions, (omission) => `a second crash ${omission} (add --exhaustive)`),
    ],
    get reliesOnRenameRule(): boolean | undefined {
      return first.reliesOnRenameRule;
    },
    findings: () => first.findings(),
    firstFindingOfCheck: () => first.firstFindingOfCheck(),
    findingOf: (window) => first.findingOf(window),
    reproduce: (finding, missed) => first.reproduce(finding, missed),
    vouch: async () => await first.vouch?.(),
    ...failure,
  };
}

/** The first crashes whose recovery is to be crashed. Each is recorded once beforehand, to see what it does. */
async function choose(exploration: Exploration, all: Crash[], tally: Tally): Promise<Crash[]> {
  const { recording, settings, workspace } = exploration;
  if (settings.exhaustive) return tally.recorded = all.length, all;
  const { sample } = sampleOf(all, recording), repairs: { crash: Crash; shape: string; points: number }[] = [];
  if (sample.length < all.length) {
    tally.omissions.add(
      `after ${
        count(all.length - sample.length, "first one")
      }: only the first, second and last of each group of like calls were followed`,
    );
  }
  for (const crash of sample) {
    workspace!.progress({ phase: "recording recoveries", done: tally.recorded++, total: sample.length });
    const { run, discard } = await recordRecovery(exploration, crash);
    if (run.calls.length) repairs.push({ crash, shape: shapeOfCalls(run), points: run.calls.length + run.storeCount });
    discard();
  }
  const isSmall = repairs.reduce((sum, { points }) => sum + points, 0) <= MOST_UNGROUPED;
  const kept = isSmall ? new Set(repairs) : edgesOf(groupBy(repairs, ({ shape }) => shape).values());
  if (kept.size < repairs.length) {
    tally.omissions.add(
      `in ${
        count(repairs.length - kept.size, "recovery", "recoveries")
      }: of those that make like calls, only the first, second and last were crashed`,
    );
  }
  return repairs.filter((repair) => kept.has(repair)).map(({ crash }) => crash);
}

/** Undefined stands for all. */
function pointsOf({ settings }: Exploration, run: Journal, tally: Tally): number[] | undefined {
  const all = Array.from(numberedCalls(run), ([number, call]) => ({ point: pointAfter(number), call }));
  const { sample } = settings.exhaustive ? { sample: all } : sampleOf(all, run);
  if (sample.length === all.length) return undefined;
  tally.omissions.add(
    `at each point of a recovery with more than ${MOST_UNGROUPED}: only the first, second and last of each group of like calls were judged`,
  );
  return [...sample.map(({ point }) => point), baselinePoint(run)];
}

function describe({ recorded, judged, worlds }: Tally): string {
  const recordings = `the check was recorded on ${count(recorded, "crashed world")}`;
  return judged
    ? `${recordings}, and on ${judged} of them was crashed in its turn, which left ${count(worlds, "more world")}`
    : `${recordings}, and changed nothing in any, so no second crash can do harm`;
}

/** The finding is the first crash, which a replay can find again, and holds the second. */
async function failureOf(exploration: Exploration, crash: Crash, second: Judgement): Promise<Partial<Judgement>> {
  const { point } = crash, before = await crash.describe();
  const windowOf = ({ rule, outcome, lastLine }: Window): Window => ({
    rule,
    outcome,
    lastLine,
    first: point,
    last: point,
  });
  const findingOf = (inner: Finding): Finding => {
    const window = windowOf(inner.window), check = inner.check && window;
    return {
      ...before,
      window,
      check,
      builtIn: [],
      crashed: crashedWorldOf(inner),
      stdout: crash.circumstances.stdout,
      second: inner,
    };
  };
  return {
    windows: [windowOf(second.windows[0])],
    violations: second.violations,
    proof: second.proof,
    async *findings() {
      for await (const inner of second.findings()) yield findingOf(inner);
    },
    firstFindingOfCheck: () => Promise.resolve(undefined),
    reproduce: (finding, missed) =>
      second.proof === "kill" ? killTwice(exploration, finding, missed) : second.reproduce(finding.second!, missed),
  };
}

async function killTwice(
  exploration: Exploration,
  finding: Finding,
  missed: boolean,
): Promise<Reproduction | undefined> {
  const { operation, state } = exploration.workspace!;
  const isAfterLastCall = finding.point === baselinePoint(finding.journal) && finding.early === undefined;
  const killed = isAfterLastCall
    ? await operation.recordWhole().then((run) => ({ run, left: run.final }))
    : await operation.recordUntilKilled(killSwitchFor(finding, missed));
  if (!killed) return undefined;
  const circumstances = { stdout: killed.run.stdout };
  const { run, left } = await runRecovery(
    exploration,
    killed.left,
    circumstances,
    killSwitchFor(finding.second!, missed),
  );
  if (!run.wasKilled) return undefined;
  const rules = (await exploration.checks!.judge(() => state.show(left.tree), undefined, circumstances)).map((
    { rule },
  ) => rule);
  return { own: rules.includes(finding.window.rule), check: rules.includes("checker") };
}

function rejectsItsOwn({ point }: Crash, failure: Window): Refusal {
  return new Refusal(
    "baseline_violates_invariant",
    `The world of crash point ${point} held, but on what a whole run of the check left of it, ${
      describeFailure(failure)
    }`,
    "Under --depth 2 the check must accept its own changes. If it does, the recovery has a bug that needs no second crash.",
  );
}
