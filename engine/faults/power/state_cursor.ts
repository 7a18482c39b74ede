// Turns one crash state into another, at a cost that follows the atoms in which they differ.
import { applyNoting, Change } from "../../journal/cursor.ts";
import { type Content, endOf, type Extent, joined, type Range, sliceOf } from "../../journal/tree/content.ts";
import type { Effect, InodeId, Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import { type FileAtoms, indexOf } from "./atom_index.ts";
import type { Atom, History, NameChange } from "./atoms.ts";
import type { Ordering } from "./ordering.ts";
import type { CrashState } from "./sample.ts";

export class StateCursor {
  /** Each move changes it in place. */
  readonly world: Tree;
  readonly #history: History;
  /** Four atoms to a word, for comparing. */
  #kept: Uint8Array;
  #next: Uint8Array;
  #end = 0;
  #prefixOf?: Uint8Array;
  #point = 1;
  #change = new Change();
  readonly #hashes = [0, 0];

  constructor(history: History) {
    this.#history = history;
    this.world = history.base.fork();
    [this.#kept, this.#next] = [0, 1].map(() => new Uint8Array(Math.ceil(history.atoms.length / 4) * 4));
  }

  /** Equal for states that have the same atoms. */
  get key(): string {
    return this.#hashes.join();
  }

  moveTo(state: CrashState, ordering: Ordering): Change {
    const slots = new Map<string, NameChange>(), files = new Map<InodeId, Atom[]>();
    this.#change = new Change();
    for (const atom of this.#switchAtoms(state, ordering.atomsAt[state.cut])) {
      if (atom.kind === "name") { for (const change of atom.changes) slots.set(change.key, change); }
      else getOrMake(files, atom.inode, () => []).push(atom);
    }
    this.#setNames(slots.values());
    for (const [inode, switched] of files) this.#setBytes(inode, switched);
    this.#setAttributes(ordering.pointOf(state.cut));
    return this.#change;
  }

  /** Returns the atoms that only one of the two states has. */
  #switchAtoms(state: CrashState, end: number): Atom[] {
    const isAlong = state.prefixOf && state.prefixOf === this.#prefixOf;
    const switched = isAlong ? this.#moveAlong(state.prefixOf!, end) : this.#refill(state, end);
    for (const { index } of switched) {
      this.#hashes[0] ^= scramble(2 * index + 1);
      this.#hashes[1] ^= scramble(2 * index + 2);
    }
    this.#prefixOf = state.prefixOf;
    this.#end = end;
    return switched;
  }

  #moveAlong(kept: Uint8Array, end: number): Atom[] {
    const between = this.#history.atoms.slice(Math.min(end, this.#end), Math.max(end, this.#end));
    const switched = between.filter(({ index }) => kept[index]);
    for (const { index } of switched) this.#kept[index] ^= 1;
    return switched;
  }

  #refill(state: CrashState, end: number): Atom[] {
    const before = this.#kept, after = this.#next, switched: Atom[] = [];
    state.fill(after.fill(0));
    const wordsBefore = new Int32Array(before.buffer), wordsAfter = new Int32Array(after.buffer);
    for (let word = 0, words = Math.ceil(Math.max(end, this.#end) / 4); word < words; word++) {
      if (wordsBefore[word] === wordsAfter[word]) continue;
      for (let index = word * 4; index < word * 4 + 4; index++) {
        if (before[index] !== after[index]) switched.push(this.#history.atoms[index]);
      }
    }
    [this.#kept, this.#next] = [after, before];
    return switched;
  }

  #apply(effect: Effect): void {
    applyNoting(this.world, effect, this.#change);
  }

  #lastKept<Item extends { index: number }>(atoms: readonly Item[]): Item | undefined {
    // A counter's block has a write for each store, so those after the cut are skipped by halves.
    let past = 0;
    for (let high = atoms.length; past < high;) {
      const middle = (past + high) >>> 1;
      if (atoms[middle].index < this.#end) past = middle + 1;
      else high = middle;
    }
    for (let at = past - 1; at >= 0; at--) if (this.#kept[atoms[at].index]) return atoms[at];
  }

  #setNames(changes: Iterable<NameChange>): void {
    const { bySlot } = indexOf(this.#history), arrivals: Effect[] = [];
    for (const { slot, key } of changes) {
      const history = bySlot.get(key)!, last = this.#lastKept(history), inode = last ? last.is : history[0].was;
      if (this.world.at(slot)?.id === inode) continue;
      // Every name is emptied before any is filled, so that no directory is ever inside itself.
      this.#apply({ type: "name", slot, inode: undefined });
      if (inode !== undefined) arrivals.push({ type: "name", slot, inode });
    }
    for (const arrival of arrivals) this.#apply(arrival);
  }

  #setBytes(inode: InodeId, switched: Atom[]): void {
    const file = indexOf(this.#history).byFile.get(inode)!, { block, base } = this.#history;
    const original = base.get(inode).content, oldSize = this.world.get(inode).content.size;
    const size = this.#lastKept(file.resizes)?.size ?? original.size, stale: Range[] = [[oldSize, size]];
    if (size !== oldSize) this.#apply({ type: "resize", inode, size });
    for (const atom of switched) {
      if (atom.kind === "truncate") stale.push([atom.size, size]);
      if (atom.kind !== "data") continue;
      // One write can be a million blocks in a row.
      const start = atom.block * block, last = stale.at(-1)!;
      if (last[1] === start && last[0] <= start) last[1] += block;
      else stale.push([start, start + block]);
    }
    for (const [from, to] of merged(stale, size)) {
      this.#apply({ type: "punch", inode, from, to });
      for (const extent of joined(this.#extentsOf(file, original, from, to))) {
        this.#apply({ type: "write", inode, extent });
      }
    }
  }

  /** Each block is as its last kept write left it, less what a later truncate took. */
  *#extentsOf(file: FileAtoms, original: Content, from: number, to: number): Generator<Extent> {
    const { block } = this.#history, truncates = file.truncates.filter(({ index }) => this.#kept[index]);
    const limitAfter = (atom: number): number =>
      truncates.reduce((limit, { index, size }) => index > atom ? Math.min(limit, size) : limit, to);
    const originalEnd = limitAfter(-1);
    let done = from;
    for (const writes of file.blocksIn(Math.floor(from / block), Math.ceil(to / block))) {
      const last = this.#lastKept(writes);
      if (!last) continue;
      yield* original.extentsIn(done, Math.min(last.block * block, originalEnd));
      const limit = limitAfter(last.index);
      for (const extent of last.extents) {
        const start = Math.max(from, extent.at), end = Math.min(limit, endOf(extent));
        if (start < end) yield sliceOf(extent, start, end);
      }
      done = (last.block + 1) * block;
    }
    yield* original.extentsIn(done, originalEnd);
  }

  #setAttributes(point: number): void {
    const { stampedAt, stampsOf } = indexOf(this.#history), inodes = new Set<InodeId>();
    for (let at = Math.min(point, this.#point) + 1; at <= Math.max(point, this.#point); at++) {
      for (const { inode } of stampedAt.get(at) ?? []) inodes.add(inode);
    }
    this.#point = point;
    for (const inode of inodes) {
      const { attributes } = stampsOf.get(inode)!.findLast((stamp) => stamp.point <= point) ??
        this.#history.base.get(inode);
      this.#apply({ type: "attributes", inode, attributes });
    }
  }
}

function merged(ranges: Range[], limit: number): Range[] {
  const result: Range[] = [];
  for (const [from, end] of ranges.sort((a, b) => a[0] - b[0])) {
    const to = Math.min(end, limit), last = result.at(-1);
    if (from >= to) continue;
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else result.push([from, to]);
  }
  return result;
}

/** Spreads a small number over 32 bits. */
function scramble(value: number): number {
  for (const factor of [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35]) value = Math.imul(value ^ value >>> 15, factor);
  return value ^ value >>> 16;
}
