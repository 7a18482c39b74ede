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

/** The same bytes, with each extent that continues the one before it made a part of that. */
export function* joined(extents: Iterable<Extent>): Generator<Extent> {
  let run: Extent | undefined;
  for (const extent of extents) {
    if (run && continues(run, extent)) run = sliceOf(run, run.at, endOf(extent));
    else {
      if (run) yield run;
      run = extent;
    }
  }
  if (run) yield run;
}

/** Stores can scatter a file into very many extents. They are kept in chunks, so that one more moves few others. */
const CHUNK = 128;

/** A file's bytes, as references into stores, so that a version costs only what it changed. Gaps read as zeros. */
export class Content {
  #size: number;
  /** Sorted, and never overlapping. No chunk is empty. */
  #chunks: Extent[][];

  constructor(size = 0, extents: Extent[] = []) {
    this.#size = size;
    this.#chunks = chunksOf(extents);
  }

  static of(bytes: Uint8Array): Content {
    const store: ByteStore = { read: (offset, into) => into.set(bytes.subarray(offset, offset + into.length)) };
    return new Content(bytes.length, bytes.length ? [{ at: 0, length: bytes.length, store, from: 0 }] : []);
  }

  get size(): number {
    return this.#size;
  }

  get extents(): readonly Extent[] {
    return this.#chunks.length === 1 ? this.#chunks[0] : this.#chunks.flat();
  }

  clone(): Content {
    const copy = new Content(this.#size);
    copy.#chunks = this.#chunks.map((extents) => extents.slice());
    return copy;
  }

  /** Whether both are the same one extent, as a small file is in two trees that share it. */
  isPlainlySame(other: Content): boolean {
    const [own] = this.#chunks, [others] = other.#chunks;
    return this.#size === other.#size && own?.[0].length === this.#size && own[0] === others?.[0];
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
    const extents: Extent[] | undefined = this.#chunks[this.#chunkFrom(offset)];
    return extents?.[indexFrom(extents, offset)];
  }

  /** The parts of the extents that lie in a range. */
  extentsIn(from: number, to: number): Extent[] {
    const parts: Extent[] = [];
    if (from >= to) return parts;
    this.#visit(
      from,
      to,
      (extent) => parts.push(sliceOf(extent, Math.max(from, extent.at), Math.min(to, endOf(extent)))),
    );
    return parts;
  }

  read(offset: number, into: Uint8Array): void {
    const end = offset + into.length;
    let filled = offset;
    this.#visit(offset, end, (extent) => {
      const from = Math.max(offset, extent.at), to = Math.min(end, endOf(extent));
      if (from > filled) into.fill(0, filled - offset, from - offset);
      const part = to - from === into.length ? into : into.subarray(from - offset, to - offset);
      extent.store.read(extent.from + from - extent.at, part);
      filled = to;
    });
    if (filled < end) into.fill(0, filled - offset);
  }

  /** Up to `limit` bytes from the start. */
  head(limit: number): Uint8Array {
    const bytes = new Uint8Array(Math.min(limit, this.#size));
    this.read(0, bytes);
    return bytes;
  }

  /** Whole, and in order. */
  #visit(from: number, to: number, visitor: (extent: Extent) => void): void {
    const chunks = this.#chunks;
    for (let chunk = this.#chunkFrom(from); chunk < chunks.length; chunk++) {
      const extents = chunks[chunk];
      for (let i = indexFrom(extents, from); i < extents.length; i++) {
        if (extents[i].at >= to) return;
        visitor(extents[i]);
      }
    }
  }

  /** The first chunk that ends after `offset`. */
  #chunkFrom(offset: number): number {
    let low = 0;
    for (let high = this.#chunks.length; low < high;) {
      const middle = (low + high) >>> 1, extents = this.#chunks[middle];
      if (endOf(extents[extents.length - 1]) > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  #replace(from: number, to: number, arriving?: Extent): void {
    const chunks = this.#chunks;
    if (!chunks.length) return void (this.#chunks = arriving ? [[arriving]] : []);
    // An extent that ends at `from` may be continued. The chunks between these two go whole.
    const first = Math.min(this.#chunkFrom(from - 1), chunks.length - 1);
    const last = Math.max(first, Math.min(this.#chunkFrom(to - 1), chunks.length - 1));
    const extents = first === last ? chunks[first] : chunks[first].concat(chunks[last]);
    replaceIn(extents, from, to, arriving);
    if (first === last && extents.length && extents.length <= 2 * CHUNK) return;
    chunks.splice(first, last - first + 1, ...chunksOf(extents));
  }
}

function chunksOf(extents: Extent[]): Extent[][] {
  if (extents.length <= 2 * CHUNK) return extents.length ? [extents] : [];
  const count = Math.ceil(extents.length / CHUNK);
  return Array.from({ length: count }, (_, chunk) => extents.slice(chunk * CHUNK, (chunk + 1) * CHUNK));
}

function indexFrom(extents: Extent[], offset: number): number {
  let low = 0, high = extents.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (endOf(extents[middle]) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

function replaceIn(extents: Extent[], from: number, to: number, arriving?: Extent): void {
  let first = indexFrom(extents, from), past = first;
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

function continues(earlier: Extent, later: Extent): boolean {
  return earlier.store === later.store && endOf(earlier) === later.at && earlier.from + earlier.length === later.from;
}
