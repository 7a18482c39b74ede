// What the review server tells its page. Every list that grows with the log comes a slice at a time.
import type * as rules from "../../../engine/session/model/analysis.ts";
import type { Entry, Platform, Reference, ResultState } from "../../../engine/session/model/entry.ts";
import type { LogIdentity } from "../../../engine/session/notes.ts";

export interface ListedLog {
  id: string;
  name: string;
  modified: number;
  parent?: string;
  /** Both are missing until the log has been read. */
  summary?: { title: string; platform: Platform; pendingEvents: number };
  error?: string;
}

export interface Listing {
  isDemo: boolean;
  logs: ListedLog[];
}

export interface Overview {
  /** The log's hash. Every other question names it, so that the answers agree while the log grows. */
  revision: string;
  title: string;
  platform: Platform;
  directory?: string;
  transcripts: number[];
  /** Pending events in the file's other transcripts. */
  eventsElsewhere: number;
  entryCount: number;
  totals: rules.Totals;
  lossCount: number;
  firstLossLine?: number;
  uncheckedCount: number;
  /** The last modification that followed a passing check and has none after it. */
  changedAfterPass?: { change: Reference; check: Reference };
}

/** Fingerprints are asked for by index into the two lists, one after the other. */
export interface NoteKeys {
  log: LogIdentity;
  /** By event of this transcript. */
  keys: string[];
  /** Of the events in the file's other transcripts. */
  keysElsewhere: string[];
}

export interface Slice<T> {
  total: number;
  items: T[];
}

export interface Excerpt {
  text: string;
  /** Of the whole. */
  length: number;
}

export interface Message extends Reference {
  kind: Exclude<Entry["kind"], "text"> | "user" | "assistant" | "note";
  time?: number;
  tool?: string;
  state?: ResultState;
  exitCode?: number;
  markers?: string[];
  /** Of a result: the last earlier call with its id. */
  call?: Reference;
  body: Excerpt;
}

export interface EventCard extends Pick<rules.FailureEvent, "tool" | "turn" | "reason" | "spanMs" | "candidateCount"> {
  index: number;
  storageKey: string;
  count: number;
  first: Reference;
  last: Reference;
  args?: Excerpt;
  latest: Excerpt;
}

/** The command or the path of the call, to know it by. */
type Described<T> = T & { subject: string };

/** Those marked "of" belong to one event, process or modification, given by its index. */
export interface Lists {
  gaps: Described<rules.Gap>;
  processes: Described<Omit<rules.BackgroundProcess, "polls">> & { index: number; pollCount: number };
  /** Latest first, as are the checks. */
  modifications: Described<Omit<rules.Modification, "checks">> & { index: number };
  checks: Described<rules.Check>;
  membersOf: rules.Failure;
  candidatesOf: rules.Candidate;
  pollsOf: rules.Poll;
  checksOf: rules.RelatedCheck;
}
