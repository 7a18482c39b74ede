// What a committed define keeps of the files as they were, and the lines of shell that put them in its state.
import { type Bytes, fromText, toArray } from "../../../../ffi/bytes.ts";
import { tolerating } from "../../../../ffi/errno.ts";
import { BY_PATH, readAll, stat } from "../../../../ffi/files.ts";
import { subtree } from "../../../journal/tree/subtree.ts";
import type { Inode, InodeId } from "../../../journal/tree/tree.ts";
import type { Watched } from "../../../record/watch/watch.ts";
import { isCache } from "../../../state/caches.ts";
import { writeTree } from "../../../state/disk/write_tree.ts";
import { baseName, below, join, parentOf } from "../../../support/paths.ts";
import { shellWord } from "../../../support/words.ts";
import { usedPaths } from "../saving/copy_plan.ts";
import { pathInState, type Place, placeOf } from "./places.ts";

/** All paths are real and absolute. */
export interface Fixtures {
  /** What the command changed, as it was. Undefined for what it created. */
  old: Map<Bytes, Inode | undefined>;
  /** Unchanged files outside the project that it read, and that lie with those that it changed. */
  companions: Bytes[];
  /** Other files of the home directory's that it read, and that it will miss. */
  leftOut: Bytes[];
}

const LARGEST_COMPANION = 4 * 2 ** 20;
/** Code stays where it is, since a fixture of it would hide a fix. */
const SOURCE_NAME = /\.(sh|bash|py|[cm]?[jt]s|rb|pl|php|lua|jar|so)$/;
const SHARED_DIRECTORY = /^(\.config|\.local\/(share|state))\//;

export function fixturesOf(watched: Watched, places: Place[], changed: Bytes[]): Fixtures {
  const { start, final } = watched.recording, old: Fixtures["old"] = new Map();
  for (const path of changed) {
    const before = start.lookup(below("/", path)), after = final.lookup(below("/", path));
    if (before) { for (const [inner, inode] of start.walk(path, before)) old.set(inner, inode); }
    else if (after) old.set(path, undefined);
  }
  const companions: Bytes[] = [], leftOut: Bytes[] = [];
  for (const place of places.filter(({ kind }) => kind !== "project")) {
    // In a home directory, ~/.config/notes and ~/.local/share/notes are one program's.
    const ownerOf = (path: Bytes): Bytes =>
      place.kind === "home" ? below(place.real, path).replace(SHARED_DIRECTORY, "").split("/")[0] : "";
    const owners = new Set(changed.filter((path) => placeOf(places, path) === place).map(ownerOf));
    for (const path of usedPaths(watched, place.real).map((path) => join(place.real, path))) {
      const status = stat(BY_PATH, path);
      if (status?.kind !== "file" || old.has(path) || placeOf(places, path) !== place || isCache(path)) continue;
      if (status.mode & 0o111 || SOURCE_NAME.test(path)) continue;
      // A file that is closed to others may be a key, and is not committed unasked.
      const isFit = owners.has(ownerOf(path)) && status.mode & 0o004 && status.size <= LARGEST_COMPANION;
      (isFit ? companions : leftOut).push(path);
    }
  }
  return { old, companions, leftOut };
}

/**
 * Writes the files to `directory`, and returns the lines for setup.sh. They get flat names and lose their modes there,
 * since git would drop empty directories, times, modes and whatever is called `.git`, and would obey a `.gitignore`.
 */
export function writeFixtures(
  watched: Watched,
  places: Place[],
  fixtures: Fixtures,
  cwd: Bytes,
  directory: string,
): Bytes[] {
  const { old, companions } = fixtures, lines: Bytes[] = [], made = new Set([""]), first = new Map<InodeId, Bytes>();
  const spelt = (path: Bytes): Bytes => shellWord(`./${path}`);
  const makeDirectory = (path: Bytes): void => {
    if (made.has(path)) return;
    makeDirectory(parentOf(path));
    made.add(path);
    lines.push(`directory ${spelt(path)}`);
  };
  let count = 0;
  const putFile = (
    path: Bytes,
    { mode, mtime }: { mode: number; mtime: bigint },
    write: (to: string) => void,
  ): void => {
    const name = `${++count}-${baseName(path).replace(/[^\w.-]/g, "_").slice(0, 80)}.old`;
    write(`${directory}/${name}`);
    Deno.chmodSync(`${directory}/${name}`, mode & 0o644 | 0o600);
    lines.push(`file ${spelt(path)} ${name} ${(mode & 0o777).toString(8)} ${mtime / 1_000_000_000n}`);
  };
  Deno.mkdirSync(directory);
  for (const { inState } of places) makeDirectory(inState);
  for (const real of [...old.keys(), ...companions].sort()) {
    const path = pathInState(places, real), inode = old.get(real);
    const parent = real.slice(0, real.lastIndexOf("/"));
    if (!path || (old.has(parent) && old.get(parent)?.kind !== "directory")) continue;
    makeDirectory(parentOf(path));
    if (!old.has(real)) {
      const bytes = toArray(tolerating(() => readAll(real)) ?? "");
      putFile(path, stat(BY_PATH, real)!, (to) => Deno.writeFileSync(to, bytes));
    } else if (inode?.kind === "directory") {
      if (watched.recording.final.lookup(below("/", real))?.id !== inode.id) lines.push(`rm -rf ${spelt(path)}`);
      makeDirectory(path);
    } else if (inode?.kind === "symlink") lines.push(`link -s ${shellWord(inode.target!)} ${spelt(path)}`);
    else if (inode?.kind !== "file") lines.push(`rm -rf ${spelt(path)}`);
    else if (first.has(inode.id)) lines.push(`link -P ${spelt(first.get(inode.id)!)} ${spelt(path)}`);
    else {
      first.set(inode.id, path);
      putFile(path, inode.attributes, (to) => writeTree(fromText(to), subtree(watched.recording.start, inode)));
    }
  }
  makeDirectory(pathInState(places, cwd));
  return lines;
}

/** The functions that those lines call. */
export const FIXTURE_FUNCTIONS = `# A directory that has become a symlink would lead what follows to real files.
directory() { if [ -d "$1" ] && [ ! -L "$1" ]; then chmod u+rwx "$1"; else rm -f "$1"; mkdir "$1"; fi; }
# file PATH FIXTURE MODE TIME
file() { rm -rf "$1"; cp "$here/fixtures/$2" "$1"; touch -d "@$4" "$1"; chmod "$3" "$1"; }
link() { rm -rf "$3"; ln "$1" -- "$2" "$3"; }`;
