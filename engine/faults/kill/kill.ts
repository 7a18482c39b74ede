// A process that is killed before a call leaves the files that exist while it is paused there, so one recorded run
// holds the world of every kill.
import { baselinePoint, type Journal } from "../../journal/journal.ts";
import { judgeJournal } from "../../judge/rules/built_in.ts";
import { tornWriteWarnings } from "../../judge/rules/torn_writes.ts";
import { countWorlds, covers, sortWindows, type Window } from "../../judge/rules/windows.ts";
import { getOrMake } from "../../support/maps.ts";
import { count, listing } from "../../support/words.ts";
import { type Exploration, type FaultModel, type Judgement, promisedBy } from "../model/fault_model.ts";
import { type Finding, findingAt } from "../model/finding.ts";
import { unsyncedRenames } from "./unsynced_renames.ts";

/** The signals ask for the same worlds, and the check need not see them again. */
const judgements = new WeakMap<Exploration, Promise<Judgement>>();

export const KILL: FaultModel = {
  name: "kill",
  fields: { crash_model: "process-kill", strategy: "journal" },
  leavesOut: ["power loss", "torn writes", "concurrent processes"],

  leavesOutOf(recording, define, show) {
    const lasting = unsyncedRenames(recording).filter((path) => recording.final.lookup(path));
    return [
      ...define?.invariants.includes("durable")
        ? ['the invariant "durable": no kill can undo a finished run (add --power-loss)']
        : [],
      ...listing(
        "renames without an fsync of the file before and the directory after",
        lasting,
        show,
        "try --power-loss posix",
      ),
      ...recording.acknowledgements.length && !changesAfterMarker(recording)
        ? ["crashes after the marker: it reached stdout only after the last call (buffered output appears at exit)"]
        : [],
    ];
  },

  describeMarker: (point, journal, isJudged) =>
    `${count(baselinePoint(journal) - point, "crash world")} after the marker${
      isJudged ? `, each held to ${promisedBy(journal)}` : ""
    }`,
  describeFailures: (points) => `in ${count(points, "world")}`,

  judge(exploration, focus) {
    if (focus !== undefined) return judgeKills(exploration, focus);
    if (!judgements.has(exploration)) judgements.set(exploration, judgeKills(exploration));
    return judgements.get(exploration)!;
  },
};

async function judgeKills(exploration: Exploration, focus?: number): Promise<Judgement> {
  const { recording, policy, slicer, checks } = exploration, only = pointsOf(recording, focus);
  const { windows: builtIn, excused } = await slicer.run(judgeJournal(recording, policy));
  const checked = checks?.isUsed
    ? await (await import("./check_worlds.ts")).checkWorlds(exploration, checks, only ?? exploration.points)
    : undefined;
  const windows = sortWindows([...builtIn, ...checked?.windows ?? []]);
  const judgement = await judgementOfKills(exploration, windows, focus, () => recording);
  const violations = checked && only && recording.storeCount ? countWorlds(checked.windows) : 0;
  return {
    ...judgement,
    ...checked,
    windows: judgement.windows,
    violations: Math.max(violations, judgement.violations),
    excused,
  };
}

function changesAfterMarker({ steps }: Journal): boolean {
  const first = steps.findIndex(({ kind }) => kind === "acknowledgement");
  return first >= 0 && steps.findLastIndex(({ kind }) => kind === "call" || kind === "store") > first;
}

/** The points that a focus leaves to judge. Undefined stands for all. */
export function pointsOf(journal: Journal, focus: number | undefined): number[] | undefined {
  return focus === undefined ? undefined : [...new Set([focus, baselinePoint(journal)])];
}

/** For a model with one world at each point. `journalAt` gives the run in which a failing world arose. */
export async function judgementOfKills(
  exploration: Exploration,
  all: Window[],
  focus: number | undefined,
  journalAt: (point: number) => Journal,
): Promise<Judgement> {
  const { recording, policy, slicer, show } = exploration,
    only = pointsOf(recording, focus),
    last = baselinePoint(recording);
  const windows = all.filter((window) => only?.some((point) => covers(window, point)) ?? true);
  const findings = new Map<Window, Finding>();
  const findingOf = (window: Window, isSubject = false): Finding => {
    const point = focus !== undefined && covers(window, focus) ? focus : window.first;
    const early = (point === window.first ? window.early : undefined) ??
      (window.endsEarly && point === window.last ? 0 : undefined);
    const journal = early === undefined && !window.span ? journalAt(point) : recording;
    const finding = findingAt(journal, windows, point, isSubject ? window : undefined, early)!;
    return getOrMake(findings, finding.window, () => finding).point === point ? findings.get(finding.window)! : finding;
  };
  const ofCheck = windows.find(({ rule }) => rule === "checker");
  return {
    windows,
    explored: only?.length ?? last + recording.storeCount,
    violations: only?.filter((point) => windows.some((window) => covers(window, point))).length ?? countWorlds(windows),
    distinctWorlds: 0,
    isFocused: only !== undefined,
    baseline: windows.find((window) => covers(window, last) && !window.endsEarly),
    hasWorldsAfterClaim: changesAfterMarker(recording),
    warnings: await slicer.run(tornWriteWarnings(recording, policy.rulebook, all, show)),
    async *findings() {
      for (const window of windows) yield findingOf(window);
    },
    firstFindingOfCheck: () => Promise.resolve(ofCheck && findingOf(ofCheck)),
    findingOf: (window) => Promise.resolve(findingOf(window, true)),
    crashes: async () => (await import("./check_worlds.ts")).listCrashes(exploration),
    proof: "kill",
    reproduce: async (finding, missed) =>
      (await import("./real_kill.ts")).reproduceByKill(exploration, finding, missed),
  };
}
