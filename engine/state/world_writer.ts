// Puts one world after another on disk, at a cost that follows what changed between them.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, stat } from "../../ffi/files.ts";
import type { Content } from "../journal/tree/content.ts";
import type { Tree } from "../journal/tree/tree.ts";
import { isWithin } from "../support/paths.ts";
import { Watcher } from "./change_watcher.ts";
import type { Suspects } from "./disk/selection.ts";
import type { HeldState } from "./held_state.ts";

/** Up to here, comparing everything costs less than starting a check. */
const SMALL = { entries: 24, bytes: 256 * 1024 };

export function isSmall(tree: Tree): boolean {
  let entries = 0, bytes = 0;
  for (const [, inode] of tree.walk()) {
    if (++entries > SMALL.entries || (bytes += inode.content.size) > SMALL.bytes) return false;
  }
  return true;
}

/** A directory that worlds can be put in. */
export type WorldDirectory = Pick<HeldState, "storage" | "show">;

export class WorldWriter {
  readonly #state: WorldDirectory;
  #watcher?: Watcher;
  /** What each large file holds on disk, so that a small change needs no comparison. */
  readonly #largeFiles = new Map<Bytes, Content>();
  /** The directory that is watched. No event says that another has taken its place by way of a parent. */
  #rootIdentity?: string;

  /** Without `watches`, each world is compared with the disk in full. */
  constructor(state: WorldDirectory, watches: boolean) {
    this.#state = state;
    this.#watcher = watches ? tolerating(() => new Watcher()) : undefined;
  }

  /** `changed` holds every path at which `world` differs from the one shown last. */
  show(world: Tree, changed: Iterable<Bytes>): void {
    const watcher = this.#watcher;
    if (!watcher) return void this.#state.show(world);
    const isWatched = this.#rootIdentity !== undefined && this.#rootIdentity === this.#identityOnDisk();
    if (!isWatched) this.#largeFiles.clear();
    this.#state.show(world, {
      only: isWatched ? this.#suspects(watcher, world, changed) : undefined,
      contentOnDisk: (path) => this.#largeFiles.get(path),
      visited: (path, inode, entry) => {
        if (inode.content.size > SMALL.bytes) this.#largeFiles.set(path, inode.content.clone());
        else this.#largeFiles.delete(path);
        watcher.add(path, entry);
      },
    });
    this.#rootIdentity = this.#identityOnDisk();
    watcher.takeChanges();
  }

  /** Whether inotify missed a change, as it can on a network file system. Shows `world` again. */
  missedAChange(world: Tree, changed: Iterable<Bytes>): boolean {
    if (!this.#watcher) return false;
    this.show(world, changed);
    return this.#state.show(world).repairs > 0;
  }

  close(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
  }

  #identityOnDisk(): string | undefined {
    return tolerating(() => stat(BY_PATH, this.#state.storage))?.identity;
  }

  #suspects(watcher: Watcher, world: Tree, changed: Iterable<Bytes>): Suspects {
    const { alone, subtrees } = watcher.takeChanges();
    for (const path of this.#largeFiles.keys()) {
      if (alone.has(path) || [...subtrees].some((top) => isWithin(path, top))) this.#largeFiles.delete(path);
    }
    for (const path of changed) alone.add(path);
    // The names of one file stay one file only if they are written together.
    const inodes = [...alone].map((path) => world.lookup(path));
    for (const top of subtrees) for (const [, inode] of world.walk(top)) inodes.push(inode);
    for (const inode of inodes) {
      if (inode && inode.slots.length > 1) { for (const path of world.pathsOf(inode.id)) alone.add(path); }
    }
    return { alone, subtrees };
  }
}
