// The guarded files of a copy at one moment, as the host sees them.
import { sha256 } from "../../../ffi/build.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import type { StoredDefine } from "../../report/cases/schema.ts";
import { isWithin } from "../../support/paths.ts";
import { guardedFiles, isCompiled, type Lookup, scriptsNamedBy } from "../observer/guards.ts";
import { listFiles } from "./listing.ts";

export interface Guarded {
  define: StoredDefine;
  /** The project's tests. */
  test?: string[];
  lookupIn(copy: string): Lookup;
}

export interface GuardedHashes {
  hashes: Map<string, string>;
  /** Every file of the copy. */
  present: Set<string>;
}

export function guardedIn(copy: string, { define: stored, test, lookupIn }: Guarded): string[] {
  const define = restoreDefine(stored, copy), lookup = lookupIn(copy);
  return [...guardedFiles(define, copy, lookup), ...test ? scriptsNamedBy(test, define, copy, lookup) : []];
}

export async function hashGuarded(copy: string, guarded: Guarded): Promise<GuardedHashes> {
  const hashes = new Map<string, string>();
  for (const path of guardedIn(copy, guarded)) hashes.set(path, await hashOf(copy, path));
  return { hashes, present: new Set(listFiles(copy).keys()) };
}

/** A guarded file that differs from the original's, or that the original did not have at all. */
export async function changedGuardedFile(
  { hashes, present }: GuardedHashes,
  copy: string,
  guarded: Guarded,
): Promise<string | undefined> {
  for (const [path, hash] of hashes) if (await hashOf(copy, path) !== hash) return path;
  return guardedIn(copy, guarded).find((path) => !hashes.has(path) && !present.has(path));
}

async function hashOf(copy: string, path: string): Promise<string> {
  try {
    const real = Deno.realPathSync(`${copy}/${path}`);
    if (!isWithin(real, copy) || !Deno.statSync(real).isFile) return "no file";
    const bytes = Deno.readFileSync(real);
    // A check that is built with the program changes with it, and must prove itself on the crashed state instead.
    return isCompiled(bytes) ? "compiled" : await sha256(bytes);
  } catch {
    return "no file";
  }
}
