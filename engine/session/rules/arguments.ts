// What the rules take from a call's arguments, which are then let go.
import type { Fields } from "../adapters/fields.ts";

/** Two directory arguments that disagree. No recorded directory can equal it. */
export const CONFLICTING = "\0";

const DIRECTORY_KEYS = ["cwd", "workdir", "working_directory"], PATH_KEYS = ["path", "file_path"];

function soleValue(fields: Fields, keys: string[]): string | undefined {
  let sole: string | undefined;
  for (const key of keys) {
    const value = fields[key];
    if (value === undefined || value === null || value === "") continue;
    if (typeof value !== "string" || (sole !== undefined && value !== sole)) return CONFLICTING;
    sole = value;
  }
  return sole;
}

/** As it is written, so perhaps relative. */
export function directoryIn(fields: Fields): string | undefined {
  return soleValue(fields, DIRECTORY_KEYS);
}

export function pathIn(fields: Fields): string | undefined {
  const path = soleValue(fields, PATH_KEYS);
  return path === CONFLICTING ? undefined : path;
}
