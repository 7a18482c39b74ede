/** Somewhere that bytes stay unchanged for as long as they are referred to. */
export interface ByteStore {
  /** Fills `into` from `offset`. */
  read(offset: number, into: Uint8Array): void;
}

/** `length` bytes of a file, starting at `at`, that a store holds from `from`. */
export interface Extent {
  readonly at: number;
  readonly length: number;
  readonly store: ByteStore;
  readonly from: number;
}

/** From a first offset up to, and without, a second. */
export type Range = [from: number, to: number];

export function endOf(extent: Extent): number {
  return extent.at + extent.length;
}

export function sliceOf(extent: Extent, from: number, to: number): Extent {
  return { at: from, length: to - from, store: extent.store, from: extent.from + from - extent.at };
}

/** A file's bytes, as references into stores, so that a version costs only what it changed. Gaps read as zeros. */
export class Content {
  #size: number;
  /** Sorted, and never overlapping. */
  readonly #extents: Extent[];

  constructor(size = 0, extents: Extent[] = []) {
    this.#size = size;
    this.#extents = extents;
  }

  static of(bytes: Uint8Array): Content {
    const store: ByteStore = { read: (offset, into) => into.set(bytes.subarray(offset, offset + into.length)) };
    return new Content(bytes.length, bytes.length ? [{ at: 0, length: bytes.length, store, from: 0 }] : []);
  }

  get size(): number {
    return this.#size;
  }

  get extents(): readonly Extent[] {
    return this.#extents;
  }

  clone(): Content {
    return new Content(this.#size, this.#extents.slice());
  }

  write(extent: Extent): void {
    this.#replace(extent.at, endOf(extent), extent);
    this.#size = Math.max(this.#size, endOf(extent));
  }

  /** Makes a range read as zeros. The size stays. */
  punch(from: number, to: number): void {
    this.#replace(from, to);
  }

  resize(size: number): void {
    if (size < this.#size) this.#replace(size, this.#size);
    this.#size = size;
  }

  /** The first extent that ends after `offset`. */
  extentFrom(offset: number): Extent | undefined {
    return this.#extents[this.#indexFrom(offset)];
  }

  /** The parts of the extents that lie in a range. */
  extentsIn(from: number, to: number): Extent[] {
    const parts: Extent[] = [];
    for (let i = this.#indexFrom(from); from < to && i < this.#extents.length && this.#extents[i].at < to; i++) {
      const extent = this.#extents[i];
      parts.push(sliceOf(extent, Math.max(from, extent.at), Math.min(to, endOf(extent))));
    }
    return parts;
  }

  read(offset: number, into: Uint8Array): void {
    const end = offset + into.length;
    let filled = offset;
    for (let i = this.#indexFrom(offset); i < this.#extents.length && this.#extents[i].at < end; i++) {
      const extent = this.#extents[i];
      const from = Math.max(offset, extent.at), to = Math.min(end, endOf(extent));
      into.fill(0, filled - offset, from - offset);
      extent.store.read(extent.from + from - extent.at, into.subarray(from - offset, to - offset));
      filled = to;
    }
    into.fill(0, filled - offset);
  }

  /** Up to `limit` bytes from the start. */
  head(limit: number): Uint8Array {
    const bytes = new Uint8Array(Math.min(limit, this.#size));
    this.read(0, bytes);
    return bytes;
  }

  #indexFrom(offset: number): number {
    let low = 0, high = this.#extents.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (endOf(this.#extents[middle]) > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  #replace(from: number, to: number, arriving?: Extent): void {
    const extents = this.#extents;
    let first = this.#indexFrom(from), past = first;
    while (past < extents.length && extents[past].at < to) past++;
    const pieces: Extent[] = [];
    if (first < past && extents[first].at < from) pieces.push(sliceOf(extents[first], extents[first].at, from));
    if (arriving && !pieces.length && first > 0 && continues(extents[first - 1], arriving)) {
      first--;
      pieces.push({ ...extents[first], length: extents[first].length + arriving.length });
    } else if (arriving) pieces.push(arriving);
    const last = extents[past - 1];
    if (first < past && endOf(last) > to) pieces.push(sliceOf(last, to, endOf(last)));
    extents.splice(first, past - first, ...pieces);
  }
}

function continues(earlier: Extent, later: Extent): boolean {
  return earlier.store === later.store && endOf(earlier) === later.at && earlier.from + earlier.length === later.from;
}
