// A reviewer's notes, as they are stored and exported. This runs in the browser too.
import { parseJson } from "../support/fallible.ts";

export const NOTE_STATUSES = ["follow-up", "expected", "verified-elsewhere"] as const;
export type NoteStatus = typeof NOTE_STATUSES[number];

export const KEY_PREFIX = "sideeye.note.";
/** A draft's key is this, followed by the key of its note. */
export const DRAFT_PREFIX = "sideeye.draft.";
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

export interface Draft extends Pick<Note, "version" | "status" | "note"> {
  /** What the note's key held when the draft was begun. */
  base: string | null;
  /** The page's id of the log, by which a draft is found once its event is gone. */
  log: string;
}

/** Enough to find the log, and nothing of what was said in it. */
export interface LogIdentity {
  name: string;
  platform: string;
  session: string | null;
}

export interface NotesExport {
  /** Null for an export of version 1, which named none. */
  log: LogIdentity | null;
  records: KeyedNote[];
}

export const IMPORT_OUTCOMES = ["import", "unmatched", "stale", "duplicate", "conflict"] as const;
export type ImportOutcome = typeof IMPORT_OUTCOMES[number];

/** Undefined where the text is no note of a known version. */
export function parseNote(stored: string): Note | undefined {
  const value = parseJson(stored);
  return isNote(value) ? value : undefined;
}

/** Undefined where the text is no draft of a known version. */
export function parseDraft(stored: string): Draft | undefined {
  const value = parseJson(stored);
  return isDraft(value) ? value : undefined;
}

export function exportNotes({ log, records }: NotesExport, now: Date): string {
  const file = { format: EXPORT_FORMAT, version: 2, exportedAt: now.toISOString(), log, records };
  return JSON.stringify(file, null, 2) + "\n";
}

/** Throws unless the whole file is right. */
export function parseExport(text: string): NotesExport {
  if (new TextEncoder().encode(text).length > MAX_IMPORT_BYTES) throw new Error("The file is larger than 1 MiB");
  const file = migrated(parseJson(text));
  if (
    !hasExactly(file, ["format", "version", "exportedAt", "log", "records"]) || file.format !== EXPORT_FORMAT ||
    file.version !== 2 || !isTime(file.exportedAt) || !(file.log === null || isLogIdentity(file.log)) ||
    !Array.isArray(file.records)
  ) throw new Error("The file is not an export of Sideeye's notes, version 1 or 2");
  if (file.records.length > MAX_IMPORT_RECORDS) throw new Error(`The file has more than ${MAX_IMPORT_RECORDS} notes`);
  const seen = new Set<string>();
  const records = file.records.map((item: unknown, index) => {
    if (!hasExactly(item, ["storageKey", "record"]) || !isKey(item.storageKey) || !isNote(item.record)) {
      throw new Error(`Record ${index + 1} is not a valid note`);
    }
    if (seen.has(item.storageKey)) throw new Error(`Record ${index + 1} repeats the key of an earlier one`);
    seen.add(item.storageKey);
    return { storageKey: item.storageKey, record: item.record };
  });
  return { log: file.log, records };
}

function migrated(file: unknown): unknown {
  const isFirst = hasExactly(file, ["format", "version", "exportedAt", "records"]) && file.version === 1;
  return isFirst ? { ...file, version: 2, log: null } : file;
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
    isStatus(value.status) && isTime(value.reviewedAt) &&
    typeof value.note === "string" && value.note.trim() !== "" && [...value.note].length <= MAX_NOTE_LENGTH;
}

function isDraft(value: unknown): value is Draft {
  return hasExactly(value, ["version", "status", "note", "base", "log"]) && value.version === 1 &&
    isStatus(value.status) && typeof value.note === "string" && isTextOrNull(value.base) &&
    typeof value.log === "string";
}

function isLogIdentity(value: unknown): value is LogIdentity {
  return hasExactly(value, ["name", "platform", "session"]) && typeof value.name === "string" &&
    typeof value.platform === "string" && isTextOrNull(value.session);
}

function isStatus(value: unknown): boolean {
  return NOTE_STATUSES.some((status) => status === value);
}

function isTextOrNull(value: unknown): boolean {
  return value === null || typeof value === "string";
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
