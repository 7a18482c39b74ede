// The persistence models, each a list of rules. docs/guides/power-loss.md states them.
import type { PersistenceModel } from "../../define/persistence_models.ts";
import type { Atom, Sync } from "./atoms.ts";
import { latest, type Past, reaches } from "./past.ts";

type Atoms = (Atom | undefined)[] | false;

export interface Model {
  name: PersistenceModel;
  /** The size of what is written whole. */
  block: number;
  /** The earlier atoms without which an atom is lost too. */
  needs: ((atom: Atom, past: Past) => Atoms)[];
  /** The atoms that can no longer be lost once a sync returns. */
  pins: ((sync: Sync, past: Past) => Atoms)[];
}

const SHARED_NEEDS: Model["needs"] = [
  // Changes to one name land in order.
  (atom, past) => atom.kind === "name" && atom.changes.map(({ key }) => past.onSlot.get(key)),
  // A directory goes only once it is empty.
  (atom, past) => atom.kind === "name" && atom.removedDirectories.flatMap((directory) => past.of(directory).removals),
  // Directories move in order, or one could end up inside itself.
  (atom, past) => atom.kind === "name" && atom.movesDirectory && [past.directoryRename],
  (atom, past) => atom.kind === "data" && [past.of(atom.inode).dataByBlock.get(atom.block)],
  (atom, past) => atom.kind === "grow" && [past.of(atom.inode).grow],
  (atom, past) => atom.kind !== "name" && [past.of(atom.inode).truncate],
];

const SHARED_PINS: Model["pins"] = [
  // A file's data and size, or the names in a directory.
  (sync, past) =>
    sync.of === "inode" && !sync.only && past.of(sync.inode).unsynced.filter((atom) => reaches(sync, atom)),
  // O_SYNC: that one write, and the size.
  (sync, past) => sync.of === "inode" && !!sync.only && [...sync.only, past.of(sync.inode).lastResize],
  (sync, past) => sync.of === "device" && past.unsyncedOn(sync.device),
];

/** auto_da_alloc: a rename onto an existing name waits for what was appended to its source. */
const RENAME_RULE: Model["needs"][number] = (atom, past) => {
  if (atom.kind !== "name" || atom.replacement === undefined) return false;
  const { appended, grow, delayedBlocks } = past.of(atom.replacement), { placedBlocks } = atom;
  // ext4_alloc_da_blocks flushes the whole file if any block still needs a place, and otherwise nothing.
  const needsPlace = (block: number): boolean => !placedBlocks?.some(([from, to]) => from <= block && block < to);
  return [...delayedBlocks.keys()].some(needsPlace) && [...appended, grow];
};

export const EXT4_WITHOUT_RENAME_RULE: Model = {
  name: "ext4",
  block: 4096,
  needs: [
    ...SHARED_NEEDS,
    // Names and truncates go through one journal, in order. Grows do not.
    (atom, past) => (atom.kind === "name" || atom.kind === "truncate") && [past.metadataUpTo(atom)],
    // The size covers a new block only once its data is there.
    (atom, past) => atom.kind === "grow" && past.of(atom.inode).delayedBlocks.has(atom.data.block) && [atom.data],
  ],
  pins: [
    ...SHARED_PINS,
    // A sync commits the journal as far as the inode's own last change.
    (sync, past) => {
      if (sync.of !== "inode") return false;
      const { name, create, lastResize } = past.of(sync.inode),
        last = latest(sync.isDataOnly ? create : name, lastResize);
      return [last && past.metadataUpTo(last)];
    },
  ],
};

export const MODELS: Record<PersistenceModel, Model> = {
  posix: { name: "posix", block: 512, needs: SHARED_NEEDS, pins: SHARED_PINS },
  ext4: { ...EXT4_WITHOUT_RENAME_RULE, needs: [...EXT4_WITHOUT_RENAME_RULE.needs, RENAME_RULE] },
};
