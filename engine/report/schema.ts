// The JSON report. docs/reference/report.md describes each field, and a test holds the two together.
import { PERSISTENCE_MODELS } from "../define/persistence_models.ts";
import { REPORTED_FAULTS } from "../define/faults.ts";
import { JUDGES } from "../define/schema.ts";
import { OBSERVE_MODES } from "../define/settings.ts";
import { FAULT_PATTERNS, POWER_PATTERNS } from "../faults/model/patterns.ts";
import { explanationFields } from "../faults/model/explanation.ts";
import { CRASH_MODELS } from "../faults/model/fault_model.ts";
import { OPS } from "../journal/journal.ts";
import { timelineCallSchema } from "../journal/timeline_schema.ts";
import { RULES } from "../judge/rules/rulebook.ts";
import { callSiteSchema } from "../site/schema.ts";
import { ISOLATIONS } from "../state/state_directory.ts";
import { SETUP_ERROR_REASONS, UNKNOWN_REASONS } from "../support/refusal.ts";
import { z } from "../support/zod.ts";
import { IMPACTS } from "../verdict/impact.ts";
import { PATTERNS } from "./advice.ts";
import { CONTRACT_VERSION } from "./contract.ts";

const INVARIANT_NAMES = [
  "built-in atomicity (L0)",
  "the post-success invariant (L1)",
  "the checker (L2)",
  "built-in atomicity, and the checker",
  "the post-success invariant, and the checker",
  "created files",
  "rerun",
  "durable",
  "a successor",
  "modes",
  "one order or the other",
  "an end",
] as const;

const count = z.int().check(z.gte(0));
const texts = z.array(z.string());

export const callSchema = z.object({
  op: z.enum([...OPS, "store", "(start)", "(end)"]),
  store: z.optional(count),
  path: z.string(),
  to: z.optional(z.string()),
  call_site: z.optional(callSiteSchema),
});

const fileStateSchema = z.object({
  kind: z.enum(["file", "directory", "symlink", "fifo", "socket", "absent"]),
  size: z.optional(count),
});

export const affectedPathSchema = z.object({
  path: z.string(),
  damaged: z.boolean(),
  before: fileStateSchema,
  after: fileStateSchema,
  crashed: fileStateSchema,
  old_bytes_survive: z.optional(z.boolean()),
  old_bytes_at: z.optional(z.string()),
  new_bytes_at: z.optional(z.string()),
});

const secondCrashSchema = z.object({
  crash_point: count,
  last_crash_point: count,
  last_store: z.optional(count),
  after: callSchema,
  before: callSchema,
  timeline: z.array(timelineCallSchema),
  lost: explanationFields.lost,
  lost_omitted: explanationFields.lost_omitted,
  missing_sync: explanationFields.missing_sync,
});

export const exhibitSchema = z.object({
  /** Only a case or a card that an earlier release stored is without it. */
  fault: z.optional(z.enum(REPORTED_FAULTS)),
  crash_point: count,
  last_crash_point: count,
  last_store: z.optional(count),
  after: callSchema,
  before: callSchema,
  after_marker: z.optional(z.boolean()),
  invariant: z.enum(INVARIANT_NAMES),
  violation: z.enum(RULES),
  /** Only a case or a card that an earlier release stored is without these. */
  impact: z.optional(z.enum(IMPACTS)),
  impact_reason: z.optional(z.string()),
  subject: z.string(),
  expected: z.string(),
  observed: z.string(),
  check_last_line: z.optional(z.string()),
  reproduced: z.object({ kills: count, attempts: count, rebuilds: z.optional(count) }),
  pattern: z.enum([...PATTERNS, ...POWER_PATTERNS, ...FAULT_PATTERNS]),
  advice: z.string(),
  timeline: z.array(timelineCallSchema),
  paths: z.array(affectedPathSchema),
  paths_omitted: z.optional(count),
  ...explanationFields,
  second_crash: z.optional(secondCrashSchema),
  recovery: z.optional(
    z.object({ result: z.enum(["pass", "fail", "unknown"]), seconds: z.number(), detail: z.string() }),
  ),
});

const savedFields = { case: z.string(), replay: z.string(), evidence: z.string() };

const faultSchema = z.object({
  fault: z.enum(REPORTED_FAULTS),
  verdict: z.enum(["PASS", "FAIL", "UNKNOWN"]),
  points: count,
  runs: count,
  explored: count,
  violations: count,
  windows_omitted: z.optional(count),
  finding: z.optional(z.extend(exhibitSchema, savedFields)),
  earliest: z.optional(z.extend(exhibitSchema, savedFields)),
  unknown_reason: z.optional(z.enum(UNKNOWN_REASONS)),
  message: z.optional(z.string()),
  next_step: z.optional(z.string()),
});

const windowSchema = z.object({
  fault: z.optional(z.enum(REPORTED_FAULTS)),
  first: count,
  last: count,
  first_store: z.optional(count),
  last_store: z.optional(count),
  subject: z.string(),
  invariant: z.enum(INVARIANT_NAMES),
  violation: z.enum(RULES),
  impact: z.optional(z.enum(IMPACTS)),
});

export const reportSchema = z.object({
  schema: z.literal("sideeye/report"),
  schema_status: z.literal("frozen"),
  contract_version: z.literal(CONTRACT_VERSION),
  verdict: z.enum(["PASS", "FAIL", "UNKNOWN", "SETUP_ERROR"]),
  exit_code: z.literal([0, 1, 2, 3]),
  oracle_verified: z.boolean(),
  crash_points: count,
  stores: z.optional(count),
  explored: count,
  violations: count,
  checks: count,
  expected_status: count,
  crash_model: z.enum(CRASH_MODELS),
  strategy: z.enum(["journal", "rerun"]),
  observe: z.enum(OBSERVE_MODES),
  paths_attributed_to_rename: count,
  l0: z.string(),
  l1: z.string(),
  checker: z.string(),
  oracle: z.string(),
  metadata_writes: z.string(),
  processes: z.string(),
  ...savedFields,
  not_tested: texts,
  faults: z.optional(z.array(faultSchema)),

  second_crashes: z.optional(z.string()),
  persistence_model: z.optional(z.enum(PERSISTENCE_MODELS)),
  persistence: z.optional(z.string()),
  relies_on_rename_rule: z.optional(z.boolean()),

  earliest: z.optional(exhibitSchema),
  worst: z.optional(
    z.extend(exhibitSchema, {
      case: z.optional(z.string()),
      replay: z.optional(z.string()),
      evidence: z.optional(z.string()),
    }),
  ),
  windows: z.optional(z.array(windowSchema)),
  windows_omitted: z.optional(count),
  checker_earliest: z.optional(z.extend(exhibitSchema, savedFields)),
  suggested_scratch: z.optional(texts),
  saved_case: z.optional(z.string()),
  crash_state: z.optional(z.string()),

  unknown_reason: z.optional(z.enum(UNKNOWN_REASONS)),
  setup_error_reason: z.optional(z.enum(SETUP_ERROR_REASONS)),
  message: z.optional(z.string()),
  next_step: z.optional(z.string()),
  setup_exit_code: z.optional(count),
  setup_signal: z.optional(count),

  source: z.optional(z.string()),
  state: z.optional(z.string()),
  isolation: z.optional(z.enum(ISOLATIONS)),
  isolation_reason: z.optional(z.string()),
  command_cwd: z.optional(z.string()),
  scratch: z.optional(texts),
  judge: z.optional(z.enum(JUDGES)),
  apparatus: z.optional(texts),
  apparatus_unchecked: z.optional(texts),
  define_warnings: z.optional(texts),
  warnings: z.optional(texts),
  writes_outside_state: z.optional(texts),
  restored_outside_state: z.optional(texts),
  created_outside_state: z.optional(texts),
  l0_judged_paths: z.optional(texts),
  l0_judged_paths_omitted: z.optional(count),

  command_exit_code: z.optional(count),
  command_signal: z.optional(count),
  saved_define: z.optional(z.string()),
  explore: z.optional(z.string()),
});

export const suiteSchema = z.object({
  schema: z.literal("sideeye/suite"),
  contract_version: z.literal(CONTRACT_VERSION),
  verdict: reportSchema.shape.verdict,
  exit_code: reportSchema.shape.exit_code,
  shard: z.optional(z.object({ index: count, count, members_in_all: count })),
  passed_over: z.optional(texts),
  reports: z.array(reportSchema),
});

export type Suite = z.infer<typeof suiteSchema>;
export type Report = z.infer<typeof reportSchema>;
export type Verdict = Report["verdict"];
/** One failing world, described. */
export type Exhibit = z.infer<typeof exhibitSchema>;
export type SecondCrash = z.infer<typeof secondCrashSchema>;
export type ReportedCall = z.infer<typeof callSchema>;
export type AffectedPath = z.infer<typeof affectedPathSchema>;
export type ReportedWindow = z.infer<typeof windowSchema>;
export type Saved = Pick<Report, "case" | "replay" | "evidence">;
export type FaultVerdict = z.infer<typeof faultSchema>;
