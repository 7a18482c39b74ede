// Counts what each line holds without asking an adapter, so that whatever an adapter drops is seen.
import { type Fields, isFields } from "./adapters/fields.ts";
import type { Entry } from "./model/entry.ts";
import type { Coverage, Tally } from "./model/log.ts";

// Lists, since a set would first have to hash each record's fresh string.
const CALLS: unknown[] = ["tool_use", "function_call", "custom_tool_call", "local_shell_call", "toolCall"];
const RESULTS: unknown[] = ["tool_result", "function_call_output", "custom_tool_call_output", "toolResult"];
/** These repeat or summarise calls that are recorded elsewhere. */
const ECHOES: unknown[] = [
  "summary",
  "system",
  "attachment",
  "progress",
  "event_msg",
  "compacted",
  "compaction",
  "custom",
  "custom_message",
];
const MAX_DEPTH = 6;
const TALLIED = ["calls", "results", "errorMarkers"] as const;

/**
 * It knows every platform's words for a call and a result, but no platform's layout: it takes them in any record
 * type, role and nesting of envelopes. It never looks inside a call or result, where anything may be quoted.
 */
function count(value: unknown, tally: Tally, depth: number): void {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return;
  if (!isFields(value)) {
    for (const item of value as unknown[]) count(item, tally, depth + 1);
    return;
  }
  const { type } = value;
  if (CALLS.includes(type)) tally.calls++;
  else if (RESULTS.includes(type) || value.role === "toolResult") {
    tally.results++;
    if (value.is_error || value.isError) tally.errorMarkers++;
  } else {
    const { payload, message, content } = value;
    if (payload) count(payload, tally, depth + 1);
    if (message) count(message, tally, depth + 1);
    if (content) count(content, tally, depth + 1);
  }
}

function sumOf(a: Tally, b: Tally): Tally {
  return { calls: a.calls + b.calls, results: a.results + b.results, errorMarkers: a.errorMarkers + b.errorMarkers };
}

function isEqual(a: Tally, b: Tally): boolean {
  return a.calls === b.calls && a.results === b.results && a.errorMarkers === b.errorMarkers;
}

export class CoverageCounter {
  #records = 0;
  #raw: Tally = { calls: 0, results: 0, errorMarkers: 0 };
  #parsed: Tally = { calls: 0, results: 0, errorMarkers: 0 };
  /** Raw less parsed, before the current line. */
  #lost: Tally = { calls: 0, results: 0, errorMarkers: 0 };
  #losses: Coverage["losses"] = [];

  addEntry(entry: Entry): void {
    if (entry.kind === "call") this.#parsed.calls++;
    else if (entry.kind === "result") {
      this.#parsed.results++;
      if (entry.markers.includes("is_error") || entry.markers.includes("isError")) this.#parsed.errorMarkers++;
    }
  }

  /** Call it after adding the record's entries. */
  addRecord(record: Fields, line: number): void {
    this.#records++;
    const raw = this.#raw, parsed = this.#parsed, lost = this.#lost;
    const expected = sumOf(parsed, lost);
    // An event that was read is the only record of its call, and no echo.
    if (ECHOES.includes(record.type)) {
      this.#raw = expected;
      return;
    }
    count(record, raw, 0);
    if (isEqual(raw, expected)) return;
    for (const what of TALLIED) {
      if (raw[what] - parsed[what] > lost[what]) this.#losses.push({ line, what });
      lost[what] = raw[what] - parsed[what];
    }
  }

  addHalfWritten(line: number): void {
    this.#losses.push({ line, what: "half-written" });
  }

  finish(lines: number, recordsRead: number, unrecordedScripts: number[]): Coverage {
    for (const line of unrecordedScripts) this.#losses.push({ line, what: "script-outcomes" });
    this.#losses.sort((a, b) => a.line - b.line);
    const records = this.#records, ignoredRecords = records - recordsRead;
    return { lines, records, ignoredRecords, raw: this.#raw, parsed: this.#parsed, losses: this.#losses };
  }
}
