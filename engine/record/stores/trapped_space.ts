// One process's mappings of the state, with the means to let a single write through. Its methods need a thread of that
// process that is stopped outside any call.
import { errorText } from "../../../ffi/errno.ts";
import { Signal } from "../../../ffi/process.ts";
import { Access, pageSize, protect, refusedAddress, stepInstruction, UNFINISHED } from "../../../ffi/step.ts";
import { frameOf, readMemory } from "../../../ffi/trace.ts";
import type { Range } from "../../journal/tree/content.ts";
import { describeProcess } from "../../process/keeper.ts";
import { Refusal } from "../../support/refusal.ts";
import type { MappedFiles } from "./parties.ts";
import { type Region, Regions, without } from "./regions.ts";

/**
 * A kill can land between any two elements of a `rep movsb`, which is how memcpy may copy. So many of its first changes
 * are each a store, as many again are taken by the cache line, and the rest by the page.
 */
const PIECES_OF_ONE_SIZE = 64, CACHE_LINE = 64;

export class TrappedSpace {
  readonly regions: Regions;
  /** The pages that are writable while a call writes there. */
  readonly #opened = new Set<Region>();
  /** For each thread within such an instruction, how many pieces of it have run. */
  readonly #pieces = new Map<number, number>();
  readonly #mappings: MappedFiles;
  readonly #pageSize = pageSize();
  /** Where one of the program's own system call instructions ends. */
  #callEnd = 0;

  constructor(mappings: MappedFiles, parent?: TrappedSpace) {
    this.#mappings = mappings;
    this.regions = parent?.regions.copy() ?? new Regions();
    if (parent) this.#callEnd = parent.#callEnd;
  }

  /** The whole pages that hold a range. */
  pagesOf([from, to]: Range): Range {
    const size = this.#pageSize;
    return [from - from % size, Math.ceil(to / size) * size];
  }

  /** The parts of a range's pages that are read-only because of Sideeye. */
  trappedIn(range: Range): Region[] {
    return range[0] < range[1] ? this.regions.within(this.pagesOf(range)).filter(isTrapped) : [];
  }

  /** The thread has just left a call. */
  trap(tid: number, regions: Region[]): void {
    this.#callEnd = frameOf(tid)?.[0] ?? this.#callEnd;
    for (const region of regions) this.regions.add(region);
    this.#close(tid, regions);
  }

  release(tid: number, region: Region): void {
    this.#protect(tid, region, region.access);
    region.isReleased = true;
  }

  open(tid: number, pages: Region[]): void {
    for (const page of pages) this.#opened.add(page), this.#protect(tid, page, page.access);
  }

  close(tid: number, pages: Region[]): void {
    for (const page of pages) this.#opened.delete(page);
    this.#close(tid, pages.flatMap(({ from, to }) => this.trappedIn([from, to])));
  }

  /**
   * Runs the instruction that was refused at `address`, and notes what it changed. Returns the signal that it raised
   * instead, if any. No other thread of the process may be running its own code.
   */
  step(tid: number, address: number): number {
    const pages: { page: Region; before: Uint8Array }[] = [];
    const done = this.#pieces.get(tid) ?? 0,
      piece = [1, CACHE_LINE][Math.floor(done / PIECES_OF_ONE_SIZE)] ?? this.#pageSize;
    let signal: number = Signal.SIGSEGV;
    // An instruction can span two pages.
    for (let at = address; signal === Signal.SIGSEGV; at = signal === Signal.SIGSEGV ? refusedAddress(tid) : at) {
      const [page] = this.trappedIn([at, at + 1]);
      if (!page || pages.some((known) => known.page.from === page.from)) break;
      pages.push({ page, before: this.#read(tid, page) });
      this.#protect(tid, page, page.access);
      signal = stepInstruction(tid, piece);
    }
    for (const { page, before } of pages) {
      const after = this.#read(tid, page), { identity, offset } = page;
      // A process that is killed in the step has no memory any more.
      if (!after.length) this.#mappings.readRange(identity, offset, offset + this.#pageSize);
      else this.#mappings.noteStore(identity, offset, before, after);
    }
    this.#close(tid, pages.map(({ page }) => page));
    if (signal === UNFINISHED) this.#pieces.set(tid, done + 1);
    else this.#pieces.delete(tid);
    return pages.length && signal !== UNFINISHED ? Math.max(signal, 0) : 0;
  }

  #read(tid: number, { from }: Region): Uint8Array {
    const bytes = new Uint8Array(this.#pageSize);
    return bytes.subarray(0, Math.max(0, readMemory(tid, from, bytes)));
  }

  #close(tid: number, regions: Region[]): void {
    for (const region of without(regions, Array.from(this.#opened, ({ from, to }) => [from, to]))) {
      this.#protect(tid, region, region.access & ~Access.WRITE | Access.READ);
    }
  }

  #protect(tid: number, { from, to }: Region, access: number): void {
    const error = protect(tid, this.#callEnd, from, to, access);
    if (error === undefined) return;
    throw new Refusal(
      "unsupported_syscall_observed",
      `The stores of ${describeProcess(tid)} through a shared mapping cannot be followed (mprotect: ${
        errorText(error)
      })`,
      "If the program has a sandbox of its own, turn that off for this test; or turn its mmap writes off.",
    );
  }
}

export function isTrapped({ access, isReleased }: Region): boolean {
  return (access & Access.WRITE) !== 0 && !isReleased;
}
