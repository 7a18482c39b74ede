// A waiting thread's memory, read a block at a time. Whatever cannot be read throws.
import { type Bytes, fromArray } from "../../../ffi/bytes.ts";
import { readBlocks, readMemory } from "../../../ffi/trace.ts";

/** It divides every page size, so a block is readable as a whole or not at all. */
const BLOCK_SIZE = 1024, MAX_BLOCKS = 256;
/** No name or table of an interpreter's is longer, so a greater length was read from something else. */
const MAX_LENGTH = 1 << 24;

export class ProcessMemory {
  readonly #bytes = new Uint8Array(BLOCK_SIZE * MAX_BLOCKS);
  readonly #words = new Int32Array(this.#bytes.buffer);
  readonly #slots: Uint8Array[] = [];
  /** Where in `#bytes` each block lies. */
  readonly #blocks = new Map<number, number>();
  /** For each slot, the address of its block where that has been asked for since `enter`. */
  #used: (number | undefined)[] = [];
  #tid = 0;

  /** The process has run since it was last read, and is now waiting in this thread. */
  enter(tid: number): void {
    // One stack is much like the last, and one read of many blocks costs far less than a read for each.
    const likely = tid === this.#tid ? this.#used.filter((address) => address !== undefined) : [];
    likely.length = readBlocks(tid, likely, BLOCK_SIZE, this.#bytes);
    this.#tid = tid;
    this.#used = [];
    this.#blocks.clear();
    likely.forEach((address, slot) => this.#blocks.set(address / BLOCK_SIZE, slot * BLOCK_SIZE));
  }

  has(address: number): boolean {
    return this.#tryLoad(address) >= 0;
  }

  byte(address: number): number {
    return this.#bytes[this.#load(address)];
  }

  int(address: number): number {
    return this.#words[this.#load(address) >> 2];
  }

  /** A pointer or a size, without the top bits, where aarch64 keeps tags. */
  word(address: number): number {
    const at = this.#load(address) >> 2;
    return (this.#words[at] >>> 0) + (this.#words[at + 1] & 0xffff) * 2 ** 32;
  }

  /** Valid until the next read. */
  bytes(address: number, length: number): Uint8Array {
    if (length > MAX_LENGTH) throw new RangeError("An object is too long to be real");
    if (address % BLOCK_SIZE + length <= BLOCK_SIZE) {
      const at = this.#load(address);
      return this.#bytes.subarray(at, at + length);
    }
    const bytes = new Uint8Array(length);
    if (!this.#read(address, bytes)) throw noMemory();
    return bytes;
  }

  text(address: number, length: number): Bytes {
    return fromArray(this.bytes(address, length));
  }

  #load(address: number): number {
    const at = this.#tryLoad(address);
    if (at < 0) throw noMemory();
    return at;
  }

  /** Returns where the address lies in `#bytes`, or -1. */
  #tryLoad(address: number): number {
    const within = address % BLOCK_SIZE, block = (address - within) / BLOCK_SIZE;
    let at = this.#blocks.get(block);
    if (at === undefined) {
      if (this.#blocks.size === MAX_BLOCKS) this.#blocks.clear(), this.#used = [];
      const slot = this.#blocks.size;
      at = slot * BLOCK_SIZE;
      if (!this.#read(address - within, this.#slots[slot] ??= this.#bytes.subarray(at, at + BLOCK_SIZE))) return -1;
      this.#blocks.set(block, at);
    }
    this.#used[at / BLOCK_SIZE] = address - within;
    return at + within;
  }

  #read(address: number, into: Uint8Array): boolean {
    return address > 0 && readMemory(this.#tid, address, into) === into.length;
  }
}

function noMemory(): RangeError {
  return new RangeError("The process has no memory there");
}
