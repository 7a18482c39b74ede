import { z } from "../support/zod.ts";

const count = z.int().check(z.gte(0));

const place = {
  function: z.optional(z.string()),
  file: z.optional(z.string()),
  line: z.optional(count),
  module: z.optional(z.string()),
  offset: z.optional(z.string()),
};

/** A frame of the program's own code has no `owner`. */
const stackFrameSchema = z.object({ ...place, owner: z.optional(z.enum(["dependency", "runtime"])) });

export const callSiteSchema = z.object({
  process: z.string(),
  pid: count,
  call: z.string(),
  ...place,
  /** Of `file` as it ran. Its line is shown only while the file still has this digest. */
  file_digest: z.optional(z.string()),
  /** The site itself, and then its callers. */
  stack: z.optional(z.array(stackFrameSchema)),
});

export type StackFrame = z.infer<typeof stackFrameSchema>;
export type CallSite = z.infer<typeof callSiteSchema>;
