// Tells worlds apart by names, kinds, modes, links and bytes, hashing only what each step changed.
import type { Bytes } from "../../ffi/bytes.ts";
import { type Content, endOf } from "../tree/content.ts";
import type { Inode, InodeId, Tree } from "../tree/tree.ts";
import type { Change } from "./cursor.ts";

type Hash = (...parts: (string | Uint8Array)[]) => bigint;

const BLOCK = 16384;
const block = new Uint8Array(BLOCK);

/** The XOR of a hash per block, so that a write costs only its own blocks. Zeros count for nothing, like holes. */
class ContentHash {
  #value = 0n;
  readonly #blocks = new Map<number, bigint>();
  readonly #stale = new Set<number>();

  constructor(content: Content) {
    for (const extent of content.extents) this.touch(extent.at, endOf(extent));
  }

  touch(from: number, to: number): void {
    const first = Math.floor(from / BLOCK), past = Math.ceil(to / BLOCK);
    for (let index = first; index < past; index++) this.#stale.add(index);
  }

  /** A change of size, which may span a vast hole: only blocks that held data can have changed. */
  touchKnown(from: number, to: number): void {
    for (const index of this.#blocks.keys()) {
      if ((index + 1) * BLOCK > from && index * BLOCK < to) this.#stale.add(index);
    }
  }

  of(content: Content, hash: Hash): bigint {
    for (const index of this.#stale) {
      content.read(index * BLOCK, block);
      const value = block.some(Boolean) ? hash(`${index}:`, block) : 0n;
      this.#value ^= value ^ (this.#blocks.get(index) ?? 0n);
      if (value) this.#blocks.set(index, value);
      else this.#blocks.delete(index);
    }
    this.#stale.clear();
    return this.#value;
  }
}

export class Fingerprint {
  /** Zero for the starting state. */
  value = 0n;
  readonly #start: Tree;
  readonly #hash: Hash;
  readonly #paths = new Map<Bytes, { hash: bigint; inode?: InodeId }>();
  readonly #contents = new Map<InodeId, ContentHash>();

  private constructor(start: Tree, hash: Hash) {
    this.#start = start;
    this.#hash = hash;
  }

  static async from(start: Tree): Promise<Fingerprint> {
    // Loading it would slow every start, and only a run with a check needs it.
    const { createHash } = await import("node:crypto");
    return new Fingerprint(start, (...parts) => {
      const hash = createHash("sha256");
      for (const part of parts) hash.update(part);
      return BigInt(`0x${hash.digest("hex")}`);
    });
  }

  update(world: Tree, change: Change): void {
    for (const { inode, from, to } of change.ranges) {
      const hash = this.#contents.get(inode), { content } = world.get(inode);
      if (!hash) continue;
      if (to - from < 64 * BLOCK) hash.touch(from, to);
      else {
        hash.touchKnown(from, to);
        for (
          let extent = content.extentFrom(from);
          extent && extent.at < to;
          extent = content.extentFrom(endOf(extent))
        ) {
          hash.touch(Math.max(from, extent.at), Math.min(to, endOf(extent)));
        }
      }
    }
    const paths = new Set([...change.paths, ...change.restamped]);
    // A name's hash tells which other names its file has, so they change together.
    for (const path of change.paths) {
      for (const id of [this.#entry(path).inode, world.lookup(path)?.id]) {
        if (id !== undefined) { for (const other of world.pathsOf(id)) paths.add(other); }
      }
    }
    for (const path of paths) {
      const inode = world.lookup(path), hash = this.#hashOf(path, world, inode, this.#contents);
      this.value ^= hash ^ this.#entry(path).hash;
      this.#paths.set(path, { hash, inode: inode?.id });
    }
  }

  #entry(path: Bytes): { hash: bigint; inode?: InodeId } {
    let entry = this.#paths.get(path);
    if (entry) return entry;
    const inode = this.#start.lookup(path);
    this.#paths.set(path, entry = { hash: this.#hashOf(path, this.#start, inode, new Map()), inode: inode?.id });
    return entry;
  }

  #hashOf(path: Bytes, tree: Tree, inode: Inode | undefined, contents: Map<InodeId, ContentHash>): bigint {
    if (!inode) return 0n;
    const { id, kind, attributes, content, target } = inode;
    if (!contents.has(id)) contents.set(id, new ContentHash(content));
    const bytes = contents.get(id)!.of(content, this.#hash).toString(16);
    return this.#hash(JSON.stringify([path, kind, attributes.mode, target, content.size, bytes, tree.pathsOf(id)[0]]));
  }
}
