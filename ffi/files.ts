// File calls relative to a directory descriptor, with names as bytes. No name's last part is followed unless asked.
import { type Bytes, cStringBuffer, fromArray, readStrings, toArray } from "./bytes.ts";
import { checked, Errno, SystemError } from "./errno.ts";
import { type FileStatus, statusAt, statusBytes } from "./file_status.ts";
import { helper } from "./helper.ts";
import { IS_MACOS } from "./system.ts";

export type { FileKind, FileStatus } from "./file_status.ts";

/** In place of a directory descriptor: the name is a path. */
export const BY_PATH = IS_MACOS ? -2 : -100;
/** In place of an offset: read or write at the descriptor's position. */
export const STREAM = -1;

/** `HANDLE` opens a file only to refer to it, and on Linux needs no permission on it. */
export const Open = { READ: 1, WRITE: 2, CREATE: 4, EXCLUSIVE: 8, DIRECTORY: 16, FOLLOW: 32, HANDLE: 64 } as const;

const BILLION = 1_000_000_000n;

const first = cStringBuffer();
const second = cStringBuffer();
const scratch = new Uint8Array(65536);

/** Returns a descriptor, or a negated errno. */
export function tryOpen(directory: number, name: Bytes, how: number, mode = 0o600): number {
  return helper().se_open(directory, first(name), how, mode);
}

export function open(directory: number, name: Bytes, how: number, mode = 0o600): number {
  return checked(tryOpen(directory, name, how, mode), "open", name);
}

export function close(fd: number): void {
  helper().se_close(fd);
}

/** Runs `use` on a descriptor, then closes it. */
export function closing<T>(fd: number, use: (fd: number) => T): T {
  try {
    return use(fd);
  } finally {
    close(fd);
  }
}

/** A path that leads to the very file behind one of this process's descriptors. On macOS, only for the helper. */
export function pathThrough(fd: number): Bytes {
  return IS_MACOS ? `/dev/fd/${fd}` : `/proc/self/fd/${fd}`;
}

/** Returns the status, or a negated errno. An empty name means `directory` itself. */
export function tryStat(directory: number, name: Bytes, follow = false): FileStatus | number {
  const result = helper().se_stat(directory, first(name), +follow, statusBytes);
  return result < 0 ? result : statusAt(0);
}

/** Returns undefined where there is no such name. */
export function stat(directory: number, name: Bytes, follow = false): FileStatus | undefined {
  const status = tryStat(directory, name, follow);
  if (typeof status !== "number") return status;
  if (status !== -Errno.ENOENT && status !== -Errno.ENOTDIR) checked(status, "examine", name);
}

export function statOpen(fd: number): FileStatus {
  const status = tryStat(fd, "");
  if (typeof status === "number") checked(status, "examine an open file");
  return status as FileStatus;
}

/** Milliseconds since the epoch, where the file system records it. */
export function birthTime(directory: number, name: Bytes): number | undefined {
  const time = helper().se_birth_time(directory, first(name));
  return time < 0 ? undefined : time;
}

export function isProcfs(fd: number): boolean {
  return !IS_MACOS && helper().se_is_procfs(fd) !== 0;
}

export function readLink(directory: number, name: Bytes): Bytes {
  const size = helper().se_read_link(directory, first(name), scratch, scratch.length);
  return fromArray(scratch, 0, checked(size, "read the link", name));
}

export function list(directory: number): Bytes[] {
  return readStrings((buffer) => checked(helper().se_list(directory, buffer, buffer.length), "list a directory"));
}

/** Reads once, and returns how many bytes came. */
export function readSome(fd: number, into: Uint8Array, offset: number): number {
  return checked(helper().se_read(fd, into as Uint8Array<ArrayBuffer>, into.length, offset), "read a file");
}

/** Linux only. Returns whether the file's first bytes were in the page cache already. */
export function startReading(fd: number): boolean {
  return helper().se_start_reading(fd) !== 0;
}

/** Reads until `into` is full or the file ends, and returns how many bytes came. */
export function read(fd: number, into: Uint8Array, offset: number): number {
  let have = 0;
  while (have < into.length) {
    const got = readSome(fd, have ? into.subarray(have) : into, offset === STREAM ? STREAM : offset + have);
    if (got === 0) break;
    have += got;
  }
  return have;
}

/** Reads a whole small file, such as one in /proc. */
export function readAll(path: Bytes): Bytes {
  return closing(open(BY_PATH, path, Open.READ | Open.FOLLOW), (fd) => {
    let bytes = "";
    for (let got; (got = readSome(fd, scratch, STREAM)) > 0;) bytes += fromArray(scratch, 0, got);
    return bytes;
  });
}

export function write(fd: number, bytes: Uint8Array, offset: number): void {
  for (let done = 0; done < bytes.length;) {
    const rest = (done ? bytes.subarray(done) : bytes) as Uint8Array<ArrayBuffer>;
    done += checked(
      helper().se_write(fd, rest, rest.length, offset === STREAM ? STREAM : offset + done),
      "write a file",
    );
  }
}

export function resize(fd: number, size: number): void {
  checked(helper().se_resize(fd, size), "resize a file");
}

/** The ranges below `size` that are not holes. */
export function dataRanges(fd: number, size: number): [number, number][] {
  const ranges: [number, number][] = [];
  for (let at = 0; at < size;) {
    const start = helper().se_seek_extent(fd, at, 0);
    if (start === -Errno.ENXIO || start >= size) break;
    const end = start < 0 ? -1 : helper().se_seek_extent(fd, start, 1);
    if (end <= start) return [...ranges, [at, size]];
    ranges.push([start, at = Math.min(end, size)]);
  }
  return ranges;
}

export function makeDirectory(directory: number, name: Bytes, mode = 0o700): void {
  checked(helper().se_make_directory(directory, first(name), mode), "create the directory", name);
}

export function makeSymlink(directory: number, name: Bytes, target: Bytes): void {
  checked(helper().se_make_symlink(directory, first(name), second(target)), "create the link", name);
}

export function makeSpecial(directory: number, name: Bytes, kind: "fifo" | "socket"): void {
  checked(helper().se_make_special(directory, first(name), +(kind === "socket")), `create the ${kind}`, name);
}

const EMLINK = 31;
/** The ways in which the kernel says that a file can never be linked there. */
export const LINK_REFUSALS = [Errno.EPERM, Errno.ENOENT, Errno.EXDEV, EMLINK];

export function link(fromDirectory: number, from: Bytes, directory: number, name: Bytes, follow = false): void {
  checked(helper().se_link(fromDirectory, first(from), directory, second(name), +follow), "link", name);
}

/** `flags` are those of Linux's renameat2. */
export function rename(fromDirectory: number, from: Bytes, directory: number, name: Bytes, flags = 0): void {
  checked(helper().se_rename(fromDirectory, first(from), directory, second(name), flags), "rename", from);
}

export function remove(directory: number, name: Bytes, isDirectory = false): void {
  checked(helper().se_remove(directory, first(name), +isDirectory), "remove", name);
}

/** Follows a symlink: Linux cannot change the mode of one. */
export function setMode(directory: number, name: Bytes, mode: number): void {
  checked(helper().se_set_mode(directory, first(name), mode), "change the mode of", name);
}

export function setOwner(directory: number, name: Bytes, uid: number, gid: number): void {
  checked(helper().se_set_owner(directory, first(name), uid, gid), "change the owner of", name);
}

/** Into seconds and nanoseconds. */
export function splitTime(time: bigint): [bigint, bigint] {
  const nanoseconds = (time % BILLION + BILLION) % BILLION;
  return [(time - nanoseconds) / BILLION, nanoseconds];
}

export function setTimes(directory: number, name: Bytes, atime: bigint, mtime: bigint): void {
  const parts = [...splitTime(atime), ...splitTime(mtime)];
  checked(helper().se_set_times(directory, first(name), BigInt64Array.from(parts)), "set the times of", name);
}

export function hasAnyXattr(fd: number): boolean {
  return helper().se_get_xattr(fd, first(""), scratch, 0) > 0;
}

/** Extended attributes as sorted name and value pairs, or undefined where there are none. */
export function readXattrs(fd: number): [Bytes, Bytes][] | undefined {
  const size = helper().se_get_xattr(fd, first(""), scratch, scratch.length);
  if (size <= 0) return undefined;
  return fromArray(scratch, 0, size - 1).split("\0").sort().flatMap((name): [Bytes, Bytes][] => {
    const length = helper().se_get_xattr(fd, first(name), scratch, scratch.length);
    if (length === -Errno.E2BIG) checked(length, "read the extended attribute", name);
    return length < 0 ? [] : [[name, fromArray(scratch, 0, length)]];
  });
}

/** Removes the attribute where `value` is undefined. */
export function setXattr(fd: number, name: Bytes, value: Bytes | undefined): void {
  checked(helper().se_set_xattr(fd, first(name), toArray(`${value ?? ""}\0`), value?.length ?? -1), "set", name);
}

/** EINVAL: the file system has no such thing as a sync for this kind of file. */
export const CANNOT_SYNC = 22;

export function sync(fd: number, what: "file" | "file system" = "file"): void {
  checked(helper().se_sync(fd, +(what === "file system")), `sync a ${what}`);
}

/** Takes a lock that lasts until the descriptor closes. Returns false where another holds it. */
export function tryLock(fd: number, kind: "exclusive" | "shared" = "exclusive"): boolean {
  const result = helper().se_try_lock(fd, +(kind === "shared"));
  return result !== -Errno.EAGAIN && checked(result, "lock a file") === 0;
}

/** For a descriptor that only reads. False where the kernel will not tell, as on macOS and for another user's file. */
export function hasWriter(fd: number): boolean {
  return !IS_MACOS && helper().se_lease(fd, 0) === -Errno.EAGAIN;
}

/**
 * Makes whoever opens the file wait until the descriptor closes, where the kernel can. Returns false where someone has
 * it open already.
 */
export function tryExcludeOpeners(fd: number): boolean {
  return IS_MACOS || helper().se_lease(fd, 1) !== -Errno.EAGAIN;
}

/** Returns an inotify descriptor. */
export function openWatcher(): number {
  if (IS_MACOS) throw new SystemError(Errno.ENXIO, "watch files");
  return checked(helper().se_open_watcher(), "watch files");
}

/** Returns the number by which the watcher's events name this file or directory. */
export function watch(watcher: number, directory: number, name: Bytes): number {
  const path = directory === BY_PATH ? name : `${pathThrough(directory)}/${name}`;
  return checked(helper().se_watch(watcher, first(path)), "watch", name);
}
