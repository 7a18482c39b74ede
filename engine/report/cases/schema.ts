// The two files that a FAIL saves. Every later release must open them: a new shape takes a new version, a migration,
// and a sample in tests/fixtures.
import { INJECTED_FAULTS } from "../../define/faults.ts";
import { PERSISTENCE_MODELS } from "../../define/persistence_models.ts";
import { defineFields } from "../../define/schema.ts";
import { OPS } from "../../journal/journal.ts";
import { timelineCallSchema } from "../../journal/timeline_schema.ts";
import { RULES } from "../../judge/rules/rulebook.ts";
import { z } from "../../support/zod.ts";
import { exhibitSchema } from "../schema.ts";
import { VERSIONS } from "./versions.ts";

const model = z.optional(z.enum(PERSISTENCE_MODELS));

const count = z.int().check(z.gte(0));

/** `{path}` is an argument that is an absolute path when the command runs, stored relative to the case. */
const argv = z.array(z.union([z.string(), z.object({ path: z.string() })])).check(
  z.minLength(1, "must name a program"),
);

const storedDefineSchema = z.object({
  ...defineFields(),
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
