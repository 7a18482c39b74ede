// From a tree to the disk: compares, and changes only what differs. Every step starts at an open directory and follows
// no symlink, and a file that has names elsewhere is replaced, never written to.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Errno, hasErrno, SystemError, tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, type FileStatus } from "../../../ffi/files.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { Inode, InodeId, Tree } from "../../journal/tree/tree.ts";
import { join } from "../../support/paths.ts";
import { quoted } from "../../support/words.ts";
import { atPath, canRecreate, Visit } from "./access.ts";
import { readingAhead } from "./read_ahead.ts";
import type { Entry } from "./read_tree.ts";
import { removeTree } from "./remove_tree.ts";
import { select, type Selection, type Suspects } from "./selection.ts";
import { writeAttributes } from "./write_attributes.ts";
import { createFile, isIntact, mendFile } from "./write_file.ts";
import { FileInUse, type WriteGuard } from "./write_guard.ts";
import * as files from "../../../ffi/files.ts";

/** A file that no copy can stand in for, because it has names outside the state or is a socket. */
export interface Original {
  identity: string;
  /** Another way to it, which lasts when its name in the state is gone. */
  path?: Bytes;
  follow?: boolean;
}

export interface Writing {
  /** Without this, everything is compared. */
  only?: Suspects;
  /** What a file is known to hold, which spares reading it. */
  contentOnDisk?(path: Bytes): Content | undefined;
  /** Whether access times count too. */
  isExact?: boolean;
  originalOf?(inode: Inode): Original | undefined;
  /** The files that are on disk already, just as they should be. */
  done?: ReadonlyMap<InodeId, unknown>;
  /** For a directory that other programs can write to. */
  guard?: WriteGuard;
  /** Called for each directory that is compared in full, and each name of a file that is. */
  visited?(path: Bytes, inode: Inode, entry: Entry): void;
}

export interface Written {
  /** How many entries had to be changed in more than their attributes. */
  repairs: number;
  /** Paths that hold a copy, where the original has names outside the state or is a socket. */
  copied: Bytes[];
  /** Paths with an owner or other attributes that this user may not set. */
  inexact: Bytes[];
}

/** How a call fails when another program has just changed the same name. */
const LOST_RACE = [Errno.EEXIST, Errno.ENOENT, Errno.ENOTEMPTY, Errno.EISDIR, Errno.ENOTDIR];
const MOST_PASSES = 10;

/** Makes `root` hold `tree`. It goes on past an error, and throws the first at the end. */
export function writeTree(root: Bytes, tree: Tree, writing: Writing = {}): Written {
  let last = new Writer(root, tree, writing).run();
  // What the first pass removes may be what a full disk needed.
  for (let passes = 1; last.error && passes < (hasErrno(last.error, ...LOST_RACE) ? MOST_PASSES : 2); passes++) {
    last = new Writer(root, tree, { ...writing, only: undefined, contentOnDisk: undefined }).run();
  }
  if (last.error) throw last.error;
  return last;
}

class Writer {
  readonly #root: Bytes;
  readonly #tree: Tree;
  readonly #writing: Writing;
  readonly #result: Written & { error?: SystemError } = { repairs: 0, copied: [], inexact: [] };
  /** For an inode with several names: the file that its first name got. */
  readonly #placed = new Map<InodeId, { path: Bytes; identity?: string }>();

  constructor(root: Bytes, tree: Tree, writing: Writing) {
    this.#root = root;
    this.#tree = tree;
    this.#writing = writing;
  }

  run(): Written & { error?: SystemError } {
    const { only } = this.#writing, entry = { directory: BY_PATH, name: this.#root, path: this.#root };
    this.#conform(entry, "", this.#tree.lookup(""), only ? select(only) : true);
    return this.#result;
  }

  #conform(entry: Entry, path: Bytes, wanted: Inode | undefined, selection: Selection, isFree = false): void {
    try {
      let status = isFree ? undefined : files.stat(entry.directory, entry.name);
      if (status && status.kind !== wanted?.kind) status = this.#vacate(entry);
      if (!wanted) return;
      if (wanted.kind === "directory") this.#directory(entry, path, wanted, status ? selection : true, status);
      else this.#leaf(entry, path, wanted, status);
      if (selection === true || !status || wanted.kind !== "directory") this.#writing.visited?.(path, wanted, entry);
    } catch (error) {
      if (error instanceof FileInUse) return;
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
      const { done } = this.#writing, entries = wanted.entries!;
      const names = !status ? entries.keys() : selection === true
        ? readingAhead(visit.fd, [
          ...files.list(visit.fd).filter((name) => !entries.has(name)),
          ...done ? [...entries.keys()].filter((name) => !done.has(entries.get(name)!)) : entries.keys(),
        ])
        : selection.keys();
      for (const name of names) {
        const child = { directory: visit.fd, name, path: join(entry.path, name) };
        const inode = this.#tree.at({ directory: wanted.id, name });
        this.#conform(child, join(path, name), inode, selection === true || selection.get(name)!, !status);
      }
      visit.endLoan();
      this.#stamp(entry, wanted, visit.fd);
    } finally {
      visit.leave();
    }
  }

  #leaf(entry: Entry, path: Bytes, wanted: Inode, status: FileStatus | undefined): void {
    const placed = this.#placed.get(wanted.id);
    if (placed) {
      if (status?.identity !== placed.identity) atPath(this.#root, placed.path, (first) => this.#link(first, entry));
      return;
    }
    const original = this.#writing.originalOf?.(wanted);
    if (!original || !this.#useOriginal(entry, wanted, status, original)) {
      if (original) status = files.stat(entry.directory, entry.name);
      if (!status || !this.#mend(entry, path, wanted, status)) {
        if (status) this.#vacate(entry);
        this.#result.repairs++;
        createFile(entry, wanted, (fd) => this.#stamp(entry, wanted, fd), this.#writing.guard);
      }
      if (original) this.#result.copied.push(entry.path);
    }
    if (wanted.slots.length > 1) {
      this.#placed.set(wanted.id, { path, identity: files.stat(entry.directory, entry.name)?.identity });
    }
  }

  /** Puts the very file that was found back under this name, where it is still as it was. */
  #useOriginal(entry: Entry, wanted: Inode, status: FileStatus | undefined, original: Original): boolean {
    const { identity, path, follow } = original, isSocket = wanted.kind === "socket";
    if (status?.identity === identity) {
      if (!isSocket && !isIntact(entry, wanted, status)) return false;
    } else {
      if (path === undefined) return false;
      const pin = { directory: BY_PATH, name: path, path, follow }, pinned = files.stat(BY_PATH, path, follow);
      if (pinned?.identity !== identity || (!isSocket && !isIntact(pin, wanted, pinned))) return false;
      // A full disk is an error, to be tried again; that the kernel forbids the link is final.
      if (!tolerating(() => this.#link(pin, entry, follow), ...files.LINK_REFUSALS)) return false;
    }
    if (isSocket) this.#stamp(entry, wanted);
    return true;
  }

  #mend(entry: Entry, path: Bytes, wanted: Inode, status: FileStatus): boolean {
    if (!canRecreate(status) && status.uid !== wanted.attributes.uid) return false;
    if (status.links > 1 && this.#namesOnDisk(wanted, status) < status.links) return false;
    const outcome = mendFile(entry, wanted, status, {
      known: this.#writing.contentOnDisk?.(path),
      guard: this.#writing.guard,
      finish: (fd, untouched) => this.#stamp(entry, wanted, fd, untouched),
    });
    if (outcome === "written") this.#result.repairs++;
    return outcome !== "replace";
  }

  /** How many of the names that an inode should have lead to this file. */
  #namesOnDisk(wanted: Inode, { identity }: FileStatus): number {
    const identityOf = ({ directory, name }: Entry): string | undefined => files.stat(directory, name)?.identity;
    return this.#tree.pathsOf(wanted.id)
      .filter((path) => tolerating(() => atPath(this.#root, path, identityOf)) === identity).length;
  }

  #link(source: Entry, entry: Entry, follow = false): true {
    this.#vacate(entry);
    files.link(source.directory, source.name, entry.directory, entry.name, follow);
    this.#result.repairs++;
    return true;
  }

  #vacate(entry: Entry): undefined {
    const status = files.stat(entry.directory, entry.name);
    if (!status) return;
    removeTree(entry, status, this.#writing.guard);
    this.#result.repairs++;
  }

  #stamp(entry: Entry, wanted: Inode, fd?: number, untouched?: FileStatus): void {
    const { isExact } = this.#writing;
    if (!writeAttributes(entry, wanted, { isExact, fd, untouched })) this.#result.inexact.push(entry.path);
  }
}
