// What a model's rules may ask about the atoms so far.
import type { Range } from "../../journal/tree/content.ts";
import type { InodeId } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Atom, DataAtom, GrowAtom, NameAtom, Sync, TruncateAtom } from "./atoms.ts";

export class InodePast {
  truncate?: TruncateAtom;
  grow?: GrowAtom;
  /** The latest change to one of its names, and the one that made it. */
  name?: NameAtom;
  create?: NameAtom;
  readonly dataByBlock = new Map<number, DataAtom>();
  /** Since its last sync: a file's data, grows and truncates, or the changes of name in a directory. */
  unsynced: Atom[] = [];
  /** Blocks, preallocated or not, whose data has never reached the disk, each with its first data. */
  readonly delayedBlocks = new Map<number, DataAtom>();
  /** Data that was appended or lies in a delayed block, since the last sync. */
  appended: DataAtom[] = [];
  /** In a directory, the changes that emptied a name. */
  readonly removals: NameAtom[] = [];

  get lastResize(): Atom | undefined {
    return latest(this.truncate, this.grow);
  }
}

export function latest(...atoms: (Atom | undefined)[]): Atom | undefined {
  return atoms.reduce((a, b) => !a || (b && b.index > a.index) ? b : a, undefined);
}

/** For an atom of the file that is synced. */
export function reaches({ blocks }: { blocks?: Range }, atom: Atom): boolean {
  return !blocks || atom.kind !== "data" || (blocks[0] <= atom.block && atom.block < blocks[1]);
}

export class Past {
  readonly onSlot = new Map<string, NameAtom>();
  directoryRename?: NameAtom;
  readonly #inodes = new Map<InodeId, InodePast>();
  /** For each file system, its name and truncate atoms in order. */
  readonly #metadata = new Map<string | undefined, Atom[]>();
  #sinceSyncOfAll: Atom[] = [];
  #inDriveCache: Atom[] = [];

  of(inode: InodeId): InodePast {
    return getOrMake(this.#inodes, inode, () => new InodePast());
  }

  /** The last name or truncate atom on `atom`'s file system that is not later than it. */
  metadataUpTo(atom: Atom): Atom | undefined {
    const chain = this.#metadata.get(atom.device) ?? [];
    let low = 0;
    for (let high = chain.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (chain[middle].index <= atom.index) low = middle + 1;
      else high = middle;
    }
    return chain[low - 1];
  }

  unsyncedOn(device: string | undefined): Atom[] {
    return this.#sinceSyncOfAll.filter((atom) => device === undefined || atom.device === device);
  }

  add(atom: Atom): void {
    this.#sinceSyncOfAll.push(atom);
    if (atom.kind === "name" || atom.kind === "truncate") getOrMake(this.#metadata, atom.device, () => []).push(atom);
    if (atom.kind === "name") return this.#addName(atom);
    const file = this.of(atom.inode);
    file.unsynced.push(atom);
    if (atom.kind === "truncate") file.truncate = atom;
    else if (atom.kind === "grow") file.grow = atom;
    else {
      file.dataByBlock.set(atom.block, atom);
      if (atom.isInNewBlock) file.delayedBlocks.set(atom.block, atom);
      if (atom.passesEnd || file.delayedBlocks.has(atom.block)) file.appended.push(atom);
    }
  }

  /** Of the atoms that `sync` sends to the drive and those that wait in its cache, the ones that now last. */
  passToDrive({ stopsAtDriveCache, device }: Sync, atoms: Atom[]): Atom[] {
    if (stopsAtDriveCache) {
      for (const atom of atoms) this.#inDriveCache.push(atom);
      return [];
    }
    const waiting = this.#inDriveCache,
      isReached = (atom: Atom): boolean => device === undefined || atom.device === device;
    this.#inDriveCache = waiting.filter((atom) => !isReached(atom));
    return [...waiting.filter(isReached), ...atoms];
  }

  /** Data that lasts has its place on the disk, whichever sync made it last. */
  addPin(atom: Atom): void {
    if (atom.kind !== "data") return;
    const { delayedBlocks } = this.of(atom.inode);
    if (delayedBlocks.get(atom.block) === atom) delayedBlocks.delete(atom.block);
  }

  addSync(sync: Sync): void {
    if (sync.of === "device") {
      this.#sinceSyncOfAll = this.#sinceSyncOfAll.filter(({ device }) =>
        sync.device !== undefined && device !== sync.device
      );
    } else if (!sync.only) {
      const inode = this.of(sync.inode);
      inode.unsynced = inode.unsynced.filter((atom) => !reaches(sync, atom));
      inode.appended = inode.appended.filter((atom) => !reaches(sync, atom));
    }
  }

  #addName(atom: NameAtom): void {
    for (const { slot, key, was, is } of atom.changes) {
      const directory = this.of(slot.directory);
      this.onSlot.set(key, atom);
      directory.unsynced.push(atom);
      if (is === undefined) directory.removals.push(atom);
      for (const inode of [was, is]) if (inode !== undefined) this.of(inode).name = atom;
    }
    for (const inode of atom.created) this.of(inode).create = atom;
    if (atom.movesDirectory) this.directoryRename = atom;
  }
}
