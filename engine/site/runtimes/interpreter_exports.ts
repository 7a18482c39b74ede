// Finds an interpreter in a process, by what its executable or its shared library exports.
import { fromArray } from "../../../ffi/bytes.ts";
import { readAll } from "../../../ffi/files.ts";
import type { Process } from "../../journal/journal.ts";
import { orUndefined } from "../../support/fallible.ts";
import { getOrMake, RecentMap } from "../../support/maps.ts";
import { baseName } from "../../support/paths.ts";
import { type Elf, SegmentType, withElf } from "../elf.ts";
import { Reader } from "../reader.ts";
import type { StoppedThread } from "./runtime.ts";

export type Exports = ReadonlyMap<string, number>;

const FIRST_MAPPING = /^([\da-f]+)-\S+ \S+ 0+ (\S+ \d+) +(\/.*)$/gm;
const SYMBOL_SIZE = 24, MAX_FILES = 64;

/** The finders all ask about a process at its first call. */
const listings = new RecentMap<Process, string>(1);

export class InterpreterFinder {
  readonly #fileName: RegExp;
  readonly #symbols: string[];
  /** Counted from where each file is mapped. */
  readonly #files = new Map<string, Exports>();

  /** The first of the `symbols` marks the interpreter. The others may be missing. */
  constructor(fileName: RegExp, symbols: string[]) {
    this.#fileName = fileName;
    this.#symbols = symbols;
  }

  /** The symbols' addresses in the thread's process. */
  find(thread: StoppedThread): Exports | undefined {
    const process = thread.process(), listing = listings.get(process) ?? readAll(`/proc/${thread.tid}/maps`);
    listings.set(process, listing);
    if (!this.#fileName.test(listing)) return undefined;
    for (const [, start, identity, path] of listing.matchAll(FIRST_MAPPING)) {
      if (!this.#fileName.test(baseName(path))) continue;
      if (this.#files.size >= MAX_FILES) this.#files.clear();
      const read = (): Exports | undefined => withElf(`/proc/${thread.tid}/root${path}`, (elf) => this.#exportsOf(elf));
      const exports = getOrMake(this.#files, `${identity} ${path}`, () => orUndefined(read) ?? new Map());
      if (!exports.has(this.#symbols[0])) continue;
      return new Map(Array.from(exports, ([name, offset]) => [name, parseInt(start, 16) + offset]));
    }
  }

  #exportsOf(elf: Elf): Exports {
    const first = elf.segments.find(({ type }) => type === SegmentType.LOAD)!, base = first.address - first.offset;
    const table = elf.section(".dynsym"), names = fromArray(elf.section(".dynstr")), found = new Map<string, number>();
    for (let at = 0; at + SYMBOL_SIZE <= table.length; at += SYMBOL_SIZE) {
      const row = new Reader(table, at), nameAt = row.u32(), isDefined = row.skip(2).u16() !== 0;
      const name = names.slice(nameAt, names.indexOf("\0", nameAt));
      if (isDefined && this.#symbols.includes(name)) found.set(name, row.i64() - base);
    }
    return found;
  }
}
