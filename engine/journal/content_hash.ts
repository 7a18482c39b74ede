// A hash of a file's bytes that is kept up to date at the cost of the blocks that were written.
import { type Content, endOf } from "./tree/content.ts";

export type Hash = (...parts: (string | Uint8Array)[]) => bigint;

const BLOCK = 16384;
const block = new Uint8Array(BLOCK), blockWords = new Int32Array(block.buffer);

/** The XOR of a hash per block. Zeros count for nothing, like holes. */
export class ContentHash {
  #value = 0n;
  readonly #blocks = new Map<number, bigint>();
  readonly #stale = new Set<number>();

  constructor(content: Content) {
    for (const extent of content.extents) this.#markStale(extent.at, endOf(extent));
  }

  /** Notes that a range changed. It may span a vast hole, so only blocks that held or hold data are visited. */
  touch(content: Content, from: number, to: number): void {
    const first = Math.floor(from / BLOCK), past = Math.ceil(to / BLOCK);
    if (past - first <= this.#blocks.size) return this.#markStale(from, to);
    for (const index of this.#blocks.keys()) if (index >= first && index < past) this.#stale.add(index);
    for (let extent = content.extentFrom(from); extent && extent.at < to; extent = content.extentFrom(endOf(extent))) {
      this.#markStale(Math.max(from, extent.at), Math.min(to, endOf(extent)));
    }
  }

  of(content: Content, hash: Hash): bigint {
    for (const index of this.#stale) {
      content.read(index * BLOCK, block);
      const value = blockWords.some(Boolean) ? hash(`${index}:`, block) : 0n;
      this.#value ^= value ^ (this.#blocks.get(index) ?? 0n);
      if (value) this.#blocks.set(index, value);
      else this.#blocks.delete(index);
    }
    this.#stale.clear();
    return this.#value;
  }

  #markStale(from: number, to: number): void {
    for (let index = Math.floor(from / BLOCK); index * BLOCK < to; index++) this.#stale.add(index);
  }
}
