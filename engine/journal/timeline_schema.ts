import { z } from "../support/zod.ts";
import { OPS } from "./journal.ts";

export const timelineCallSchema = z.object({
  number: z.int().check(z.gte(0)),
  op: z.enum([...OPS, "store"]),
  /** For a store, which one it is after call `number`. */
  store: z.optional(z.int().check(z.gte(1))),
  path: z.string(),
  to: z.optional(z.string()),
  effect: z.optional(z.string()),
  by: z.optional(z.string()),
});

export type TimelineCall = z.infer<typeof timelineCallSchema>;
