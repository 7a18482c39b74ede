// Puts one world after another on disk, at a cost that follows what changed between them.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { isWithin } from "../paths.ts";
import type { Content } from "../tree/content.ts";
import type { Tree } from "../tree/tree.ts";
import type { HeldState } from "./held_state.ts";
import { Watcher } from "./watcher.ts";
import type { Writing } from "./write_tree.ts";

/** Up to here, comparing everything costs less than starting a check. */
const SMALL = { entries: 24, bytes: 256 * 1024 };

export function isSmall(tree: Tree): boolean {
  let entries = 0, bytes = 0;
  for (const [, inode] of tree.walk()) {
    if (++entries > SMALL.entries || (bytes += inode.content.size) > SMALL.bytes) return false;
  }
  return true;
}

export class Stage {
  readonly #state: HeldState;
  #watcher?: Watcher;
  /** What each large file holds on disk, so that a small change needs no comparison. */
  readonly #largeFiles = new Map<Bytes, Content>();
  #isFirst = true;

  /** Without `watches`, each world is compared with the disk in full. */
  constructor(state: HeldState, watches: boolean) {
    this.#state = state;
    this.#watcher = watches ? tolerating(() => new Watcher()) : undefined;
  }

  /** `changed` holds every path at which `world` differs from the one shown last. */
  show(world: Tree, changed: Iterable<Bytes>): void {
    const only = this.#watcher && !this.#isFirst ? this.#suspects(this.#watcher, world, changed) : undefined;
    this.#isFirst = false;
    if (!this.#watcher) return void this.#state.show(world);
    this.#state.show(world, {
      only,
      contentOnDisk: (path) => this.#largeFiles.get(path),
      visited: (path, inode, _, directoryFd) => {
        if (inode.content.size > SMALL.bytes) this.#largeFiles.set(path, inode.content.clone());
        else this.#largeFiles.delete(path);
        // Past the kernel's limit on watches, full comparisons still work.
        if (directoryFd !== undefined && !tolerating(() => (this.#watcher?.add(path, directoryFd), true))) this.close();
      },
    });
    this.#watcher?.takeChanges();
  }

  /** Whether inotify missed a change, as it does one made through a hard link outside. Shows `world` again. */
  missedAChange(world: Tree, changed: Iterable<Bytes>): boolean {
    if (!this.#watcher) return false;
    this.show(world, changed);
    return this.#state.show(world).repairs > 0;
  }

  close(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
  }

  #suspects(watcher: Watcher, world: Tree, changed: Iterable<Bytes>): Writing["only"] {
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
