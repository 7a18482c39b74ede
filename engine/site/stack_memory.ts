// A waiting thread's stack, read a window at a time.
import { fromArray } from "../../ffi/bytes.ts";
import { readMemory } from "../../ffi/trace.ts";

const WINDOW_SIZE = 2048, WORD = 8;
/** NOTE_MARK and NAME_SIZE in shim/. */
const MARK_HIGH = 0x53494445, MARK_LOW = 0x45594521, NAME_SIZE = 24;
/** Above these bits, aarch64 keeps the signature of a return address. */
export const ADDRESS_LIMIT = 2 ** 48;

export class StackMemory {
  readonly #bytes = new Uint8Array(WINDOW_SIZE);
  readonly #halves = new Uint32Array(this.#bytes.buffer);
  #tid = 0;
  #start = 0;
  #size = 0;
  #lastName = "";

  enter(tid: number): void {
    this.#tid = tid;
    this.#size = 0;
  }

  /** The pointer that is stored at an address. NaN, in and out, is a value that is not known. */
  pointerAt(address: number): number {
    const at = this.#load(address, WORD) >> 2;
    return at < 0 ? NaN : this.#halves[at] + (this.#halves[at + 1] & 0xffff) * 2 ** 32;
  }

  /** The function that the shim's note names, where one lies between two addresses. */
  noteWithin(start: number, end: number): string | undefined {
    for (let address = start; address < end; address += WORD) {
      const at = this.#load(address, WORD) >> 2;
      if (at < 0) return undefined;
      const isMark = this.#halves[at + 1] >>> 16 === MARK_HIGH >>> 16 &&
        (this.#halves[at + 1] ^ MARK_HIGH) === Math.floor(address / 2 ** 32) &&
        (this.#halves[at] ^ MARK_LOW) === (address | 0);
      if (isMark) return this.#nameAt(address + WORD);
    }
  }

  #nameAt(address: number): string | undefined {
    const at = this.#load(address, NAME_SIZE), last = this.#lastName;
    if (at < 0) return undefined;
    // Most calls repeat the one before, and comparing is cheaper than making a string.
    let same = 0;
    while (same < last.length && this.#bytes[at + same] === last.charCodeAt(same)) same++;
    if (same < last.length || this.#bytes[at + same]) {
      this.#lastName = fromArray(this.#bytes, at, at + NAME_SIZE).split("\0")[0];
    }
    return this.#lastName || undefined;
  }

  /** Returns where the address lies in the window, or -1. */
  #load(address: number, size: number): number {
    if (!(address > 0) || address & (WORD - 1)) return -1;
    if (address < this.#start || address + size > this.#start + this.#size) {
      this.#start = address;
      this.#size = readMemory(this.#tid, address, this.#bytes);
      if (this.#size < size) return -1;
    }
    return address - this.#start;
  }
}
