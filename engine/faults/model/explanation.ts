// What a fault model adds to an exhibit, or says otherwise than a kill would.
import { timelineCallSchema } from "../../journal/timeline.ts";
import { callSiteSchema } from "../../site/schema.ts";
import { z } from "../../support/zod.ts";

const count = z.int().check(z.gte(0));

/** docs/power-loss.md describes these. */
export const POWER_PATTERNS = ["missing sync", "torn write"] as const;

const lostCallSchema = z.extend(timelineCallSchema, {
  part: z.enum(["all", "data", "some data", "size", "unsynced source"]),
  call_site: z.optional(callSiteSchema),
});

const missingSyncSchema = z.object({
  op: z.literal("fsync"),
  path: z.string(),
  after_call: count,
  before_call: z.optional(count),
  description: z.string(),
});

export const lossFields = {
  lost: z.optional(z.array(lostCallSchema)),
  lost_omitted: z.optional(count),
  missing_sync: z.optional(z.array(missingSyncSchema)),
  missing_sync_proved: z.optional(z.boolean()),
};

export type Explanation = { [Key in keyof typeof lossFields]?: z.infer<typeof lossFields[Key]> } & {
  after_marker?: boolean;
  pattern?: typeof POWER_PATTERNS[number];
  advice?: string;
};
