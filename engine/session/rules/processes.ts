// Codex's background processes: a launch, and the polls that tell how it went.
import { groupBy } from "../../support/maps.ts";
import type { BackgroundProcess, Poll, ProcessIssue } from "../model/analysis.ts";
import { referenceTo } from "../model/entry.ts";
import { type Call, type CallTable, isTool, type Result, resultOf, stateOf } from "./call_table.ts";
import { countUpTo } from "./order.ts";

/** The processes are by the call that launched each. */
export function processesIn(table: CallTable): { processes: Map<Call, BackgroundProcess>; unlinkedPolls: number } {
  const launches = table.results.filter(({ processId, caller }) =>
    processId !== undefined && caller !== undefined && isTool(caller, "exec_command")
  );
  const byId = groupBy(launches, ({ processId }) => processId);
  const launchOf = ({ poll, messageIndex }: Call): Result | undefined => {
    const namesakes = byId.get(poll!.processId) ?? [];
    return countUpTo(namesakes, messageIndex) === 1 ? namesakes[0] : undefined;
  };
  const polls = groupBy(table.calls.filter(({ poll }) => poll), launchOf);
  const processes = new Map(launches.map((launch) => [
    launch.caller!,
    follow(launch, polls.get(launch) ?? [], byId.get(launch.processId)!.length > 1, table.transcript),
  ]));
  return { processes, unlinkedPolls: polls.get(undefined)?.length ?? 0 };
}

const isUncertain = ({ isAmbiguous, resultCount }: Call): boolean => isAmbiguous || resultCount > 1;

function follow(launch: Result, polls: Call[], isIdReused: boolean, transcript: number): BackgroundProcess {
  const issues = new Set<ProcessIssue>();
  if (isUncertain(launch.caller!)) issues.add("ambiguous-launch");
  if (isIdReused) issues.add("reused-process-id");
  let end: Result | undefined, busyUntil = 0;
  for (const poll of polls) {
    const result = resultOf(poll);
    if (poll.messageIndex < busyUntil) issues.add("overlapping-polls");
    if (end && poll.messageIndex > end.messageIndex) issues.add("poll-after-terminal");
    busyUntil = Math.max(busyUntil, result?.messageIndex ?? 0);
    if (isUncertain(poll)) issues.add("ambiguous-poll");
    else if (result?.exitCode !== undefined) end ??= result;
    else if (result?.processId === undefined) issues.add("unconfirmed-poll-result");
    else if (result.processId !== launch.processId) issues.add("mismatched-process-id");
  }
  if (issues.size) end = undefined;
  return {
    transcript,
    call: referenceTo(launch.caller!),
    launch: referenceTo(launch),
    state: issues.size ? "unknown" : !end ? "running" : end.exitCode ? "failure" : "success",
    exitCode: end?.exitCode,
    end: end && referenceTo(end),
    issues: [...issues],
    polls: polls.map(pollOf),
  };
}

function pollOf(call: Call): Poll {
  const result = resultOf(call), exitCode = result?.exitCode, { hasInput } = call.poll!;
  return { call: referenceTo(call), result: result && referenceTo(result), state: stateOf(call), exitCode, hasInput };
}
