// One run of the operation alone, with an error or a signal injected, judged once it has ended.
import type { Bytes } from "../../../ffi/bytes.ts";
import { acknowledgementsBy, baselinePoint, journalOf, type Recording } from "../../journal/journal.ts";
import { type CheckSlot, ownSlot } from "../../judge/checks/check_slots.ts";
import type { Window } from "../../judge/rules/windows.ts";
import { listing } from "../../support/words.ts";
import type { Trial } from "../../workspace/trial_runner.ts";
import { baselineFails, type Judgement } from "../model/fault_model.ts";
import { checkEnd } from "./check_end.ts";
import type { Left } from "./clean_runs.ts";
import { advise, complaintIn, describeStrike, hangOf, outputOf, reactionOf } from "./describe.ts";
import { mistakeOf } from "./diagnose.ts";
import { type Claim, FinalStateJudge } from "./final_state.ts";
import type { Injecting } from "./injected_model.ts";
import type { Attempt, Judged } from "./results.ts";
import type { Series } from "./runs.ts";
import { judgeSeries } from "./series.ts";
import type { Aim, Strike, Striker, Target } from "./striker.ts";

export interface LoneFault<Own extends Striker>
  extends Pick<Series<Target>, "fault" | "targets" | "answered" | "lacks"> {
  homes: ReadonlySet<Bytes>;
  /** Whether the expected exit status claims success. */
  isExitAClaim: boolean;
  strikerFor(aim: Aim): Own;
  /** Default: what is on disk, with nothing spoilt. */
  leftBy?(trial: Trial<Own>): Left;
}

export async function judgeLoneRuns<Own extends Striker>(
  exploration: Injecting,
  fault: LoneFault<Own>,
  focus?: number,
): Promise<Judgement> {
  const { recording, policy: { rulebook }, checks, show } = exploration, judge = new FinalStateJudge(exploration);
  const clean = { world: recording.final, hasClaimed: true, stdout: recording.stdout };
  const [failure] = await checkEnd(exploration, ownSlot(checks), clean);
  if (failure) throw baselineFails(failure);
  const attempt: Series<Target>["attempt"] = (...given) => attemptAlone(exploration, fault, judge, ...given);
  const judgement = await judgeSeries(exploration, { ...fault, usualSeconds: recording.seconds!, attempt }, focus);
  const unstable = [...judge.cleanRuns.unstable].filter((path) => rulebook.isJudged(path) || rulebook.isCreated(path));
  return {
    ...judgement,
    hasWorldsAfterClaim: fault.isExitAClaim || recording.markerPoint !== undefined,
    notTested: [
      ...judgement.notTested!,
      ...listing("content that differs from run to run", unstable, show, "it must only be whole"),
    ],
  };
}

async function attemptAlone<Own extends Striker>(
  exploration: Injecting,
  fault: LoneFault<Own>,
  judge: FinalStateJudge,
  { target, way }: Attempt,
  slot: CheckSlot,
  timeoutSeconds: number,
): Promise<Judged | undefined> {
  const { recording, workspace: { trials, define }, show } = exploration, { homes } = fault;
  const trial = await trials.run(slot, {
    timeoutSeconds,
    makeInjector: () => fault.strikerFor({ target, way, homes }),
  });
  const { run, discard } = trial, { strike } = trial.injector!;
  if (!strike) return trial.removeLeftovers(), void discard();
  const left = fault.leftBy?.(trial) ?? { world: trial.left.tree, spoilt: new Set() }, { world } = left;
  const hasExitClaimed = fault.isExitAClaim && run.server?.wasReady !== false &&
    run.ending.code === define.expectedStatus;
  const hasClaimed = hasExitClaimed || !!run.markers;
  const ofCommands = await checkEnd(exploration, slot, {
    world,
    hasClaimed,
    stdout: run.stdout,
    leftBy: world === trial.left.tree ? run : undefined,
  })
    .finally(trial.removeLeftovers);
  const builtIn = await judge.judge(left, claimOf(recording, run, strike, hasExitClaimed), slot), { point } = strike;
  const describe: Judged["describe"] = async (window: Window) => {
    const journal = journalOf({ ...run, final: recording.final }, run.steps);
    const alsoFailsOutright = target.hasFailedOutright, hasComplained = complaintIn(outputOf(run)) !== undefined;
    const mistake = mistakeOf(
      { journal, strike, hasClaimed, hasComplained, clean: recording, alsoFailsOutright },
      window,
    );
    const explanation = {
      injected: await describeStrike(strike),
      reaction: reactionOf(run, hasClaimed, timeoutSeconds),
      ..."pattern" in mistake && advise(mistake.pattern, mistake.path ? show(mistake.path) : "the state"),
    };
    return {
      journal,
      point,
      crashed: world,
      stdout: run.stdout,
      explanation,
      ..."damagedFrom" in mistake && mistake,
      wasSeen: true,
    };
  };
  const violations = [...builtIn, ...ofCommands, ...hangOf(run, timeoutSeconds)];
  if (way === "whole") target.hasFailedOutright = violations.length > 0;
  return { point, violations, describe, discard };
}

function claimOf(
  clean: Recording,
  { markers = 0 }: Recording,
  strike: Strike,
  hasExitClaimed: boolean,
): Claim | undefined {
  const all = clean.acknowledgements.length,
    [made, madeBefore] = [markers, strike.markers].map((printed) => acknowledgementsBy(clean, printed));
  if (hasExitClaimed) return { number: all + 1, isSilent: true, isComplete: true };
  if (made && made === all) {
    return { number: made, isSilent: madeBefore < made, isComplete: clean.markerPoint === baselinePoint(clean) };
  }
  // A program that has skipped one change and acknowledged the next is on a course that the clean run does not show.
  return made && markers === strike.markers ? { number: made, isSilent: false, isComplete: false } : undefined;
}
