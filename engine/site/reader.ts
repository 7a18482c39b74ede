import { type Bytes, fromArray } from "../../ffi/bytes.ts";

/** Reads the little-endian fields of ELF and DWARF in order. Past the end it throws a RangeError. */
export class Reader {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;

  constructor(bytes: Uint8Array, public at = 0) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  skip(size: number): this {
    this.at += size;
    return this;
  }

  u8(): number {
    return this.#view.getUint8(this.at++);
  }

  i8(): number {
    return this.#view.getInt8(this.at++);
  }

  u16(): number {
    return this.#view.getUint16((this.at += 2) - 2, true);
  }

  u32(): number {
    return this.#view.getUint32((this.at += 4) - 4, true);
  }

  i32(): number {
    return this.#view.getInt32((this.at += 4) - 4, true);
  }

  /** Exact for any address or size that a process can have. */
  i64(): number {
    return this.u32() + this.i32() * 2 ** 32;
  }

  uleb(): number {
    for (let value = 0, scale = 1;; scale *= 128) {
      const byte = this.u8();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  sleb(): number {
    const start = this.at, value = this.uleb();
    return this.#bytes[this.at - 1] & 64 ? value - 128 ** (this.at - start) : value;
  }

  string(): Bytes {
    const start = this.at;
    while (this.u8() !== 0);
    return fromArray(this.#bytes, start, this.at - 1);
  }
}
