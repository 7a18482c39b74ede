// The room that fallocate has set aside in each file, in the state or outside it. No tree shows it.
import type { FileStatus } from "../../ffi/files.ts";
import type { Range } from "../journal/tree/content.ts";
import type { Request } from "./request.ts";

interface Room {
  ranges: Range[];
  /** The size before a truncation whose outcome has not been seen yet. */
  sizeBeforeTruncation?: number;
  hasHadBlocks?: boolean;
}

/** Beyond this, the file that was given room longest ago is forgotten. */
const MOST_FILES = 50_000;

/** A call outside the state is seen only before it runs, so what a truncation freed is settled at the next one. */
export class Preallocations {
  readonly #byIdentity = new Map<string, Room>();

  /** Before a call on a file. A fallocate counts even where this file system refuses it, since ext4 would not. */
  note({ action, truncates, preallocates }: Request, status: FileStatus): void {
    const rooms = this.#byIdentity, room = this.#settled(status);
    if (preallocates) {
      if (!room && rooms.size === MOST_FILES) rooms.delete(rooms.keys().next().value!);
      rooms.set(status.identity, { ...room, ranges: withRange(room?.ranges ?? [], preallocates) });
    } else if (action === "unlink" && status.links === 1) rooms.delete(status.identity);
    else if (room && (action === "resize" || (action === "open" && truncates))) room.sizeBeforeTruncation = status.size;
  }

  /** Undefined for a file that has none. */
  rangesOf(status: FileStatus): Range[] | undefined {
    const ranges = this.#settled(status)?.ranges;
    return ranges?.length ? ranges : undefined;
  }

  #settled({ identity, size, allocated }: FileStatus): Room | undefined {
    const room = this.#byIdentity.get(identity);
    if (!room) return undefined;
    // It has been emptied, or a new file has its number.
    if (room.hasHadBlocks && !allocated) return void this.#byIdentity.delete(identity);
    room.hasHadBlocks = allocated > 0;
    // A truncation frees all that lies past the end, unless it makes the file longer.
    if (size <= (room.sizeBeforeTruncation ?? -1)) {
      room.ranges = room.ranges.filter(([from]) => from < size).map(([from, to]) => [from, Math.min(to, size)]);
    }
    room.sizeBeforeTruncation = undefined;
    return room;
  }
}

/** Ranges that meet are joined, so that a file which grows by steps keeps one. */
function withRange(ranges: Range[], [from, to]: Range): Range[] {
  if (to <= from) return ranges;
  const apart: Range[] = [];
  for (const [start, end] of ranges) {
    if (end < from || start > to) apart.push([start, end]);
    else [from, to] = [Math.min(from, start), Math.max(to, end)];
  }
  return [...apart, [from, to]];
}
