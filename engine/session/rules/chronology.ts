// The order of edits and checks.
import { getOrMake, groupBy, RecentMap } from "../../support/maps.ts";
import type { BackgroundProcess, CallState, Check, Modification, RelatedCheck, Totals } from "../model/analysis.ts";
import { type Reference, referenceTo } from "../model/entry.ts";
import { CONFLICTING } from "./arguments.ts";
import { type Call, type CallTable, resultOf, stateOf } from "./call_table.ts";
import { type Candidate, decidingAmong, kindKeyOf, latestOfEachKind } from "./deciding.ts";
import { byPosition, countAfter, countUpTo } from "./order.ts";
import type { ShellCheck } from "./shell_call.ts";

interface Placed extends Candidate {
  /** Its place among the commands of its call. */
  index: number;
  directory?: string;
  isStashed: boolean;
  /** Undefined for one that may still be running. */
  end?: Reference;
}

interface Edit {
  call: Call;
  pathCount: number;
  /** For a shell's edit, its place among the commands of its call. */
  index?: number;
  directory?: string;
}

/** Each holds lists of checks, and every edit may be in another directory. */
const MOST_SCOPES = 64;

/** Checks, indexed so that relating one modification to them costs a few searches. */
class Timeline {
  readonly starts: Reference[];
  readonly ends: Reference[];
  readonly latest: Placed[];
  readonly #successes: Placed[];
  readonly #successEnds: Reference[];

  constructor(readonly checks: Placed[]) {
    const ended = checks.filter(({ end }) => end).sort((a, b) => byPosition(a.end!, b.end!));
    this.starts = checks.map(({ check }) => check.call);
    this.ends = ended.map(({ end }) => end!);
    this.latest = latestOfEachKind(checks);
    this.#successes = ended.filter(({ check }) => check.state === "success");
    this.#successEnds = this.#successes.map(({ end }) => end!);
  }

  lastSuccessBefore(position: number): Placed | undefined {
    return this.#successes[countUpTo(this.#successEnds, position) - 1];
  }

  within({ messageIndex }: Call): Placed[] {
    return this.checks.slice(countUpTo(this.starts, messageIndex - 1), countUpTo(this.starts, messageIndex));
  }
}

interface Decision {
  /** The latest check of each kind, of those after the edit. */
  latest: Placed[];
  deciding?: Placed;
  isAmbiguous: boolean;
}

/** The checks that count for the edits in one directory. */
class Scope {
  readonly #ofEachKind: Placed[];
  #last: { later: Placed[]; decision: Decision } | undefined;

  constructor(readonly timelines: Timeline[]) {
    this.#ofEachKind = timelines.flatMap(({ latest }) => latest).sort(inOrder);
  }

  /** All but a log's last few edits have the same checks after them, and so share a decision. */
  decisionOn(edit: Edit): Decision {
    const later = this.#ofEachKind.filter((placed) => relationOf(edit, placed) === "later"), last = this.#last;
    if (last?.later.length === later.length && later.every((placed, at) => placed === last.later[at])) {
      return last.decision;
    }
    this.#last = { later, decision: decide(this.#ofEachKind, later) };
    return this.#last.decision;
  }
}

function decide(ofEachKind: Placed[], later: Placed[]): Decision {
  const latest = latestOfEachKind(later).sort(inOrder), isLater = new Set(later);
  // The test that showed the bug, and was never run again, is not answered by a lint of the fix.
  const failedBefore = latestOfEachKind(ofEachKind).filter((placed) =>
    !isLater.has(placed) && placed.check.kind === "test" && placed.check.state === "failure"
  );
  const deciding = latest.length ? decidingAmong([...failedBefore, ...latest]) : undefined;
  const isAmbiguous = latest.some(({ check }) =>
    kindKeyOf(check) === kindKeyOf(deciding!.check) && check.state !== deciding!.check.state &&
    check.call.messageIndex !== deciding!.check.call.messageIndex
  );
  return { latest, deciding, isAmbiguous };
}

type Counts = Pick<Totals, "unconfirmedModifications" | "unclassifiedModifications" | "unclassifiedCommands">;

export function chronologyOf(
  { calls, transcript }: CallTable,
  processes: Map<Call, BackgroundProcess>,
): { checks: Check[]; modifications: Modification[]; counts: Counts } {
  const { edits, counts } = editsIn(calls), lastEdit = edits.at(-1);
  const placed: Placed[] = [];
  for (const call of calls) {
    if (typeof call.shell !== "object") continue;
    for (const check of call.shell.checks) placed.push(place(call, check, processes.get(call), transcript));
  }
  for (const check of placed) check.isStale = lastEdit !== undefined && relationOf(lastEdit, check) === "prior";
  const usable = placed.filter(({ directory, isStashed }) => directory !== CONFLICTING && !isStashed);
  const groups = groupBy(usable, ({ directory }) => directory), timelines = new Map<Placed[], Timeline>();
  const checksFor = (directory: string | undefined): Placed[][] => {
    if (directory === CONFLICTING) return [];
    if (directory === undefined) return [usable];
    return [groups.get(directory), groups.get(undefined)].filter((checks) => checks !== undefined);
  };
  const timelineOf = (checks: Placed[]): Timeline => getOrMake(timelines, checks, () => new Timeline(checks));
  const scopes = new RecentMap<string | undefined, Scope>(MOST_SCOPES);
  const modifications = edits.map((edit) => {
    const scope = getOrMake(scopes, edit.directory, () => new Scope(checksFor(edit.directory).map(timelineOf)));
    return relate(edit, scope, transcript, placed.length);
  });
  return { checks: placed.map(({ check }) => check), modifications, counts };
}

function editsIn(calls: Call[]): { edits: Edit[]; counts: Counts } {
  const edits: Edit[] = [];
  const counts: Counts = { unconfirmedModifications: 0, unclassifiedModifications: 0, unclassifiedCommands: 0 };
  for (const call of calls) {
    const { shell } = call;
    if (shell === "unclassified") counts.unclassifiedCommands++;
    else if (shell?.namesEdits) {
      // Its directory is where a shell stood, which says nothing of where the file's checks run.
      if (shell.edit && resultOf(call) && stateOf(call) !== "cancelled") edits.push({ call, ...shell.edit });
      else counts.unconfirmedModifications++;
    }
    if (call.paths === undefined) continue;
    const isCompleted = stateOf(call) === "success" && call.resultCount === 1;
    const pathCount = call.paths === "in the result" ? call.lastResult?.changedPaths : call.paths;
    if (!isCompleted && call.paths) counts.unconfirmedModifications++;
    else if (!pathCount) counts.unclassifiedModifications++;
    else edits.push({ call, pathCount, directory: call.directory });
  }
  return { edits, counts };
}

function place(call: Call, found: ShellCheck, process: BackgroundProcess | undefined, transcript: number): Placed {
  const { basis, kind, name, form, index, isSuspect, isStashed } = found;
  const own = resultOf(call), hasInput = process?.polls.some((poll) => poll.hasInput);
  const ofCall: CallState = !process ? stateOf(call) : hasInput ? "unknown" : process.state;
  const hasEnded = ofCall === "success" || ofCall === "failure";
  const state = !hasEnded ? ofCall : call.overlapsEdit && found.state === "success" ? "unknown" : found.state;
  const evidence = state === found.state && hasEnded ? found.evidence : undefined;
  const result = process?.end ?? (own && referenceTo(own));
  return {
    check: { transcript, basis, kind, name, form, state, evidence, call: referenceTo(call), result },
    index,
    isSuspect,
    isStashed,
    isStale: false,
    directory: found.directory ?? call.directory,
    end: process ? process.end : own?.state === "running" ? undefined : result,
  };
}

const inOrder = (a: Placed, b: Placed): number => byPosition(a.check.call, b.check.call) || a.index - b.index;

function relationOf({ call, index = 0 }: Edit, placed: Placed): RelatedCheck["relation"] {
  const { check, end } = placed;
  if (check.call.messageIndex === call.messageIndex) return placed.index > index ? "later" : "prior";
  if (check.call.messageIndex > call.lastResult!.messageIndex) return "later";
  return end && end.messageIndex < call.messageIndex ? "prior" : "overlapping";
}

function relationTo(edit: Edit, placed: Placed): RelatedCheck {
  const scope = placed.directory !== undefined && edit.directory !== undefined ? "same-recorded-directory" : "unknown";
  return { check: placed.check, relation: relationOf(edit, placed), scope };
}

function* checksAround(edit: Edit, timelines: Timeline[]): Generator<RelatedCheck> {
  for (const placed of timelines.flatMap(({ checks }) => checks).sort(inOrder)) yield relationTo(edit, placed);
}

function relate(edit: Edit, scope: Scope, transcript: number, checksInAll: number): Modification {
  const { call, pathCount } = edit, begun = call.messageIndex, ended = call.lastResult!.messageIndex;
  const isLater = (placed: Placed): boolean => relationOf(edit, placed) === "later";
  let prior = 0, later = 0, inScope = 0, success: Placed | undefined;
  for (const timeline of scope.timelines) {
    const own = timeline.within(call), ownPrior = own.filter((placed) => !isLater(placed));
    const passed = ownPrior.findLast(({ check }) => check.state === "success") ?? timeline.lastSuccessBefore(begun);
    prior += countUpTo(timeline.ends, begun) + ownPrior.length;
    later += countAfter(timeline.starts, ended) + own.length - ownPrior.length;
    inScope += timeline.checks.length;
    if (passed && (!success || byPosition(passed.end!, success.end!) > 0)) success = passed;
  }
  const { latest, deciding, isAmbiguous } = scope.decisionOn(edit);
  return {
    transcript,
    pathCount,
    tool: call.tool,
    call: referenceTo(call),
    result: referenceTo(call.lastResult!),
    lastPriorSuccess: success && relationTo(edit, success),
    latestLater: latest.length ? relationTo(edit, latest.at(-1)!) : undefined,
    deciding: deciding && relationTo(edit, deciding),
    isLatestAmbiguous: isAmbiguous,
    changedAfterLastPassedCheck: success !== undefined && !later,
    isUnchecked: deciding?.check.state !== "success",
    counts: { prior, later, overlapping: inScope - prior - later, excluded: checksInAll - inScope },
    checks: checksAround.bind(undefined, edit, scope.timelines),
  };
}
