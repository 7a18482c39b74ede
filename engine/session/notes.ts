// A reviewer's notes, as they are stored and exported. This runs in the browser too.
import { parseJson } from "../support/fallible.ts";

export const NOTE_STATUSES = ["follow-up", "expected", "verified-elsewhere"] as const;
export type NoteStatus = typeof NOTE_STATUSES[number];

export const KEY_PREFIX = "sideeye.note.";
export const EXPORT_FORMAT = "sideeye-review-notes";
export const MAX_NOTE_LENGTH = 1000;
export const MAX_IMPORT_BYTES = 1 << 20;
export const MAX_IMPORT_RECORDS = 500;

export interface Note {
  version: 1;
  fingerprint: string;
  status: NoteStatus;
  note: string;
  reviewedAt: string;
}

export interface KeyedNote {
  storageKey: string;
  record: Note;
}

export const IMPORT_OUTCOMES = ["import", "unmatched", "stale", "duplicate", "conflict"] as const;
export type ImportOutcome = typeof IMPORT_OUTCOMES[number];

/** Undefined where the text is no note of a known version. */
export function parseNote(stored: string): Note | undefined {
  const value = parseJson(stored);
  return isNote(value) ? value : undefined;
}

export function exportNotes(records: KeyedNote[], now: Date): string {
  return JSON.stringify({ format: EXPORT_FORMAT, version: 1, exportedAt: now.toISOString(), records }, null, 2) + "\n";
}

/** Throws unless the whole file is right. */
export function parseExport(text: string): KeyedNote[] {
  if (new TextEncoder().encode(text).length > MAX_IMPORT_BYTES) throw new Error("The file is larger than 1 MiB");
  const file = parseJson(text);
  if (
    !hasExactly(file, ["format", "version", "exportedAt", "records"]) || file.format !== EXPORT_FORMAT ||
    file.version !== 1 || !isTime(file.exportedAt) || !Array.isArray(file.records)
  ) throw new Error("The file is not an export of Sideeye's notes, version 1");
  if (file.records.length > MAX_IMPORT_RECORDS) throw new Error(`The file has more than ${MAX_IMPORT_RECORDS} notes`);
  const seen = new Set<string>();
  return file.records.map((item: unknown, index) => {
    if (!hasExactly(item, ["storageKey", "record"]) || !isKey(item.storageKey) || !isNote(item.record)) {
      throw new Error(`Record ${index + 1} is not a valid note`);
    }
    if (seen.has(item.storageKey)) throw new Error(`Record ${index + 1} repeats the key of an earlier one`);
    seen.add(item.storageKey);
    return { storageKey: item.storageKey, record: item.record };
  });
}

/** `fingerprint` is that of the loaded event with the note's key, and `stored` what that key holds now. */
export function importOutcome(record: Note, fingerprint: string | undefined, stored: string | null): ImportOutcome {
  if (fingerprint === undefined) return "unmatched";
  if (fingerprint !== record.fingerprint) return "stale";
  if (stored === null) return "import";
  const present = parseNote(stored);
  return present && NOTE_FIELDS.every((field) => present[field] === record[field]) ? "duplicate" : "conflict";
}

const NOTE_FIELDS = ["version", "fingerprint", "status", "note", "reviewedAt"] as const;

function isNote(value: unknown): value is Note {
  return hasExactly(value, NOTE_FIELDS) && value.version === 1 && isHash(value.fingerprint) &&
    NOTE_STATUSES.some((status) => status === value.status) && isTime(value.reviewedAt) &&
    typeof value.note === "string" && value.note.trim() !== "" && [...value.note].length <= MAX_NOTE_LENGTH;
}

function hasExactly<Key extends string>(value: unknown, keys: readonly Key[]): value is Record<Key, unknown> {
  return typeof value === "object" && value !== null && Object.keys(value).length === keys.length &&
    keys.every((key) => Object.hasOwn(value, key));
}

function isKey(value: unknown): value is string {
  return typeof value === "string" && value.startsWith(KEY_PREFIX) && isHash(value.slice(KEY_PREFIX.length));
}

function isHash(value: unknown): boolean {
  return typeof value === "string" && /^[0-9a-f]{64}$/.test(value);
}

function isTime(value: unknown): boolean {
  return typeof value === "string" && new Date(value).toJSON() === value;
}
