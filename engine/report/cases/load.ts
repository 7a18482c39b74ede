import { butIs, firstComplaint } from "../../define/complaints.ts";
import { readUserFile } from "../../define/text_file.ts";
import { resolve } from "../../support/paths.ts";
import { workPath } from "../../support/places.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import { numberedPath } from "./numbering.ts";
import { NEWEST_VERSION } from "./versions.ts";
import { type Case, caseSchema } from "./schema.ts";

const EXPLORE_AGAIN = "Restore the file, or explore again to save a new case.";

/** `reference` is a path, or the number of a case in the work directory. */
export function casePath(reference: string | number, work: string | undefined): string {
  const isNumber = /^\d+$/.test(String(reference));
  return isNumber ? numberedPath(workPath(work), "cases", +reference) : resolve(String(reference));
}

export function loadCase(reference: string | number, work: string | undefined): { path: string; saved: Case } {
  const path = casePath(reference, work), isNumber = /\/cases\/\d+\.json$/.test(path);
  const text = readUserFile(
    path,
    "case",
    `Give the path from a report's "case" line${isNumber ? ", or the --work that it was saved in" : ""}.`,
  );
  let document: { schema?: unknown; case_version?: unknown } | null;
  try {
    document = JSON.parse(text);
  } catch (error) {
    throw new Refusal(
      "define_invalid",
      `The case "${path}" is damaged: it is not JSON (${messageOf(error)})`,
      EXPLORE_AGAIN,
    );
  }
  if (document?.schema !== "sideeye/case") {
    const what = typeof document?.schema === "string"
      ? `a "${document.schema}" file, not a case`
      : "not a Sideeye case";
    throw new Refusal("define_invalid", `"${path}" is ${what}`, `Give the path from a report's "case" line.`);
  }
  if (typeof document.case_version === "number" && document.case_version > NEWEST_VERSION) {
    throw new Refusal(
      "define_invalid",
      `The case "${path}" has case_version ${document.case_version}, and this Sideeye reads up to ${NEWEST_VERSION}`,
      "Upgrade Sideeye.",
    );
  }
  const parsed = caseSchema.safeParse(document);
  if (parsed.success) return { path, saved: parsed.data };
  const fault = firstComplaint(parsed.error.issues, document);
  throw new Refusal(
    "define_invalid",
    `The case "${path}" is damaged: "${fault.keys.join(".")}" ${fault.complaint}${butIs(fault)}`,
    EXPLORE_AGAIN,
  );
}
