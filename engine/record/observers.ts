// For each kind of call: what to note before it runs, and where to look once it has.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, statOpen, tryStat } from "../../ffi/files.ts";
import { firstDifference } from "../journal/tree/compare.ts";
import { Content } from "../journal/tree/content.ts";
import { ROOT_SLOT } from "../journal/tree/tree.ts";
import { storeOfFile } from "../state/disk/stores.ts";
import { type Mirror, openToRead } from "./mirror.ts";
import type { Operand } from "./operand.ts";
import type { Place } from "./place.ts";
import type { Caller, Request } from "./request.ts";

/** Brings the mirror up to date. The result is undefined where the thread died inside the call. */
export type Observer = (result: number | undefined) => void;

export function observerFor(
  mirror: Mirror,
  root: Bytes,
  caller: Caller,
  request: Request,
  operands: Operand[],
): Observer {
  const [{ inode, place }] = operands;
  const isFile = inode !== undefined && place.status?.kind === "file";
  switch (request.action) {
    case "fsync":
      return () => {};
    case "attributes":
      return inode === undefined ? () => {} : attributesObserver(mirror, inode, place);
    case "write":
      return isFile ? writeObserver(mirror, inode, place, caller, request) : () => {};
    case "rework":
    case "resize":
      return isFile ? bytesObserver(mirror, inode, place, request) : () => {};
    case "open":
      if (place.status) return isFile && request.truncates ? bytesObserver(mirror, inode, place, request) : () => {};
  }
  return () =>
    mirror.syncNames(
      operands.toReversed().flatMap(({ slot, place, path }) => {
        if (!slot || place.rest !== undefined) return [];
        return {
          slot,
          entry: slot === ROOT_SLOT ? { directory: BY_PATH, name: root, path: root } : { ...place, path },
        };
      }),
    );
}

function attributesObserver(mirror: Mirror, inode: number, place: Place): Observer {
  return () => {
    const status = tryStat(place.directory, place.name, place.follow);
    if (typeof status === "number" || status.identity !== place.status?.identity) return;
    const fd = status.kind === "file" || status.kind === "directory" ? tolerating(() => openToRead(place)) : undefined;
    if (fd === undefined) mirror.syncAttributes(inode, status);
    else closing(fd, () => mirror.syncAttributes(inode, status, fd));
  };
}

function bytesObserver(mirror: Mirror, inode: number, place: Place, request: Request): Observer {
  const fd = mirror.reader(inode, place);
  return () => {
    const status = statOpen(fd);
    if (request.action === "rework") mirror.syncBytes(inode, fd, Math.max(request.offset ?? 0, 0));
    else mirror.syncSize(inode, status.size);
    mirror.syncAttributes(inode, status);
  };
}

function writeObserver(mirror: Mirror, inode: number, place: Place, caller: Caller, request: Request): Observer {
  const fd = mirror.reader(inode, place), sizeBefore = place.status!.size;
  // Whoever shares the descriptor can move its position meanwhile.
  const isPositionShared = request.offset === undefined && caller.hasCompany;
  const positionBefore = isPositionShared ? caller.describe(request.target.fd).position : undefined;

  const startOf = (written: number, sizeAfter: number): number | undefined => {
    // A write that grew the file ended at its new end. That covers O_APPEND, which overrides any offset.
    if (sizeAfter > sizeBefore) return sizeAfter - written;
    if (request.offset !== undefined) return request.offset;
    const { position } = caller.describe(request.target.fd);
    if (position === undefined || (isPositionShared && position - written !== positionBefore)) return undefined;
    return position - written;
  };

  return (result) => {
    const status = statOpen(fd);
    const start = result !== undefined && result > 0 ? startOf(result, status.size) : undefined;
    const isPlaced = start !== undefined && start >= 0 && start + result! <= status.size &&
      !(isPositionShared && status.size === sizeBefore &&
        wentElsewhere(mirror.tree.get(inode).content, fd, start, start + result!));
    if (isPlaced) mirror.syncRange(inode, fd, start, start + result!);
    else if (result === undefined || result > 0 || status.size !== sizeBefore) mirror.syncBytes(inode, fd);
    mirror.syncAttributes(inode, status);
  };
}

/** Above this size, writing the bytes that a file already has must not cost a pass over it. */
const LARGEST_SEARCHED = 1024 * 1024;

/**
 * Two seeks by another thread can leave the position as if there had been none. A write that has changed the range which
 * the position suggests lies at least near it. What this misses in a large file, reconciliation finds.
 */
function wentElsewhere(before: Content, fd: number, start: number, end: number): boolean {
  const { size } = before, now = new Content(size, [{ at: 0, length: size, store: storeOfFile(fd), from: 0 }]);
  const differs = (from: number, to: number): boolean =>
    firstDifference(before, now, Math.max(0, from), Math.min(size, to)) !== undefined;
  const reach = size > LARGEST_SEARCHED || differs(start, end) ? end - start : size;
  return differs(start - reach, start) || differs(end, end + reach);
}
