// The one record type that every platform's log is read into.

export const PLATFORMS = ["claude-code", "codex", "omp"] as const;
export type Platform = typeof PLATFORMS[number];

export const RESULT_STATES = ["success", "failure", "running", "cancelled", "unknown"] as const;
export type ResultState = typeof RESULT_STATES[number];

/** Both are from 1. `messageIndex` counts the entries of the whole file, of which one line may hold several. */
export interface Reference {
  line: number;
  messageIndex: number;
}

/** What is typed as a reference may be a whole entry, with its text. */
export function referenceTo({ line, messageIndex }: Reference): Reference {
  return { line, messageIndex };
}

/** For one that is soon dropped. V8 learns that those of `referenceTo` last, and frees them only in a full collection. */
export function briefReferenceTo({ line, messageIndex }: Reference): Reference {
  return { line, messageIndex };
}

interface Common extends Reference {
  /** 0 for the main transcript. Children that are inline in the same file count from 1. */
  transcript: number;
  /** Milliseconds since the epoch. */
  time?: number;
}

export interface TextEntry extends Common {
  kind: "text";
  /** Only `user` starts a turn. `note` is what is neither's own word: meta messages, interruptions, summaries. */
  role: "user" | "assistant" | "note";
  text: string;
}

export interface CallEntry extends Common {
  kind: "call";
  id?: string;
  /** As the log spells it. */
  tool: string;
  /** Parsed where the log holds JSON text; else the raw input. Undefined where there are none. */
  args?: unknown;
  /** The agent's working directory at the time, where the log records one. */
  directory?: string;
  /** For a call that is recorded only at its end: whether it began before the latest edit. */
  overlapsEdit?: boolean;
}

export interface ResultEntry extends Common {
  kind: "result";
  id?: string;
  /** Where the result itself names it. */
  tool?: string;
  state: ResultState;
  /** The names of the fields or headers that decided the state, from a fixed vocabulary and never from the log. */
  markers: string[];
  exitCode?: number;
  /** From a Codex "Process running with session ID" header. */
  processId?: number;
  /** How many files an OMP edit's details name. */
  changedPaths?: number;
  /** Where the tool's own output begins in `text`, after a header. */
  outputStart?: number;
  text: string;
}

export type Entry = TextEntry | CallEntry | ResultEntry;
