// A history's atoms, by the name or the file that they change.
import type { InodeId } from "../../journal/tree/tree.ts";
import { getOrMake, groupBy } from "../../support/maps.ts";
import type { DataAtom, GrowAtom, History, NameChange, TruncateAtom } from "./atoms.ts";

export class FileAtoms {
  readonly resizes: (GrowAtom | TruncateAtom)[] = [];
  readonly truncates: TruncateAtom[] = [];
  readonly #blocks = new Map<number, DataAtom[]>();

  add(atom: DataAtom | GrowAtom | TruncateAtom): void {
    if (atom.kind !== "data") this.resizes.push(atom);
    else if (this.#blocks.has(atom.block)) this.#blocks.get(atom.block)!.push(atom);
    // Most blocks are written once, and a push to an empty array would leave room for 16 more.
    else this.#blocks.set(atom.block, [atom]);
    if (atom.kind === "truncate") this.truncates.push(atom);
  }

  /** The writes to each block from `first` up to `past`, in the blocks' order. The range may span a vast hole. */
  *blocksIn(first: number, past: number): Generator<DataAtom[]> {
    if (past - first > this.#blocks.size) {
      const blocks = Float64Array.from(this.#blocks.keys()).filter((block) => block >= first && block < past);
      for (const block of blocks.sort()) yield this.#blocks.get(block)!;
      return;
    }
    for (let block = first; block < past; block++) {
      const writes = this.#blocks.get(block);
      if (writes) yield writes;
    }
  }
}

interface AtomIndex {
  bySlot: Map<string, (NameChange & { index: number })[]>;
  byFile: Map<InodeId, FileAtoms>;
  stampedAt: Map<number, History["stamps"]>;
  stampsOf: Map<InodeId, History["stamps"]>;
}

const indexes = new WeakMap<History, AtomIndex>();

export function indexOf(history: History): AtomIndex {
  let index = indexes.get(history);
  if (index) return index;
  indexes.set(
    history,
    index = {
      bySlot: new Map(),
      byFile: new Map(),
      stampedAt: groupBy(history.stamps, ({ point }) => point),
      stampsOf: groupBy(history.stamps, ({ inode }) => inode),
    },
  );
  for (const atom of history.atoms) {
    if (atom.kind !== "name") getOrMake(index.byFile, atom.inode, () => new FileAtoms()).add(atom);
    else {for (const change of atom.changes) {
        getOrMake(index.bySlot, change.key, () => []).push({ ...change, index: atom.index });
      }}
  }
  return index;
}
