// A tree that follows the disk. Effects come from looking at what a call left, never from what it should have done.
import type { Bytes } from "../../ffi/bytes.ts";
import { close, type FileStatus, Open, stat, statOpen, tryStat } from "../../ffi/files.ts";
import { ChurnMap } from "../journal/tree/churn_map.ts";
import { differingRanges } from "../journal/tree/compare.ts";
import { type ByteStore, endOf } from "../journal/tree/content.ts";
import type { Effect, Inode, InodeId, Slot, Tree } from "../journal/tree/tree.ts";
import { attributesOf, openEntry } from "../state/disk/access.ts";
import { type Entry, readInto, type Snapshot } from "../state/disk/read_tree.ts";
import { contentOfFile, type Spool, storeOfFile } from "../state/disk/stores.ts";
import { LIMITS } from "../support/limits.ts";
import { Refusal } from "../support/refusal.ts";
import { runToEnd } from "../support/time_slicer.ts";
import type { Place } from "./place.ts";

const MOST_OPEN_READERS = 64;

export class Mirror {
  readonly start: Tree;
  readonly tree: Tree;
  /** Identities that were in the tree and left it. */
  readonly departed = new Set<string>();
  /** The inodes whose bytes the run has made or changed. */
  readonly written = new Set<InodeId>();
  readonly #identities = new Map<InodeId, string>();
  readonly #readers = new Map<InodeId, number>();
  readonly #spoolSizeAtStart: number;
  readonly #snapshot: Snapshot;
  #known?: Map<string, InodeId>;
  #effects: Effect[] = [];

  constructor(snapshot: Snapshot, readonly spool: Spool) {
    this.start = snapshot.tree;
    this.tree = snapshot.tree.fork();
    this.#snapshot = snapshot;
    this.#spoolSizeAtStart = spool.size;
  }

  /** By identity on disk, each inode that has a name in the tree. While it has one, the identity cannot be reused. */
  get known(): Map<string, InodeId> {
    // Most checks change no file, and are spared a pass over the state.
    if (this.#known) return this.#known;
    this.#known = new ChurnMap(this.#snapshot.known);
    for (const [identity, id] of this.#known) this.#identities.set(id, identity);
    return this.#known;
  }

  /** The effects since the last call of this. */
  takeEffects(): Effect[] {
    const effects = this.#effects;
    this.#effects = [];
    if (this.spool.size - this.#spoolSizeAtStart > LIMITS.journalBytes) {
      throw new Refusal(
        "trace_too_large",
        `The operation wrote more than ${LIMITS.journalBytes / 2 ** 30} GiB to the state`,
        "Give the operation a smaller input.",
      );
    }
    return effects;
  }

  identityOf(id: InodeId): string | undefined {
    return this.#identities.get(id);
  }

  noteIdentity(id: InodeId, identity: string): void {
    this.known.set(identity, id);
    this.#identities.set(id, identity);
  }

  /** Looks at names that a call may have changed. A new name must come before the old one that it replaces. */
  syncNames(names: { slot: Slot; entry: Entry }[]): void {
    const before = names.map(({ slot }) => this.tree.at(slot)?.id);
    names.forEach(({ slot, entry }, index) => {
      const status = stat(entry.directory, entry.name);
      const id = status && this.known.get(status.identity);
      if (status && id === undefined) this.#readArrival(slot, entry);
      else if (id !== before[index]) this.#emit({ type: "name", slot, inode: id });
      // Some file systems stamp a directory whose parent changes.
      if (id !== undefined && id !== before[index] && status?.kind === "directory") this.syncAttributes(id, status);
    });
    for (const id of before) if (id !== undefined && !this.tree.get(id).slots.length) this.#forget(this.tree.get(id));
    for (const { slot, entry } of names) {
      const status = slot.name ? tryStat(entry.directory, "") : undefined;
      if (typeof status === "object") this.syncAttributes(slot.directory, status);
    }
  }

  /** A descriptor of our own for reading a file, which stays valid until the next is asked for. */
  reader(id: InodeId, place: Place): number {
    let fd = this.#readers.get(id);
    if (fd !== undefined) return fd;
    if (this.#readers.size === MOST_OPEN_READERS) this.#closeReader(this.#readers.keys().next().value!);
    this.#readers.set(id, fd = openToRead(place));
    return fd;
  }

  syncRange(id: InodeId, fd: number, from: number, to: number): void {
    this.#emit({ type: "write", inode: id, extent: this.spool.take(storeOfFile(fd), from, to) });
  }

  /** `bytes` are what the file now holds from `at` on. */
  noteBytes(id: InodeId, at: number, bytes: Uint8Array): void {
    const source: ByteStore = {
      read: (offset, into) => into.set(bytes.subarray(offset - at, offset - at + into.length)),
    };
    this.#emit({ type: "write", inode: id, extent: this.spool.take(source, at, at + bytes.length) });
  }

  syncSize(id: InodeId, size: number): void {
    if (size !== this.tree.get(id).content.size) this.#emit({ type: "resize", inode: id, size });
  }

  /** Compares a range of a file. Returns whether any byte differed. */
  syncBytes(id: InodeId, fd: number, from = 0, to = Infinity): boolean {
    const status = statOpen(fd), onDisk = contentOfFile(fd, status);
    this.syncSize(id, status.size);
    const ranges = [...differingRanges(onDisk, this.tree.get(id).content, from, Math.min(to, status.size))];
    for (const [start, end] of ranges) {
      const data = onDisk.extentFrom(start);
      if (data && data.at < end && endOf(data) > start) this.syncRange(id, fd, start, end);
      else this.#emit({ type: "punch", inode: id, from: start, to: end });
    }
    return ranges.length > 0;
  }

  /** Extended attributes are read again only where `fd` is given. */
  syncAttributes(id: InodeId, status: FileStatus, fd?: number): void {
    const old = this.tree.get(id).attributes, { mode, uid, gid, atime, mtime } = status;
    if (fd !== undefined) return this.#emit({ type: "attributes", inode: id, attributes: attributesOf(status, fd) });
    if (mtime === old.mtime && mode === old.mode && uid === old.uid && gid === old.gid) return;
    this.#emit({ type: "attributes", inode: id, attributes: { mode, uid, gid, atime, mtime, xattrs: old.xattrs } });
  }

  close(): void {
    for (const id of this.#readers.keys()) this.#closeReader(id);
  }

  #emit(effect: Effect): void {
    this.tree.apply(effect);
    this.#effects.push(effect);
    if (effect.type !== "name" && effect.type !== "attributes") this.written.add(effect.inode);
  }

  #readArrival(slot: Slot, entry: Entry): void {
    runToEnd(readInto(slot, entry, {
      spool: this.spool,
      known: this.known,
      emit: (effect) => this.#emit(effect),
      found: (id, { identity }) => this.noteIdentity(id, identity),
    }));
  }

  #forget({ id, entries }: Inode): void {
    const identity = this.#identities.get(id);
    if (identity === undefined) return;
    this.known.delete(identity);
    this.#identities.delete(id);
    this.departed.add(identity);
    this.written.delete(id);
    this.#closeReader(id);
    for (const [name, childId] of [...entries ?? []] as [Bytes, InodeId][]) {
      // A file with another name stays, and must not keep this one.
      if (this.tree.get(childId).slots.length > 1) {
        this.#emit({ type: "name", slot: { directory: id, name }, inode: undefined });
      } else this.#forget(this.tree.get(childId));
    }
  }

  #closeReader(id: InodeId): void {
    const fd = this.#readers.get(id);
    if (fd !== undefined) close(fd);
    this.#readers.delete(id);
  }
}

export function openToRead(place: Place): number {
  return openEntry(place, Open.READ);
}
