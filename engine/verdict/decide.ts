// From judged worlds to a verdict: confirms, describes and saves what failed, or decides whether a PASS may be given.
import { toText } from "../../ffi/bytes.ts";
import { caseOf, portableCaseWriter, saveCase } from "../report/cases/save.ts";
import { tryRecovery } from "../judge/checks/recovery.ts";
import { type Standing, standingFailures } from "./confirmation.ts";
import { refuseBlindSpots, refuseUnverifiedPass, refuseVacuousPass } from "./doubts.ts";
import { crashedWorldOf, type Finding, type Kills } from "../faults/model/finding.ts";
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import { tornWriteWarnings } from "../judge/rules/torn_writes.ts";
import type { Judgement, Trial } from "../faults/kill/kill.ts";
import { countWorlds, covers, describeFailure, type Window } from "../judge/rules/windows.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { baselinePoint } from "../journal/journal.ts";
import { Refusal } from "../support/refusal.ts";
import { exhibitOf } from "../report/exhibit.ts";
import type { Conclusion } from "../report/report.ts";
import type { Exhibit, Saved } from "../report/schema.ts";
import { mapWorlds } from "../report/world_map.ts";
import { some } from "../support/words.ts";

export interface Outcome {
  conclusion: Conclusion;
  /** On a FAIL, the world that is reported. */
  finding?: Finding;
  /** Writes what must wait until the state is back, and returns the report's fields for it. */
  afterwards?(): Partial<Conclusion>;
}

/** A replay names its point, and the case that it came from. */
export interface Replayed {
  point: number;
  saved: Saved;
}

export async function conclude(
  workspace: Workspace,
  trial: Trial,
  judgement: Judgement,
  replayed?: Replayed,
): Promise<Outcome> {
  const { facts, setting: { slicer } } = workspace, { recording, rulebook } = trial, { windows } = judgement;
  facts.windows = windows;
  const inBaseline = windows.find((window) => covers(window, baselinePoint(recording)));
  const judgedPoints = replayed && [...new Set([replayed.point, baselinePoint(recording)])];
  facts.violations = judgedPoints?.filter((point) => windows.some((window) => covers(window, point))).length ??
    countWorlds(windows);
  await noteWorlds(workspace, trial);
  if (inBaseline) throw baselineFails(inBaseline);
  for (const warning of await slicer.run(tornWriteWarnings(recording, rulebook, windows, toText))) facts.warn(warning);
  if (!windows.length) return pass(workspace, trial, (recording.markerPoint ?? Infinity) <= recording.calls.length);
  return await failWith(
    workspace,
    trial,
    await standingFailures(workspace, trial, judgement, replayed?.point),
    replayed,
  );
}

/** What is told of a recording, whatever the verdict. */
export async function noteWorlds({ options, setting, warn }: Workspace, { recording, rulebook }: Trial): Promise<void> {
  options.onWorlds?.(await setting.slicer.run(mapWorlds(recording, rulebook, toText)));
  if (recording.survivors.length) {
    warn(`The operation left processes running, which were killed: ${some(recording.survivors)}`);
  }
}

/** For a run in which no world failed. Throws where that proves too little. */
export function pass(
  workspace: Workspace,
  { recording, rulebook, checks }: Trial,
  hasWorldsAfterClaim: boolean,
): Outcome {
  refuseBlindSpots(recording, rulebook, toText);
  if (!checks.hasCheck && !checks.reruns) {
    const judgesCreated = workspace.define.invariants.includes("created");
    refuseVacuousPass(recording, rulebook, workspace.facts.touched, judgesCreated, hasWorldsAfterClaim);
  }
  refuseUnverifiedPass(recording, workspace.options.allowUnverified);
  return { conclusion: { verdict: "PASS" } };
}

export async function failWith(
  workspace: Workspace,
  { checks }: Trial,
  { earliest, ofCheck }: Standing,
  replayed?: Replayed,
): Promise<Outcome> {
  const { windows } = workspace.facts;
  const describe = async (finding: Finding, kills: Kills): Promise<Exhibit> => ({
    ...await exhibitOf(finding, kills, toText),
    recovery: await tryRecovery(workspace, crashedWorldOf(finding), checks),
  });
  const exhibit = await describe(earliest.finding, earliest.own), saved = caseOf(workspace, earliest.finding, exhibit);
  const files = replayed?.saved ?? saveCase(workspace, saved);
  const conclusion: Conclusion = { verdict: "FAIL", earliest: exhibit, ...files };
  if (ofCheck === earliest) conclusion.checker_earliest = { ...exhibit, reproduced: ofCheck.check, ...files };
  else if (ofCheck) {
    const own = await describe(ofCheck.finding, ofCheck.check);
    conclusion.checker_earliest = { ...own, ...saveCase(workspace, caseOf(workspace, ofCheck.finding, own)) };
  } else if (checks.hasCheck && !replayed && windows.every(({ rule }) => isBuiltIn(rule))) {
    conclusion.suggested_scratch = [
      ...new Set([...workspace.define.scratch, ...windows.map(({ subject }) => toText(subject!))]),
    ];
  }
  const write = workspace.options.saveCase === undefined
    ? undefined
    : portableCaseWriter(workspace, saved, workspace.options.saveCase);
  return { conclusion, finding: earliest.finding, afterwards: () => ({ saved_case: write?.() }) };
}

export function baselineFails(window: Window): Refusal {
  return new Refusal(
    "baseline_violates_invariant",
    `With no crash at all, after a whole run, ${describeFailure(window)}`,
    "The check must accept the new state as well as the old. If it is right, the operation has a bug that needs no kill.",
  );
}
