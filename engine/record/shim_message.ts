// What the shim sends. shim/protocol.h is the other end.
import { fromArray } from "../../ffi/bytes.ts";
import type { Frame } from "../../ffi/trace.ts";
import type { Range } from "../journal/tree/content.ts";
import { AT_FDCWD, type Request, type Target } from "./request.ts";

export const Answer = { PASS: 1, FOLLOW: 2, NO_SHIM: 3 } as const;

const ACTIONS = [
  "hello",
  "open",
  "write",
  "resize",
  "rework",
  "fsync",
  "rename",
  "link",
  "unlink",
  "rmdir",
  "mkdir",
  "symlink",
  "mknod",
  "attributes",
  "map",
  "io_uring",
  "unprotect",
  "sync",
  "syncfs",
  "sync_range",
  "msync",
  "read",
  "exec",
] as const;

const FOLLOWS = 1, TRUNCATES = 4, PREALLOCATES = 8, IN_ROOT = 16, WRITABLE = 32, SYNCS_ALL = 64, SYNCS_DATA = 128;
const NO_PATH = -1, NAME_AT = 56, SIZE_AT = 80, THREAD_AT = 88, PATHS_AT = 96;

export type ShimMessage =
  | { request: Request; frame: Frame; thread: number }
  | { unprotects: Range; thread: number }
  | { reads: Target; frame: Frame; thread: number }
  | { starts: Target }
  | "hello"
  | "io_uring";

/** A target's descriptor is this process's copy of the shim's. Undefined for anything malformed. */
export function parseShimMessage(bytes: Uint8Array, descriptors: number[]): ShimMessage | undefined {
  if (bytes.length < PATHS_AT) return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const action = ACTIONS[view.getInt32(0, true)], flags = view.getInt32(4, true), offset = view.getFloat64(16, true);
  if (action === "hello" || action === "io_uring") return action;
  const thread = view.getFloat64(THREAD_AT, true);
  const range: Range = [offset, offset + view.getFloat64(SIZE_AT, true)];
  if (action === "unprotect") return { unprotects: range, thread };
  if (!action || (!descriptors.length && action !== "sync" && action !== "msync")) return undefined;
  let at = PATHS_AT;
  const [target = { fd: AT_FDCWD }, second] = descriptors.map((fd, index): Target => {
    const size = view.getInt32(8 + 4 * index, true);
    const path = size === NO_PATH ? undefined : fromArray(bytes, at, Math.min(bytes.length, at += size));
    return { fd, path, isRoot: path?.[0] === "/" || (flags & IN_ROOT) !== 0 };
  });
  if (action === "exec") return { starts: target };
  const register = (index: number): number => view.getFloat64(24 + 8 * index, true);
  const frame: Frame = [register(0), register(1), register(2), register(3)];
  if (action === "read") return { reads: target, frame, thread };
  return {
    thread,
    frame,
    request: {
      action,
      function: fromArray(bytes, NAME_AT, SIZE_AT).split("\0")[0].replace("$NOCANCEL", ""),
      target,
      second,
      follows: (flags & FOLLOWS) !== 0,
      truncates: (flags & TRUNCATES) !== 0,
      isWritableMapping: (flags & WRITABLE) !== 0,
      offset: offset < 0 ? undefined : offset,
      length: action === "msync" ? range[1] - offset : undefined,
      preallocates: flags & PREALLOCATES ? range : undefined,
      durability: flags & SYNCS_ALL ? "all" : flags & SYNCS_DATA ? "data" : undefined,
    },
  };
}

export function parseShimResult(bytes: Uint8Array): number | undefined {
  return bytes.length === 8 ? Number(new DataView(bytes.buffer, bytes.byteOffset).getBigInt64(0, true)) : undefined;
}
