// What a patch changes, and what in the user's checkout stands in its way. Git compares, so that its settings count.
import { lstatIfPresent } from "../../support/places.ts";
import { git, tryGit } from "../git/git.ts";
import type { ScratchGit } from "../promotion/scratch_git.ts";

/** Each side is git's mode and object id, or undefined for no file. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
}

export interface Conflict {
  path: string;
  cause: "committed" | "staged" | "edited" | "filtered" | "occupied";
}

type Entries = Map<string, string>;

const NO_FILE = /^0+ /;

/** Leaves the patched tree in the index "patched". */
export async function changesOf(scratch: ScratchGit, base: string, patch: string): Promise<Change[]> {
  await scratch("patched", ["read-tree", base]);
  await scratch("patched", ["apply", "--cached", "--unidiff-zero", "--whitespace=nowarn"], patch);
  const raw = await scratch("patched", ["diff-index", "--cached", "--no-renames", "--no-abbrev", "-z", base]);
  const entry = (text: string): string | undefined => NO_FILE.test(text) ? undefined : text;
  return Array.from(raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g), ([, was, is, from, to, path]) => ({
    path,
    before: entry(`${was} ${from}`),
    after: entry(`${is} ${to}`),
  }));
}

/** A file that is already as the patch leaves it is neither, so a second apply does nothing, or ends one that was cut short. */
export async function sortOut(
  top: string,
  scratch: ScratchGit,
  changes: Change[],
): Promise<{ pending: Change[]; conflicts: Conflict[] }> {
  const paths = changes.map(({ path }) => path), literal = "--literal-pathspecs";
  const committed = entriesIn((await tryGit(top, [literal, "ls-tree", "-r", "-z", "HEAD", "--", ...paths])).stdout);
  const staged = entriesIn(await git(top, [literal, "ls-files", "--stage", "-z", "--", ...paths]));
  const working = await workingEntries(top, scratch, changes);
  const deleted = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const pending: Change[] = [], conflicts: Conflict[] = [];
  for (const change of changes) {
    const { path, before, after } = change, isOther = (entries: Entries): boolean => entries.get(path) !== before;
    const obstacle = after && obstacleTo(top, path, deleted);
    if (obstacle) conflicts.push({ path: obstacle, cause: "occupied" });
    else if (working.get(path) === after) continue;
    else if (isOther(committed)) conflicts.push({ path, cause: "committed" });
    else if (isOther(staged)) conflicts.push({ path, cause: "staged" });
    else if (isOther(working)) conflicts.push({ path, cause: before ? "edited" : "occupied" });
    else if (await hasFilteredEdits(top, change)) conflicts.push({ path, cause: "filtered" });
    else pending.push(change);
  }
  return { pending, conflicts };
}

/** From `ls-tree` or `ls-files --stage`. An unmerged entry keeps its stage, and so equals no other. */
function entriesIn(listing: string): Entries {
  const rows = listing.matchAll(/(\d+) (?:[a-z]+ )?(\w+)(?: 0|( \d))?\t([^\0]+)\0/g);
  return new Map(Array.from(rows, ([, mode, id, stage = "", path]) => [path, `${mode} ${id}${stage}`]));
}

/** What `git add` would make of the files. */
async function workingEntries(top: string, scratch: ScratchGit, changes: Change[]): Promise<Entries> {
  const present = changes.filter(({ path }) => !firstNonDirectory(top, path) && isFileOrLink(`${top}/${path}`));
  // Where git does not trust the disk's modes, it takes them from here. No entry has a time, so each file is read.
  const seeds = present.map(({ path, before, after }) => `${before ?? after}\t${path}\0`).join("");
  await scratch("working", ["update-index", "-z", "--index-info"], seeds);
  await scratch("working", ["update-index", "-z", "--stdin"], present.map(({ path }) => `${path}\0`).join(""));
  return entriesIn(await scratch("working", ["ls-files", "--stage", "-z"]));
}

/** A clean filter may drop local settings or a notebook's results. Git then sees no change, and has no copy of them. */
async function hasFilteredEdits(top: string, { path, before }: Change): Promise<boolean> {
  if (!before || !lstatIfPresent(`${top}/${path}`)?.isFile) return false;
  const [, , filter] = (await git(top, ["check-attr", "-z", "filter", "--", path])).split("\0");
  if (filter === "unspecified" || filter === "unset") return false;
  const checkedOut = await git(top, ["cat-file", "--filters", `--path=${path}`, before.split(" ")[1]]);
  const onDisk = new TextDecoder().decode(Deno.readFileSync(`${top}/${path}`));
  return onDisk.replaceAll("\r\n", "\n") !== checkedOut.replaceAll("\r\n", "\n");
}

function isFileOrLink(path: string): boolean {
  const status = lstatIfPresent(path);
  return !!status && (status.isFile || status.isSymlink);
}

/** Of the directories that lead to `path`. A symlink there would take a write somewhere else. */
function firstNonDirectory(top: string, path: string): string | undefined {
  const names = path.split("/"), parents = names.slice(1).map((_, index) => names.slice(0, index + 1).join("/"));
  return parents.find((parent) => lstatIfPresent(`${top}/${parent}`)?.isDirectory === false);
}

/** What keeps a file from being at `path`, once those that are `deleted` have gone. */
function obstacleTo(top: string, path: string, deleted: Set<string>): string | undefined {
  const parent = firstNonDirectory(top, path);
  if (parent) return deleted.has(parent) ? undefined : parent;
  const willGo = (path: string): boolean => {
    if (!Deno.lstatSync(`${top}/${path}`).isDirectory) return deleted.has(path);
    const entries = [...Deno.readDirSync(`${top}/${path}`)];
    return entries.length > 0 && entries.every(({ name }) => willGo(`${path}/${name}`));
  };
  return !lstatIfPresent(`${top}/${path}`) || isFileOrLink(`${top}/${path}`) || willGo(path) ? undefined : path;
}
