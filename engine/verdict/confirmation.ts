// Which failures a FAIL reports. A built-in violation stands by itself; a command's failure must survive a real kill.
import { type Finding, findingAt } from "../faults/model/finding.ts";
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import type { Judgement, Trial } from "../faults/kill/kill.ts";
import { describeFailure, type Window } from "../judge/rules/windows.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Refusal } from "../support/refusal.ts";
import { count } from "../support/words.ts";
import { confirm, type Confirmation } from "../faults/kill/real_kill.ts";

export interface Confirmed extends Omit<Confirmation, "landed"> {
  finding: Finding;
}

export interface Standing {
  earliest: Confirmed;
  ofCheck?: Confirmed;
}

type Killed = Confirmed & Confirmation;

/** After this many failures that no kill reproduces, the check is taken to be flaky. */
const MOST_DOUBTFUL_WINDOWS = 3;

/** Throws where nothing stands. A replay names the point to confirm. */
export async function standingFailures(
  workspace: Workspace,
  { rulebook, checks }: Trial,
  { windows, journalAt, isReal }: Judgement,
  replayedPoint?: number,
): Promise<Standing> {
  const confirmed = new Map<number, Killed>(), once = { kills: 1, attempts: 1 };
  const confirmAt = async ({ first }: Window): Promise<Killed> => {
    const point = replayedPoint ?? first;
    if (!confirmed.has(point)) {
      const finding = findingAt(journalAt(point), windows, point)!,
        isProved = isReal && workspace.options.confirm === undefined;
      const kills = isProved
        ? { own: once, check: once, landed: 1 }
        : await confirm(workspace, finding, rulebook, checks);
      confirmed.set(point, { finding, ...kills });
    }
    return confirmed.get(point)!;
  };

  const doubts: Refusal[] = [];
  for (const window of windows) {
    if (!isBuiltIn(window.rule) && doubts.length >= MOST_DOUBTFUL_WINDOWS) continue;
    const earliest = await confirmAt(window), { finding, own } = earliest;
    if (!isBuiltIn(finding.window.rule) && !isReal && own.attempts && !own.kills) {
      doubts.push(notReproduced(earliest));
      continue;
    }
    for (const doubt of doubts) workspace.warn(doubt.message);
    const firstOfCheck = windows.find(({ rule }) => rule === "checker");
    const isOwnProved = doubts.length > 0 && finding.check !== undefined;
    return { earliest, ofCheck: isOwnProved ? earliest : firstOfCheck && await confirmAt(firstOfCheck) };
  }
  throw doubts[0];
}

function notReproduced({ finding: { point, window }, own, landed }: Killed): Refusal {
  const runs = count(own.attempts, "real run");
  return new Refusal(
    "kill_did_not_land",
    `At crash point ${point} ${describeFailure(window)}, but ` +
      (landed ? `it held after each kill there in ${runs}` : `none of ${runs} reached that point again`),
    "The check may be flaky, or it or the operation may depend on files outside the state: use a larger state, or --strategy rerun.",
  );
}
