// What either gate tells the recorder about a call that is about to run.
import type { Bytes } from "../../ffi/bytes.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import type { Op } from "../journal/journal.ts";
import type { Range } from "../journal/tree/content.ts";
import type { MadeCall, StoppedThread } from "../site/runtimes/runtime.ts";

export const AT_FDCWD = -100;

/** A descriptor, or a path that starts at one. */
export interface Target {
  fd: number;
  path?: Bytes;
  /** openat2 can make the descriptor the root for one call. */
  isRoot?: boolean;
}

export type Action =
  | "open"
  | "write"
  | "resize"
  /** Changes bytes, anywhere from `offset` on, without saying which. */
  | "rework"
  | "fsync"
  | "rename"
  | "link"
  | "unlink"
  | "rmdir"
  | "mkdir"
  | "symlink"
  | "mknod"
  | "attributes"
  | "map"
  /** Lets the kernel write later, at no stop. */
  | "unseen"
  /** Of every file system. Its target means nothing. */
  | "sync"
  | "syncfs"
  | "sync_range"
  /** Of `length` bytes at the address `offset`. */
  | "msync"
  /** A write through a mapping of the file `identity`. Its target means nothing. */
  | "store";

/** What is on disk when a call returns: as after fsync, or as after fdatasync. */
export type Durability = "all" | "data";

/** Bytes that a call takes from a descriptor. Without `offset`, from its position. */
export interface Source {
  fd: number;
  offset?: number;
}

/** `argument` is the index of the one that says how much: a length, or how many `buffers` the `vector` has. */
export type Payload =
  & { argument: number }
  & ({ buffers: Range[]; vector?: number } | { source: Source; most: number });

export interface Request {
  action: Action;
  function: string;
  target: Target;
  /** The new name, for a rename or a link. */
  second?: Target;
  /** Further files of an unseen write. */
  others?: Target[];
  /** Whether a symlink at the end of `target` is followed. */
  follows?: boolean;
  truncates?: boolean;
  /** Whether an open makes a file: where there is none by that name, or one with no name at all. */
  creates?: "named" | "unnamed";
  appends?: boolean;
  isNonBlocking?: boolean;
  isWritableMapping?: boolean;
  identity?: string;
  /** The user and group that a chown asks for. */
  owner?: [number, number];
  /** Those of renameat2. */
  renameFlags?: number;
  /** Its source may be a pipe or a socket. */
  mayBlock?: boolean;
  /** How many bytes a write asks for, where that is known. */
  length?: number;
  /** Where a write takes its bytes from. Only the kernel gate tells. */
  payload?: Payload;
  /** Where a write lands. Undefined for the descriptor's position. */
  offset?: number;
  /** The bytes for which a fallocate sets room aside. */
  preallocates?: Range;
  /** What the call's own name or flags ask for. An open asks it of later writes. */
  durability?: Durability;
}

/** The thread that makes a call. */
export interface Caller extends StoppedThread {
  /** In a race, the command that it belongs to. */
  readonly role?: string;
  /** Whether another thread or process could be running. */
  readonly hasCompany: boolean;
  /** Whether `describe` costs so little that it can be asked at every write. */
  readonly isCheapToDescribe?: boolean;
  /** A descriptor's position and open flags, as far as the kernel tells. */
  describe(fd: number): { position?: number; flags?: number };
  /** Once the call has returned, makes it return this instead. */
  replaceResult?(result: number): void;
}

/** Undefined for a call that is no crash point. */
export function opOf({ action, truncates }: Request): Op | undefined {
  if (
    action === "attributes" || action === "map" || action === "unseen" || action === "store" || isFlushAction(action)
  ) return undefined;
  if (action === "rework") return truncates ? "truncate" : "write";
  return action === "resize" ? "truncate" : action === "mknod" ? "open" : action;
}

export function madeCall(op: MadeCall["op"], { target, second }: Pick<Request, "target" | "second">): MadeCall {
  return { op, fd: target.fd, path: target.path, to: second?.path };
}

export function isFlush({ action }: Request): boolean {
  return isFlushAction(action);
}

function isFlushAction(action: Action): action is "sync" | "syncfs" | "sync_range" | "msync" {
  return action === "sync" || action === "syncfs" || action === "sync_range" || action === "msync";
}

/** Linux's O_SYNC is this bit together with O_DSYNC. */
const O_SYNC = IS_MACOS ? 0x80 : 0o4000000, O_DSYNC = IS_MACOS ? 0x400000 : 0o10000;

export function durabilityOfOpen(flags: number): Durability | undefined {
  return flags & O_SYNC ? "all" : flags & O_DSYNC ? "data" : undefined;
}

export function isOpenForWriting(flags: number | undefined): boolean {
  const O_ACCMODE = 3;
  return flags === undefined || (flags & O_ACCMODE) !== 0;
}
