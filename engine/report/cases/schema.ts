// The two files that a FAIL saves. Every later release must open them: a new shape takes a new version, a migration,
// and a sample in tests/fixtures.
import { INJECTED_FAULTS } from "../../define/faults.ts";
import { PERSISTENCE_MODELS } from "../../define/persistence_models.ts";
import { defineFields } from "../../define/schema.ts";
import { isGlob } from "../../define/scratch.ts";
import { OPS } from "../../journal/journal.ts";
import { timelineCallSchema } from "../../journal/timeline.ts";
import { RULES } from "../../judge/rules/rulebook.ts";
import { z } from "../../support/zod.ts";
import { type Exhibit, exhibitSchema } from "../schema.ts";

/**
 * A case has the lowest version that holds it. An earlier Sideeye then refuses just those that it would get wrong: it
 * would replay a power cut or another fault as a kill, drop `env` and run against the real home directory, or judge files that `judge`
 * or a glob leaves out, run a client with no server, or miss what needs stores, a second crash or
 * $SIDEEYE_OUTPUT.
 */
const VERSIONS = { kill: 1, powerLoss: 2, laterKeys: 3, injected: 4, databases: 5 } as const;
export const NEWEST_VERSION = VERSIONS.databases;

const model = z.optional(z.enum(PERSISTENCE_MODELS));

const count = z.int().check(z.gte(0));

/** `{path}` is an argument that is an absolute path when the command runs, stored relative to the case. */
const argv = z.array(z.union([z.string(), z.object({ path: z.string() })])).check(
  z.minLength(1, "must name a program"),
);

const storedDefineSchema = z.object({
  ...defineFields,
  state: z.string(),
  operation: argv,
  setup: z.optional(argv),
  check: z.optional(argv),
  rival: z.optional(argv),
  server: z.optional(z.object({ command: argv, ready: argv, init: z.optional(argv), stop: z.optional(argv) })),
  recovery: z.optional(z.object({ command: argv, check: argv })),
  config: z.optional(z.string()),
});

export const caseSchema = z.object({
  schema: z.literal("sideeye/case"),
  case_version: z.literal(Object.values(VERSIONS)),
  contract_version: count,
  define: storedDefineSchema,
  strategy: z.enum(["journal", "rerun"]),
  power_loss: model,
  fault: z.optional(z.enum(INJECTED_FAULTS)),
  exhaustive: z.optional(z.boolean()),
  depth: z.optional(z.literal(2)),
  fresh_state: z.boolean(),
  k: count,
  ops_total: count,
  opened_by: z.union([
    z.object({ kind: z.enum(["start", "marker"]) }),
    z.object({
      kind: z.literal("call"),
      op: z.enum(OPS),
      path: z.string(),
      to: z.optional(z.string()),
      occurrence: count,
    }),
  ]),
  earlier_calls_on_path: z.array(z.string()),
  calls: z.array(timelineCallSchema),
  violation: z.enum(RULES),
  subject: z.string(),
  /** Those of the exhibit's paths that the whole run left different. Earlier releases neither write nor read it. */
  changed_paths: z.optional(z.array(z.string())),
  /** So that `evidence` works wherever the case is taken. Its paths are relative to the state. */
  exhibit: exhibitSchema,
});

export const evidenceSchema = z.object({
  schema: z.literal("sideeye/evidence"),
  evidence_version: z.literal([VERSIONS.kill, VERSIONS.powerLoss, VERSIONS.injected, VERSIONS.databases]),
  contract_version: count,
  operation: z.array(z.string()),
  rival: z.optional(z.array(z.string())),
  /** The command of the server, whose client the operation is. */
  server: z.optional(z.array(z.string())),
  power_loss: model,
  crash_points: count,
  window: z.object({ first: count, last: count }),
  ...exhibitSchema.shape,
});

export type Case = z.infer<typeof caseSchema>;
export type StoredDefine = z.infer<typeof storedDefineSchema>;
export type Evidence = z.infer<typeof evidenceSchema>;

type ModelFields = Pick<Case, "power_loss" | "fault">;

export function caseVersionOf(
  { env, judge = "all", scratch = [], server }: StoredDefine,
  model: ModelFields,
  violation?: Case["violation"],
  needsDatabaseSupport = false,
): Case["case_version"] {
  if (server || needsDatabaseSupport) return VERSIONS.databases;
  const hasLaterKeys = violation === "lost" || violation === "too_open" || env || judge !== "all" ||
    [scratch].flat().some(isGlob);
  return hasLaterKeys && !model.fault ? VERSIONS.laterKeys : evidenceVersionOf(model);
}

/** Evidence holds none of the later keys. */
export function evidenceVersionOf({ power_loss, fault }: ModelFields, exhibit?: Exhibit): Evidence["evidence_version"] {
  if (exhibit && hasLaterSteps(exhibit)) return VERSIONS.databases;
  return fault ? VERSIONS.injected : power_loss ? VERSIONS.powerLoss : VERSIONS.kill;
}

/** Whether it names a store or a second crash, which an earlier Sideeye cannot read. */
export function hasLaterSteps({ after, lost = [], second_crash }: Exhibit): boolean {
  return second_crash !== undefined || [after, ...lost].some(({ op }) => op === "store");
}
