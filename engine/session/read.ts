// Reads a log into entries, in one pass, keeping none of them.
import { orUndefined, parseJson } from "../support/fallible.ts";
import { Sink } from "./adapters/adapter.ts";
import { type Fields, isFields } from "./adapters/fields.ts";
import { CoverageCounter } from "./coverage.ts";
import { Detector } from "./detect.ts";
import { scanLines } from "./lines.ts";
import type { Entry, Platform } from "./model/entry.ts";
import { type Log, SessionError } from "./model/log.ts";

/** V8's longest string is just under 512 MiB. */
const MAX_LINE_BYTES = 500 * 2 ** 20;
/** It drops a leading BOM. */
const DECODER = new TextDecoder();

export interface ReadOptions {
  /** By default it is detected. */
  platform?: Platform;
  /** Called for every line, blank ones too, before its entries. `length` is in bytes, without the LF. */
  onLine?: (line: number, offset: number, length: number) => void;
}

/** Throws a `SessionError` for a file that is no log, possibly after some entries. */
export async function readLog(path: string, options: ReadOptions, onEntry: (entry: Entry) => void): Promise<Log> {
  const detector = new Detector(options.platform), coverage = new CoverageCounter();
  const sink = new Sink((entry) => {
    coverage.addEntry(entry);
    onEntry(entry);
  });
  const { bytes, sha256, lines } = await scanLines(path, (bytes, line, offset, isTerminated) => {
    options.onLine?.(line, offset, bytes.length);
    sink.line = line;
    for (const record of parseLine(bytes, line, isTerminated)) {
      if (record === "half-written") coverage.addHalfWritten(line);
      else {
        detector.read(record, sink);
        coverage.addRecord(record, line);
      }
    }
  });
  const { platform, identity, recordsRead, unrecordedScripts } = detector.finish();
  return { platform, bytes, sha256, coverage: coverage.finish(lines, recordsRead, unrecordedScripts), ...identity };
}

function parseLine(bytes: Uint8Array, line: number, isTerminated: boolean): (Fields | "half-written")[] {
  const text = decode(bytes, line, isTerminated);
  // A failed parse is slow, and a log may have a blank line after each record.
  if (!text.startsWith("{") && !text.trim()) return [];
  const value = parseJson(text);
  if (isFields(value)) return [value];
  const { records, rest } = leadingRecords(text);
  if (records.length && !rest) return records;
  if (!isTerminated && rest.startsWith("{")) return [...records, "half-written"];
  const wanted = value === undefined ? "valid JSON" : "a JSON object";
  throw new SessionError("MALFORMED_LINE", `Line ${line} is not ${wanted}: a log has one JSON object on each line`);
}

/** Two writers of one log can leave out the line break between their records. */
function leadingRecords(text: string): { records: Fields[]; rest: string } {
  const records: Fields[] = [];
  let start = 0, depth = 0, isQuoted = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') isQuoted = !isQuoted;
    else if (!isQuoted && character === "{") depth++;
    else if (!isQuoted && character === "}" && !--depth) {
      const record = parseJson(text.slice(start, at + 1));
      if (!isFields(record)) break;
      records.push(record);
      start = at + 1;
    }
  }
  return { records, rest: text.slice(start).trim() };
}

function decode(bytes: Uint8Array, line: number, isTerminated: boolean): string {
  if (bytes.length > MAX_LINE_BYTES) {
    throw new SessionError("SOURCE_TOO_LARGE", `Line ${line} is longer than 500 MiB: read a copy without it`);
  }
  // A fatal decoder is slower, and is needed only where this one may have replaced something.
  const text = DECODER.decode(bytes);
  if (!text.includes("\ufffd") || isUtf8(bytes, { mayBeCut: !isTerminated })) return text;
  throw new SessionError(
    "INVALID_ENCODING",
    `Line ${line} is not UTF-8 text: name a .jsonl log, and decompress or convert it first if need be`,
  );
}

/** A cut character decodes as U+FFFD, and JSON that ends in one is never whole. */
function isUtf8(bytes: Uint8Array, { mayBeCut }: { mayBeCut: boolean }): boolean {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  return orUndefined(() => decoder.decode(bytes, { stream: mayBeCut })) !== undefined;
}
