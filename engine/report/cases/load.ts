import { butIs, firstComplaint } from "../../define/complaints.ts";
import { readUserFile } from "../../define/text_file.ts";
import { resolve } from "../../support/paths.ts";
import { workPath } from "../../support/places.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import type { z } from "../../support/zod.ts";
import { evidenceOf } from "./evidence.ts";
import { numberedPath } from "./numbering.ts";
import { NEWEST_VERSION } from "./versions.ts";
import { type Case, caseSchema, type Evidence, evidenceSchema } from "./schema.ts";

const EXPLORE_AGAIN = "Restore the file, or explore again to save a new case.";

/** `reference` is a path, or the number of a case in the work directory. */
export function casePath(reference: string | number, work: string | undefined): string {
  const isNumber = /^\d+$/.test(String(reference));
  return isNumber ? numberedPath(workPath(work), "cases", +reference) : resolve(String(reference));
}

type Kind = "case" | "evidence";

interface Document {
  schema?: unknown;
  case_version?: unknown;
  evidence_version?: unknown;
}

export function loadCase(reference: string | number, work: string | undefined): { path: string; saved: Case } {
  const path = casePath(reference, work);
  return { path, saved: validated(path, readDocument(path), "case", caseSchema) };
}

/** `reference` may also be the path of the evidence file that was saved beside a case. */
export function loadEvidence(reference: string | number, work: string | undefined): Evidence {
  const path = casePath(reference, work), document = readDocument(path);
  return document?.schema === "sideeye/evidence"
    ? validated(path, document, "evidence", evidenceSchema)
    : evidenceOf(validated(path, document, "case", caseSchema));
}

function readDocument(path: string): Document | null {
  const isNumber = /\/cases\/\d+\.json$/.test(path);
  const text = readUserFile(
    path,
    "case",
    `Give the path from a report's "case" line${isNumber ? ", or the --work that it was saved in" : ""}.`,
  );
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal(
      "define_invalid",
      `The case "${path}" is damaged: it is not JSON (${messageOf(error)})`,
      EXPLORE_AGAIN,
    );
  }
}

function validated<T>(path: string, document: Document | null, kind: Kind, schema: z.ZodMiniType<T>): T {
  if (document?.schema !== `sideeye/${kind}`) {
    const what = typeof document?.schema === "string"
      ? `a "${document.schema}" file, not a case`
      : "not a Sideeye case";
    throw new Refusal("define_invalid", `"${path}" is ${what}`, `Give the path from a report's "case" line.`);
  }
  const version = document[`${kind}_version`];
  if (typeof version === "number" && version > NEWEST_VERSION) {
    throw new Refusal(
      "define_invalid",
      `The ${kind} "${path}" has ${kind}_version ${version}, and this Sideeye reads up to ${NEWEST_VERSION}`,
      "Upgrade Sideeye.",
    );
  }
  const parsed = schema.safeParse(document);
  if (parsed.success) return parsed.data;
  const fault = firstComplaint(parsed.error.issues, document);
  throw new Refusal(
    "define_invalid",
    `The ${kind} "${path}" is damaged: "${fault.keys.join(".")}" ${fault.complaint}${butIs(fault)}`,
    EXPLORE_AGAIN,
  );
}
