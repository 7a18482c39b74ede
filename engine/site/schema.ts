import { z } from "../support/zod.ts";

const count = z.int().check(z.gte(0));

export const callSiteSchema = z.object({
  process: z.string(),
  pid: count,
  call: z.string(),
  function: z.optional(z.string()),
  file: z.optional(z.string()),
  line: z.optional(count),
  module: z.optional(z.string()),
  offset: z.optional(z.string()),
});

export type CallSite = z.infer<typeof callSiteSchema>;
