// What the rules find in a log. It holds tool names and ids as the log spelt them, so it is no report.
import type { Reference, ResultState } from "./entry.ts";

export type CallState = ResultState | "no-result";

export interface Outcome extends Reference {
  id?: string;
  state: ResultState;
  markers: string[];
  exitCode?: number;
  time?: number;
}

export interface Failure {
  /** Undefined where the result has no call, or cannot be told to belong to one. */
  call?: Reference;
  result: Outcome;
}

export interface Candidate {
  relation: "only-i" | "same-file";
  state: ResultState;
  call: Reference;
  result: Reference;
}

export interface FailureEvent {
  transcript: number;
  /** Empty where neither a call nor the result names it. */
  tool: string;
  /** How many user turns had begun. */
  turn: number;
  reason: "no-success" | "missing-call" | "unconfirmed-retry";
  spanMs: number | null;
  members: Failure[];
  candidateCount: number;
  /** In record order. All events' candidates together can be quadratic in the log, so take only what is shown. */
  candidates(): Generator<Candidate>;
}

export interface Gap {
  transcript: number;
  tool: string;
  state: "running" | "unknown" | "no-result";
  /** Whether its id is missing or reused. */
  isAmbiguous: boolean;
  call: Reference;
  result?: Reference;
}

export type ProcessIssue =
  | "ambiguous-launch"
  | "ambiguous-poll"
  | "reused-process-id"
  | "overlapping-polls"
  | "poll-after-terminal"
  | "unconfirmed-poll-result"
  | "mismatched-process-id";

export interface Poll {
  call: Reference;
  result?: Reference;
  state: CallState;
  exitCode?: number;
  hasInput: boolean;
}

export interface BackgroundProcess {
  transcript: number;
  call: Reference;
  /** The result that said it was running. */
  launch: Reference;
  state: "running" | "success" | "failure" | "unknown";
  exitCode?: number;
  /** The result that gave the exit code. */
  end?: Reference;
  issues: ProcessIssue[];
  polls: Poll[];
}

/** `other` is a task such as `check` or `verify`, or a project's own check. */
export type CheckKind = "test" | "lint" | "build" | "other";

export interface Check {
  transcript: number;
  basis: "runner-command" | "script-name" | "check-flag";
  kind: CheckKind;
  /** From a fixed list, such as "pytest" or "npm run lint". */
  name: string;
  form: "direct" | "directory-prefix" | "compound-fragment";
  state: CallState;
  /** What shows that it passed or failed. */
  evidence?: "exit-status" | "output";
  call: Reference;
  result?: Reference;
}

export interface RelatedCheck {
  check: Check;
  relation: "prior" | "later" | "overlapping";
  scope: "same-recorded-directory" | "unknown";
}

export interface Modification {
  transcript: number;
  tool: string;
  pathCount: number;
  call: Reference;
  result: Reference;
  lastPriorSuccess?: RelatedCheck;
  /** Whatever its state. */
  latestLater?: RelatedCheck;
  /** The worst of the latest later checks of each kind. */
  deciding?: RelatedCheck;
  /** Whether later checks of the deciding kind began in one record, and disagree. */
  isLatestAmbiguous: boolean;
  changedAfterLastPassedCheck: boolean;
  /** Whether the deciding check is missing or no success. */
  isUnchecked: boolean;
  counts: { prior: number; later: number; overlapping: number; excluded: number };
  /** Every check but the excluded, in record order. Take only what is shown. */
  checks(): Generator<RelatedCheck>;
}

export interface Totals {
  callCount: number;
  toolResultCount: number;
  failureRecords: number;
  pendingRecords: number;
  pendingEvents: number;
  recoveredRecords: number;
  callStates: Record<CallState, number>;
  ambiguousCalls: number;
  unassignedResults: number;
  orphanResults: number;
  repeatedEvents: number;
  /** Distinct calls. */
  candidateStates: Record<ResultState, number>;
  unlinkedPolls: number;
  unconfirmedModifications: number;
  unclassifiedModifications: number;
  unclassifiedCommands: number;
}

/** Of one transcript, or of a whole file. Events are largest first, then earliest; all else is in record order. */
export interface Analysis {
  totals: Totals;
  events: FailureEvent[];
  gaps: Gap[];
  processes: BackgroundProcess[];
  checks: Check[];
  modifications: Modification[];
}
