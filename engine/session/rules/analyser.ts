// Takes a log's entries as they are read, and applies every rule to each transcript in it.
import { getOrMake } from "../../support/maps.ts";
import type { Analysis, FailureEvent, Gap, Totals } from "../model/analysis.ts";
import { type Entry, type Reference, referenceTo, RESULT_STATES } from "../model/entry.ts";
import { CallTable, resultOf, stateOf } from "./call_table.ts";
import { ownCheckOf } from "./checks/recognise.ts";
import { chronologyOf } from "./chronology.ts";
import { failuresIn } from "./failures.ts";
import { byPosition } from "./order.ts";
import { processesIn } from "./processes.ts";
import { ShellCalls } from "./shell_call.ts";
import type { Hash } from "./signature.ts";

export class Analyser {
  readonly #hash: Hash;
  readonly #tables: Map<number, CallTable>;
  readonly #shellCalls: ShellCalls;
  #latest: CallTable;

  /** `checks` are the commands of a project's own checks. */
  constructor(hash: Hash, checks: string[] = []) {
    this.#shellCalls = new ShellCalls(checks.map(ownCheckOf));
    this.#hash = hash;
    this.#latest = new CallTable(0, hash, this.#shellCalls);
    this.#tables = new Map([[0, this.#latest]]);
  }

  static async create(checks?: string[]): Promise<Analyser> {
    const { createHash } = await import("node:crypto");
    return new Analyser((text) => createHash("sha256").update(text).digest("base64"), checks);
  }

  add(entry: Entry): void {
    const { transcript } = entry;
    if (transcript !== this.#latest.transcript) {
      this.#latest = getOrMake(this.#tables, transcript, () => new CallTable(transcript, this.#hash, this.#shellCalls));
    }
    this.#latest.add(entry);
  }

  /** Nothing links across transcripts: the whole is their sum. */
  finish(): { whole: Analysis; transcripts: Map<number, Analysis> } {
    const transcripts = new Map(Array.from(this.#tables, ([number, table]) => [number, analyse(table)]));
    return { whole: transcripts.size === 1 ? transcripts.get(0)! : together([...transcripts.values()]), transcripts };
  }
}

function largestFirst(a: FailureEvent, b: FailureEvent): number {
  return b.members.length - a.members.length || byPosition(a.members[0].result, b.members[0].result);
}

function byCall(a: { call: Reference }, b: { call: Reference }): number {
  return byPosition(a.call, b.call);
}

function tally<State extends string>(states: readonly State[], found: State[]): Record<State, number> {
  const counts = Object.fromEntries(states.map((state) => [state, 0])) as Record<State, number>;
  for (const state of found) counts[state]++;
  return counts;
}

function analyse(table: CallTable): Analysis {
  const { calls, results } = table, { events, recovered, followUps } = failuresIn(table);
  const { processes, unlinkedPolls } = processesIn(table),
    { checks, modifications, counts } = chronologyOf(table, processes);
  const pending = events.reduce((sum, { members }) => sum + members.length, 0);
  const totals: Totals = {
    callCount: calls.length,
    toolResultCount: results.length,
    failureRecords: pending + recovered,
    pendingRecords: pending,
    pendingEvents: events.length,
    recoveredRecords: recovered,
    callStates: tally([...RESULT_STATES, "no-result"], calls.map(stateOf)),
    ambiguousCalls: calls.filter(({ isAmbiguous }) => isAmbiguous).length,
    unassignedResults: results.filter(({ caller }) => caller?.isAmbiguous).length,
    orphanResults: results.filter(({ caller }) => !caller).length,
    repeatedEvents: events.filter(({ members }) => members.length > 1).length,
    candidateStates: tally(RESULT_STATES, followUps.distinctStates()),
    unlinkedPolls,
    ...counts,
  };
  events.sort(largestFirst);
  return {
    totals,
    events,
    gaps: gapsIn(table),
    processes: [...processes.values()].sort(byCall),
    checks,
    modifications,
  };
}

function gapsIn({ calls, transcript }: CallTable): Gap[] {
  const gaps: Gap[] = [];
  for (const call of calls) {
    const state = stateOf(call), result = resultOf(call), { tool, isAmbiguous } = call;
    if (state !== "running" && state !== "unknown" && state !== "no-result") continue;
    gaps.push({ transcript, tool, state, isAmbiguous, call: referenceTo(call), result: result && referenceTo(result) });
  }
  return gaps;
}

function sumOf<Counts extends object>(parts: Counts[]): Counts {
  const keys = Object.keys(parts[0]) as (keyof Counts)[];
  return Object.fromEntries(keys.map((key) => {
    const values = parts.map((part) => part[key]), isCount = typeof values[0] === "number";
    return [key, isCount ? (values as number[]).reduce((a, b) => a + b) : sumOf(values as object[])];
  })) as Counts;
}

function together(parts: Analysis[]): Analysis {
  return {
    totals: sumOf(parts.map(({ totals }) => totals)),
    events: parts.flatMap(({ events }) => events).sort(largestFirst),
    gaps: parts.flatMap(({ gaps }) => gaps).sort(byCall),
    processes: parts.flatMap(({ processes }) => processes).sort(byCall),
    checks: parts.flatMap(({ checks }) => checks).sort(byCall),
    modifications: parts.flatMap(({ modifications }) => modifications).sort(byCall),
  };
}
