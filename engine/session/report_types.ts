// What `session inspect` prints. Every string in it is a hash, or comes from a list in this program.
import type * as found from "./model/analysis.ts";
import type { EngineHashes } from "./engine_hashes.ts";
import type { Platform, Reference } from "./model/entry.ts";
import type { Coverage } from "./model/log.ts";

/** JSON has null where an analysis leaves a field out. */
type WithNulls<T> = { [Key in keyof T]-?: undefined extends T[Key] ? NonNullable<T[Key]> | null : T[Key] };

export interface ReportedEvent extends Omit<found.FailureEvent, "members" | "candidates"> {
  members: { call: Reference | null; result: Reference; markers: string[]; exitCode: number | null }[];
  /** The earliest few of `candidateCount`. */
  readonly candidates: found.Candidate[];
}

export type ReportedGap = WithNulls<found.Gap>;
export type ReportedCheck = WithNulls<found.Check>;
export type ReportedRelatedCheck =
  & Pick<ReportedCheck, "name" | "kind" | "state" | "evidence" | "call" | "result">
  & Pick<found.RelatedCheck, "scope">;

export interface ReportedProcess extends WithNulls<Omit<found.BackgroundProcess, "polls">> {
  polls: WithNulls<found.Poll>[];
}

export interface ReportedModification
  extends Omit<found.Modification, "lastPriorSuccess" | "latestLater" | "deciding" | "checks"> {
  lastPriorSuccess: ReportedRelatedCheck | null;
  latestLater: ReportedRelatedCheck | null;
  deciding: ReportedRelatedCheck | null;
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
  summary: found.Totals & { checks: number; modifications: number; uncheckedModifications: number };
  events: ReportedEvent[];
  gaps: ReportedGap[];
  processes: ReportedProcess[];
  chronology: { checks: ReportedCheck[]; modifications: ReportedModification[] };
}
