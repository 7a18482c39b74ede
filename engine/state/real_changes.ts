// While the commands have a copy, a service that writes for them still writes to the real directory.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, type FileStatus, list, readLink, stat, tryStat } from "../../ffi/files.ts";
import { treeOf } from "../journal/tree/subtree.ts";
import type { Inode, Tree } from "../journal/tree/tree.ts";
import { below, join } from "../support/paths.ts";
import { type Interruptible, runToEnd } from "../support/time_slicer.ts";
import { Visit } from "./disk/access.ts";
import { namesToLookAt } from "./disk/read_changes.ts";
import { type Entry, entryAt, readTree, type Snapshot } from "./disk/read_tree.ts";
import { writablyMappedFiles } from "./disk/shared_maps.ts";
import type { Spool } from "./disk/stores.ts";
import { isIntact } from "./disk/write_file.ts";
import type { PrivateCopy } from "./private_copy.ts";

/** In a state this small, comparing every file is quicker than asking every process what it has mapped. */
const FEW_NAMES = 12, FEW_BYTES = 256 * 1024;

export class RealDirectoryWatch {
  readonly #copy: PrivateCopy;
  readonly #since: bigint;
  /** What the files that some process may have had mapped held at the start. A store through a mapping may move no time. */
  readonly #mapped: Map<Bytes, Tree | undefined>;

  /** `since` is a change time that every later change reaches. */
  constructor(copy: PrivateCopy, since: bigint, spool: Spool) {
    const read = (path: Bytes): Tree | undefined =>
      tolerating(() => runToEnd(readTree(path, spool, { like: this.#asFound(path) })).tree);
    this.#copy = copy;
    this.#since = since;
    this.#mapped = new Map(this.#mappedPaths().map((path) => [path, read(path)]));
  }

  /** A path of the real directory that has changed since. */
  *findChange(): Interruptible<Bytes | undefined> {
    const { root, real } = this.#copy;
    const stored = [...new Set([...this.#mapped.keys(), ...this.#mappedPaths()])].find((path) => {
      const then = (this.#mapped.get(path) ?? this.#asFound(path))?.lookup("");
      return !tolerating(() => isAsFound(entryAt(path), stat(BY_PATH, path), then));
    });
    return stored ?? (yield* findChange(root, real!.tree, this.#since));
  }

  #asFound(path: Bytes): Tree | undefined {
    const { root, real } = this.#copy, inode = real!.tree.lookup(below(root, path));
    return inode && treeOf(inode);
  }

  #mappedPaths(): Bytes[] {
    const identities = filesIfFew(this.#copy.real!) ?? [...writablyMappedFiles()];
    return identities.flatMap((identity) => this.#copy.realPathOf(identity) ?? []);
  }
}

/** Their identities. */
function filesIfFew({ tree, known }: Snapshot): string[] | undefined {
  if (known.size > FEW_NAMES) return undefined;
  const own = ownStreams(), inodes = Array.from(known, ([identity, id]) => ({ identity, inode: tree.get(id) }));
  const files = inodes.filter(({ identity, inode }) => inode.kind === "file" && !own.includes(identity));
  const bytes = files.reduce((sum, { inode }) => sum + inode.content.size, 0);
  return bytes > FEW_BYTES ? undefined : files.map(({ identity }) => identity);
}

/** The identities of the files to which Sideeye's own output goes. */
function ownStreams(): string[] {
  return [1, 2].map((fd) => tryStat(fd, "")).flatMap((status) => typeof status === "object" ? status.identity : []);
}

/** A path below `root` that changed at or after the change time `since`, and is no longer as `found` has it. */
function* findChange(root: Bytes, found: Tree, since: bigint): Interruptible<Bytes | undefined> {
  const own = ownStreams();
  let looks = 0;

  function* search(entry: Entry, then: Inode | undefined): Interruptible<Bytes | undefined> {
    if (++looks % 256 === 0) yield;
    const status = tolerating(() => stat(entry.directory, entry.name));
    if (!status) return entry.path;
    const isRecent = status.ctime >= since && !own.includes(status.identity);
    if (isRecent && !tolerating(() => isAsFound(entry, status, then))) return entry.path;
    const visit = status.kind === "directory" && tolerating(() => new Visit(entry.directory, entry.name, 0o500));
    if (!visit) return;
    try {
      const names = list(visit.fd);
      for (const name of yield* namesToLookAt(visit.fd, names, since)) {
        const child = { directory: visit.fd, name, path: join(entry.path, name) };
        const changed = yield* search(child, then?.entries && found.at({ directory: then.id, name }));
        if (changed !== undefined) return changed;
      }
      const present = isRecent && new Set(names);
      const gone = present && [...then?.entries?.keys() ?? []].find((name) => !present.has(name));
      if (gone) return join(entry.path, gone);
    } finally {
      visit.leave();
    }
  }
  return yield* search(entryAt(root), found.lookup(""));
}

/** A time that moves on its own is no change. */
function isAsFound(entry: Entry, status: FileStatus | undefined, then: Inode | undefined): boolean {
  if (!then || !status) return false;
  if (!isIntact(entry, { ...then, attributes: { ...then.attributes, mtime: status.mtime } }, status)) return false;
  return then.kind !== "symlink" || readLink(entry.directory, entry.name) === then.target;
}
