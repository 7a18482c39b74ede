// Paths in a directory that a sandbox has written to. The host follows no symlink there, since one can lead anywhere.
import { join } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";

/** Makes `path` below `top`, with its parents. False where a file or a symlink is in the way. */
export function makeDirectoryIn(top: string, path: string): boolean {
  let reached = top;
  for (const name of path.split("/").filter(Boolean)) {
    const status = lstatIfPresent(reached = join(reached, name));
    if (!status) Deno.mkdirSync(reached);
    else if (!status.isDirectory) return false;
  }
  return true;
}

/** Undefined where nothing is at `path` below `top`, or the way to it has a symlink. */
export function statusIn(top: string, path: string): Deno.FileInfo | undefined {
  let reached = top, status = lstatIfPresent(top);
  for (const name of path.split("/").filter(Boolean)) {
    status = status?.isDirectory ? lstatIfPresent(reached = join(reached, name)) : undefined;
  }
  return status?.isSymlink ? undefined : status;
}
