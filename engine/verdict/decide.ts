// From a recording to a verdict, for every fault model and every command. The guards against a false PASS stand here in
// their one order.
import { baselineFails, type Exploration, type FaultModel, type Judgement } from "../faults/model/fault_model.ts";
import { notesOn } from "../judge/rules/notes.ts";
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import type { Window } from "../judge/rules/windows.ts";
import { asRefusalOrThrow, type Refusal } from "../support/refusal.ts";
import { quoted } from "../support/words.ts";
import type { Failures } from "./confirmation.ts";
import { couldHaveFailed, endedBySignal, idleMarker, unreadableDatabase, unseenChange, unverified } from "./doubts.ts";
import { type Assess, assessor } from "./impact.ts";

export interface Deciding {
  /** A replay's own point. Where nothing fails there, every world is judged. */
  focus?: number;
  /** Says, in the command's own terms, why a run in which nothing could fail is no PASS. */
  nothingJudged(exploration: Exploration): Refusal;
}

export type Decision =
  & { judgement?: Judgement; warnings: string[] }
  & ({ verdict: "PASS" } | { verdict: "UNKNOWN"; refusal: Refusal } | { verdict: "FAIL"; assess: Assess } & Failures);

export async function decide(model: FaultModel, exploration: Exploration, deciding: Deciding): Promise<Decision> {
  const { recording, policy, checks, workspace, show } = exploration, warnings: string[] = [];
  let judgement: Judgement | undefined;
  const known = (): Pick<Decision, "judgement" | "warnings"> => ({
    judgement,
    warnings: [...judgement?.baseline || judgement?.cutShort ? [] : judgement?.warnings ?? [], ...warnings],
  });
  try {
    if (!recording.calls.length) throw recording.blindSpot ?? deciding.nothingJudged(exploration);
    await checks?.prove(model.reachStart && (() => model.reachStart!(exploration)));
    workspace?.progress({ phase: "judging" });
    judgement = await model.judge(exploration, deciding.focus);
    if (judgement.isFocused && !judgement.windows.length && !judgement.cutShort) {
      judgement = await model.judge(exploration);
    }

    if (judgement.cutShort) {
      warnings.push(...failureWithoutTheCheck(judgement.windows));
      throw judgement.cutShort;
    }
    // A real command that failed can leave damage with no crash at all.
    if (judgement.baseline && workspace) throw baselineFails(judgement.baseline);
    warnings.push(...notesOn(policy, judgement.excused, show));
    if (judgement.windows.length) {
      if (recording.blindSpot) warnings.push(recording.blindSpot.message);
      const assess = await assessor(exploration, judgement);
      const { confirmFailures } = await import("./confirmation.ts");
      const failures = await confirmFailures(exploration, judgement, assess, warnings);
      return { verdict: "FAIL", assess, ...failures, ...known() };
    }

    const doubt = recording.blindSpot ?? unseenChange(exploration) ?? unreadableDatabase(exploration) ??
      (couldHaveFailed(exploration, judgement) ? undefined : deciding.nothingJudged(exploration)) ??
      idleMarker(exploration) ?? endedBySignal(recording) ?? unverified(exploration);
    if (doubt) throw doubt;
    await judgement.vouch?.();
    return { verdict: "PASS", ...known() };
  } catch (error) {
    return { verdict: "UNKNOWN", refusal: asRefusalOrThrow(error), ...known() };
  }
}

function failureWithoutTheCheck(windows: Window[]): string[] {
  const window = windows.find(({ rule }) => isBuiltIn(rule));
  if (!window) return [];
  return [
    `Without the check this is a FAIL: at crash point ${window.first}, ${quoted(window.subject!)} is ${window.rule}`,
  ];
}
