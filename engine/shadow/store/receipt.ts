// What one repair did and proved. It is stored, so a new shape takes a new version and a sample in tests/fixtures.
import { REPORTED_FAULTS } from "../../define/faults.ts";
import { PERSISTENCE_MODELS } from "../../define/persistence_models.ts";
import { timelineCallSchema } from "../../journal/timeline_schema.ts";
import { z } from "../../support/zod.ts";

const count = z.int().check(z.gte(0)), fault = z.enum(REPORTED_FAULTS), verdict = z.enum(["PASS", "FAIL", "UNKNOWN"]);
const model = { fault, power_loss: z.optional(z.enum(PERSISTENCE_MODELS)), depth: z.optional(z.literal(2)) };

export const CHECK_NAMES = [
  "build",
  "reproduce",
  "other faults",
  "repair",
  "patch allowed",
  "patched build",
  "exploration",
  "same change",
  "check still strict",
  "tests",
] as const;

export const receiptSchema = z.strictObject({
  schema: z.literal("sideeye/shadow-receipt"),
  /** Version 1 knew only the kill, and has none of `fault`, `faults`, `not_tried` and `earlier_patch`. */
  version: z.literal([1, 2]),
  fingerprint: z.string(),
  outcome: z.enum([
    "verified",
    "not-reproduced",
    "no-patch",
    "patch-refused",
    "not-verified",
    "timed-out",
    "cancelled",
    "error",
  ]),
  /** Why it ended so, as a sentence. */
  reason: z.string(),
  /** The commit that was repaired, and the id of git's tree for that commit with the patch. */
  revisions: z.strictObject({ base: z.string(), patched_tree: z.optional(z.string()) }),
  patch: z.optional(z.strictObject({
    sha256: z.string(),
    files: z.array(z.strictObject({ path: z.string(), added: count, removed: count })),
    /** Files that the repairer changed and the patch leaves out, such as build products. */
    left_out: z.array(z.string()),
  })),
  sandbox: z.strictObject({
    kind: z.enum(["gvisor", "bubblewrap"]),
    /** What the host saw of each sandbox before anything entered it. */
    proofs: z.array(z.strictObject({ step: z.string(), proof: z.string() })),
    mounts: z.array(z.string()),
    /** Names only, and for the repair command only. */
    env: z.array(z.string()),
    network: z.boolean(),
  }),
  /** Every one of the names, in order. */
  checks: z.array(z.strictObject({
    name: z.enum(CHECK_NAMES),
    result: z.enum(["passed", "failed", "not run"]),
    detail: z.string(),
  })),
  /** The finding's own. */
  fault: z.optional(fault),
  /** Each that was tried, the finding's first, with its verdict without the patch and with it. */
  faults: z.optional(z.array(z.strictObject({
    ...model,
    before: verdict,
    /** For an UNKNOWN. */
    reason: z.optional(z.string()),
    after: z.optional(verdict),
  }))),
  not_tried: z.optional(z.array(z.strictObject({ ...model, why: z.string() }))),
  /** A patch that was verified at `base`, and was put to the proof before any agent. `fault` is why it did not do. */
  earlier_patch: z.optional(z.strictObject({ base: z.string(), fault: z.optional(z.string()) })),
  /** Paths are relative to the state. `failing_point` is where the finding's fault fails before the patch. */
  timelines: z.strictObject({
    before: z.array(timelineCallSchema),
    failing_point: z.optional(count),
    after: z.array(timelineCallSchema),
  }),
  seconds: z.number(),
  /** Where the agent left a log. */
  agent: z.optional(z.strictObject({
    platform: z.string(),
    tokens: z.optional(z.strictObject({ input: count, output: count })),
    calls: count,
    pending_failures: count,
    unchecked_edits: count,
  })),
  clean_up: z.strictObject({ is_clean: z.boolean(), detail: z.string() }),
});

export type Receipt = z.infer<typeof receiptSchema>;
