// The git repository that shadow mode belongs to. Finding it starts no process, since every verdict asks.
import { orUndefined } from "../../support/fallible.ts";
import { dirname, resolve } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";

export interface Repository {
  /** The top of the working tree, as a real path. */
  top: string;
  /** Where the store is. All of a repository's working trees share it, and no clone gets it. */
  storeDirectory: string;
}

/** Only a `.git` counts, which git never checks out: a directory that merely looks like a repository could be cloned. */
export function findRepository(from: string): Repository | undefined {
  for (let top = from;; top = dirname(top)) {
    const gitDirectory = orUndefined(() => gitDirectoryOf(top));
    if (gitDirectory) return { top, storeDirectory: `${gitDirectory}/sideeye` };
    if (top === "/") return undefined;
  }
}

function gitDirectoryOf(top: string): string | undefined {
  const path = resolve(top, ".git");
  if (!lstatIfPresent(path)) return undefined;
  const { isDirectory, uid } = Deno.statSync(path);
  // As git does: another user's settings must not choose commands for this one.
  if (uid !== Deno.uid()) return undefined;
  if (isDirectory) return path;
  const own = resolve(top, /^gitdir: (.*)/.exec(Deno.readTextFileSync(path))![1]), common = `${own}/commondir`;
  return lstatIfPresent(common) ? resolve(own, Deno.readTextFileSync(common).trim()) : own;
}
