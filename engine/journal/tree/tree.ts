import type { Bytes } from "../../../ffi/bytes.ts";
import { join } from "../../support/paths.ts";
import { ChurnMap } from "./churn_map.ts";
import { Content, type Extent } from "./content.ts";

export type InodeId = number;
export type Kind = "file" | "directory" | "symlink" | "fifo" | "socket";

export interface Attributes {
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  readonly atime: bigint;
  readonly mtime: bigint;
  readonly xattrs?: readonly (readonly [Bytes, Bytes])[];
}

/** The mode, the owner and the extended attributes, as one text to compare. */
export function accessOf({ mode, uid, gid, xattrs = [] }: Attributes): string {
  return JSON.stringify([mode, uid, gid, xattrs]);
}

/** A name in a directory, whether or not anything is there. */
export interface Slot {
  readonly directory: InodeId;
  readonly name: Bytes;
}

export interface Inode {
  readonly id: InodeId;
  readonly kind: Kind;
  attributes: Attributes;
  /** Empty, except in a file. */
  readonly content: Content;
  /** Empty, except in a symlink. */
  readonly target: Bytes;
  readonly entries?: Map<Bytes, InodeId>;
  slots: readonly Slot[];
}

/** One change to a tree. A call's effects, in order, are what it did. */
export type Effect =
  | { type: "create"; inode: InodeId; kind: Kind; attributes: Attributes; content?: Content; target?: Bytes }
  | { type: "name"; slot: Slot; inode: InodeId | undefined }
  | { type: "write"; inode: InodeId; extent: Extent }
  | { type: "punch"; inode: InodeId; from: number; to: number }
  | { type: "resize"; inode: InodeId; size: number }
  | { type: "attributes"; inode: InodeId; attributes: Attributes };

const ABOVE_ROOT: InodeId = 0;
/** The state directory's own name, since an operation may remove or replace even that. */
export const ROOT_SLOT: Slot = { directory: ABOVE_ROOT, name: "" };
const NO_CONTENT = new Content();

let lastId = ABOVE_ROOT;

export function newInodeId(): InodeId {
  return ++lastId;
}

/** A directory and all below it, by inode. Paths are relative to it, and its own is empty. */
export class Tree {
  readonly #own = new Map<InodeId, Inode>();
  readonly #base?: Tree;

  /** A tree made from a `base` starts equal to it at no cost, and never changes it. */
  constructor(base?: Tree) {
    this.#base = base;
    const attributes = { mode: 0, uid: 0, gid: 0, atime: 0n, mtime: 0n };
    if (!base) this.apply({ type: "create", inode: ABOVE_ROOT, kind: "directory", attributes });
  }

  fork(): Tree {
    return new Tree(this);
  }

  find(id: InodeId): Inode | undefined {
    return this.#own.get(id) ?? this.#base?.find(id);
  }

  get(id: InodeId): Inode {
    const inode = this.find(id);
    if (!inode) throw new Error(`The tree has no inode ${id}`);
    return inode;
  }

  at(slot: Slot): Inode | undefined {
    const id = this.get(slot.directory).entries?.get(slot.name);
    return id === undefined ? undefined : this.get(id);
  }

  /** Follows no symlink. */
  lookup(path: Bytes): Inode | undefined {
    let inode = this.at(ROOT_SLOT);
    if (!path) return inode;
    for (const name of path.split("/")) {
      const id = inode?.entries?.get(name);
      if (id === undefined) return undefined;
      inode = this.get(id);
    }
    return inode;
  }

  /** Undefined where the slot's directory is no longer in the tree. */
  pathOfSlot(slot: Slot): Bytes | undefined {
    let path = "";
    for (let at: Slot | undefined = slot; at; at = this.get(at.directory).slots[0]) {
      if (at.directory === ABOVE_ROOT) return path;
      path = join(at.name, path);
    }
  }

  /** Sorted. Empty for an inode that has left the tree, or was never in it. */
  pathsOf(id: InodeId): Bytes[] {
    const paths: Bytes[] = [];
    for (const slot of this.find(id)?.slots ?? []) {
      const path = this.pathOfSlot(slot);
      if (path !== undefined) paths.push(path);
    }
    return paths.length > 1 ? paths.sort() : paths;
  }

  /** Every path at or below `path`, with each directory before what it holds. */
  *walk(path: Bytes = "", top = this.lookup(path)): Generator<[Bytes, Inode]> {
    const pending: [Bytes, Inode][] = top ? [[path, top]] : [];
    for (let next; (next = pending.pop());) {
      yield next;
      for (const [name, id] of next[1].entries ?? []) pending.push([join(next[0], name), this.get(id)]);
    }
  }

  /** As {@link walk}, but without the cost of the paths. */
  inodes(): Inode[] {
    const top = this.lookup(""), inodes = top ? [top] : [];
    for (const { entries } of inodes) for (const id of entries?.values() ?? []) inodes.push(this.get(id));
    return inodes;
  }

  apply(effect: Effect): void {
    switch (effect.type) {
      case "create":
        this.#own.set(effect.inode, {
          id: effect.inode,
          kind: effect.kind,
          attributes: effect.attributes,
          content: effect.kind === "file" ? effect.content?.clone() ?? new Content() : NO_CONTENT,
          target: effect.target ?? "",
          entries: effect.kind === "directory" ? new ChurnMap() : undefined,
          slots: [],
        });
        return;
      case "name":
        return this.#setName(effect.slot, effect.inode);
      case "write":
        return this.#edit(effect.inode).content.write(effect.extent);
      case "punch":
        return this.#edit(effect.inode).content.punch(effect.from, effect.to);
      case "resize":
        return this.#edit(effect.inode).content.resize(effect.size);
      case "attributes":
        this.#edit(effect.inode).attributes = effect.attributes;
    }
  }

  #setName(slot: Slot, id: InodeId | undefined): void {
    const entries = this.#edit(slot.directory).entries!;
    const leaving = entries.get(slot.name);
    if (leaving === id) return;
    if (leaving !== undefined) {
      const inode = this.#edit(leaving);
      inode.slots = inode.slots.filter((other) => other.directory !== slot.directory || other.name !== slot.name);
    }
    if (id === undefined) return void entries.delete(slot.name);
    entries.set(slot.name, id);
    const inode = this.#edit(id);
    // Newest first: in the middle of a rename a directory has two names, and the new one is the one that lasts.
    // A spread would leave room for 16 more, which among a million files is over 100 MB for each tree.
    inode.slots = [slot].concat(inode.slots);
  }

  #edit(id: InodeId): Inode {
    let inode = this.#own.get(id);
    if (inode) return inode;
    const shared = this.get(id);
    const content = shared.kind === "file" ? shared.content.clone() : NO_CONTENT;
    this.#own.set(id, inode = { ...shared, content, entries: shared.entries && new ChurnMap(shared.entries) });
    return inode;
  }
}
