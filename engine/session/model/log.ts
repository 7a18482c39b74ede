// What reading a log gives besides its entries.
import type { Platform } from "./entry.ts";

export const ERROR_CODES = [
  "INVALID_ARGUMENT",
  "UNSUPPORTED_PLATFORM",
  "AMBIGUOUS_PLATFORM",
  "SOURCE_UNREADABLE",
  "SOURCE_TOO_LARGE",
  "INVALID_ENCODING",
  "MALFORMED_LINE",
  "NO_MESSAGES",
  "SOURCE_HASH_MISMATCH",
  "LINE_OUT_OF_RANGE",
  "OFFSET_OUT_OF_RANGE",
  "INVALID_OFFSET",
  "INTERNAL",
] as const;

/** Its message names the cause and the next step. It holds no path, and nothing from the file. */
export class SessionError extends Error {
  override name = "SessionError";

  constructor(readonly code: typeof ERROR_CODES[number], message: string) {
    super(message);
  }
}

export interface Tally {
  calls: number;
  results: number;
  errorMarkers: number;
}

export interface Coverage {
  /** Blank ones too. */
  lines: number;
  records: number;
  ignoredRecords: number;
  /** What the lines hold, counted apart from the adapter, and what it made of them. */
  raw: Tally;
  parsed: Tally;
  /** Each line on which something was lost. */
  losses: { line: number; what: keyof Tally | "half-written" | "script-outcomes" }[];
}

export interface Log {
  platform: Platform;
  bytes: number;
  sha256: string;
  coverage: Coverage;
  /** As the log records them, for the page alone. */
  sessionId?: string;
  directory?: string;
  parentSessionId?: string;
}
