// While the commands have a copy, a service that writes for them still writes to the real directory.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { type FileStatus, list, readLink, stat, tryStat } from "../../ffi/files.ts";
import type { Inode, Tree } from "../journal/tree/tree.ts";
import { join } from "../support/paths.ts";
import type { Interruptible } from "../support/time_slicer.ts";
import { Visit } from "./disk/access.ts";
import { type Entry, entryAt } from "./disk/read_tree.ts";
import { isIntact } from "./disk/write_file.ts";

/** A path below `root` that changed at or after the change time `since`, and is no longer as `found` has it. */
export function* findRealChange(root: Bytes, found: Tree, since: bigint): Interruptible<Bytes | undefined> {
  const ownStreams = [1, 2].map((fd) => tryStat(fd, "")).map((status) => typeof status === "object" && status.identity);
  let looks = 0;

  function* search(entry: Entry, then: Inode | undefined): Interruptible<Bytes | undefined> {
    if (++looks % 256 === 0) yield;
    const status = tolerating(() => stat(entry.directory, entry.name));
    if (!status) return entry.path;
    const isRecent = status.ctime >= since && !ownStreams.includes(status.identity);
    if (isRecent && !tolerating(() => isAsFound(entry, status, then))) return entry.path;
    const visit = status.kind === "directory" && tolerating(() => new Visit(entry.directory, entry.name, 0o500));
    if (!visit) return;
    try {
      const names = list(visit.fd);
      for (const name of names) {
        const child = { directory: visit.fd, name, path: join(entry.path, name) };
        const changed = yield* search(child, then?.entries && found.at({ directory: then.id, name }));
        if (changed !== undefined) return changed;
      }
      const present = isRecent && new Set(names);
      const gone = present && [...then?.entries?.keys() ?? []].find((name) => !present.has(name));
      if (gone) return join(entry.path, gone);
    } finally {
      visit.leave();
    }
  }
  return yield* search(entryAt(root), found.lookup(""));
}

/** A time that moves on its own is no change. */
function isAsFound(entry: Entry, status: FileStatus, then: Inode | undefined): boolean {
  if (!then || !isIntact(entry, { ...then, attributes: { ...then.attributes, mtime: status.mtime } }, status)) {
    return false;
  }
  return then.kind !== "symlink" || readLink(entry.directory, entry.name) === then.target;
}
