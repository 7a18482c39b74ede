// The real directory as the state: backed up first, rewritten for each world, and put back.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, Open } from "../../ffi/files.ts";
import type { Tree } from "../journal/tree/tree.ts";
import { below, dirname } from "../support/paths.ts";
import { symlinkOnTheWay } from "../support/places.ts";
import { some } from "../support/words.ts";
import type { BackupStore } from "./backup/backup_store.ts";
import type { Backup } from "./backup/manifest.ts";
import type { RescueCause, RescuedFiles } from "./backup/rescued_files.ts";
import { openAsOwner } from "./disk/access.ts";
import type { Entry } from "./disk/read_tree.ts";
import { type Ownership, type Rescue, WriteGuard } from "./disk/write_guard.ts";
import { type Original, writeTree, type Writing, type Written } from "./disk/write_tree.ts";
import { asRewriteFailure, type BackEnd, cannotRewrite } from "./state_directory.ts";
import { mountBelow, mountPoints, mountsAbove } from "./unsafe_states.ts";
import * as files from "../../ffi/files.ts";

/** With more changed files than this, one sync of the file system is quicker than one for each. */
const MOST_SINGLE_SYNCS = 32;

export interface Sharing {
  ownership: Ownership;
  rescued: RescuedFiles;
  cause: RescueCause;
  /** Whether other programs may be writing there now. */
  isShared: boolean;
}

export class InPlace implements BackEnd {
  readonly isolation = "in-place";
  readonly root: Bytes;
  readonly storage: Bytes;
  readonly isShared: boolean;
  readonly guard: WriteGuard;
  readonly rescue: Rescue;
  readonly #path: string;
  readonly #store: BackupStore;
  readonly #mountsAbove: string[];

  constructor(path: string, store: BackupStore, { ownership, rescued, cause, isShared }: Sharing) {
    this.#path = path;
    this.#store = store;
    this.root = this.storage = fromText(path);
    this.isShared = isShared;
    this.rescue = (entry, found) => rescued.keep(cause, below(this.root, entry.path), found);
    this.guard = new WriteGuard(ownership, this.rescue, isShared);
    this.#mountsAbove = mountsAbove(path, mountPoints());
  }

  write(tree: Tree, writing: Writing = {}): Written {
    this.refuseDetours();
    const write = (writing: Writing): Written => writeTree(this.root, tree, { ...writing, guard: this.guard });
    try {
      if (tree.lookup("")) Deno.mkdirSync(dirname(this.#path), { recursive: true });
      const written = tolerating(() => write(writing), Errno.ENOSPC, Errno.EDQUOT);
      if (written) return written;
      // The guard holds removed files open, and with them their room.
      this.guard.close();
      return write({ ...writing, only: undefined, contentOnDisk: undefined });
    } catch (error) {
      throw asRewriteFailure(this.#path, error);
    }
  }

  pin(entry: Entry, identity: string): Original {
    return this.#store.pin(entry, identity);
  }

  /** Puts a backup back for good, and returns warnings. Files changed after `since` are synced. */
  restore(backup: Backup, since: number): string[] {
    let written: Written;
    try {
      written = this.#writeDurably(backup, since);
    } finally {
      this.guard.close();
    }
    const listing = (what: string, paths: Iterable<Bytes>): string[] => {
      const names = [...paths].map(toText);
      return names.length ? [`${what}: ${some(names)}`] : [];
    };
    return [
      ...listing("Put back as a copy, with the old bytes but without the hard link to the outside", written.copied),
      ...listing("Put back, but without an owner or attribute that you may not set", written.inexact),
      ...listing("Left in their places, since another program has them open for writing", this.guard.leftInUse),
    ];
  }

  /** A command may have left a symlink or a mount on the way, and going through it would harm other files. */
  refuseDetours(): void {
    const path = this.#path;
    const refuse = (cause: string): never => {
      throw cannotRewrite(path, cause, "Undo that, and keep the commands from doing it again.");
    };
    const symlink = symlinkOnTheWay(dirname(path)), mounts = mountPoints();
    if (symlink) refuse(`the way to it now leads through a symlink, "${symlink}"`);
    const mount = mountBelow(path, mounts);
    if (mount) refuse(`something is now mounted at "${mount}"`);
    if (mountsAbove(path, mounts).join() !== this.#mountsAbove.join()) refuse("the mounts that lead to it changed");
  }

  /** The backup is dropped next, so what replaces it must be on the disk. */
  #writeDurably({ tree, originals, madeParents }: Backup, since: number): Written {
    const changedAfter = BigInt(since - 2000) * 1_000_000n;
    const sync = (directory: number, name: Bytes, what?: "file system"): void => {
      const fd = tolerating(() => openAsOwner(directory, name, Open.READ));
      if (fd !== undefined) files.closing(fd, () => tolerating(() => files.sync(fd, what), files.CANNOT_SYNC));
    };
    let changed = 0;
    const written = this.write(tree, {
      isExact: true,
      originalOf: (inode) => originals.get(inode.id),
      visited: (_, { kind }, { directory, name }) => {
        if (kind !== "file" && kind !== "directory") return;
        const hasChanged = (files.stat(directory, name)?.ctime ?? 0n) >= changedAfter;
        if (hasChanged && ++changed <= MOST_SINGLE_SYNCS) sync(directory, name);
      },
    });
    if (changed > MOST_SINGLE_SYNCS) sync(BY_PATH, this.root, "file system");
    for (const parent of madeParents.toReversed()) tolerating(() => files.remove(BY_PATH, fromText(parent), true));
    return written;
  }
}
