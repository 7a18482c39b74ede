// Opens what its owner has closed even to themselves, such as a file of mode 0200 or a directory of mode 0500.
import type { Bytes } from "../../../ffi/bytes.ts";
import { checked, Errno, SystemError } from "../../../ffi/errno.ts";
import { BY_PATH, type FileStatus, Open } from "../../../ffi/files.ts";
import { IS_MACOS, OWN_UID } from "../../../ffi/system.ts";
import type { Attributes } from "../../journal/tree/tree.ts";
import { orUndefined } from "../../support/fallible.ts";
import { join } from "../../support/paths.ts";
import type { Entry } from "./read_tree.ts";
import * as files from "../../../ffi/files.ts";

const IS_ROOT = OWN_UID === 0 && hasRootPowers();

/** In a container that drops capabilities, root is bound by modes and owners like anyone else. */
function hasRootPowers(): boolean {
  const CHOWN_DAC_OVERRIDE_FOWNER = 0b1011;
  const status = orUndefined(() => Deno.readTextFileSync("/proc/self/status"));
  const lowest = status?.match(/^CapEff:\s*\w*(\w)$/m)?.[1] ?? "f";
  return (parseInt(lowest, 16) & CHOWN_DAC_OVERRIDE_FOWNER) === CHOWN_DAC_OVERRIDE_FOWNER;
}

/** Whether Sideeye could give a copy of this file the same owner. */
export function canRecreate({ uid }: Pick<Attributes, "uid">): boolean {
  return IS_ROOT || uid === OWN_UID;
}

/** Changes the mode of the very file behind a descriptor, even one that is only a handle. */
export function setModeOf(fd: number, mode: number): void {
  files.setMode(BY_PATH, files.pathThrough(fd), mode);
}

/** Opens a file or directory, lending its owner the permission for that moment where they lack it. */
export function openAsOwner(directory: number, name: Bytes, how: number): number {
  const fd = files.tryOpen(directory, name, how);
  if (fd !== -Errno.EACCES) return checked(fd, "open", name);
  if (IS_MACOS) return openLendingByName(directory, name, how);
  return files.closing(files.open(directory, name, Open.HANDLE | (how & (Open.FOLLOW | Open.DIRECTORY))), (handle) => {
    const status = files.statOpen(handle);
    if (status.uid !== OWN_UID) checked(fd, "open", name);
    setModeOf(handle, status.mode | 0o600);
    try {
      return checked(files.tryOpen(BY_PATH, files.pathThrough(handle), how | Open.FOLLOW), "open", name);
    } finally {
      setModeOf(handle, status.mode);
    }
  });
}

export function openEntry({ directory, name, follow }: Omit<Entry, "path">, how: number): number {
  return openAsOwner(directory, name, how | (follow ? Open.FOLLOW : 0));
}

/** Where there is no handle to be had on a file that cannot be read. */
function openLendingByName(directory: number, name: Bytes, how: number): number {
  const status = files.stat(directory, name, (how & Open.FOLLOW) !== 0);
  if (status?.uid !== OWN_UID || status.kind === "symlink") throw new SystemError(Errno.EACCES, "open", name);
  files.setMode(directory, name, status.mode | 0o600);
  try {
    return files.open(directory, name, how);
  } finally {
    files.setMode(directory, name, status.mode);
  }
}

/** Gives an open file's owner the permission bits in `needed`. Returns the mode to go back to, if it changed. */
function lend(fd: number, needed: number): number | undefined {
  if (IS_ROOT) return;
  const { mode, uid } = files.statOpen(fd);
  if (uid !== OWN_UID || (mode & needed) === needed) return;
  setModeOf(fd, mode | needed);
  return mode;
}

export function lending<T>(fd: number, needed: number, use: () => T): T {
  const mode = lend(fd, needed);
  try {
    return use();
  } finally {
    if (mode !== undefined) setModeOf(fd, mode);
  }
}

/** An open directory that has the owner's permission bits in `needed` until it is left. */
export class Visit {
  readonly fd: number;
  #mode?: number;

  constructor(directory: number, name: Bytes, needed: number) {
    this.fd = openAsOwner(directory, name, Open.READ | Open.DIRECTORY);
    try {
      this.#mode = lend(this.fd, needed);
    } catch (error) {
      files.close(this.fd);
      throw error;
    }
  }

  /** Gives the directory its own mode again, while it stays open. */
  endLoan(): void {
    if (this.#mode !== undefined) setModeOf(this.fd, this.#mode);
    this.#mode = undefined;
  }

  leave(): void {
    files.closing(this.fd, () => this.endLoan());
  }
}

/** Reaches a path below `root` one directory at a time, so through no symlink and at any length. */
export function atPath<T>(root: Bytes, path: Bytes, use: (entry: Entry) => T): T {
  const visits: Visit[] = [];
  try {
    let entry: Entry = { directory: BY_PATH, name: root, path: root };
    for (const name of path ? path.split("/") : []) {
      visits.unshift(new Visit(entry.directory, entry.name, 0o100));
      entry = { directory: visits[0].fd, name, path: join(entry.path, name) };
    }
    return use(entry);
  } finally {
    for (const visit of visits) visit.leave();
  }
}

/** Reading their values takes permission on the file, however it was opened. */
export function xattrsOf(fd: number): Attributes["xattrs"] {
  return files.hasAnyXattr(fd) ? lending(fd, 0o400, () => files.readXattrs(fd)) : undefined;
}

/** Extended attributes are read from `fd`, where one is given. */
export function attributesOf(status: FileStatus, fd?: number): Attributes {
  const { mode, uid, gid, atime, mtime } = status;
  return { mode, uid, gid, atime, mtime, xattrs: fd === undefined ? undefined : xattrsOf(fd) };
}
