// Failures that nothing later made good, grouped into events.
import type { FailureEvent, Outcome } from "../model/analysis.ts";
import { referenceTo } from "../model/entry.ts";
import { type Call, callOf, type CallTable, type Result, stateOf } from "./call_table.ts";
import { FollowUps } from "./follow_ups.ts";

/** Of the calls with a signature that failed. */
interface Retries {
  lastBegun: number;
  lastSuccessBegun: number;
  /** The groups since its last success, in the order of their turns. */
  open?: Result[][];
}

/** Puts `group` just after `previous`. Results come in the order of their turns, but for a slow call's. */
function withGroup(open: Result[][] | undefined, group: Result[], previous: Result[] | undefined): Result[][] {
  open?.splice(previous ? open.lastIndexOf(previous) + 1 : 0, 0, group);
  return open ?? [group];
}

export function failuresIn(table: CallTable): { events: FailureEvent[]; recovered: number; followUps: FollowUps } {
  const failures = table.results.filter(({ state }) => state === "failure"),
    retries = new Map<number | undefined, Retries>();
  for (const failure of failures) {
    const signature = callOf(failure)?.signature;
    if (signature !== undefined) retries.set(signature, { lastBegun: 0, lastSuccessBegun: 0, open: undefined });
  }
  for (const call of failures.length ? table.calls : []) {
    const ofCall = retries.get(call.signature);
    if (ofCall) ofCall.lastBegun = call.messageIndex;
    if (ofCall && stateOf(call) === "success") ofCall.lastSuccessBegun = call.messageIndex;
  }

  const groups: Result[][] = [];
  let recovered = 0;
  for (const result of failures.length ? table.results : []) {
    const call = callOf(result), ofCall = retries.get(call?.signature);
    if (result.state === "success" && ofCall) ofCall.open = undefined;
    if (result.state !== "failure") continue;
    if (!ofCall) groups.push([result]);
    else if (ofCall.lastSuccessBegun > result.messageIndex) recovered++;
    else {
      const group = ofCall.open?.findLast(([{ caller }]) => caller!.turn <= call!.turn);
      if (group && group[0].caller!.turn === call!.turn) group.push(result);
      else {
        groups.push([result]);
        ofCall.open = withGroup(ofCall.open, groups.at(-1)!, group);
      }
    }
  }

  const followUps = new FollowUps(
    table.calls,
    groups.map(([first]) => callOf(first)).filter((call) => call !== undefined),
  );
  const events = groups.map((members): FailureEvent => {
    const [first] = members, last = members.at(-1)!, call: Call | undefined = callOf(first);
    const isRetried = (retries.get(call?.signature)?.lastBegun ?? 0) > last.messageIndex;
    return {
      transcript: table.transcript,
      tool: call?.tool ?? first.failure!.tool ?? "",
      turn: call?.turn ?? first.failure!.turn,
      reason: !call ? "missing-call" : isRetried ? "unconfirmed-retry" : "no-success",
      spanMs: spanOf(members),
      members: members.map((result) => ({ call: call && referenceTo(result.caller!), result: outcomeOf(result) })),
      candidateCount: followUps.claim(call, last.messageIndex),
      candidates: followUps.after.bind(followUps, call, last.messageIndex),
    };
  });
  return { events, recovered, followUps };
}

function outcomeOf({ line, messageIndex, state, exitCode, failure }: Result): Outcome {
  const { id, markers, time } = failure!;
  return { line, messageIndex, id, state, markers, exitCode, time };
}

function spanOf(members: Result[]): number | null {
  const times = members.map(({ failure }) => failure!.time ?? NaN);
  return times.every((time, at) => time >= (at ? times[at - 1] : time)) ? times.at(-1)! - times[0] : null;
}
