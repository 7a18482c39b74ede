// From a tree to the disk: compares, and changes only what differs. Every step starts at an open directory and follows
// no symlink, and a file that has other names is replaced, never written to.
import type { Bytes } from "../../ffi/bytes.ts";
import { Errno, hasErrno, SystemError, tolerating } from "../../ffi/errno.ts";
import * as files from "../../ffi/files.ts";
import { BY_PATH, type FileStatus, Open } from "../../ffi/files.ts";
import { baseName, join, parentOf } from "../paths.ts";
import { differingRanges, firstDifference, sameBytes, unsharedRanges } from "../tree/compare.ts";
import { type Content, endOf } from "../tree/content.ts";
import type { Attributes, Inode, InodeId, Tree } from "../tree/tree.ts";
import { quoted } from "../words.ts";
import { canRecreate, openAsOwner, Visit } from "./access.ts";
import type { Entry } from "./read_tree.ts";
import { contentOfFile, copyToFile } from "./stores.ts";

/** A file that no copy can stand in for, because it has names outside the state or is a socket. */
export interface Original {
  identity: string;
  /** Another way to it, which lasts when its name in the state is gone. */
  path?: Bytes;
  follow?: boolean;
}

export interface Writing {
  /** The paths that may differ, alone or with all below them. Without this, everything is compared. */
  only?: { alone: Iterable<Bytes>; subtrees: Iterable<Bytes> };
  /** What a file is known to hold, which spares reading it. */
  contentOnDisk?(path: Bytes): Content | undefined;
  /** Whether access times and extended attributes count too. */
  isExact?: boolean;
  originalOf?(inode: Inode): Original | undefined;
  /** Called before the bytes of a file, or a symlink, are lost. */
  beforeLosing?(entry: Entry, status: FileStatus): void;
  /** Called for each directory that is compared in full, and each file that is. */
  visited?(path: Bytes, inode: Inode, entry: Entry, directoryFd?: number): void;
}

export interface Written {
  /** How many entries had to be changed in more than their attributes. */
  repairs: number;
  /** Paths that are right in bytes, but no longer the original file or no longer its owner's. */
  inexact: Bytes[];
}

/** Makes `root` hold `tree`. It goes on past an error, and throws the first at the end. */
export function writeTree(root: Bytes, tree: Tree, writing: Writing = {}): Written {
  // What the first pass removes may be what a full disk needed.
  const first = new Writer(root, tree, writing).run();
  const last = first.error
    ? new Writer(root, tree, { ...writing, only: undefined, contentOnDisk: undefined }).run()
    : first;
  if (last.error) throw last.error;
  return last;
}

/** The paths to compare, as a tree of names. `true` stands for everything below. */
type Selection = true | Map<Bytes, Selection>;

function select({ alone, subtrees }: NonNullable<Writing["only"]>): Selection {
  const top: Selection = new Map();
  const reach = (path: Bytes): Selection =>
    (path ? path.split("/") : []).reduce<Selection>(
      (level, name) => level === true || (level.get(name) ?? level.set(name, new Map()).get(name)!),
      top,
    );
  for (const path of alone) reach(path);
  for (const path of subtrees) {
    if (!path) return true;
    const parent = reach(parentOf(path));
    if (parent !== true) parent.set(baseName(path), true);
  }
  return top;
}

class Writer {
  readonly #root: Bytes;
  readonly #tree: Tree;
  readonly #writing: Writing;
  readonly #result: Written & { error?: SystemError } = { repairs: 0, inexact: [] };
  /** For an inode with several names: the file that its first name got. */
  readonly #placed = new Map<InodeId, { handle: number; identity: string; namesLeft: number }>();
  readonly #claimed = new Set<string>();

  constructor(root: Bytes, tree: Tree, writing: Writing) {
    this.#root = root;
    this.#tree = tree;
    this.#writing = writing;
  }

  run(): Written & { error?: SystemError } {
    const { only } = this.#writing;
    try {
      const entry = { directory: BY_PATH, name: this.#root, path: this.#root };
      this.#conform(entry, "", this.#tree.lookup(""), only ? select(only) : true);
    } finally {
      for (const { handle } of this.#placed.values()) files.close(handle);
    }
    return this.#result;
  }

  #conform(entry: Entry, path: Bytes, wanted: Inode | undefined, selection: Selection): void {
    try {
      let status = files.stat(entry.directory, entry.name);
      if (status && status.kind !== wanted?.kind) status = this.#remove(entry, status);
      if (!wanted) return;
      if (wanted.kind === "directory") this.#directory(entry, path, wanted, status ? selection : true, status);
      else this.#leaf(entry, path, wanted, status);
    } catch (error) {
      if (!(error instanceof SystemError)) throw error;
      error.message += `, at ${quoted(entry.path)}`;
      this.#result.error ??= error;
    }
  }

  #directory(entry: Entry, path: Bytes, wanted: Inode, selection: Selection, status: FileStatus | undefined): void {
    if (!status) {
      files.makeDirectory(entry.directory, entry.name);
      this.#result.repairs++;
    }
    const visit = new Visit(entry.directory, entry.name, 0o700);
    try {
      // Names that must go come first, to make room.
      const names = selection === true
        ? [...files.list(visit.fd).filter((name) => !wanted.entries!.has(name)), ...wanted.entries!.keys()]
        : selection.keys();
      for (const name of names) {
        const child = { directory: visit.fd, name, path: join(entry.path, name) };
        const inode = this.#tree.at({ directory: wanted.id, name });
        this.#conform(child, join(path, name), inode, selection === true || selection.get(name)!);
      }
      if (this.#writing.isExact || !status) this.#setXattrs(visit.fd, wanted.attributes);
      if (selection === true) this.#writing.visited?.(path, wanted, entry, visit.fd);
    } finally {
      visit.leave();
    }
    this.#setAttributes(entry, wanted);
  }

  #leaf(entry: Entry, path: Bytes, wanted: Inode, status: FileStatus | undefined): void {
    const placed = this.#placed.get(wanted.id);
    if (placed) {
      if (status?.identity !== placed.identity) this.#relink(entry, status, files.pathThrough(placed.handle), true);
      if (--placed.namesLeft === 0) files.close(placed.handle), this.#placed.delete(wanted.id);
      return;
    }
    const original = this.#writing.originalOf?.(wanted);
    if (!original || !this.#useOriginal(entry, wanted, status, original)) {
      if (!status || !this.#reuse(entry, path, wanted, files.stat(entry.directory, entry.name))) {
        this.#create(entry, wanted);
      }
      if (original) this.#result.inexact.push(entry.path);
    }
    if (wanted.slots.length > 1) {
      const handle = files.open(entry.directory, entry.name, Open.HANDLE), { identity } = files.statOpen(handle);
      this.#claimed.add(identity);
      this.#placed.set(wanted.id, { handle, identity, namesLeft: wanted.slots.length - 1 });
    }
    this.#writing.visited?.(path, wanted, entry);
  }

  /** Puts the very file that was found back under this name, where it is still as it was. */
  #useOriginal(
    entry: Entry,
    wanted: Inode,
    status: FileStatus | undefined,
    original: Original,
  ): boolean {
    if (status?.identity === original.identity) return this.#isIntact(entry, wanted, status);
    if (original.path === undefined) return false;
    const pin = { directory: BY_PATH, name: original.path, path: entry.path };
    const pinned = files.stat(BY_PATH, original.path, original.follow);
    if (pinned?.identity !== original.identity || !this.#isIntact(pin, wanted, pinned, original.follow)) return false;
    return tolerating(() => this.#relink(entry, status, original.path!, original.follow ?? false)) ?? false;
  }

  #relink(entry: Entry, status: FileStatus | undefined, source: Bytes, follow: boolean): true {
    if (status) this.#remove(entry, status);
    files.link(BY_PATH, source, entry.directory, entry.name, follow);
    this.#result.repairs++;
    return true;
  }

  /** Whether a file is already right, judged without changing it. */
  #isIntact(entry: Entry, wanted: Inode, status: FileStatus, follow = false): boolean {
    const { mode, uid, gid, mtime } = wanted.attributes;
    if (status.kind !== wanted.kind || status.mode !== mode || status.uid !== uid || status.gid !== gid) return false;
    if (wanted.kind === "symlink") return follow || files.readLink(entry.directory, entry.name) === wanted.target;
    if (wanted.kind !== "file") return true;
    if (status.mtime !== mtime || status.size !== wanted.content.size) return false;
    const fd = openAsOwner(entry.directory, entry.name, Open.READ | (follow ? Open.FOLLOW : 0));
    return files.closing(fd, () => sameBytes(contentOfFile(fd, status), wanted.content));
  }

  /** Keeps the file that is there, mending it in place if it has no other name. Returns false where it has to go. */
  #reuse(entry: Entry, path: Bytes, wanted: Inode, status: FileStatus | undefined): boolean {
    if (!status) return false;
    let isKept: boolean;
    if (status.links > 1) {
      isKept = status.links <= wanted.slots.length && !this.#claimed.has(status.identity) &&
        this.#isIntact(entry, wanted, status);
    } else {
      isKept = wanted.kind === "file"
        ? this.#mend(entry, wanted, status, this.#writing.contentOnDisk?.(path))
        : wanted.kind !== "symlink" || files.readLink(entry.directory, entry.name) === wanted.target;
      if (isKept) this.#setAttributes(entry, wanted);
    }
    if (!isKept) this.#remove(entry, status);
    return isKept;
  }

  #mend(entry: Entry, { content, attributes }: Inode, status: FileStatus, known: Content | undefined): boolean {
    const reader = tolerating(() => openAsOwner(entry.directory, entry.name, Open.READ), Errno.EACCES);
    if (reader === undefined) return false;
    return files.closing(reader, () => {
      if (this.#writing.isExact) this.#setXattrs(reader, attributes);
      const onDisk = contentOfFile(reader, status);
      const start = known ? 0 : firstDifference(onDisk, content, 0, content.size);
      if (start === undefined && status.size === content.size) return true;
      if (!known) this.#writing.beforeLosing?.(entry, status);
      // A running program cannot be opened for writing, and is replaced instead.
      const writer = tolerating(() => openAsOwner(entry.directory, entry.name, Open.WRITE));
      if (writer === undefined) return false;
      this.#result.repairs++;
      return files.closing(writer, () => {
        const opened = files.statOpen(writer);
        if (opened.identity !== status.identity || opened.links > 1) return false;
        if (status.size !== content.size) files.resize(writer, content.size);
        const ranges = known
          ? unsharedRanges(known, content, 0, content.size)
          : differingRanges(onDisk, content, start ?? content.size, content.size);
        for (const [from, to] of ranges) copyToFile(content, from, to, writer);
        if (attributes.xattrs) this.#setXattrs(writer, attributes);
        return true;
      });
    });
  }

  #create(entry: Entry, wanted: Inode): void {
    const { directory, name } = entry;
    const status = files.stat(directory, name);
    if (status) this.#remove(entry, status);
    this.#result.repairs++;
    if (wanted.kind === "symlink") files.makeSymlink(directory, name, wanted.target);
    else if (wanted.kind === "fifo" || wanted.kind === "socket") files.makeSpecial(directory, name, wanted.kind);
    else {
      files.closing(files.open(directory, name, Open.WRITE | Open.CREATE | Open.EXCLUSIVE), (fd) => {
        for (const extent of wanted.content.extents) copyToFile(wanted.content, extent.at, endOf(extent), fd);
        files.resize(fd, wanted.content.size);
        this.#setXattrs(fd, wanted.attributes);
      });
    }
    this.#setAttributes(entry, wanted);
  }

  #remove(entry: Entry, status: FileStatus): undefined {
    if (status.kind === "directory") {
      const visit = new Visit(entry.directory, entry.name, 0o700);
      try {
        for (const name of files.list(visit.fd)) {
          const child = { directory: visit.fd, name, path: join(entry.path, name) };
          const childStatus = files.stat(visit.fd, name);
          if (childStatus) this.#remove(child, childStatus);
        }
      } finally {
        visit.leave();
      }
    } else if (status.links === 1) this.#writing.beforeLosing?.(entry, status);
    files.remove(entry.directory, entry.name, status.kind === "directory");
    this.#result.repairs++;
  }

  #setAttributes(entry: Entry, { kind, attributes }: Inode): void {
    const { directory, name } = entry, { mode, uid, gid, atime, mtime } = attributes;
    const status = files.stat(directory, name);
    if (status?.kind !== kind) throw new SystemError(Errno.ENOENT, "find", name);
    const isOwnerWrong = status.uid !== uid || status.gid !== gid;
    const areTimesWrong = status.mtime !== mtime || (this.#writing.isExact && status.atime !== atime);
    try {
      if (isOwnerWrong) {
        tolerating(() => files.setOwner(directory, name, uid, gid)) ?? this.#checkOwner(entry, attributes);
      }
      // Changing the owner clears the setuid bit.
      if (kind !== "symlink" && (isOwnerWrong || status.mode !== mode)) files.setMode(directory, name, mode);
      if (areTimesWrong) files.setTimes(directory, name, atime, mtime);
    } catch (error) {
      // Only its owner may set a file's mode and times.
      if (!hasErrno(error, Errno.EPERM) || canRecreate(attributes)) throw error;
      if (status.mtime !== mtime || status.mode !== mode) this.#result.inexact.push(entry.path);
    }
  }

  #checkOwner(entry: Entry, { uid, gid }: Attributes): void {
    const status = files.stat(entry.directory, entry.name);
    if (status?.uid !== uid || status.gid !== gid) this.#result.inexact.push(entry.path);
  }

  #setXattrs(fd: number, { xattrs = [] }: Attributes): void {
    const wanted = new Map(xattrs), present = new Map(files.readXattrs(fd));
    for (const name of new Set([...wanted.keys(), ...present.keys()])) {
      // The kernel's own labels are not ours to set.
      if (wanted.get(name) !== present.get(name)) tolerating(() => files.setXattr(fd, name, wanted.get(name)));
    }
  }
}
