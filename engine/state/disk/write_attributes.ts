// Gives a name on disk an inode's owner, extended attributes, mode and times.
import { Errno, hasErrno, SystemError, tolerating } from "../../../ffi/errno.ts";
import { type FileStatus, setMode, setOwner, setTimes, setXattr, stat } from "../../../ffi/files.ts";
import type { Attributes, Inode } from "../../journal/tree/tree.ts";
import { canRecreate, lending, xattrsOf } from "./access.ts";
import type { Entry } from "./read_tree.ts";

export interface Stamping {
  /** Whether the access time counts too. */
  isExact?: boolean;
  /** The open file, without which extended attributes are left alone. */
  fd?: number;
  /** Its status, where nothing has touched it since that was read. */
  untouched?: FileStatus;
}

/** Returns false where this user may not set them all. */
export function writeAttributes(entry: Entry, { kind, attributes }: Inode, how: Stamping): boolean {
  const { mode, uid, gid, atime, mtime } = attributes;
  // By its name, this could reach a file that another program has just put there.
  const { directory, name } = how.fd === undefined ? entry : { directory: how.fd, name: "" };
  const look = (): FileStatus => {
    const status = stat(directory, name);
    if (status?.kind !== kind) throw new SystemError(Errno.ENOENT, "find", entry.name);
    return status;
  };
  let status = how.untouched ?? look(), isComplete = true;
  // In this order: a new owner clears capabilities and the setuid bit, and an access list changes the mode.
  if (status.uid !== uid || status.gid !== gid) {
    tolerating(() => setOwner(directory, name, uid, gid));
    status = look();
    isComplete = status.uid === uid && status.gid === gid;
  }
  if (how.fd !== undefined && !hasXattrs(how.fd, attributes)) {
    isComplete = writeXattrs(how.fd, attributes) && isComplete;
    status = look();
  }
  try {
    if (kind !== "symlink" && status.mode !== mode) {
      setMode(directory, name, mode);
      // The kernel drops the setgid bit, without a word, for someone outside the group.
      if (mode & 0o2000) isComplete &&= look().mode === mode;
    }
    if (status.mtime !== mtime || (how.isExact && status.atime !== atime)) setTimes(directory, name, atime, mtime);
    return isComplete;
  } catch (error) {
    // Only its owner may set a file's mode and times.
    if (!hasErrno(error, Errno.EPERM) || canRecreate(attributes)) throw error;
    return isComplete && status.mtime === mtime && status.mode === mode;
  }
}

export function hasXattrs(fd: number, { xattrs = [] }: Attributes): boolean {
  const present = xattrsOf(fd) ?? [];
  return present.length === xattrs.length &&
    present.every(([name, value], index) => name === xattrs[index][0] && value === xattrs[index][1]);
}

function writeXattrs(fd: number, { xattrs = [] }: Attributes): boolean {
  const wanted = new Map(xattrs), present = new Map(xattrsOf(fd));
  const differing = [...new Set([...wanted.keys(), ...present.keys()])]
    .filter((name) => wanted.get(name) !== present.get(name));
  // An access list can take away the permission that the others need, and "system." sorts before "user.".
  const isRefused = (name: string): boolean => !tolerating(() => (setXattr(fd, name, wanted.get(name)), true));
  const refused = lending(fd, 0o200, () => differing.sort().reverse().filter(isRefused));
  // A label that the kernel gave a new file is not ours to remove.
  return !refused.some((name) => wanted.has(name));
}
