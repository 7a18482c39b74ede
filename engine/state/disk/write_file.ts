// One name that is not a directory: making it, comparing it, and mending its bytes in place.
import { Errno, tolerating } from "../../../ffi/errno.ts";
import { type FileStatus, Open } from "../../../ffi/files.ts";
import { differingRanges, firstDifference, sameBytes, unsharedRanges } from "../../journal/tree/compare.ts";
import { type Content, endOf } from "../../journal/tree/content.ts";
import type { Inode } from "../../journal/tree/tree.ts";
import { openEntry } from "./access.ts";
import type { Entry } from "./read_tree.ts";
import { contentOfFile, copyToFile } from "./stores.ts";
import { hasXattrs } from "./write_attributes.ts";
import type { WriteGuard } from "./write_guard.ts";
import * as files from "../../../ffi/files.ts";

/** Sets the attributes, once the bytes are right. A file comes with its descriptor. */
type Finish = (fd?: number, untouched?: FileStatus) => void;

export function createFile(entry: Entry, wanted: Inode, finish: Finish, guard?: WriteGuard): void {
  const { directory, name } = entry, { kind, target, content } = wanted;
  if (kind === "symlink") files.makeSymlink(directory, name, target);
  else if (kind === "fifo" || kind === "socket") files.makeSpecial(directory, name, kind);
  if (kind !== "file") {
    finish();
    return guard?.afterWriting(files.stat(directory, name), wanted);
  }
  const how = Open.READ | Open.WRITE | Open.CREATE | Open.EXCLUSIVE;
  // A file that others may read has its mode from the start, which saves a call. Any other is closed until it is whole.
  const { mode } = wanted.attributes;
  files.closing(files.open(directory, name, how, mode === 0o644 ? mode : 0o600), (fd) => {
    guard?.afterCreating(entry, fd);
    try {
      for (const extent of content.extents) copyToFile(content, extent.at, endOf(extent), fd);
      const last = content.extents.at(-1);
      if ((last ? endOf(last) : 0) < content.size) files.resize(fd, content.size);
      finish(fd);
    } finally {
      guard?.afterWriting(files.statOpen(fd), wanted);
    }
  });
}

/** Whether a file is already right, judged without changing it. */
export function isIntact(entry: Entry, wanted: Inode, status: FileStatus): boolean {
  const { mode, uid, gid, mtime } = wanted.attributes;
  if (status.kind !== wanted.kind || status.mode !== mode || status.uid !== uid || status.gid !== gid) return false;
  // The others have no content that can change.
  if (wanted.kind !== "file") return true;
  if (status.mtime !== mtime || status.size !== wanted.content.size) return false;
  return files.closing(
    openEntry(entry, Open.READ),
    (fd) => hasXattrs(fd, wanted.attributes) && sameBytes(contentOfFile(fd, status), wanted.content),
  );
}

export interface Mending {
  /** What the file is known to hold, which spares reading it. */
  known?: Content;
  guard?: WriteGuard;
  finish: Finish;
}

/** Every name of the file sees the change. Returns "replace" where it cannot be done in place. */
export function mendFile(
  entry: Entry,
  wanted: Inode,
  status: FileStatus,
  { known, guard, finish }: Mending,
): "unchanged" | "written" | "replace" {
  const { content } = wanted;
  if (wanted.kind === "symlink" && files.readLink(entry.directory, entry.name) !== wanted.target) return "replace";
  if (wanted.kind !== "file") return finish(), guard?.afterComparing(status, wanted), "unchanged";
  const reader = tolerating(() => openEntry(entry, Open.READ), Errno.EACCES);
  if (reader === undefined) return "replace";
  let start: number | undefined;
  const isRight = files.closing(reader, () => {
    start = known ? 0 : firstDifference(contentOfFile(reader, status), content, 0, content.size);
    if (start === undefined && status.size === content.size) return finish(reader, status), true;
    guard?.refuseFileInUse(entry, reader);
  });
  if (isRight) return guard?.afterComparing(status, wanted), "unchanged";
  // A running program cannot be opened for writing.
  const writer = tolerating(() => openEntry(entry, Open.READ | Open.WRITE));
  return writer === undefined ? "replace" : files.closing(writer, () => {
    const opened = files.statOpen(writer);
    if (opened.identity !== status.identity || opened.links !== status.links) return "replace";
    const isAsCompared = guard?.beforeWriting(entry, writer) ?? true;
    files.resize(writer, content.size);
    const onDisk = contentOfFile(writer, files.statOpen(writer));
    const ranges = known && isAsCompared
      ? unsharedRanges(known, content, 0, content.size)
      : differingRanges(onDisk, content, isAsCompared ? start ?? content.size : 0, content.size);
    for (const [from, to] of ranges) copyToFile(content, from, to, writer);
    finish(writer);
    guard?.afterWriting(files.statOpen(writer), wanted);
    return "written";
  });
}
