// The order of edits and checks.
import { groupBy } from "../../support/maps.ts";
import type { BackgroundProcess, CallState, Check, Modification, RelatedCheck, Totals } from "../model/analysis.ts";
import { type Reference, referenceTo } from "../model/entry.ts";
import { CONFLICTING } from "./arguments.ts";
import { type Call, type CallTable, resultOf, stateOf } from "./call_table.ts";
import type { CheckCommand } from "./check_command.ts";
import { byPosition, countAfter, countUpTo } from "./order.ts";

interface Placed {
  check: Check;
  directory?: string;
  /** Undefined for one that may still be running. */
  end?: Reference;
}

/** Checks, indexed so that relating one modification to them costs a few searches. */
class Timeline {
  readonly starts: Reference[];
  readonly ends: Reference[];
  readonly #successes: Placed[];
  readonly #successEnds: Reference[];

  constructor(readonly checks: Placed[]) {
    const ended = checks.filter(({ end }) => end).sort((a, b) => byPosition(a.end!, b.end!));
    this.starts = checks.map(({ check }) => check.call);
    this.ends = ended.map(({ end }) => end!);
    this.#successes = ended.filter(({ check }) => check.state === "success");
    this.#successEnds = this.#successes.map(({ end }) => end!);
  }

  lastSuccessBefore(position: number): Placed | undefined {
    return this.#successes[countUpTo(this.#successEnds, position) - 1];
  }
}

type Counts = Pick<Totals, "unconfirmedModifications" | "unclassifiedModifications" | "unclassifiedCommands">;

export function chronologyOf(
  { calls, transcript }: CallTable,
  processes: Map<Call, BackgroundProcess>,
): { checks: Check[]; modifications: Modification[]; counts: Counts } {
  const placed = calls.filter(({ check }) => typeof check === "object").map((call) =>
    place(call, call.check as CheckCommand, processes.get(call), transcript)
  );
  const usable = placed.filter(({ directory }) => directory !== CONFLICTING), anywhere = new Timeline(usable);
  const groups = groupBy(usable, ({ directory }) => directory);
  const byDirectory = new Map(Array.from(groups, ([directory, checks]) => [directory, new Timeline(checks)]));
  const timelinesFor = ({ directory }: Call): Timeline[] => {
    if (directory === CONFLICTING) return [];
    return directory === undefined ? [anywhere] : [directory, undefined].flatMap((key) => byDirectory.get(key) ?? []);
  };

  const modifications: Modification[] = [];
  const counts: Counts = { unconfirmedModifications: 0, unclassifiedModifications: 0, unclassifiedCommands: 0 };
  for (const call of calls) {
    if (call.check === "unclassified") counts.unclassifiedCommands++;
    if (call.paths === undefined) continue;
    const isCompleted = stateOf(call) === "success" && call.resultCount === 1;
    const pathCount = call.paths === "in the result" ? call.lastResult?.changedPaths : call.paths;
    if (!isCompleted && call.paths) counts.unconfirmedModifications++;
    else if (!pathCount) counts.unclassifiedModifications++;
    else modifications.push(relate(call, timelinesFor(call), { transcript, pathCount, checksInAll: placed.length }));
  }
  return { checks: placed.map(({ check }) => check), modifications, counts };
}

function place(
  call: Call,
  { basis, name, form, directory }: CheckCommand,
  process: BackgroundProcess | undefined,
  transcript: number,
): Placed {
  const own = resultOf(call), hasInput = process?.polls.some((poll) => poll.hasInput);
  const ofCall: CallState = !process ? stateOf(call) : hasInput ? "unknown" : process.state;
  // The status of a compound is another command's, and a failure after "cd" may be cd's own.
  const isUnknown = form === "compound-fragment" || (form === "directory-prefix" && ofCall === "failure");
  const result = process?.end ?? (own && referenceTo(own));
  return {
    check: { transcript, basis, name, form, state: isUnknown ? "unknown" : ofCall, call: referenceTo(call), result },
    directory: directory ?? call.directory,
    end: process ? process.end : own?.state === "running" ? undefined : result,
  };
}

const inOrder = (a: Placed, b: Placed): number => byPosition(a.check.call, b.check.call);

function relationTo(call: Call, { check, directory, end }: Placed): RelatedCheck {
  const isLater = check.call.messageIndex > call.lastResult!.messageIndex;
  return {
    check,
    relation: isLater ? "later" : end && end.messageIndex < call.messageIndex ? "prior" : "overlapping",
    scope: directory !== undefined && call.directory !== undefined ? "same-recorded-directory" : "unknown",
  };
}

function* checksAround(call: Call, timelines: Timeline[]): Generator<RelatedCheck> {
  for (const placed of timelines.flatMap(({ checks }) => checks).sort(inOrder)) yield relationTo(call, placed);
}

function relate(
  call: Call,
  timelines: Timeline[],
  { transcript, pathCount, checksInAll }: { transcript: number; pathCount: number; checksInAll: number },
): Modification {
  const begun = call.messageIndex, ended = call.lastResult!.messageIndex, lastOnes: Placed[] = [];
  let prior = 0, later = 0, inScope = 0, success: Placed | undefined;
  for (const timeline of timelines) {
    const after = countAfter(timeline.starts, ended), passed = timeline.lastSuccessBefore(begun);
    prior += countUpTo(timeline.ends, begun);
    later += after;
    inScope += timeline.checks.length;
    if (after) lastOnes.push(...timeline.checks.slice(-Math.min(after, 2)));
    if (passed && (!success || byPosition(passed.end!, success.end!) > 0)) success = passed;
  }
  const [latest, runnerUp] = lastOnes.sort(inOrder).reverse();
  const isLatestAmbiguous = runnerUp !== undefined && runnerUp.check.call.line === latest.check.call.line;
  return {
    transcript,
    pathCount,
    tool: call.tool,
    call: referenceTo(call),
    result: referenceTo(call.lastResult!),
    lastPriorSuccess: success && relationTo(call, success),
    latestLater: latest && relationTo(call, latest),
    isLatestAmbiguous,
    changedAfterLastPassedCheck: success !== undefined && !later,
    isUnchecked: isLatestAmbiguous || latest?.check.state !== "success",
    counts: { prior, later, overlapping: inScope - prior - later, excluded: checksInAll - inScope },
    checks: checksAround.bind(undefined, call, timelines),
  };
}
