// Gathers what the rules must know of the world around a run: its caches and exports, what Git ignores, and what SQLite reads.
import type { Bytes } from "../../../ffi/bytes.ts";
import { tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, stat } from "../../../ffi/files.ts";
import { scratchTest } from "../../define/scratch.ts";
import type { Recording } from "../../journal/journal.ts";
import { getOrMake } from "../../support/maps.ts";
import { baseName, below, dirname, isWithin, join } from "../../support/paths.ts";
import type { TimeSlicer } from "../../support/time_slicer.ts";
import { type Changes, changesOf } from "../rules/changes.ts";
import type { Databases } from "../rules/databases.ts";
import { distrustedIn } from "../rules/failed_writes.ts";
import { Policy, type Terms, wasRead } from "../rules/policy.ts";
import { exportsOf } from "./exports.ts";
import { Repositories } from "./git.ts";

export interface Surroundings {
  /** Where Sideeye finds an absolute path. The disk is as the run left it. */
  onDisk(path: Bytes): Bytes;
  /** The directories that the user asked about. Whatever one lies in, it is no cache. */
  chosen: Bytes[];
  /** The directory that was named as the state. A rule that would ignore any name in it says nothing about one file. */
  state?: Bytes;
  /** Absolute. */
  cacheHome?: Bytes;
  /** Whether the fault can take back what was written and not synced. */
  losesWrites?: boolean;
  work: string;
  slicer: TimeSlicer;
}

const CACHE_FOLDER = /^(\.cache|\.npm|__pycache__|node_modules|\.(pytest|mypy|ruff)_cache)$/;

export async function policyFor(
  recording: Recording,
  terms: Terms & { scratch?: readonly string[] },
  around: Surroundings,
): Promise<Policy> {
  const changes = await around.slicer.run(changesOf(recording)), { root, start } = recording;
  const judgesCreated = terms.isWatched || terms.invariants?.includes("created");
  const unread = [...changes.touched].filter((path) =>
    start.lookup(path) ? !wasRead(recording, changes.touched, path) : judgesCreated
  );
  const anyName = join(around.state ?? root, "sideeye-any-name"), asked = unread.map((path) => join(root, path));
  if (asked.length && around.state !== undefined) asked.push(anyName);
  const ignored = await new Repositories(around.onDisk).ignoredAmong(asked);
  const isCache = cacheTest(recording, changes.touched, around);
  return new Policy(recording, changes, {
    ...terms,
    isScratch: await scratchTest(terms.scratch ?? []),
    distrusted: terms.isWatched ? distrustedIn(recording, changes) : undefined,
    databases: changes.databases.size && terms.judge !== "check"
      ? await databasesOf(recording, changes, around.work)
      : undefined,
    exports: exportsOf(recording, { touched: changes.touched, losesWrites: around.losesWrites, isInCache: isCache }),
    isInCache: (path) => isCache(join(root, path)),
    isIgnored: (path) => !ignored.has(anyName) && ignored.has(join(root, path)),
  });
}

async function databasesOf(recording: Recording, { databases }: Changes, work: string): Promise<Databases> {
  const { Databases } = await import("../rules/databases.ts"), { sqliteReader } = await import("./sqlite_reader.ts");
  return new Databases(recording, databases, await sqliteReader(work));
}

function cacheTest(
  { root, start }: Recording,
  touched: Set<Bytes>,
  { chosen, cacheHome, onDisk }: Surroundings,
): (path: Bytes) => boolean {
  const known = new Map<Bytes, boolean>();
  const isTagged = (directory: Bytes): boolean => {
    const tag = join(directory, "CACHEDIR.TAG");
    return (isWithin(tag, root) && !!start.lookup(below(root, tag))) || !!tolerating(() => stat(BY_PATH, onDisk(tag)));
  };
  const isCache = (path: Bytes): boolean =>
    getOrMake(known, path, () =>
      !chosen.some((directory) => isWithin(directory, path)) &&
      (CACHE_FOLDER.test(baseName(path)) || path === cacheHome || path.endsWith("/Library/Caches") ||
        isTagged(path) || isCache(dirname(path))));
  // Asked now, since worlds will take the place of what is on disk.
  for (const path of touched) isCache(dirname(join(root, path)));
  return (path) =>
    isCache(dirname(path)) ||
    (isWithin(path, root) && start.lookup(below(root, path))?.kind === "directory" && isCache(path));
}
