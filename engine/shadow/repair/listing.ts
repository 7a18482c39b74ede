// What is in a directory that a sandbox has written to. No symlink is followed, and no file is opened.
import { join } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";

/** Regular files and symlinks, by relative path. */
export type Listing = Map<string, Deno.FileInfo>;

/** `onStray` gets each `.git` and special file, which are never listed. */
export function listFiles(top: string, onStray?: (path: string) => void): Listing {
  const listing: Listing = new Map(), directories = [""];
  for (const directory of directories) {
    for (const { name } of [...Deno.readDirSync(join(top, directory))]) {
      const path = join(directory, name), status = lstatIfPresent(join(top, path));
      if (!status) continue;
      if (name.toLowerCase() === ".git" || !(status.isDirectory || status.isFile || status.isSymlink)) {
        onStray?.(join(top, path));
      } else if (status.isDirectory) directories.push(path);
      else listing.set(path, status);
    }
  }
  return listing;
}

/** Written, made or removed. No command can set a change time back. */
export function touchedBetween(before: Listing, after: Listing): string[] {
  const stamp = (status?: Deno.FileInfo): string =>
    [status?.ino, status?.size, status?.mode, status?.mtime?.getTime(), status?.ctime?.getTime()].join();
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => stamp(before.get(path)) !== stamp(after.get(path))).sort();
}
