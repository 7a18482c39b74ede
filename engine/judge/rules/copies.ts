// Finds a file's bytes elsewhere in one world after another, at a cost that follows what changed.
import type { Bytes } from "../../../ffi/bytes.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import { holdsAll } from "../../journal/tree/diff.ts";
import type { Inode, Tree } from "../../journal/tree/tree.ts";
import { getOrMake, groupBy } from "../../support/maps.ts";

/** Of the files with the right size, only so many of the latest to change are compared, and so many of the others. */
const MOST_COMPARED = 32;

export class Copies {
  /** The paths that have differed from the start in some world. */
  readonly changed = new Set<Bytes>();
  readonly #start: Tree;
  readonly #unindexed = new Set<Bytes>();
  /** A path stays listed under a size that it no longer has. */
  readonly #changedBySize = new Map<number, Bytes[]>();
  #startBySize?: Map<number, [Bytes, Inode][]>;

  constructor(start: Tree) {
    this.#start = start;
  }

  note(paths: Iterable<Bytes>): void {
    for (const path of paths) {
      this.changed.add(path);
      this.#unindexed.add(path);
    }
  }

  find(wanted: Inode | undefined, world: Tree, mayHoldIt: (path: Bytes) => boolean): Bytes | undefined {
    if (!wanted) return undefined;
    const { id, content } = wanted, own = world.pathsOf(id);
    if (wanted.kind !== "file") return own.find(mayHoldIt) ?? this.#findAlike(wanted, world, mayHoldIt);
    if (!content.size) return undefined;
    this.#index(world);
    this.#startBySize ??= groupBy(this.#start.walk(), ([, inode]) => inode.content.size);
    return [
      ...own,
      ...this.#changedBySize.get(content.size)?.slice(-MOST_COMPARED) ?? [],
      ...this.#startBySize.get(content.size)?.slice(0, MOST_COMPARED).map(([path]) => path) ?? [],
    ].find((path) => {
      const found = mayHoldIt(path) && world.lookup(path);
      return found && sameBytes(found.content, content);
    });
  }

  /** In a world that was read from the disk, a directory or symlink that has moved is known only by what it holds. */
  #findAlike(wanted: Inode, world: Tree, mayHoldIt: (path: Bytes) => boolean): Bytes | undefined {
    const start = this.#start;
    if (start.find(wanted.id) !== wanted || !(wanted.entries?.size || wanted.target)) return undefined;
    this.#index(world);
    return this.#changedBySize.get(sizeOf(wanted))?.slice(-MOST_COMPARED).find((path) =>
      mayHoldIt(path) && holdsAll(world, world.lookup(path), start, wanted)
    );
  }

  #index(world: Tree): void {
    for (const path of this.#unindexed) {
      const found = world.lookup(path), size = found && sizeOf(found);
      if (size) getOrMake(this.#changedBySize, size, () => []).push(path);
    }
    this.#unindexed.clear();
  }
}

/** Negative for a directory or a symlink, so that neither crowds out a file. */
function sizeOf({ content, entries, target }: Inode): number {
  return content.size || -(entries?.size ?? target.length);
}
