// The operation runs again for each point, and is really killed there.
import type { Bytes } from "../../../ffi/bytes.ts";
import { positionOf } from "../../journal/cursor.ts";
import {
  acknowledgementsBy,
  baselinePoint,
  type Call,
  isPrinting,
  type Journal,
  journalOf,
  partsInto,
  pointAfter,
  type Recording,
  type Step,
  stepsBetween,
  storesAmong,
} from "../../journal/journal.ts";
import { isSame } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { judgeJournal, judgeTree } from "../../judge/rules/built_in.ts";
import type { Policy } from "../../judge/rules/policy.ts";
import { needsNewState } from "../../judge/rules/rulebook.ts";
import { covers, edgesOf, type Window, WindowLog } from "../../judge/rules/windows.ts";
import { asRefusalOrThrow, Refusal } from "../../support/refusal.ts";
import { listing } from "../../support/words.ts";
import { judgementOfKills, pointsOf } from "../kill/kill.ts";
import { killSwitchAfter } from "../kill/kill_switch.ts";
import type { Exploration, Judgement } from "../model/fault_model.ts";
import { callShaper, isSameShape } from "../model/opener.ts";

const KILL_ATTEMPTS = 3;
const MOST_EXTRA_RUNS = 12;

export async function judgeByRerun(given: Exploration, focus?: number): Promise<Judgement> {
  const { recording, show, slicer } = given, workspace = given.workspace!, checks = given.checks!;
  /** The paths that a whole run leaves otherwise than the first did. */
  const unstable = new Set<Bytes>(), last = baselinePoint(recording);
  const runWhole = async (): Promise<Killed> => {
    const run = await workspace.operation.recordWhole();
    for (const path of given.policy.differingPaths(run.final)) unstable.add(path);
    return { run, left: run.final, journal: recording };
  };
  await runWhole();
  const policy = given.policy.withUnstable(new Set(unstable)), exploration = { ...given, policy };
  const { windows: recorded, excused } = await slicer.run(judgeJournal(recording, given.policy));
  const points = pointsOf(recording, focus) ?? Array.from({ length: last }, (_, index) => index + 1);
  const log = new WindowLog(), journals = new Map<number, Journal>(), seen = new Set<string>();
  const judgeKill = async (
    { run, left, journal, isAligned }: Killed,
    point: number,
    early?: number,
  ): Promise<void> => {
    const builtIn = run.wasKilled ? judgeTree(left, policy, acknowledgementsBy(recording, run.markers)) : [];
    const halfWritten = isAligned ? recorded.filter((window) => isHalfWritten(window, point, left, policy)) : [];
    const others = builtIn.filter(({ subject }) => !halfWritten.some((window) => window.subject === subject));
    const ofCommands = await checks.judge(() => workspace.state.show(left), undefined, { stdout: run.stdout });
    for (const violation of [...halfWritten, ...others, ...ofCommands]) {
      log.add(violation, point, point, edgesOf(early, positionOf(recording, point, early)));
      // Only a violation's first world can be reported, so only that run is kept.
      const key = `${violation.rule} ${violation.subject}`;
      if (!seen.has(key)) seen.add(key), journals.set(point, journal);
    }
  };
  let explored = 0, cutShort: Refusal | undefined;
  try {
    for (const point of points) {
      workspace.progress({ phase: "judging", done: explored, total: points.length + recording.storeCount });
      const parts = partsInto(recording, point);
      for (let early = point > 1 ? 0 : 1; early < parts.length - 1; early++) {
        let calls = 0;
        const isOpener = point > 1 ? () => pointAfter(++calls) === point : undefined;
        const killed = await workspace.operation.recordUntilKilled(
          killSwitchAfter(isOpener, early, parts[early].some(isPrinting)),
        );
        if (killed) await judgeKill({ ...killed, journal: recording }, point, early);
      }
      await judgeKill(point < last ? await killAt(exploration, point) : await runWhole(), point);
      explored += 1 + storesAmong(parts.flat()).length;
    }
  } catch (error) {
    cutShort = asRefusalOrThrow(error);
  }
  const found = cutShort ? log.windows() : await withoutUnstable(log.windows(), recorded, unstable, runWhole);
  // One kill cannot show how far its window reaches.
  const windows = focus === undefined ? found : found.map((window) => widened(window, recorded));
  const judgement = await judgementOfKills(exploration, windows, focus, (point) => journals.get(point) ?? recording);
  if (workspace.jobs > 1) {
    judgement.warnings.unshift("--jobs has no effect on --strategy rerun, whose checks see what each real kill left");
  }
  const unjudged = [...unstable].filter((path) => policy.rulebook.isJudged(path) || policy.rulebook.isCreated(path));
  const notTested = listing("content that differs from run to run", unjudged, show, "it must only be whole");
  return {
    ...judgement,
    explored,
    runs: explored,
    distinctWorlds: explored,
    cutShort,
    excused,
    notTested,
    proof: "seen",
  };
}

interface Killed {
  run: Recording;
  left: Tree;
  journal: Journal;
  /** Whether it made the same calls as the first run, as far as it came. */
  isAligned?: boolean;
}

/** Random bytes do not show whether they are complete. The first run knows what it had yet to write at that point. */
function isHalfWritten(window: Window, point: number, left: Tree, { rulebook, successors }: Policy): boolean {
  const { rule, subject = "" } = window, found = left.lookup(subject), old = rulebook.before.lookup(subject);
  if (!covers(window, point) || (found && old && isSame(found, old))) return false;
  if (rule === "lost") return rulebook.isAnyUnstable(successors.paths);
  return (rule === "hybrid" || rule === "partial") && found !== undefined && rulebook.isUnstable(subject);
}

function widened(window: Window, recorded: Window[]): Window {
  const whole = recorded.find((other) =>
    other.rule === window.rule && other.subject === window.subject && covers(other, window.first)
  );
  return whole && window.early === undefined
    ? { ...window, last: whole.last, endsEarly: whole.endsEarly, span: window.span && [window.span[0], whole.span![1]] }
    : window;
}

/**
 * Two runs can agree by chance: in the same second, or with their threads in the same order. A killed run's complete
 * output then looks damaged. So where the first run's own worlds show no such damage, more whole runs are compared.
 */
async function withoutUnstable(
  windows: Window[],
  recorded: Window[],
  unstable: ReadonlySet<Bytes>,
  runWhole: () => Promise<unknown>,
): Promise<Window[]> {
  const damaged = new Set(recorded.map(({ subject }) => subject));
  const doubtful = new Set(windows.filter(({ rule, subject }) => needsNewState(rule) && !damaged.has(subject)));
  const isExplained = (window: Window): boolean => doubtful.has(window) && unstable.has(window.subject!);
  for (let runs = 0; runs < MOST_EXTRA_RUNS && ![...doubtful].every(isExplained); runs++) await runWhole();
  return windows.filter((window) => !isExplained(window));
}

/** The journal is the killed run's up to the point, and goes on as the whole run did. */
export async function killAt(
  { recording: whole, workspace }: Exploration,
  point: number,
): Promise<Killed> {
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
    const shapeOf = callShaper(whole, true);
    return {
      ...killed,
      isAligned: [...killed.run.calls, stopped!].every((call, at) =>
        isSameShape(shapeOf(call), shapeOf(whole.calls[at]))
      ),
      journal: journalOf({ ...killed.run, final: whole.final }, [...killed.run.steps, next, ...rest]),
    };
  }
  throw new Refusal(
    "kill_did_not_land",
    `The operation made ${whole.calls.length} calls in its first run, but ${KILL_ATTEMPTS} later runs ended before call ${point}`,
    "Its calls vary from run to run. The default strategy judges one run, and needs no repeat.",
  );
}
