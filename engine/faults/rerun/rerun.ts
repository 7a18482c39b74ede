// The operation runs again for each point, and is really killed there.
import type { Bytes } from "../../../ffi/bytes.ts";
import {
  baselinePoint,
  type Call,
  type Journal,
  journalOf,
  type Recording,
  type Step,
  stepsBetween,
} from "../../journal/journal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { judgeJournal, judgeTree } from "../../judge/rules/built_in.ts";
import { needsNewState } from "../../judge/rules/rulebook.ts";
import { type Window, WindowLog } from "../../judge/rules/windows.ts";
import { Refusal } from "../../support/refusal.ts";
import { listing } from "../../support/words.ts";
import { judgementOfKills, KILL, pointsOf } from "../kill/kill.ts";
import type { Exploration, FaultModel } from "../model/fault_model.ts";

const KILL_ATTEMPTS = 3;
const MOST_EXTRA_RUNS = 12;

export const RERUN: FaultModel = {
  ...KILL,
  fields: { crash_model: "process-kill", strategy: "rerun" },
  reachStart: (exploration) => killAt(exploration, 1),

  async judge(given, focus) {
    const { recording, show } = given,
      workspace = given.workspace!,
      checks = given.checks!,
      last = baselinePoint(recording);
    /** The paths that a whole run leaves otherwise than the first did. */
    const unstable = new Set<Bytes>();
    const runWhole = async (): Promise<{ run: Recording; left: Tree; journal: Journal }> => {
      const run = await workspace.operation.recordWhole();
      for (const { path } of diffTrees(recording.final, run.final)) unstable.add(path);
      return { run, left: run.final, journal: recording };
    };
    await runWhole();
    const policy = { ...given.policy, rulebook: given.policy.rulebook.withUnstable(new Set(unstable)) };
    const exploration = { ...given, policy }, log = new WindowLog(), journals = new Map<number, Journal>();
    const points = pointsOf(recording, focus) ?? Array.from({ length: last }, (_, index) => index + 1),
      seen = new Set<string>();
    for (const [done, point] of points.entries()) {
      workspace.progress({ phase: "judging", done, total: points.length });
      const { run, left, journal } = point < last ? await killAt(exploration, point) : await runWhole();
      const builtIn = point < last ? judgeTree(left, policy, run.markerPoint !== undefined) : [];
      for (const violation of [...builtIn, ...await checks.judge(() => workspace.state.show(left))]) {
        log.add(violation, point);
        // Only a violation's first world can be reported, so only that run is kept.
        const key = `${violation.rule} ${violation.subject}`;
        if (!seen.has(key)) seen.add(key), journals.set(point, journal);
      }
    }
    const windows = await withoutUnstable(exploration, log.windows(), unstable, runWhole), { rulebook } = policy;
    const judgement = await judgementOfKills(exploration, windows, focus, (point) => journals.get(point) ?? recording);
    if (workspace.jobs > 1) {
      judgement.warnings.unshift("--jobs has no effect on --strategy rerun, whose checks see what each real kill left");
    }
    const unjudged = [...unstable].filter((path) => rulebook.isJudged(path) || rulebook.isCreated(path));
    const notTested = listing("content that differs from run to run", unjudged, show);
    return { ...judgement, distinctWorlds: points.length, notTested, proof: "seen" };
  },
};

/**
 * Two runs can agree by chance: in the same second, or with their threads in the same order. A killed run's complete
 * output then looks damaged. So where the first run's own worlds show no such damage, more whole runs are compared.
 */
async function withoutUnstable(
  { recording, policy, slicer }: Exploration,
  windows: Window[],
  unstable: ReadonlySet<Bytes>,
  runWhole: () => Promise<unknown>,
): Promise<Window[]> {
  const damaged = new Set((await slicer.run(judgeJournal(recording, policy))).windows.map(({ subject }) => subject));
  const doubtful = new Set(windows.filter(({ rule, subject }) => needsNewState(rule) && !damaged.has(subject)));
  const isExplained = (window: Window): boolean => doubtful.has(window) && unstable.has(window.subject!);
  for (let runs = 0; runs < MOST_EXTRA_RUNS && ![...doubtful].every(isExplained); runs++) await runWhole();
  return windows.filter((window) => !isExplained(window));
}

/** The journal is the killed run's up to the point, and goes on as the whole run did. */
async function killAt(
  { recording: whole, workspace }: Exploration,
  point: number,
): Promise<{ run: Recording; left: Tree; journal: Journal }> {
  for (let attempt = 1; attempt <= KILL_ATTEMPTS; attempt++) {
    let stopped: Call | undefined;
    const killed = await workspace!.operation.recordUntilKilled({
      beforeCall: (next, at) => (stopped = next, at === point),
    });
    if (!killed) continue;
    const [twin, ...rest] = stepsBetween(whole, point, baselinePoint(whole)) as [Call, ...Step[]];
    // The stopped call never ran, so only its twin tells what it would have done.
    const next = twin.op === stopped!.op
      ? { ...stopped!, failed: twin.failed, size: twin.size, effects: twin.effects }
      : stopped!;
    return {
      ...killed,
      journal: journalOf({ ...killed.run, final: whole.final }, [...killed.run.steps, next, ...rest]),
    };
  }
  throw new Refusal(
    "kill_did_not_land",
    `The operation made ${whole.calls.length} calls in its first run, but ${KILL_ATTEMPTS} later runs ended before call ${point}`,
    "Its calls vary from run to run. The default strategy judges one run, and needs no repeat.",
  );
}
