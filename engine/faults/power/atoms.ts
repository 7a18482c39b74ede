// The pieces of a run that a power cut keeps or loses whole, and the events that make or pin them.
import type { Op } from "../../journal/journal.ts";
import type { Extent, Range } from "../../journal/tree/content.ts";
import type { Attributes, InodeId, Slot, Tree } from "../../journal/tree/tree.ts";

interface Common {
  /** Its place among all the atoms of the run. */
  index: number;
  device?: string;
}

export interface NameChange {
  slot: Slot;
  /** Equal for equal slots. */
  key: string;
  was?: InodeId;
  is?: InodeId;
}

export interface NameAtom extends Common {
  kind: "name";
  changes: NameChange[];
  created: InodeId[];
  removedDirectories: InodeId[];
  movesDirectory: boolean;
  /** The file that a rename puts in the place of another. */
  replacement?: InodeId;
  /** Where fallocate gave that file room, the blocks that need no place: those, and all past its end. */
  placedBlocks?: Range[];
}

export interface TruncateAtom extends Common {
  kind: "truncate";
  inode: InodeId;
  size: number;
}

export interface DataAtom extends Common {
  kind: "data";
  inode: InodeId;
  block: number;
  /** The whole block once this is written. Earlier data in the block is kept whenever this is. */
  extents: Extent[];
  passesEnd: boolean;
  /** Whether the block held nothing before. */
  isInNewBlock: boolean;
}

export interface GrowAtom extends Common {
  kind: "grow";
  inode: InodeId;
  size: number;
  data: DataAtom;
}

export type Atom = NameAtom | TruncateAtom | DataAtom | GrowAtom;

type SyncTarget =
  /** `only` limits it to the atoms of one write, as under O_SYNC, and `blocks` to those of an msync. */
  | { of: "inode"; inode: InodeId; isDataOnly: boolean; only?: Atom[]; blocks?: Range }
  | { of: "device" };

export type Sync = SyncTarget & {
  /** Without a device, it reaches every one. */
  device?: string;
  /** What it would pin then waits for the device's next sync that empties that cache. */
  stopsAtDriveCache?: boolean;
};

export interface Event {
  what: Op | "store" | "output" | "marker" | "exit";
  /** The number of the call that it is or is a part of, or that a store comes after. */
  call?: number;
  /** How many stores have been made since the last call, itself included. */
  stores?: number;
  /** For a store: whether the event before it was a store to the same block. */
  continues?: boolean;
  /** The crash point that a cut just after it belongs to. */
  point: number;
  atoms: Atom[];
  sync?: Sync;
  /** For `output` and `marker`, how many bytes of stdout there are by then. */
  outputSize?: number;
}

/** Cut k is the moment after the first k events. */
export interface History {
  /** The starting state, which also knows every inode that the run will make. */
  base: Tree;
  block: number;
  atoms: Atom[];
  events: Event[];
  /** Modes, owners and times are never lost. They hold from `point` on. */
  stamps: { point: number; inode: InodeId; attributes: Attributes }[];
}

export function isAck({ what }: Event): boolean {
  return what === "marker" || what === "exit";
}
