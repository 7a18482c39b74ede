// Returns saved files outside the state to what they were, unless someone else has changed them since.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Errno, SystemError, tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, type FileStatus, Open } from "../../../ffi/files.ts";
import { Tree } from "../../journal/tree/tree.ts";
import { dirname, isWithin } from "../../support/paths.ts";
import { openEntry } from "../disk/access.ts";
import { type Entry, entryAt } from "../disk/read_tree.ts";
import { writeAttributes } from "../disk/write_attributes.ts";
import { isIntact, mendFile } from "../disk/write_file.ts";
import { WriteGuard } from "../disk/write_guard.ts";
import { writeTree } from "../disk/write_tree.ts";
import { type SavedFile, stampOf } from "./outside_backup.ts";
import type { RescueCause, RescuedFiles } from "./rescued_files.ts";
import * as files from "../../../ffi/files.ts";

const SIDECARS = ["-wal", "-shm", "-journal"];

/** The database that a path would be a sidecar of, or else the path itself. */
export function databaseOf(path: Bytes): Bytes {
  return path.replace(/-(wal|shm|journal)$/, "");
}

export interface PuttingBack {
  rescued: RescuedFiles;
  /** Whether the bytes at a file's path are known to be a command's. Others are kept before they are overwritten. */
  isCommands(file: SavedFile): boolean;
  /** Whether a file without a stamp is put back. Its run was killed, and someone may have used it since. */
  trustsUnstamped: boolean;
}

/** `saved` is oldest first. Returns those that had to be changed. */
export function putBack(saved: SavedFile[], how: PuttingBack): SavedFile[] {
  // Putting one file back can change another, so all are judged first.
  const taken = new Set(saved.filter((file) => isTaken(file, how)).map(({ path }) => databaseOf(path)));
  const paths = new Set(saved.map(({ path }) => path)), restored: SavedFile[] = [];
  const trees: Bytes[] = [];
  for (const file of saved.toReversed()) {
    if (taken.has(databaseOf(file.path))) {
      if (!isAsSaved(file) && file.extent !== "entry") how.rescued.keep("changed since", file.path, file.tree);
      continue;
    }
    const sidecars = sidecarsOf(file.path).filter((path) => !paths.has(path) && !file.oldSidecars.includes(path));
    for (const path of sidecars) writeKeeping(path, new Tree(), guardFor(how.rescued, "sidecar", () => false));
    // A directory that was put back whole has this file as it was at a later moment.
    if (trees.some((top) => isWithin(file.path, top))) file.stamp = stampOf(statusOf(file));
    if (file.extent === "whole" && file.tree.lookup("")!.entries) trees.push(file.path);
    if (!isAsSaved(file)) restore(file, how);
    else if (!sidecars.length) continue;
    restored.push(file);
  }
  syncAll(restored);
  return restored;
}

export function entryOf({ path, extent, pin }: Pick<SavedFile, "path" | "extent" | "pin">): Entry {
  return extent === "inode" && pin ? { directory: BY_PATH, name: pin.path, follow: pin.follow, path } : entryAt(path);
}

export function statusOf(file: Pick<SavedFile, "path" | "extent" | "pin">): FileStatus | undefined {
  const { name, follow } = entryOf(file);
  return tolerating(() => files.stat(BY_PATH, name, follow));
}

/** Whether someone else has changed the file since, or is using it as a database. */
function isTaken(file: SavedFile, { trustsUnstamped }: PuttingBack): boolean {
  const status = statusOf(file);
  if (file.extent === "inode" && status?.identity !== file.identity) return true;
  const isChanged = file.stamp === undefined
    ? !trustsUnstamped && status !== undefined
    : stampOf(status) !== file.stamp;
  if (isChanged || status?.kind !== "file" || !sidecarsOf(file.path).length) return isChanged;
  return tolerating(() => files.closing(openEntry(entryOf(file), Open.READ), files.hasWriter)) === true;
}

function isAsSaved(file: SavedFile): boolean {
  const status = statusOf(file), old = file.tree.lookup("")!, entry = entryOf(file);
  if (!status || !tolerating(() => isIntact(entry, old, status))) return false;
  if (old.kind === "symlink") return files.readLink(BY_PATH, file.path) === old.target;
  return status.identity === file.identity || (old.kind === "file" ? !file.pin : file.extent === "entry");
}

const isPresent = (path: Bytes): boolean => tolerating(() => files.stat(BY_PATH, path))?.kind === "file";

export function sidecarsOf(path: Bytes): Bytes[] {
  return SIDECARS.map((suffix) => path + suffix).filter(isPresent);
}

function restore(file: SavedFile, how: PuttingBack): void {
  const entry = entryOf(file), old = file.tree.lookup("")!, { path, pin } = file;
  const isCommands = (status: FileStatus): boolean => how.isCommands(file) && stampOf(status) === file.stamp;
  const guard = guardFor(how.rescued, "displaced", isCommands);
  if (file.extent !== "inode") makeParents(path);
  let status = statusOf(file);
  if (file.extent === "entry" && status?.kind === "directory") {
    // Its time stays, since it may hold new files.
    return void writeAttributes(entry, { ...old, attributes: { ...old.attributes, mtime: status.mtime } }, {});
  }
  if (pin && status?.identity !== file.identity) {
    writeKeeping(path, new Tree(), guard);
    tolerating(() => files.link(BY_PATH, pin.path, BY_PATH, path), ...files.LINK_REFUSALS);
    status = statusOf(file);
    // Whatever it holds now, no command wrote that.
    if (status && !file.wasWritten) return;
  }
  if (status?.identity === file.identity && old.kind === "file") {
    const finish = (fd?: number): unknown => writeAttributes(entry, old, { isExact: true, fd });
    const relinked = guardFor(how.rescued, "displaced", (now) => isCommands(now) || (!!pin && file.stamp === "absent"));
    if (mendFile(entry, old, status, { guard: relinked, finish }) !== "replace") return;
    if (file.extent === "inode") return how.rescued.keep("out of reach", path, file.tree);
  }
  writeKeeping(path, file.tree, guard);
}

function guardFor(rescued: RescuedFiles, cause: RescueCause, isCommands: (status: FileStatus) => boolean): WriteGuard {
  return new WriteGuard(
    { isForeign: (_, status) => !isCommands(status), wasAltered: () => true },
    (entry, found) => rescued.keep(cause, entry.path, found),
  );
}

function writeKeeping(path: Bytes, tree: Tree, guard: WriteGuard): void {
  try {
    writeTree(path, tree, { isExact: true, guard });
  } finally {
    guard.close();
  }
}

/** The path had no symlink on its way when it was saved, and one there now would lead to other files. */
function makeParents(path: Bytes): void {
  const parent = dirname(path);
  if (parent === "/") return;
  makeParents(parent);
  const status = files.stat(BY_PATH, parent);
  if (!status) files.makeDirectory(BY_PATH, parent, 0o777);
  else if (status.kind !== "directory") throw new SystemError(Errno.ENOTDIR, "enter", parent);
}

/** The backup may be dropped next, so what replaces it must be on the disk. */
function syncAll(restored: SavedFile[]): void {
  const FEW = 16, isMany = restored.length > FEW || restored.some(({ tree }) => tree.lookup("")!.entries?.size);
  const synced = new Set<string>();
  for (const entry of restored.flatMap((file) => [entryOf(file), entryAt(dirname(file.path))])) {
    const status = tolerating(() => files.stat(BY_PATH, entry.name, entry.follow));
    if (status?.kind !== "file" && status?.kind !== "directory") continue;
    const unit = isMany ? status.identity.split(":")[0] : status.identity;
    if (synced.has(unit)) continue;
    synced.add(unit);
    tolerating(() =>
      files.closing(openEntry(entry, Open.READ), (fd) => files.sync(fd, isMany ? "file system" : "file"))
    );
  }
}
