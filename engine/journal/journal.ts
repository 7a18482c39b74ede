import type { Bytes } from "../../ffi/bytes.ts";
import type { Ending } from "../support/refusal.ts";
import type { Stack } from "../site/stacks.ts";
import type { Effect, InodeId, Tree } from "./tree/tree.ts";

export const OPS = [
  "open",
  "write",
  "truncate",
  "rename",
  "link",
  "unlink",
  "mkdir",
  "rmdir",
  "symlink",
  "fsync",
] as const;
export const OBSERVE_MODES = ["syscalls", "supervised", "wrappers"] as const;

export type Op = typeof OPS[number];
export type Observe = typeof OBSERVE_MODES[number];

export interface Process {
  pid: number;
  name: string;
}

/** A state-changing call. Call k starts at crash point k, and leads to the world of point k + 1. */
export interface Call {
  op: Op;
  /** Absolute. */
  path: Bytes;
  to?: Bytes;
  /** The system call or libc function. */
  function: string;
  process: Process;
  stack?: Stack;
  failed: boolean;
  /** For a write, how many bytes. */
  size?: number;
  effects: Effect[];
  /** How many of the last `effects` came after the call: changes of mode or time, and stores through mappings. */
  trailing: number;
  /** The file system that it acts on. */
  device?: string;
  /** For an fsync that succeeded, and a write that is synced before it returns, as under O_SYNC. */
  sync?: { inode: InodeId; isDataOnly: boolean };
  /** The files that it brings in from outside, whose bytes from `from` on the run had written and not synced. */
  unsynced?: { inode: InodeId; from: number }[];
}

/** A successful sync that is no crash point. */
export interface Flush {
  /** `parent` is an fsync of the directory that holds the state. `range` is sync_file_range, which promises nothing. */
  reach: "everything" | "device" | "parent" | "mapping" | "range";
  /** For syncfs. */
  device?: string;
  /** For `mapping`, an msync; and for `parent` under `sideeye run`, where the tree starts at / and so has that directory. */
  inode?: InodeId;
  callsBefore: number;
  /** Whether the marker had reached stdout when it began. */
  isAfterMarker: boolean;
}

/** Everything that one run did to the state. */
export interface Journal {
  /** The absolute path that the trees' paths are relative to. */
  root: Bytes;
  start: Tree;
  final: Tree;
  /** What changed before the first call. */
  lead: Effect[];
  calls: Call[];
  flushes: Flush[];
  /** The first point at which the marker had reached stdout. One past the calls is the baseline. */
  markerPoint?: number;
}

/** What a run showed besides its journal. Paths are state-relative, except those outside. */
export interface Observations {
  /** How many threads and processes made the calls. */
  writers: number;
  metadataCalls: number;
  wasIoUringDenied: boolean;
  mapped: Bytes[];
  changedThroughMapping: Bytes[];
  outsideWrites: Bytes[];
}

export interface Recording extends Journal, Observations {
  observe: Observe;
  ending: Ending;
  output: string;
  /** Whether the run was cut short on purpose. */
  wasKilled: boolean;
  /** Descendants that were still there a second after their last call, and were killed. */
  survivors: string[];
  heldOpen: { process: string; path: Bytes }[];
}

/** The effects that lead to the world of `point` from the one before. */
export function effectsBefore(journal: Journal, point: number): Effect[] {
  return point === 1 ? journal.lead : journal.calls[point - 2].effects;
}

export function baselinePoint(journal: Journal): number {
  return journal.calls.length + 1;
}

export function worldAt(journal: Journal, point: number): Tree {
  const world = journal.start.fork();
  for (let at = 1; at <= point; at++) for (const effect of effectsBefore(journal, at)) world.apply(effect);
  return world;
}
