// Finds the entry of .eh_frame that covers an address.
import { type Elf, SegmentType } from "./elf.ts";
import { type FrameProgram, type FrameRule, type RegisterNumbers, ruleAt } from "./frame_rule.ts";
import { Reader } from "./reader.ts";

const Encoding = { POINTER: 0, U32: 3, U64: 4, I32: 0x0b, I64: 0x0c, FORMAT: 0x0f, PC_RELATIVE: 0x10 } as const;

/** Version 1, a relative pointer to .eh_frame, a 32-bit count and a table of 32-bit pairs: what linkers write. */
const INDEX_FORMAT = 0x3b031b01, INDEX_HEADER_SIZE = 12;

export class EhFrame {
  readonly #bytes: Uint8Array;
  readonly #address: number;
  /** Pairs of a function's address and its entry's, sorted, both counted from `#indexBase`. */
  readonly #index: Int32Array;
  readonly #indexBase: number;

  constructor(elf: Elf) {
    const segment = elf.segments.find(({ type }) => type === SegmentType.UNWIND_INDEX);
    const index = segment?.size ? elf.read(segment) : undefined, header = index && new Reader(index);
    if (segment && index && header?.u32() === INDEX_FORMAT) {
      const address = this.#address = segment.address + header.at + header.i32();
      this.#index = new Int32Array(index.buffer, INDEX_HEADER_SIZE, 2 * header.u32());
      this.#indexBase = segment.address;
      this.#bytes = elf.findSection(".eh_frame") ? elf.section(".eh_frame") : restOfSegment(elf, address);
    } else {
      // A static executable has no index.
      this.#address = this.#indexBase = elf.findSection(".eh_frame")?.address ?? 0;
      this.#bytes = elf.section(".eh_frame");
      this.#index = this.#buildIndex();
    }
  }

  /** Undefined where no entry covers the address, and in the frame that the kernel makes for a signal. */
  ruleAt(address: number, registers: RegisterNumbers): FrameRule | undefined {
    let low = 0;
    for (let high = this.#index.length / 2; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.#indexBase + this.#index[2 * middle] <= address) low = middle + 1;
      else high = middle;
    }
    const entry = low ? this.#entryAt(this.#indexBase + this.#index[2 * low - 1] - this.#address) : undefined;
    return entry && address >= entry.start && address < entry.end ? ruleAt(entry, address, registers) : undefined;
  }

  #buildIndex(): Int32Array {
    const pairs: [number, number][] = [];
    for (let at = 0, size; at < this.#bytes.length && (size = new Reader(this.#bytes, at).u32()); at += 4 + size) {
      const entry = this.#entryAt(at);
      if (entry) pairs.push([entry.start - this.#indexBase, at]);
    }
    return new Int32Array(pairs.sort((a, b) => a[0] - b[0]).flat());
  }

  #entryAt(at: number): FrameProgram & { end: number } | undefined {
    const entry = new Reader(this.#bytes, at), entryEnd = at + 4 + entry.u32(), distanceToCommon = entry.u32();
    if (!distanceToCommon) return undefined;
    const common = new Reader(this.#bytes, at + 4 - distanceToCommon), commonEnd = common.at + 4 + common.u32();
    const version = common.skip(4).u8(), augmentation = common.string();
    if (!/^z[PLRBG]*$/.test(augmentation)) return undefined;
    const codeScale = common.uleb(), dataScale = common.sleb();
    const returnRegister = version === 1 ? common.u8() : common.uleb(), augmentationSize = common.uleb();
    const prologue = { code: new Reader(this.#bytes, common.at + augmentationSize), end: commonEnd };
    let encoding: number = Encoding.POINTER;
    for (const letter of augmentation) {
      if (letter === "R") encoding = common.u8();
      if (letter === "L") common.skip(1);
      if (letter === "P") encodedNumber(common, common.u8());
    }
    const relativeTo = encoding & ~Encoding.FORMAT;
    if (relativeTo && relativeTo !== Encoding.PC_RELATIVE) return undefined;
    const start = (relativeTo ? this.#address + entry.at : 0) + encodedNumber(entry, encoding);
    const end = start + encodedNumber(entry, encoding), body = { code: entry.skip(entry.uleb()), end: entryEnd };
    return { start, end, codeScale, dataScale, returnRegister, prologue, body };
  }
}

function encodedNumber(reader: Reader, encoding: number): number {
  const format = encoding & Encoding.FORMAT;
  if (format === Encoding.U32) return reader.u32();
  if (format === Encoding.I32) return reader.i32();
  if (format === Encoding.POINTER || format === Encoding.U64 || format === Encoding.I64) return reader.i64();
  throw new RangeError(`Unknown pointer encoding ${encoding}`);
}

function restOfSegment(elf: Elf, address: number): Uint8Array {
  for (const segment of elf.segments) {
    const into = address - segment.address;
    if (segment.type !== SegmentType.LOAD || into < 0 || into >= segment.size) continue;
    return elf.read({ offset: segment.offset + into, size: segment.size - into });
  }
  return new Uint8Array();
}
