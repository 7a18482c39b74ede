// Removes a name and all below it, following no symlink.
import { removeFiles } from "../../../ffi/bulk.ts";
import type { Bytes } from "../../../ffi/bytes.ts";
import { Errno, SystemError, tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, close, type FileStatus, list, Open, open, remove, stat, statOpen } from "../../../ffi/files.ts";
import { IS_MACOS, OWN_UID } from "../../../ffi/system.ts";
import { join } from "../../support/paths.ts";
import { openAsOwner, setModeOf } from "./access.ts";
import type { Entry } from "./read_tree.ts";
import type { WriteGuard } from "./write_guard.ts";

interface Level {
  name: Bytes;
  path: Bytes;
  identity: string;
  namesLeft: Bytes[];
}

export function removeTree(entry: Entry, status: FileStatus, guard?: WriteGuard): void {
  if (status.kind === "directory") empty(entry, guard);
  else if (guard) return guard.remove(entry, status);
  remove(entry.directory, entry.name, status.kind === "directory");
}

/** For a directory of Sideeye's own. What cannot be removed stays. */
export function removeCopy(path: Bytes): void {
  if (!IS_MACOS) removeFiles(path);
  const status = tolerating(() => stat(BY_PATH, path));
  if (status?.kind === "directory") tolerating(() => removeTree({ directory: BY_PATH, name: path, path }, status));
}

/** A command can nest deeper than any stack or limit on descriptors, so only one directory is open at a time. */
function empty(top: Entry, guard?: WriteGuard): void {
  const levels: Level[] = [];
  let fd = -1;
  const moveTo = (next: number): void => {
    if (fd >= 0) close(fd);
    fd = next;
  };
  const descend = ({ directory, name, path }: Entry): void => {
    moveTo(openAsOwner(directory, name, Open.READ | Open.DIRECTORY));
    const { identity, mode, uid } = statOpen(fd);
    if (uid === OWN_UID && (mode & 0o700) !== 0o700) setModeOf(fd, mode | 0o700);
    levels.push({ name, path, identity, namesLeft: list(fd) });
  };
  try {
    for (descend(top); levels.length > 1 || levels[0].namesLeft.length;) {
      const level = levels.at(-1)!, name = level.namesLeft.pop();
      if (name === undefined) {
        levels.pop();
        moveTo(open(fd, "..", Open.READ | Open.DIRECTORY));
        // Someone has moved the directory, and its new parent is not ours to change.
        if (statOpen(fd).identity !== levels.at(-1)!.identity) throw new SystemError(Errno.ENOENT, "leave", level.name);
        remove(fd, level.name, true);
        continue;
      }
      const child = { directory: fd, name, path: join(level.path, name) }, status = stat(fd, name);
      if (status?.kind === "directory") descend(child);
      else if (status) removeTree(child, status, guard);
    }
  } finally {
    moveTo(-1);
  }
}
