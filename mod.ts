/**
 * Sideeye as a library: test whether a program's files survive a kill, a full disk and other faults.
 *
 * @module
 */
export { explore } from "./engine/api/explore.ts";
export { replay, type ReplayOptions } from "./engine/api/replay.ts";
export { type Preflight, preflight, type PreflightOptions } from "./engine/api/preflight.ts";
export { evidence } from "./engine/api/evidence.ts";
export type { Case, Evidence } from "./engine/report/cases/schema.ts";
export type { Additions } from "./engine/define/additions.ts";
export type { DefineInput } from "./engine/define/schema.ts";
export type { Options } from "./engine/api/options.ts";
export type { Progress } from "./engine/define/settings.ts";
export type { SetupErrorReason, UnknownReason } from "./engine/support/refusal.ts";
export type {
  AffectedPath,
  Exhibit,
  FaultVerdict,
  Report,
  ReportedCall,
  ReportedWindow,
  Verdict,
} from "./engine/report/schema.ts";
export type { FileRow, FileSpan, WorldMap } from "./engine/report/world_map.ts";
export type { CallSite } from "./engine/site/schema.ts";
export type { TimelineCall } from "./engine/journal/timeline_schema.ts";
