// Exact comparison of contents. Bytes that both take from the same place are never read.
import { Content, endOf, type Extent, type Range } from "./content.ts";

const FIRST_CHUNK = 4096;
const CHUNK = 256 * 1024;
const left = new Uint8Array(CHUNK), right = new Uint8Array(CHUNK);
const leftWords = new Int32Array(left.buffer), rightWords = new Int32Array(right.buffer);

/** The ranges between `from` and `to` that the two contents do not take from the same place. */
export function* unsharedRanges(a: Content, b: Content, from: number, to: number): Generator<Range> {
  for (let at = from; at < to;) {
    const ofA = a.extentFrom(at), ofB = b.extentFrom(at);
    const next = Math.min(to, nextEdge(ofA, at), nextEdge(ofB, at));
    const inA = ofA !== undefined && ofA.at <= at, inB = ofB !== undefined && ofB.at <= at;
    const isShared = inA && inB ? ofA.store === ofB.store && ofA.from - ofA.at === ofB.from - ofB.at : inA === inB;
    if (!isShared) yield [at, next];
    at = next;
  }
}

function nextEdge(extent: Extent | undefined, at: number): number {
  return !extent ? Infinity : extent.at > at ? extent.at : endOf(extent);
}

/** Reads a piece of both, and returns the index of the first byte that differs, or `length`. */
function compareChunk(a: Content, b: Content, at: number, length: number): number {
  a.read(at, left.subarray(0, length));
  b.read(at, right.subarray(0, length));
  let word = 0;
  for (const words = length >> 2; word < words && leftWords[word] === rightWords[word];) word++;
  let index = word << 2;
  while (index < length && left[index] === right[index]) index++;
  return index;
}

/** Past its end, a content counts as zeros. */
export function firstDifference(a: Content, b: Content, from: number, to: number): number | undefined {
  // Contents that differ usually do so at once, so the reads start small.
  let chunk = FIRST_CHUNK;
  for (const [start, end] of unsharedRanges(a, b, from, to)) {
    for (let at = start; at < end; chunk = Math.min(CHUNK, chunk * 4)) {
      const length = Math.min(chunk, end - at);
      const index = compareChunk(a, b, at, length);
      if (index < length) return at + index;
      at += length;
    }
  }
}

/** Ranges that together hold every byte below `to` that differs. Each starts and ends on such a byte. */
export function* differingRanges(a: Content, b: Content, from: number, to: number): Generator<Range> {
  for (const [start, end] of unsharedRanges(a, b, from, to)) {
    for (let at = start; at < end; at += CHUNK) {
      let length = Math.min(CHUNK, end - at);
      const index = compareChunk(a, b, at, length);
      if (index === length) continue;
      while (left[length - 1] === right[length - 1]) length--;
      yield [at + index, at + length];
    }
  }
}

export function startsWith(content: Content, prefix: Content): boolean {
  return content.size >= prefix.size && firstDifference(content, prefix, 0, prefix.size) === undefined;
}

export function endsWith(content: Content, suffix: Content): boolean {
  const start = content.size - suffix.size;
  if (start < 0) return false;
  const shifted = new Content(
    content.size,
    Array.from(suffix.extents, (extent) => ({ ...extent, at: extent.at + start })),
  );
  return firstDifference(content, shifted, start, content.size) === undefined;
}

export function sameBytes(a: Content, b: Content): boolean {
  return a === b || a.isPlainlySame(b) || (a.size === b.size && startsWith(a, b));
}
