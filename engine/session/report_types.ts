// What `session inspect` prints. Every string in it is a hash, or comes from a list in this program.
import type {
  BackgroundProcess,
  CallState,
  Candidate,
  Check,
  FailureEvent,
  Gap,
  Modification,
  ProcessIssue,
  RelatedCheck,
  Totals,
} from "./model/analysis.ts";
import type { EngineHashes } from "./engine_hashes.ts";
import type { Platform, Reference } from "./model/entry.ts";
import type { Coverage } from "./model/log.ts";

export interface ReportedFailure {
  call: Reference | null;
  result: Reference;
  markers: string[];
  exitCode: number | null;
}

export interface ReportedEvent {
  transcript: number;
  tool: string;
  turn: number;
  reason: FailureEvent["reason"];
  spanMs: number | null;
  members: ReportedFailure[];
  candidateCount: number;
  /** The earliest few of `candidateCount`. */
  readonly candidates: Candidate[];
}

export interface ReportedGap {
  transcript: number;
  tool: string;
  state: Gap["state"];
  isAmbiguous: boolean;
  call: Reference;
  result: Reference | null;
}

export interface ReportedPoll {
  state: CallState;
  exitCode: number | null;
  hasInput: boolean;
  call: Reference;
  result: Reference | null;
}

export interface ReportedProcess {
  transcript: number;
  state: BackgroundProcess["state"];
  exitCode: number | null;
  issues: ProcessIssue[];
  call: Reference;
  launch: Reference;
  end: Reference | null;
  polls: ReportedPoll[];
}

export interface ReportedCheck {
  transcript: number;
  name: string;
  basis: Check["basis"];
  form: Check["form"];
  state: CallState;
  call: Reference;
  result: Reference | null;
}

export interface ReportedRelatedCheck {
  name: string;
  state: CallState;
  scope: RelatedCheck["scope"];
  call: Reference;
  result: Reference | null;
}

export interface ReportedModification {
  transcript: number;
  tool: string;
  pathCount: number;
  call: Reference;
  result: Reference;
  lastPriorSuccess: ReportedRelatedCheck | null;
  latestLater: ReportedRelatedCheck | null;
  isLatestAmbiguous: boolean;
  changedAfterLastPassedCheck: boolean;
  isUnchecked: boolean;
  counts: Modification["counts"];
}

export interface SessionReport {
  schemaVersion: 1;
  kind: "report";
  /** Whether all of the log was read. It says nothing of the task. */
  complete: boolean;
  engine: { version: string } & EngineHashes;
  source: { platform: Platform; bytes: number; sha256: string };
  coverage: Coverage;
  limits: readonly string[];
  summary: Totals & { checks: number; modifications: number; uncheckedModifications: number };
  events: ReportedEvent[];
  gaps: ReportedGap[];
  processes: ReportedProcess[];
  chronology: { checks: ReportedCheck[]; modifications: ReportedModification[] };
}
