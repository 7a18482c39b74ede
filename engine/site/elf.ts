// The headers of a 64-bit little-endian ELF file, and its parts on demand.
import { type Bytes, fromArray } from "../../ffi/bytes.ts";
import { BY_PATH, closing, type FileStatus, Open, open, read, statOpen } from "../../ffi/files.ts";
import { Reader } from "./reader.ts";

export const SegmentType = { LOAD: 1, INTERPRETER: 3, UNWIND_INDEX: 0x6474e550 } as const;

export interface Extent {
  offset: number;
  address: number;
  size: number;
}

export interface Segment extends Extent {
  type: number;
  isCode: boolean;
}

export interface Section extends Extent {
  isCompressed: boolean;
}

const MAGIC = "\x7fELF\x02\x01", HEADER_SIZE = 64, SEGMENT_SIZE = 56, SECTION_SIZE = 64;
const PF_X = 1, SHT_NOBITS = 8, SHF_COMPRESSED = 0x800, ELFCOMPRESS_ZLIB = 1, COMPRESSION_HEADER_SIZE = 24;

/** Throws where the file cannot be read or is malformed. */
export function withElf<T>(path: Bytes, use: (elf: Elf) => T): T {
  return closing(open(BY_PATH, path, Open.READ | Open.FOLLOW), (fd) => use(new Elf(fd)));
}

export class Elf {
  readonly status: FileStatus;
  /** In milliseconds since the epoch. */
  readonly modifiedAt: number;
  readonly entry: number;
  readonly segments: Segment[];
  readonly #fd: number;
  readonly #sectionTable: Uint8Array<ArrayBuffer>;
  /** Where each section's name begins in `#names`. */
  readonly #nameOffsets: Uint32Array;
  readonly #names: Bytes;

  constructor(fd: number) {
    this.#fd = fd;
    this.status = statOpen(fd);
    this.modifiedAt = Number(this.status.mtime / 1_000_000n);
    const bytes = this.read({ offset: 0, size: HEADER_SIZE }), header = new Reader(bytes, 24);
    if (fromArray(bytes, 0, MAGIC.length) !== MAGIC) throw new RangeError("Not a 64-bit little-endian ELF file");
    this.entry = header.i64();
    const segmentsAt = header.i64(), sectionsAt = header.i64();
    const segmentCount = header.skip(8).u16(), sectionCount = header.skip(2).u16(), namesIndex = header.u16();
    const rows = new Reader(this.read({ offset: segmentsAt, size: segmentCount * SEGMENT_SIZE }));
    this.segments = Array.from({ length: segmentCount }, (_, index) => {
      rows.at = index * SEGMENT_SIZE;
      return {
        type: rows.u32(),
        isCode: (rows.u32() & PF_X) !== 0,
        offset: rows.i64(),
        address: rows.i64(),
        size: rows.skip(8).i64(),
      };
    });
    this.#sectionTable = this.read({ offset: sectionsAt, size: sectionCount * SECTION_SIZE });
    const words = new Uint32Array(this.#sectionTable.buffer);
    this.#nameOffsets = new Uint32Array(sectionCount).map((_, index) => words[index * SECTION_SIZE / 4]);
    const names = namesIndex < sectionCount ? this.#sectionAt(namesIndex) : undefined;
    this.#names = names ? fromArray(this.read(names)) : "";
  }

  /** Few of the sections are ever asked for, so each is decoded only then. */
  findSection(name: string): Section | undefined {
    // One name may be stored as the end of another.
    for (let at = -1; (at = this.#names.indexOf(`${name}\0`, at + 1)) >= 0;) {
      const index = this.#nameOffsets.indexOf(at), section = index < 0 ? undefined : this.#sectionAt(index);
      if (section) return section;
    }
  }

  read({ offset, size }: Omit<Extent, "address">): Uint8Array<ArrayBuffer> {
    if (offset < 0 || offset + size > this.status.size) throw new RangeError("An ELF part lies outside its file");
    const bytes = new Uint8Array(size);
    return bytes.subarray(0, read(this.#fd, bytes, offset));
  }

  /** Empty where there is no such section. */
  section(name: string): Uint8Array<ArrayBuffer> {
    return this.read(this.findSection(name) ?? { offset: 0, size: 0 });
  }

  /** The file is read before this returns. Empty where the section is absent, or packed with anything but zlib. */
  async unpackedSection(name: string): Promise<Uint8Array> {
    const bytes = this.section(name);
    if (!this.findSection(name)?.isCompressed) return bytes;
    if (new Reader(bytes).u32() !== ELFCOMPRESS_ZLIB) return new Uint8Array();
    const packed = new Blob([bytes.subarray(COMPRESSION_HEADER_SIZE)]).stream();
    return new Uint8Array(await new Response(packed.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  }

  /** In hexadecimal. Empty where the linker wrote none. */
  buildId(): string {
    const NOTE_HEADER_SIZE = 16, id = this.section(".note.gnu.build-id").subarray(NOTE_HEADER_SIZE);
    return Array.from(id, (byte) => byte.toString(16).padStart(2, "0")).join("");
  }

  /** Undefined for one that has no bytes in the file. */
  #sectionAt(index: number): Section | undefined {
    const row = new Reader(this.#sectionTable, index * SECTION_SIZE);
    if (row.skip(4).u32() === SHT_NOBITS) return undefined;
    return { isCompressed: (row.i64() & SHF_COMPRESSED) !== 0, address: row.i64(), offset: row.i64(), size: row.i64() };
  }
}
