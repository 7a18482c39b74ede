// The JSON document of `sideeye audit`. docs/guides/audit.md describes each field.
import { PERSISTENCE_MODELS } from "../define/persistence_models.ts";
import { callSiteSchema } from "../site/schema.ts";
import { z } from "../support/zod.ts";
import { IMPACTS } from "../verdict/impact.ts";
import { CONTRACT_VERSION } from "./contract.ts";
import { exhibitSchema, reportSchema } from "./schema.ts";

const count = z.int().check(z.gte(0));
const { verdict, exit_code, unknown_reason, setup_error_reason, message, next_step, warnings, not_tested } =
  reportSchema.shape;

const findingSchema = z.object({
  call_site: callSiteSchema,
  pattern: exhibitSchema.shape.pattern,
  impact: z.enum(IMPACTS),
  count,
  advice: z.string(),
  example: exhibitSchema,
});

const safeSiteSchema = z.object({ call_site: callSiteSchema, count });

/** A baseline may come from a release that knows more patterns. */
export const baselineEntrySchema = z.object({
  file: z.string(),
  function: z.optional(z.string()),
  pattern: z.string(),
  note: z.optional(z.string()),
});

const entries = z.array(baselineEntrySchema);

export const auditSchema = z.object({
  schema: z.literal("sideeye/audit"),
  contract_version: z.literal(CONTRACT_VERSION),
  ...{ verdict, exit_code },
  command: z.array(z.string()),
  project: z.string(),
  command_exit_code: z.optional(count),
  command_signal: z.optional(count),
  persistence_model: z.optional(z.enum(PERSISTENCE_MODELS)),
  findings: z.array(findingSchema),
  safe_sites: z.array(safeSiteSchema),
  accepted: z.optional(z.array(findingSchema)),
  baseline: z.optional(
    z.object({ path: z.string(), stale: entries, added: z.optional(entries), removed: z.optional(entries) }),
  ),
  dropped: z.object({ in_tests: count, outside_project: count }),
  not_followed: z.optional(z.array(z.object({ process: z.string(), cause: z.string() }))),
  ...{ not_tested, warnings, unknown_reason, setup_error_reason, message, next_step },
});

export type Audit = z.infer<typeof auditSchema>;
export type AuditFinding = z.infer<typeof findingSchema>;
export type BaselineEntry = z.infer<typeof baselineEntrySchema>;
export type SafeSite = z.infer<typeof safeSiteSchema>;
