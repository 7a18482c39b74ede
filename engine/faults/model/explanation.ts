// What a fault model adds to an exhibit, or says otherwise than a kill would.
import { OPS } from "../../journal/journal.ts";
import { timelineCallSchema } from "../../journal/timeline_schema.ts";
import { callSiteSchema } from "../../site/schema.ts";
import { z } from "../../support/zod.ts";
import type { FaultPattern, POWER_PATTERNS } from "./patterns.ts";

const count = z.int().check(z.gte(0));

const callFields = { op: z.enum([...OPS, "read"]), path: z.string(), to: z.optional(z.string()) };

const injectedSchema = z.object({
  ...callFields,
  call_site: z.optional(callSiteSchema),
  read: z.optional(z.object({ kind: z.enum(["open", "read"]), number: count, offset: z.optional(count) })),
  error: z.optional(z.enum(["ENOSPC", "EIO"])),
  signal: z.optional(z.enum(["SIGINT", "SIGTERM"])),
  held: z.optional(z.enum(["operation", "rival"])),
  other_held_at: z.optional(z.object(callFields)),
  asked_bytes: z.optional(count),
  written_bytes: z.optional(count),
  freed_bytes: z.optional(count),
  unsynced_bytes_lost: z.optional(count),
});

const reactionSchema = z.object({
  exit_code: z.optional(count),
  signal: z.optional(count),
  hung_seconds: z.optional(z.number()),
  claimed_success: z.boolean(),
  last_line: z.optional(z.string()),
});

export type Injected = z.infer<typeof injectedSchema>;
export type Reaction = z.infer<typeof reactionSchema>;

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

export const explanationFields = {
  injected: z.optional(injectedSchema),
  reaction: z.optional(reactionSchema),
  rival_reaction: z.optional(reactionSchema),
  lost: z.optional(z.array(lostCallSchema)),
  lost_omitted: z.optional(count),
  missing_sync: z.optional(z.array(missingSyncSchema)),
  missing_sync_proved: z.optional(z.boolean()),
};

export type Explanation = { [Key in keyof typeof explanationFields]?: z.infer<typeof explanationFields[Key]> } & {
  after_marker?: boolean;
  pattern?: typeof POWER_PATTERNS[number] | FaultPattern;
  advice?: string;
};
