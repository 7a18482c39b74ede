// Where the bytes of trees and journals live.
import { fromText } from "../../../ffi/bytes.ts";
import { BY_PATH, type FileStatus, Open } from "../../../ffi/files.ts";
import { type ByteStore, Content, endOf, type Extent } from "../../journal/tree/content.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import * as files from "../../../ffi/files.ts";

const COPY_CHUNK = 1024 * 1024;
const copyBuffer = new Uint8Array(COPY_CHUNK);

export function storeOfFile(fd: number): ByteStore {
  return { read: (offset, into) => into.fill(0, files.read(fd, into, offset)) };
}

/** The bytes of an open file, read only when asked for. */
export function contentOfFile(fd: number, status: FileStatus): Content {
  const store = storeOfFile(fd);
  const mayHaveHoles = status.allocated < status.size;
  const ranges = mayHaveHoles ? files.dataRanges(fd, status.size) : status.size ? [[0, status.size]] : [];
  return new Content(status.size, ranges.map(([at, end]) => ({ at, length: end - at, store, from: at })));
}

/** Writes a range of `content` to the same place in a file. */
export function copyToFile(content: Content, from: number, to: number, fd: number): void {
  for (let at = from; at < to; at += COPY_CHUNK) {
    const piece = copyBuffer.subarray(0, Math.min(COPY_CHUNK, to - at));
    content.read(at, piece);
    files.write(fd, piece, at);
  }
}

const RECENT_BYTES = 4 * 1024 * 1024;

/** An append-only store. Its newest bytes are in memory, and the rest in a file that is made when first needed. */
export class Spool implements ByteStore {
  /** It grows on demand, since a run has several spools and most stay small. */
  #recent = new Uint8Array();
  readonly #openFile: () => number;
  #fd?: number;
  #flushed = 0;
  #pending = 0;

  constructor(openFile: () => number) {
    this.#openFile = openFile;
  }

  /** A spool whose file has no name, so that nothing is left however Sideeye ends. */
  static temporary(directory: string): Spool {
    return new Spool(() => {
      const path = fromText(`${directory}/spool-${crypto.randomUUID()}`);
      const fd = files.open(BY_PATH, path, Open.READ | Open.WRITE | Open.CREATE | Open.EXCLUSIVE);
      files.remove(BY_PATH, path);
      return fd;
    });
  }

  get size(): number {
    return this.#flushed + this.#pending;
  }

  read(offset: number, into: Uint8Array): void {
    const inFile = Math.max(0, Math.min(into.length, this.#flushed - offset));
    if (inFile && files.read(this.#fd!, into.subarray(0, inFile), offset) < inFile) {
      throw new Error("Sideeye's own copy of the state was cut short");
    }
    const start = offset + inFile - this.#flushed;
    if (inFile < into.length) into.set(this.#recent.subarray(start, start + into.length - inFile), inFile);
  }

  /** Copies a range of `source`, and returns where it now is. */
  take(source: ByteStore, from: number, to: number): Extent {
    const extent = { at: from, length: to - from, store: this, from: this.size };
    for (let at = from; at < to;) {
      if (this.#pending === RECENT_BYTES) this.#flush();
      const length = Math.min(to - at, RECENT_BYTES - this.#pending);
      this.#reserve(this.#pending + length);
      source.read(at, this.#recent.subarray(this.#pending, this.#pending + length));
      this.#pending += length;
      at += length;
    }
    return extent;
  }

  *takeAll(source: Content): Interruptible<Content> {
    const copy = new Content(source.size);
    for (const extent of source.extents) {
      for (let at = extent.at; at < endOf(extent); at += RECENT_BYTES) {
        if (at > extent.at) yield;
        copy.write(this.take(source, at, Math.min(endOf(extent), at + RECENT_BYTES)));
      }
    }
    return copy;
  }

  /** Makes everything so far survive a power cut. */
  persist(): void {
    if (this.#pending) this.#flush();
    if (this.#fd !== undefined) files.sync(this.#fd);
  }

  /** Drops what it holds. A temporary spool can then be used again. */
  close(): void {
    if (this.#fd !== undefined) files.close(this.#fd);
    this.#fd = undefined;
    this.#flushed = this.#pending = 0;
  }

  #reserve(size: number): void {
    if (size <= this.#recent.length) return;
    const larger = new Uint8Array(Math.min(RECENT_BYTES, Math.max(4096, size * 4)));
    larger.set(this.#recent.subarray(0, this.#pending));
    this.#recent = larger;
  }

  #flush(): void {
    files.write(this.#fd ??= this.#openFile(), this.#recent.subarray(0, this.#pending), this.#flushed);
    this.#flushed += this.#pending;
    this.#pending = 0;
  }
}
