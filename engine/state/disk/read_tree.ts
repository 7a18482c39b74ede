// From the disk to a tree.
import { readSmallFiles } from "../../../ffi/bulk.ts";
import type { Bytes } from "../../../ffi/bytes.ts";
import { Errno, hasErrno, SystemError, tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, close, type FileStatus, list, Open, readLink, stat, statOpen } from "../../../ffi/files.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import { Content } from "../../journal/tree/content.ts";
import {
  type Effect,
  type Inode,
  type InodeId,
  newInodeId,
  ROOT_SLOT,
  type Slot,
  Tree,
} from "../../journal/tree/tree.ts";
import { join } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { quoted } from "../../support/words.ts";
import { attributesOf, openAsOwner, Visit } from "./access.ts";
import { batchesReadAhead, isWorthBatching } from "./read_ahead.ts";
import { Forecast, Tally } from "./size_limits.ts";
import { contentOfFile, type Spool } from "./stores.ts";

/** A name on disk. */
export interface Entry {
  /** An open directory, or `BY_PATH`. */
  directory: number;
  name: Bytes;
  /** Absolute, for messages. */
  path: Bytes;
  /** For a name that leads to the file through a descriptor. */
  follow?: boolean;
}

export function entryAt(path: Bytes): Entry {
  return { directory: BY_PATH, name: path, path };
}

export interface Reading {
  spool: Spool;
  /** The inodes met so far, by identity on disk. The reading adds to it. */
  known: Map<string, InodeId>;
  emit(effect: Effect): void;
  /** A tree whose bytes are shared, not copied, wherever the disk agrees with it. */
  like?: Tree;
  /** The inode that a file still is, where the tree has it already and that is known without reading it. */
  unchanged?(status: FileStatus): InodeId | undefined;
  /** Called once for each inode that is read. */
  found?(id: InodeId, status: FileStatus, entry: Entry, inode: Omit<Inode, "slots" | "target">): void;
}

/** Reads whatever is at `entry`, and all below it, as the effects that would put it in `slot`. */
export function* readInto(slot: Slot, entry: Entry, reading: Reading): Interruptible<void> {
  yield* new Reader(reading, entry).read(slot, entry, reading.like?.at(ROOT_SLOT), 0);
}

export interface Snapshot {
  tree: Tree;
  /** Which inode of the tree each file on disk was. */
  known: Map<string, InodeId>;
}

export function* readTree(
  root: Bytes,
  spool: Spool,
  options: Pick<Reading, "like" | "found"> = {},
): Interruptible<Snapshot> {
  const tree = new Tree(), known = new Map<string, InodeId>();
  yield* readInto(ROOT_SLOT, entryAt(root), { ...options, spool, known, emit: (effect) => tree.apply(effect) });
  return { tree, known };
}

/** For a tree that is on disk at `root`: which of its inodes each file there is. */
export function identitiesOnDisk(root: Bytes, tree: Tree): Snapshot["known"] {
  const known = new Map<string, InodeId>();
  const look = (directory: number, name: Bytes, inode: Inode): void => {
    const status = tolerating(() => stat(directory, name));
    if (status?.kind !== inode.kind) return;
    known.set(status.identity, inode.id);
    const visit = inode.entries?.size ? tolerating(() => new Visit(directory, name, 0o100)) : undefined;
    if (!visit) return;
    try {
      for (const [name, id] of inode.entries!) look(visit.fd, name, tree.get(id));
    } finally {
      visit.leave();
    }
  };
  const top = tree.lookup("");
  if (top) look(BY_PATH, root, top);
  return known;
}

type NewInode = Omit<Extract<Effect, { type: "create" }>, "type" | "inode">;

/** One that has been read with others. */
interface SmallFile {
  status: FileStatus;
  content: Content;
}

const NO_BYTES = new Content();

export class Reader {
  readonly #reading: Reading;
  readonly #tally = new Tally();
  readonly #forecast: Forecast;

  constructor(reading: Reading, top: Entry) {
    this.#reading = reading;
    this.#forecast = new Forecast(top);
  }

  *read(slot: Slot, entry: Entry, like: Inode | undefined, depth: number, small?: SmallFile): Interruptible<void> {
    try {
      const status = small?.status ?? stat(entry.directory, entry.name);
      if (!status) return;
      this.#tally.addEntry(entry, depth);
      if (!like) yield* this.#forecast.copyingEntry();
      const known = this.#reading.known.get(status.identity) ?? this.#reading.unchanged?.(status);
      if (known !== undefined) return this.#reading.emit({ type: "name", slot, inode: known });
      if (status.kind === "device") throw deviceNode(entry);
      if (status.kind === "directory") return yield* this.#directory(slot, entry, status, like, depth);
      if (small) {
        this.#tally.addBytes(entry, status.size);
        yield* this.#forecast.copyingBytes(status.size);
        return void this.#add(slot, entry, status, {
          kind: "file",
          attributes: attributesOf(status),
          content: small.content,
        });
      }
      if (status.kind === "file") return yield* this.#file(slot, entry, like);
      const target = status.kind === "symlink" ? readLink(entry.directory, entry.name) : undefined;
      this.#add(slot, entry, status, { kind: status.kind, attributes: attributesOf(status), target });
    } catch (error) {
      // Another program has just removed it.
      if (hasErrno(error, Errno.ENOENT) && depth > 0) return;
      throw error instanceof SystemError ? unreadable(entry, error) : error;
    }
  }

  *#directory(
    slot: Slot,
    entry: Entry,
    status: FileStatus,
    like: Inode | undefined,
    depth: number,
  ): Interruptible<void> {
    const visit = new Visit(entry.directory, entry.name, 0o500);
    try {
      const id = this.#add(slot, entry, status, { kind: "directory", attributes: attributesOf(status, visit.fd) });
      for (const names of batchesReadAhead(visit.fd, list(visit.fd))) {
        const small = !like && isWorthBatching(names) ? this.#smallFiles(visit.fd, names) : [];
        for (const [index, name] of names.entries()) {
          const likeChild = like?.entries && this.#reading.like!.at({ directory: like.id, name });
          const child = { directory: visit.fd, name, path: join(entry.path, name) };
          yield* this.read({ directory: id, name }, child, likeChild, depth + 1, small[index]);
          if (this.#tally.entries % 64 === 0) yield;
        }
      }
    } finally {
      visit.leave();
    }
  }

  #smallFiles(directory: number, names: Bytes[]): (SmallFile | undefined)[] {
    const { statuses, bytes } = readSmallFiles(directory, names);
    const all = this.#reading.spool.take(Content.of(bytes), 0, bytes.length);
    let from = all.from;
    return statuses.map((status) => {
      if (!status) return undefined;
      const { size } = status, extent = { at: 0, length: size, store: all.store, from };
      from += size;
      return { status, content: new Content(size, size ? [extent] : []) };
    });
  }

  *#file(slot: Slot, entry: Entry, like: Inode | undefined): Interruptible<void> {
    const fd = openAsOwner(entry.directory, entry.name, Open.READ);
    try {
      const status = statOpen(fd), onDisk = contentOfFile(fd, status);
      const bytes = onDisk.extents.reduce((sum, { length }) => sum + length, 0);
      this.#tally.addBytes(entry, bytes);
      const isLike = like?.kind === "file" && sameBytes(like.content, onDisk);
      if (!isLike) yield* this.#forecast.copyingBytes(bytes);
      const content = isLike ? like.content : yield* this.#reading.spool.takeAll(onDisk);
      this.#add(slot, entry, status, { kind: "file", attributes: attributesOf(status, fd), content });
    } finally {
      close(fd);
    }
  }

  #add(slot: Slot, entry: Entry, status: FileStatus, fields: NewInode): InodeId {
    const inode = newInodeId();
    this.#reading.known.set(status.identity, inode);
    this.#reading.emit({ type: "create", inode, ...fields });
    this.#reading.emit({ type: "name", slot, inode });
    this.#reading.found?.(inode, status, entry, { id: inode, content: NO_BYTES, ...fields });
    return inode;
  }
}

function deviceNode(entry: Entry): Refusal {
  return new Refusal(
    "unsupported_state_entry",
    `${quoted(entry.path)} is a device node, which cannot be copied and put back`,
    "Move it out of the state, or name a smaller directory as the state.",
  );
}

function unreadable(entry: Entry, error: SystemError): Refusal {
  const isFull = hasErrno(error, Errno.ENOSPC, Errno.EDQUOT);
  return new Refusal(
    "state_unsnapshotable",
    `Cannot copy ${quoted(entry.path)} (${error.message})`,
    isFull
      ? "Free some space, or put Sideeye's copies on a larger disk with XDG_STATE_HOME and --work."
      : "Make it readable to you, or name a state that does not hold it.",
  );
}
