// Takes what the repairer did to its copy, as data.
import { firstBytes } from "../../support/places.ts";
import type { Receipt } from "../store/receipt.ts";
import type { Store } from "../store/store.ts";
import { listFiles, type Listing, touchedBetween } from "./listing.ts";
import type { Index, Source } from "./source.ts";
import { Stop } from "./stop.ts";

const MOST_BYTES = 2 ** 20;
const DIFF = ["diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv"];

export interface Changes {
  /** git's tree for the commit with the changes. */
  tree: string;
  files: NonNullable<Receipt["patch"]>["files"];
  leftOut: string[];
}

/** `before` is the copy as the repairer got it, built. `isBarred` takes a relative path that no patch may hold. */
export async function takeChanges(
  source: Source,
  copy: string,
  before: Listing,
  isBarred: (path: string) => boolean,
): Promise<Changes> {
  const after = listFiles(copy, (stray) => Deno.removeSync(stray, { recursive: true }));
  const index = await source.index(copy), tracked = await trackedSizes(index, source.commit);
  const touched = touchedBetween(before, after).filter((path) => tracked.has(path) || after.has(path));
  const ignored = await ignoredAmong(index, touched.filter((path) => !tracked.has(path)));
  const isLeftOut = (path: string): boolean =>
    isBarred(path) || ignored.has(path) || (before.has(path) && !tracked.has(path)) ||
    (after.get(path)?.isFile === true && isBinary(`${copy}/${path}`));
  const leftOut = new Set(touched.filter(isLeftOut)), taken = touched.filter((path) => !leftOut.has(path));
  const growthOf = (path: string): number => Math.max(0, (after.get(path)?.size ?? 0) - (tracked.get(path) ?? 0));
  if (taken.reduce((sum, path) => sum + growthOf(path), 0) > MOST_BYTES) throw tooLarge();

  const first = await treeWith(index, source.commit, taken, after);
  // The commit's binary files stay too: a patch cannot hold new bytes for one, and would delete one that was only moved.
  for (const path of first.binaries) leftOut.add(path);
  const { tree, files } = first.binaries.length
    ? await treeWith(await source.index(copy), source.commit, taken.filter((path) => !leftOut.has(path)), after)
    : first;
  return { tree, files, leftOut: [...leftOut] };
}

/** Changes `index` so that `paths` are as in the copy, which has the files of `present`. */
async function treeWith(
  index: Index,
  commit: string,
  paths: string[],
  present: Listing,
): Promise<Omit<Changes, "leftOut"> & { binaries: string[] }> {
  const update = (flags: string[], paths: string[]): Promise<string> =>
    index.git(["update-index", ...flags, "-z", "--stdin"], paths.map((path) => `${path}\0`).join(""));
  await update(["--force-remove"], paths.filter((path) => !present.has(path)));
  await update(["--add", "--replace"], paths.filter((path) => present.has(path)));
  const tree = (await index.git(["write-tree"])).trim();
  const rows = records(await index.git([...DIFF, "--numstat", "-z", commit, tree])).map((record) => {
    const [added, removed, ...path] = record.split("\t");
    return { path: path.join("\t"), added, removed };
  });
  return {
    tree,
    files: rows.map(({ path, added, removed }) => ({ path, added: +added || 0, removed: +removed || 0 })),
    binaries: rows.filter(({ added }) => added === "-").map(({ path }) => path),
  };
}

/** The text that turns the commit into `tree`, and that the store will keep unchanged. */
export async function patchText(store: Store, source: Source, copy: string, tree: string): Promise<string> {
  let fault = "";
  // Where only a neighbouring line is at fault, a patch without context will do.
  for (const context of [3, 0]) {
    const index = await source.index(copy);
    const diff = await index.git([...DIFF, "--patch", "--full-index", `-U${context}`, source.commit, tree]);
    const text = context ? diff : diff.replace(/^(@@ [^@\n]+ @@)[^\n]*/gm, "$1");
    if (new TextEncoder().encode(text).length > MOST_BYTES) throw tooLarge();
    const secrets = await store.secretsIn(text);
    await index.tryGit(["apply", "--cached", "--unidiff-zero", "--whitespace=nowarn"], text);
    if (secrets.length) fault = `The patch holds a secret (${secrets.join(", ")})`;
    else if ((await index.git(["write-tree"])).trim() !== tree) fault = "The patch is not UTF-8 text";
    else return text;
  }
  throw new Stop("patch-refused", fault);
}

function tooLarge(): Stop {
  return new Stop("patch-refused", "The patch is larger than 1 MiB");
}

function records(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

async function trackedSizes(index: Index, commit: string): Promise<Map<string, number>> {
  const rows = records(await index.git(["ls-tree", "-r", "-l", "-z", commit])).map((row) => /(\S+)\t(.*)/s.exec(row)!);
  return new Map(rows.map(([, size, path]) => [path, +size || 0]));
}

async function ignoredAmong(index: Index, paths: string[]): Promise<Set<string>> {
  // Without "./", a name that starts with a colon would be a pattern.
  const input = paths.map((path) => `./${path}\0`).join("");
  const { stdout } = await index.tryGit(["check-ignore", "--no-index", "-z", "--stdin"], input);
  return new Set(records(stdout).map((path) => path.slice(2)));
}

/** As git tells. */
function isBinary(path: string): boolean {
  return firstBytes(path, 8000).includes(0);
}
