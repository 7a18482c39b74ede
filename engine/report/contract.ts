// The report's fixed values. They stand apart from its schema, which a command that only writes a report never builds.
import type { Saved } from "./schema.ts";

export const CONTRACT_VERSION = 1;
export const MOST_LISTED_PATHS = 1000;
export const EXIT_CODES = { PASS: 0, FAIL: 1, UNKNOWN: 2, SETUP_ERROR: 3 } as const;

export const NOT_SAVED: Saved = { case: "(not saved)", replay: "-", evidence: "-" };
