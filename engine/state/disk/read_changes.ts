// From the disk to a tree, where change times can be trusted: only what has a new one is read.
import { withoutOldFiles } from "../../../ffi/bulk.ts";
import type { Bytes } from "../../../ffi/bytes.ts";
import { tolerating } from "../../../ffi/errno.ts";
import { type FileStatus, list, stat } from "../../../ffi/files.ts";
import { type Inode, type InodeId, ROOT_SLOT, type Slot, type Tree } from "../../journal/tree/tree.ts";
import { join } from "../../support/paths.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { attributesOf, Visit } from "./access.ts";
import { type Entry, entryAt, Reader, readTree, type Snapshot } from "./read_tree.ts";
import type { Spool } from "./stores.ts";

/** What was on disk before a change time that every later change reaches. */
export interface Baseline {
  start: Snapshot;
  since: bigint;
}

const NAMES_AT_ONCE = 4096;

/** Those of a directory's names at or below which something may have changed. */
export function* namesToLookAt(directory: number, names: Bytes[], since: bigint): Interruptible<Bytes[]> {
  const batches: Bytes[][] = [];
  for (let from = 0; from < names.length; from += NAMES_AT_ONCE) {
    batches.push(withoutOldFiles(directory, names.slice(from, from + NAMES_AT_ONCE), since));
    yield;
  }
  return batches.flat();
}

/** Reads everything where there is no baseline. Bytes that `like` has are not copied again. */
export function* readChanges(root: Bytes, spool: Spool, like: Tree, baseline?: Baseline): Interruptible<Snapshot> {
  if (!baseline) return yield* readTree(root, spool, { like });
  const { start, since } = baseline, tree = start.tree.fork(), read = new Map<string, InodeId>();
  const unchanged = ({ identity, ctime, kind }: FileStatus): InodeId | undefined =>
    ctime < since && kind !== "directory" ? start.known.get(identity) : undefined;
  const reader = new Reader({ spool, like, unchanged, known: read, emit: (one) => tree.apply(one) }, entryAt(root));

  let looks = 0, known: Snapshot["known"] | undefined;

  function remove(slot: Slot, { id, entries }: Inode): void {
    for (const [name, child] of [...entries ?? []]) remove({ directory: id, name }, tree.get(child));
    tree.apply({ type: "name", slot, inode: undefined });
  }

  function* update(slot: Slot, entry: Entry, similar: Inode | undefined, depth: number): Interruptible<void> {
    const old = tree.at(slot), status = old && tolerating(() => stat(entry.directory, entry.name));
    if (status && unchanged(status) === old.id) return;
    const isKept = status?.kind === "directory" && old?.entries && start.known.get(status.identity) === old.id;
    const visit = isKept && tolerating(() => new Visit(entry.directory, entry.name, 0o500));
    if (!visit) {
      if (old) remove(slot, old);
      return yield* reader.read(slot, entry, similar, depth);
    }
    try {
      const names = list(visit.fd), present = new Set(names), isRecent = status.ctime >= since;
      if (isRecent) tree.apply({ type: "attributes", inode: old.id, attributes: attributesOf(status, visit.fd) });
      const gone = [...old.entries!.keys()].filter((name) => !present.has(name));
      // A rename need not move a file's own change time, but it moves its directory's.
      for (const name of gone.concat(isRecent ? names : yield* namesToLookAt(visit.fd, names, since))) {
        const child = { directory: visit.fd, name, path: join(entry.path, name) };
        const similarChild = similar?.entries && like.at({ directory: similar.id, name });
        yield* update({ directory: old.id, name }, child, similarChild, depth + 1);
        if (++looks % 256 === 0) yield;
      }
    } finally {
      visit.leave();
    }
  }

  yield* update(ROOT_SLOT, entryAt(root), like.at(ROOT_SLOT), 0);
  return {
    tree,
    get known() {
      return known ??= new Map([...start.known, ...read].filter(([, id]) => tree.get(id).slots.length));
    },
  };
}
