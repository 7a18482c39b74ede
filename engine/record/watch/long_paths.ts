// Paths beyond PATH_MAX, which the kernel neither tells nor takes.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Errno, hasErrno } from "../../../ffi/errno.ts";
import {
  BY_PATH,
  close,
  closing,
  type FileStatus,
  list,
  Open,
  open,
  pathThrough,
  readLink,
  stat,
  statOpen,
  tryStat,
} from "../../../ffi/files.ts";
import type { Entry } from "../../state/disk/read_tree.ts";
import { join } from "../../support/paths.ts";
import { absolutePathOf, type Place } from "../place.ts";

/** The longest path that the kernel takes. */
export const LONGEST_PATH = 4095;

/** As {@link absolutePathOf}, but also for a name in a directory whose own path is too long. */
export function wholePathOf(place: Place): Bytes {
  const path = absolutePathOf(place);
  if (place.follow || path[0] !== "?") return path;
  const above = pathOfDirectory(place.directory);
  return above === undefined ? path : join(above, place.name === "." ? "" : place.name);
}

/** Calls `use` with a way to reach an absolute path of any length. */
export function reaching<T>(path: Bytes, use: (entry: Entry) => T): T {
  const descend = (directory: number, name: Bytes): T => {
    if (name.length <= LONGEST_PATH) return use({ directory, name, path });
    const cut = name.lastIndexOf("/", LONGEST_PATH);
    const handle = open(directory, name.slice(0, cut), Open.HANDLE | Open.DIRECTORY);
    return closing(handle, () => descend(handle, name.slice(cut + 1)));
  };
  return descend(BY_PATH, path);
}

/** Undefined where there is no such name. */
export function statusAt(path: Bytes): FileStatus | undefined {
  try {
    return reaching(path, ({ directory, name }) => stat(directory, name));
  } catch (error) {
    if (!hasErrno(error, Errno.ENOENT, Errno.ENOTDIR)) throw error;
  }
}

/** Climbs until the kernel can tell the rest. Undefined for a directory that has been removed. */
function pathOfDirectory(start: number): Bytes | undefined {
  let directory = start;
  try {
    for (let below = "";;) {
      const told = toldPathOf(directory);
      if (told !== undefined) return join(told, below);
      const { identity } = statOpen(directory), parent = open(directory, "..", Open.READ | Open.DIRECTORY);
      if (directory !== start) close(directory);
      directory = parent;
      const name = list(parent).find((name) => {
        const status = tryStat(parent, name);
        return typeof status === "object" && status.identity === identity;
      });
      if (name === undefined) return undefined;
      below = join(name, below);
    }
  } finally {
    if (directory !== start) close(directory);
  }
}

function toldPathOf(fd: number): Bytes | undefined {
  try {
    return readLink(BY_PATH, pathThrough(fd));
  } catch (error) {
    if (!hasErrno(error, Errno.ENAMETOOLONG)) throw error;
  }
}
