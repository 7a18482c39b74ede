// The parts of one address space that map a file of the state, and that Sideeye keeps read-only.
import type { Range } from "../../journal/tree/content.ts";

export interface Region {
  from: number;
  to: number;
  /** In the file, of `from`. */
  offset: number;
  identity: string;
  /** What the program asked for. */
  access: number;
  /** Whether it is writable again for good. A fault from before that may still be on its way. */
  isReleased?: boolean;
}

export class Regions {
  #all: Region[];

  constructor(all: Region[] = []) {
    this.#all = all;
  }

  get isEmpty(): boolean {
    return !this.#all.length;
  }

  copy(): Regions {
    return new Regions(this.#all.map((region) => ({ ...region })));
  }

  at(address: number): Region | undefined {
    return this.#all.find(({ from, to }) => from <= address && address < to);
  }

  /** Cut to the range. */
  within([from, to]: Range): Region[] {
    return this.#all.flatMap((region) => partOf(region, from, to));
  }

  /** In the place of whatever was there. */
  add(region: Region): void {
    this.remove([region.from, region.to]);
    this.#all.push(region);
  }

  remove(range: Range): void {
    this.#all = without(this.#all, [range]);
  }
}

export function without(regions: Region[], ranges: Range[]): Region[] {
  return ranges.reduce(
    (left, [from, to]) => left.flatMap((region) => [...partOf(region, 0, from), ...partOf(region, to, Infinity)]),
    regions,
  );
}

function partOf(region: Region, start: number, end: number): Region[] {
  const from = Math.max(region.from, start), to = Math.min(region.to, end);
  return from < to ? [{ ...region, from, to, offset: region.offset + from - region.from }] : [];
}
