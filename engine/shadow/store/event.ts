// One record of the store. Every later release must open it: a new shape takes a new version and a sample in
// tests/fixtures.
import { type Fault, FAULTS } from "../../define/faults.ts";
import { parseJson } from "../../support/fallible.ts";
import { hashOfJson } from "../../support/hashes.ts";
import { z } from "../../support/zod.ts";
import { crashModel, type NamedModel } from "./fault_model.ts";

/** Version 1 knew only the kill, and has none of the fields that name faults. */
export const EVENT_VERSION = 2;

export const DETECTORS = [
  "fail",
  "time-out",
  "repeated-unknown",
  "repeated-command-failure",
  "failed-clean-up",
  "manual",
  "analysis",
] as const;

const hex = (length: number): z.ZodMiniType<string> => z.string().check(z.regex(new RegExp(`^[0-9a-f]{${length}}$`)));
const hash = hex(64), time = z.string().check(z.regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/));
const blob = z.optional(hash), faults = z.optional(z.array(z.enum(FAULTS)));

/** What was explored. */
const subjectSchema = z.strictObject({
  /** Of the define, with its paths relative to the repository. */
  define: hash,
  /** Of the files that hold the define, its setup and its check. */
  guards: hash,
  model: z.enum(["process-kill", "posix", "ext4"]),
  /** Where it took a second crash to fail, or second crashes passed too. */
  depth: z.optional(z.literal(2)),
  /** Those that gave the event's outcome. A FAIL has one. */
  faults,
  /** Where one of them is `race`: the two hashes again, with the rival and its files. */
  race: z.optional(z.strictObject({ define: hash, guards: hash })),
});

const findingSchema = z.strictObject({
  detector: z.enum(DETECTORS),
  title: z.string(),
  /** Why the detector fired, as a sentence. */
  why: z.string(),
  severity: z.enum(["high", "medium", "low"]),
  /** `high` is a FAIL that a real kill or fault, or for power loss a rebuild, reproduced. */
  confidence: z.enum(["high", "medium", "low"]),
  /** The config, from the top of the repository. A define that flags or `run` gave has none. */
  define: z.optional(z.string()),
  /** As a shell line. */
  operation: z.optional(z.string()),
});

export const eventSchema = z.strictObject({
  schema: z.literal("sideeye/shadow-event"),
  version: z.literal([1, EVENT_VERSION]),
  id: hex(16),
  trace_id: hex(32),
  parent_id: z.union([hex(16), z.literal(null)]),
  /** docs/reference/shadow-evidence.md has each kind's outcomes. */
  kind: z.enum([
    "finding",
    "verdict",
    "inspection",
    "attempt",
    "spend",
    "reproduction",
    "patch",
    "repair",
    "recheck",
    "application",
    "promotion",
    "analysis",
    "decision",
  ]),
  outcome: z.string(),
  time,
  duration_ms: z.int().check(z.gte(0)),
  commit: z.union([z.string().check(z.regex(/^[0-9a-f]{40,64}$/)), z.literal(null)]),
  dirty: z.boolean(),
  sideeye_version: z.string(),
  note: z.string(),
  /** The rules that took something out, of the event or its blobs. */
  redacted: z.array(z.string()),
  /** Of the card that it belongs to. */
  fingerprint: z.optional(hash),
  finding: z.optional(findingSchema),
  subject: z.optional(subjectSchema),
  /** Hashes of blobs, by role: `case`, `patch`, `receipt`, `attachment`. */
  blobs: z.optional(z.strictObject({ case: blob, patch: blob, receipt: blob, attachment: blob })),
  /** For an analysis, the hash of the evidence that it commented on. */
  evidence: z.optional(hash),
  /** For a PASS: the commits of this define's findings that its own commit descends from, and is not. */
  later_than: z.optional(z.array(z.string())),
  /** For a PASS: the faults that failed in the same exploration, and have cards. */
  failed: faults,
  /** For a snooze. */
  until: z.optional(time),
  hash,
});

export type ShadowEvent = z.infer<typeof eventSchema>;
export type Subject = z.infer<typeof subjectSchema>;
export type Finding = z.infer<typeof findingSchema>;

export function faultsIn({ subject }: Pick<ShadowEvent, "subject">): Fault[] {
  return subject ? subject.faults ?? ["kill"] : [];
}

export function modelsIn(event: Pick<ShadowEvent, "subject">): NamedModel[] {
  const { model, depth } = event.subject ?? {}, crash = crashModel(model === "process-kill" ? undefined : model, depth);
  return faultsIn(event).map((fault) => fault === "kill" ? crash : { fault });
}

export function randomHex(length: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(length / 2)), (byte) => byte.toString(16).padStart(2, "0"))
    .join("");
}

/** Returns the event, or why it is rejected. */
export async function parseEvent(text: string): Promise<ShadowEvent | string> {
  const document = parseJson(text) as { version?: unknown } | null | undefined;
  if (document === undefined) return "it is not JSON";
  if (typeof document?.version === "number" && document.version > EVENT_VERSION) return "a later Sideeye wrote it";
  const parsed = eventSchema.safeParse(document);
  if (!parsed.success) return "it has an unknown, missing or malformed field";
  return await hashOfJson({ ...parsed.data, hash: undefined }) === parsed.data.hash ? parsed.data : "its hash is wrong";
}
