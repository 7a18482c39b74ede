// Which failures a FAIL reports. A built-in violation stands by itself; a command's failure must survive a real kill.
import type { Exploration, Judgement, Reproduction } from "../faults/model/fault_model.ts";
import { crashedWorldOf, type Finding, stdoutOf } from "../faults/model/finding.ts";
import { type Recovery, tryRecovery } from "../judge/checks/recovery.ts";
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import { describeFailure, type Window } from "../judge/rules/windows.ts";
import { asRefusalOrThrow, endsEveryRun, Refusal } from "../support/refusal.ts";
import { count } from "../support/words.ts";
import { type Assess, severityOf } from "./impact.ts";

export interface Reproduced {
  kills: number;
  attempts: number;
  /** For a world that no kill can make, the attempts in which it was built again and failed again. */
  rebuilds?: number;
}

export interface Confirmed {
  finding: Finding;
  /** Of the violation that the finding is reported for, and of the check's failure in the same world. */
  own: Reproduced;
  check: Reproduced;
  /** How many attempts reached the point at all. */
  landed: number;
  recovery?: Recovery;
}

export interface Failures {
  earliest: Confirmed;
  ofCheck?: Confirmed;
  /** Where a later failure costs more than the earliest. */
  worst?: Confirmed;
}

const MOST_ATTEMPTS = 5;
/** After this many failures that no kill reproduces, the check is taken to be flaky. */
const MOST_DOUBTFUL_FINDINGS = 3;

/** Throws where nothing stands. Adds to `warnings`. */
export async function confirmFailures(
  exploration: Exploration,
  judgement: Judgement,
  assess: Assess,
  warnings: string[],
): Promise<Failures> {
  const confirmed = new Map<Finding, Confirmed>(), doubts: Refusal[] = [], { checks } = exploration;
  const confirmOnce = async (finding: Finding): Promise<Confirmed> => {
    if (!confirmed.has(finding)) confirmed.set(finding, await confirm(exploration, judgement, finding, warnings));
    return confirmed.get(finding)!;
  };
  for await (const finding of judgement.findings()) {
    const isOfCommand = !isBuiltIn(finding.window.rule);
    if (isOfCommand && doubts.length >= MOST_DOUBTFUL_FINDINGS) continue;
    const earliest = await confirmOnce(finding), { attempts, kills, rebuilds } = earliest.own;
    if (attempts && isOfCommand && judgement.proof === "kill" && !kills) {
      doubts.push(notReproduced(earliest));
      continue;
    }
    if (attempts && rebuilds === 0) {
      warnings.push(
        `The state at crash point ${finding.point} held each time that it was built again: the check may be flaky`,
      );
    }
    warnings.push(...doubts.map(({ message }) => message));
    const ofCheck = await (finding.check ? finding : judgement.firstFindingOfCheck());
    const failures: Failures = { earliest, ofCheck: ofCheck && await confirmOnce(ofCheck) };
    const severity = (window: Window): number => severityOf(assess(window).impact);
    const worse = judgement.windows.filter(({ rule }) => isBuiltIn(rule))
      .reduce((worst, window) => severity(window) > severity(worst) ? window : worst, finding.window);
    const ofWorse = worse === finding.window ? undefined : await judgement.findingOf(worse);
    if (ofWorse && severity(ofWorse.window) > severity(finding.window)) failures.worst = await confirmOnce(ofWorse);
    // A check's failure that no kill reproduces may be a flaky one.
    const { check, finding: { check: failed } } = failures.ofCheck ?? earliest, worst = failures.worst ?? earliest;
    if (
      failed && (check.kills || check.rebuilds || !check.attempts) && severity(failed) > severity(worst.finding.window)
    ) {
      const { finding } = failures.ofCheck!;
      failures.worst = { ...failures.ofCheck!, own: check, finding: { ...finding, window: failed } };
    }
    for (const one of new Set(Object.values(failures))) {
      if (one && checks) {
        one.recovery = await tryRecovery(
          checks,
          crashedWorldOf(one.finding),
          stdoutOf(one.finding, exploration.recording),
        );
      }
    }
    return failures;
  }
  throw doubts[0];
}

async function confirm(
  { workspace, settings: { confirm: exactly } }: Exploration,
  judgement: Judgement,
  finding: Finding,
  warnings: string[],
): Promise<Confirmed> {
  const isProved = (judgement.proof === "seen" || finding.wasSeen) && exactly === undefined;
  const results: (Reproduction | undefined)[] = isProved ? [{ own: true, check: true }] : [];
  const times = (key: keyof Reproduction): number => results.filter((result) => result?.[key]).length;
  const isEnough = (): boolean =>
    exactly === undefined
      ? results.length === MOST_ATTEMPTS || (times("own") > 0 && (!finding.check || times("check") > 0))
      : results.length === exactly;
  for (let isAbandoned = false; workspace && !isEnough();) {
    workspace.progress({ phase: "confirming", done: results.length, total: exactly });
    try {
      results.push(await judgement.reproduce(finding, results.includes(undefined)));
    } catch (error) {
      // What the first run showed stands, whatever becomes of a later one.
      const refusal = asRefusalOrThrow(error), { reason, message } = refusal;
      if (endsEveryRun(refusal)) throw error;
      if (!isAbandoned) warnings.push(`A run to confirm the failure was abandoned: ${message}`);
      isAbandoned = true;
      results.push(undefined);
      if (reason === "child_timed_out") break;
    }
  }
  const attempts = results.length;
  const tally = (key: keyof Reproduction): Reproduced =>
    judgement.proof === "rebuild" && workspace
      ? { kills: 0, attempts, rebuilds: times(key) }
      : { kills: times(key), attempts };
  return { finding, own: tally("own"), check: tally("check"), landed: results.filter(Boolean).length };
}

function notReproduced({ finding: { point, window }, own, landed }: Confirmed): Refusal {
  const runs = count(own.attempts, "real run");
  return new Refusal(
    "kill_did_not_land",
    `At crash point ${point} ${describeFailure(window)}, but ` +
      (landed ? `it held after each kill there in ${runs}` : `none of ${runs} reached that point again`),
    "The check may be flaky, or it or the operation may depend on files outside the state: use a larger state, or --strategy rerun.",
  );
}
