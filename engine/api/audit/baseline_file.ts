// The file in which a project commits the findings that it has accepted. docs/guides/audit.md describes it.
import { butIs, firstComplaint } from "../../define/complaints.ts";
import { readUserFile } from "../../define/text_file.ts";
import { type BaselineEntry, baselineEntrySchema } from "../../report/audit_schema.ts";
import { jsonText, writeAtomically } from "../../support/atomic_write.ts";
import { claimOutputPath } from "../../support/output_path.ts";
import { lstatIfPresent } from "../../support/places.ts";
import { causeOf, messageOf, Refusal } from "../../support/refusal.ts";
import { z } from "../../support/zod.ts";

const SCHEMA = "sideeye/baseline", VERSION = 1;
const MEND = "Mend it, or remove it and write a new one with --update-baseline.";

/** Strict, since an update would drop a misspelt key without a word. */
const fileSchema = z.strictObject({
  schema: z.literal(SCHEMA),
  baseline_version: z.literal(VERSION),
  accepted: z.array(z.strictObject(baselineEntrySchema.shape)),
});

export function readBaseline(path: string): BaselineEntry[] {
  const text = readUserFile(path, "baseline", "Correct the path, or add --update-baseline to write it.");
  const refuse = (fault: string, nextStep: string): never => {
    throw new Refusal("define_invalid", `The baseline "${path}" ${fault}`, nextStep);
  };
  let document: { schema?: unknown; baseline_version?: unknown } | null;
  try {
    document = JSON.parse(text);
  } catch (error) {
    if (/^<{7} /m.test(text)) {
      refuse("holds a merge conflict", "Resolve it. Keeping the entries of both sides is safe.");
    }
    return refuse(text.trim() ? `is not JSON (${messageOf(error)})` : "is empty", MEND);
  }
  if (document?.schema !== SCHEMA) {
    refuse(
      typeof document?.schema === "string" ? `is a "${document.schema}" file` : `has no "schema": "${SCHEMA}"`,
      "Give --baseline a file of its own, which --update-baseline writes.",
    );
  }
  const version = document?.baseline_version;
  if (typeof version === "number" && version > VERSION) {
    refuse(`has baseline_version ${version}, and this Sideeye reads up to ${VERSION}`, "Upgrade Sideeye.");
  }
  const parsed = fileSchema.safeParse(document);
  if (parsed.success) return parsed.data.accepted;
  const { issues } = parsed.error, index = issues[0].path[1];
  const fault = firstComplaint(issues.filter(({ path }) => path[1] === index), document);
  const where = typeof index === "number" ? ` in entry ${index + 1}` : "";
  return refuse(`is damaged${where}: "${fault.keys.at(-1)}" ${fault.complaint}${butIs(fault)}`, MEND);
}

/** Refuses a path that holds anything but a baseline, or cannot be written. Undefined where it holds nothing yet. */
export function claimBaseline(path: string): BaselineEntry[] | undefined {
  // Any text will do here, since reading it is the stricter test.
  claimOutputPath(path, { flag: "--baseline", what: "baseline", signature: /^/ });
  return lstatIfPresent(path)?.size ? readBaseline(path) : undefined;
}

export function writeBaseline(path: string, accepted: BaselineEntry[]): void {
  try {
    writeAtomically(path, jsonText({ schema: SCHEMA, baseline_version: VERSION, accepted }));
  } catch (error) {
    throw new Refusal(
      "environment",
      `Cannot write the baseline "${path}": ${causeOf(error)}`,
      "Remove that cause, and run the same command again.",
    );
  }
}
