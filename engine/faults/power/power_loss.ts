// The verdict of explore and replay under --power-loss.
import { baselineFails, failWith, noteWorlds, type Outcome, pass, type Replayed } from "../../verdict/decide.ts";
import type { Confirmed } from "../../verdict/confirmation.ts";
import type { Kills } from "../model/finding.ts";
import type { Trial } from "../kill/kill.ts";
import type { Violation } from "../../judge/rules/windows.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { PersistenceModel } from "../../define/persistence_models.ts";
import { type PowerFinding, Survey } from "./judgement.ts";

const MOST_REBUILDS = 5;

export async function explorePowerLoss(
  workspace: Workspace,
  trial: Trial,
  model: PersistenceModel,
  replayed?: Replayed,
): Promise<Outcome> {
  const { define, facts, options, setting: { slicer } } = workspace, { recording, rulebook, checks } = trial;
  workspace.progress({ phase: "judging" });
  const survey = await Survey.of({
    model,
    mostStates: options.maxStates,
    isExitAnAck: define.invariants.includes("durable"),
    cwd: define.cwd,
    recording,
    rulebook,
    touched: facts.touched,
    facts,
    slicer,
    commands: checks.hasCheck || checks.reruns ? { workspace, checks } : undefined,
  });
  await noteWorlds(workspace, trial);
  const inBaseline = await survey.baselineFailure();
  if (inBaseline) throw baselineFails(inBaseline);
  if (!survey.hasFailure) {
    const outcome = pass(workspace, trial, survey.hasAck);
    await survey.vouchForPass();
    return outcome;
  }
  const earliest = await confirm(workspace, await survey.earliest(replayed?.point));
  const ofCheckAlone = earliest.finding.check ? undefined : await survey.earliestOfCheck();
  const ofCheck = earliest.finding.check ? earliest : ofCheckAlone && await confirm(workspace, ofCheckAlone);
  return await failWith(
    workspace,
    trial,
    { earliest, ofCheck },
    earliest.finding.point === replayed?.point ? replayed : undefined,
  );
}

/** No kill can make such a state, so it is built again and judged again. */
async function confirm(workspace: Workspace, finding: PowerFinding): Promise<Confirmed> {
  const { confirm: exactly } = workspace.options, { rule, subject } = finding.window, results: Violation[][] = [];
  const tally = (counts: (violation: Violation) => boolean): Kills => ({
    kills: 0,
    attempts: results.length,
    rebuilds: results.filter((violations) => violations.some(counts)).length,
  });
  const own = (): Kills => tally((found) => found.rule === rule && found.subject === subject);
  while (results.length < (exactly ?? MOST_REBUILDS) && (exactly !== undefined || !own().rebuilds)) {
    workspace.progress({ phase: "confirming", done: results.length, total: exactly });
    results.push(await finding.rebuild());
  }
  if (results.length && !own().rebuilds) {
    workspace.warn(
      `The state at crash point ${finding.point} held each time that it was built again: the check may be flaky`,
    );
  }
  return { finding, own: own(), check: tally((found) => found.rule === "checker") };
}
