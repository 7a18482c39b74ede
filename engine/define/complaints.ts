// Turns zod's issues into the one that a person should read first.
import type { z } from "../support/zod.ts";

export interface Complaint {
  /** The keys down to the value, without array indexes. */
  keys: string[];
  kind: "unknown" | "missing" | "wrong" | "misnamed";
  /** Completes a sentence that starts with the key. */
  complaint: string;
  value?: unknown;
}

/** A misspelt key also makes the right one missing, so unknown keys come first. */
export function firstComplaint(issues: readonly z.core.$ZodIssue[], input: unknown): Complaint {
  const complaints = issues.map((issue) => complaintOf(issue, [], input));
  return complaints.find(({ kind }) => kind === "unknown") ?? complaints[0];
}

function complaintOf(issue: z.core.$ZodIssue, above: PropertyKey[], input: unknown): Complaint {
  const path = [...above, ...issue.path], keys = path.filter((key) => typeof key === "string");
  if (issue.code === "unrecognized_keys") {
    return { keys: [...keys, issue.keys[0]], kind: "unknown", complaint: "is unknown" };
  }
  if (issue.code === "custom" && issue.params?.isAboutKey) return { keys, kind: "misnamed", complaint: issue.message };
  const value = path.reduce<unknown>((at, key) => (at as Record<PropertyKey, unknown> | undefined)?.[key], input);
  if (value === undefined) return { keys, kind: "missing", complaint: "is missing" };
  // Of a union, the branch that has the value's own type says most.
  const branch = issue.code === "invalid_union" &&
    issue.errors.find(([first]) => first.path.length > 0 || (first.code !== "invalid_type" && !Array.isArray(value)));
  if (branch) return complaintOf(branch[0], path, input);
  return {
    keys,
    kind: "wrong",
    complaint: issue.message.startsWith("Invalid input") ? "has the wrong value" : issue.message,
    value,
  };
}

/** The next step for a fault in one variable of a define's `env`. */
export function adviceOnVariable({ kind, value }: Complaint): string {
  if (kind === "misnamed") return "Rename that variable, or remove it.";
  if (typeof value === "string") return "Correct that value.";
  const isTable = Object.prototype.toString.call(value) === "[object Object]";
  // A number is not made text here, since 1.10 and 0x10 have lost their spelling by now.
  return isTable ? "Put a name that holds a dot in quotes." : "Write the value as one string, in quotes.";
}

/** For a short plain value, the words that quote it. */
export function butIs({ value }: Complaint): string {
  const isPlain = ["string", "number", "boolean"].includes(typeof value) && value !== "";
  return isPlain && String(value).length < 80 ? ` (it is ${JSON.stringify(value)})` : "";
}
