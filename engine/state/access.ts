// Opens what its owner has closed even to themselves, such as a file of mode 0200 or a directory of mode 0500.
import type { Bytes } from "../../ffi/bytes.ts";
import { checked, Errno } from "../../ffi/errno.ts";
import {
  BY_PATH,
  close,
  closing,
  type FileStatus,
  Open,
  open,
  pathThrough,
  readXattrs,
  setMode,
  statOpen,
  tryOpen,
} from "../../ffi/files.ts";
import type { Attributes } from "../tree/tree.ts";

export const OWN_UID = Deno.uid();
const IS_ROOT = OWN_UID === 0;

/** Whether Sideeye could give a copy of this file the same owner. */
export function canRecreate(attributes: Attributes): boolean {
  return IS_ROOT || attributes.uid === OWN_UID;
}

/** Changes the mode of the very file behind a descriptor, even one that is only a handle. */
export function setModeOf(fd: number, mode: number): void {
  setMode(BY_PATH, pathThrough(fd), mode);
}

/** Opens a file or directory, lending its owner the permission for that moment where they lack it. */
export function openAsOwner(directory: number, name: Bytes, how: number): number {
  const fd = tryOpen(directory, name, how);
  if (fd !== -Errno.EACCES) return checked(fd, "open", name);
  return closing(open(directory, name, Open.HANDLE | (how & (Open.FOLLOW | Open.DIRECTORY))), (handle) => {
    const status = statOpen(handle);
    if (status.uid !== OWN_UID) checked(fd, "open", name);
    setModeOf(handle, status.mode | 0o600);
    try {
      return checked(tryOpen(BY_PATH, pathThrough(handle), how | Open.FOLLOW), "open", name);
    } finally {
      setModeOf(handle, status.mode);
    }
  });
}

/** An open directory that has the owner's permission bits in `needed` until it is left. */
export class Visit {
  readonly fd: number;
  #mode?: number;

  constructor(directory: number, name: Bytes, needed: number) {
    this.fd = openAsOwner(directory, name, Open.READ | Open.DIRECTORY);
    if (IS_ROOT) return;
    const { mode, uid } = statOpen(this.fd);
    if (uid !== OWN_UID || (mode & needed) === needed) return;
    setModeOf(this.fd, mode | needed);
    this.#mode = mode;
  }

  leave(): void {
    try {
      if (this.#mode !== undefined) setModeOf(this.fd, this.#mode);
    } finally {
      close(this.fd);
    }
  }
}

/** Extended attributes are read from `fd`, where one is given. */
export function attributesOf(status: FileStatus, fd?: number): Attributes {
  const { mode, uid, gid, atime, mtime } = status;
  return { mode, uid, gid, atime, mtime, xattrs: fd === undefined ? undefined : readXattrs(fd) };
}
