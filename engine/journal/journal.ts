// Everything that one run did to the state, as a list of steps. Only calls are numbered for users: crash point k is the
// moment just before call k, and the point after the last call is the baseline, the world with no crash.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Printed } from "../../ffi/process.ts";
import type { Observe } from "../define/settings.ts";
import type { Ending, Refusal } from "../support/refusal.ts";
import type { Stack } from "./stack.ts";
import type { Range } from "./tree/content.ts";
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

export type Op = typeof OPS[number];

export interface Process {
  pid: number;
  name: string;
}

/** A state-changing call. */
export interface Call {
  kind: "call";
  op: Op;
  /** Absolute. */
  path: Bytes;
  to?: Bytes;
  /** The system call or libc function. */
  function: string;
  process: Process;
  /** In a race, the command that made it. */
  role?: string;
  stack?: Stack;
  failed: boolean;
  /** Where it was made to fail, the error. */
  injectedError?: string;
  /** For a write, how many bytes. */
  size?: number;
  /** For a write that failed or fell short, its file. */
  leftUnwritten?: InodeId;
  /** Whether it asked for the file to be cut, even where that was empty. */
  truncates?: boolean;
  effects: Effect[];
  /** The file system that it acts on. */
  device?: string;
  /** For an fsync that succeeded, and a write that is synced before it returns, as under O_SYNC. */
  sync?: { inode: InodeId; isDataOnly: boolean };
  /** The files that it brings in from outside, whose bytes from `from` on the run had written and not synced. */
  unsynced?: { inode: InodeId; from: number }[];
  /** For a rename, the bytes of its source for which the run had set room aside with fallocate. */
  preallocated?: Range[];
}

/** A successful sync that is no crash point. */
export interface Flush {
  kind: "flush";
  /** `parent` is an fsync of the directory that holds the state. `range` is sync_file_range, which promises nothing. */
  reach: "everything" | "device" | "parent" | "mapping" | "range";
  /** For `parent`, the system call or libc function. */
  function?: string;
  /** For syncfs. */
  device?: string;
  /** For `mapping`, an msync; and for `parent` under `sideeye run`, where the tree starts at / and so has that directory. */
  inode?: InodeId;
  /** For `mapping`, the bytes of the file that it covers. */
  range?: Range;
}

/** One instruction that changed a file through a shared mapping; or a call, such as a read, that wrote into one. */
export interface Store extends Pick<Call, "path" | "function" | "process" | "stack" | "effects"> {
  kind: "store";
}

/** Stores that were found only by comparing their file, or a change of mode, owner, time or xattr. */
export interface UnnumberedChange {
  kind: "unseen stores" | "metadata";
  /** Whether it changed a mode, an owner or an xattr. */
  changesAccess?: boolean;
  effects: Effect[];
}

/** More has reached stdout, and in an `acknowledgement` the marker with it. The counts are those of the run so far. */
export interface Printing extends Printed {
  kind: "output" | "acknowledgement";
}

export type Step = Call | Store | Flush | UnnumberedChange | Printing;

export interface Journal {
  /** The absolute path that the trees' paths are relative to. */
  root: Bytes;
  start: Tree;
  final: Tree;
  steps: Step[];
  /** The rest is derived from the steps, by {@link journalOf}. */
  calls: Call[];
  /** Where each call is among the steps. */
  callIndexes: number[];
  storeCount: number;
  /** Each with the first point that comes after it. */
  acknowledgements: { point: number; markers: number }[];
  /** That of the last. */
  markerPoint?: number;
}

/** What a run showed besides its journal. Paths are state-relative, except those outside. */
export interface Observations {
  /** How many threads and processes made the calls. */
  writers: number;
  metadataCalls: number;
  wasIoUringDenied: boolean;
  mapped: Bytes[];
  storedUnseen: Bytes[];
  outsideWrites: Bytes[];
  /** Those too that it only opened for writing, or made and removed again. */
  outsideNames: Bytes[];
  /** For each file of the start whose old bytes were opened for reading, the first such moment. Absent where unseen. */
  firstReads?: Map<InodeId, Moment>;
  /** Only with `firstReads`, since they matter only as the successors of what was read. */
  outsideFiles?: OutsideFile[];
}

/** When something happened that is no call of the journal's. */
export interface Moment {
  /** That of the next call. */
  point: number;
  /** Rises from one moment to the next, within a point too. */
  order: number;
}

/** A file outside the state that the run wrote, or moved or linked there, as it is at the end. */
export interface OutsideFile {
  path: Bytes;
  size: number;
  /** When it got the last of its bytes. */
  filled: Moment;
  /** The first sync since then. */
  synced?: Moment;
}

/** How one command ended. */
export interface Outcome {
  ending: Ending;
  output: string;
  /** How many times it printed the marker. */
  markers?: number;
  /** Only where a check may read it, and no more than the limit. */
  stdout?: Uint8Array;
  /** Whether it was killed for taking too long. */
  hasHung?: boolean;
}

export interface Recording extends Journal, Observations, Outcome {
  observe: Observe;
  /** Whether the run was cut short on purpose. */
  wasKilled: boolean;
  /** From its start to its end. */
  seconds?: number;
  /** Of the command that ran beside it, whose calls are in the journal too. */
  rival?: Outcome;
  /** Descendants that were still there a second after their last call, and were killed. */
  survivors: string[];
  heldOpen: { process: string; path: Bytes }[];
  /** Why something may have gone unseen. What was seen still stands. */
  blindSpot?: Refusal;
}

export function journalOf({ root, start, final }: Pick<Journal, "root" | "start" | "final">, steps: Step[]): Journal {
  const journal: Journal = {
    root,
    start,
    final,
    steps,
    calls: [],
    callIndexes: [],
    storeCount: 0,
    acknowledgements: [],
  };
  steps.forEach((step, index) => {
    if (step.kind === "acknowledgement") {
      journal.acknowledgements.push({ point: journal.markerPoint = baselinePoint(journal), markers: step.markers });
    }
    if (step.kind === "store") journal.storeCount++;
    if (step.kind !== "call") return;
    journal.calls.push(step);
    journal.callIndexes.push(index);
  });
  return journal;
}

export function baselinePoint({ calls }: Pick<Journal, "calls">): number {
  return calls.length + 1;
}

/** Call `number`, which is also the one that a kill at that point keeps from running. */
export function callAt({ calls }: Journal, number: number): Call | undefined {
  return calls[number - 1];
}

/** The last call that ran before `point`. */
export function callBefore(journal: Journal, point: number): Call | undefined {
  return callAt(journal, point - 1);
}

export function callsBefore({ calls }: Journal, point: number): Call[] {
  return calls.slice(0, point - 1);
}

export function callsFrom({ calls }: Journal, point: number): Call[] {
  return calls.slice(point - 1);
}

/** Each call with its number. */
export function* numberedCalls({ calls }: Pick<Journal, "calls">): Generator<[number, Call]> {
  for (const [index, call] of calls.entries()) yield [index + 1, call];
}

/** The point that call `number` leads to. */
export function pointAfter(number: number): number {
  return number + 1;
}

/** The steps from one point up to another. Those before the first call come after point 0. */
export function stepsBetween({ steps, callIndexes }: Journal, from: number, to: number): Step[] {
  return steps.slice(from ? callIndexes[from - 1] ?? steps.length : 0, callIndexes[to - 1]);
}

/** The steps that lead to the world of `point` from the one before: a call, and whatever came before the next. */
export function stepsInto(journal: Journal, point: number): Step[] {
  return stepsBetween(journal, point - 1, point);
}

export function storesAmong(steps: Step[]): Store[] {
  return steps.filter((step): step is Store => step.kind === "store");
}

export function* effectsOf(steps: Step[]): Generator<Effect> {
  for (const step of steps) if ("effects" in step) yield* step.effects;
}

export function isAfterMarker({ acknowledgements: [first] }: Journal, point: number): boolean {
  return first !== undefined && point >= first.point;
}

export function isPrinting(step: Step): step is Printing {
  return step.kind === "output" || step.kind === "acknowledgement";
}

/** How many of the journal's acknowledgements another run has made, which has printed the marker so many times. */
export function acknowledgementsBy({ acknowledgements }: Journal, printed = 0): number {
  return acknowledgements.findLastIndex(({ markers }) => markers <= printed) + 1;
}

/** The steps into a point, cut before each store and each change of a mode, an owner or an xattr. */
export function partsInto(journal: Journal, point: number): Step[][] {
  const parts: Step[][] = [[]];
  for (const step of stepsInto(journal, point)) {
    if (step.kind === "store" || (step.kind === "metadata" && step.changesAccess)) parts.push([]);
    parts.at(-1)!.push(step);
  }
  return parts;
}

/** With `early`, only so many of the stores and changes of access that come before the point's call have been made. */
export function stepsUpTo(journal: Journal, point: number, early = Infinity): Step[] {
  return (point > 1 ? stepsBetween(journal, 0, point - 1) : []).concat(
    partsInto(journal, point).slice(0, early + 1).flat(),
  );
}

export function worldAt(journal: Journal, point: number, early?: number): Tree {
  const world = journal.start.fork();
  for (const effect of effectsOf(stepsUpTo(journal, point, early))) world.apply(effect);
  return world;
}
