// What the host asks of the Sideeye inside a sandbox, and what it is told.
import type { Fault } from "../../define/faults.ts";
import { type Case, caseSchema, type StoredDefine } from "../../report/cases/schema.ts";
import { reportSchema } from "../../report/schema.ts";
import { timelineCallSchema } from "../../journal/timeline_schema.ts";
import { z } from "../../support/zod.ts";

/** These two hold whatever the case or a config says. */
export interface Trying {
  faults: Fault[];
  rival: StoredDefine["rival"];
}

export interface ProbeRequest extends Trying {
  /** Its paths are relative to `top`. */
  saved: Case;
  top: string;
  /** Read the define from the config that the case names. */
  usesConfig?: boolean;
  /** Where to write a state that the case's fault left, and on which the check fails. */
  keepCrashAt?: string;
  /** Such a state, for the check to judge again. */
  crashFrom?: string;
}

/** Undefined where nothing is at the path. */
const digestSchema = z.optional(z.object({
  kind: z.string(),
  mode: z.number(),
  size: z.number(),
  hash: z.string(),
  /** For comparing, and never stored. Absent where it is binary or too long. */
  text: z.optional(z.string()),
}));
const changeSchema = z.object({ path: z.string(), before: digestSchema, after: digestSchema });

export const probeSchema = z.object({
  report: reportSchema,
  /** One for each fault that failed. Each has the rival, so that it can be replayed under any fault. */
  cases: z.array(caseSchema),
  /** Paths are relative to the state. */
  timeline: z.array(timelineCallSchema),
  changes: z.array(changeSchema),
  crash: z.optional(z.enum(["kept", "too large", "rejected", "accepted"])),
});

export type Probe = z.infer<typeof probeSchema>;
export type Change = z.infer<typeof changeSchema>;
export type Digest = z.infer<typeof digestSchema>;
