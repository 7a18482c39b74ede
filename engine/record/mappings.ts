// Shared mappings change a file at no call. Stores that are trapped are noted here, and the rest found by comparing.
import type { Bytes } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, list, Open, open, statOpen } from "../../ffi/files.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import type { Range } from "../journal/tree/content.ts";
import { Visit } from "../state/disk/access.ts";
import { sharedMapsOf } from "../state/disk/shared_maps.ts";
import { getOrMake } from "../support/maps.ts";
import { join } from "../support/paths.ts";
import { type Mirror, openToRead } from "./mirror.ts";

/** Up to this size, comparing a file costs less than asking whether it is still mapped. */
const CHEAP_TO_COMPARE = 128 * 1024;

interface MappedFile {
  isWritable: boolean;
  hasReadOnlyMap?: boolean;
  /** Those that may have it mapped writable, and with no traps. Even a read-only mapping can punch holes, though. */
  processes: Set<number>;
  /** Whether it was found in none of them. An mmap may still be under way then, so it takes a second look. */
  wasMissing?: boolean;
}

export class Mappings {
  readonly mapped = new Set<Bytes>();
  /** Those that may have changed by stores that were not seen one by one. */
  readonly storedUnseen = new Set<Bytes>();
  readonly #root: Bytes;
  readonly #mirror: Mirror;
  readonly #trapsStoresTo?: (path: Bytes) => boolean;
  /** By identity. Files outside are here too, since they may be moved in. */
  readonly #files = new Map<string, MappedFile>();
  /** Those of them that are compared at each call. */
  readonly #active = new Set<string>();

  constructor(root: Bytes, mirror: Mirror, trapsStoresTo?: (path: Bytes) => boolean) {
    this.#root = root;
    this.#mirror = mirror;
    this.#trapsStoresTo = trapsStoresTo;
  }

  add(identity: string, isWritable: boolean, pid: number): void {
    const file = getOrMake(this.#files, identity, () => ({ isWritable, processes: new Set<number>() }));
    file.isWritable ||= isWritable;
    file.wasMissing = false;
    if (isWritable) file.processes.add(pid);
    else file.hasReadOnlyMap = true;
    this.#active.add(identity);
    // No comparison finds a store that another undoes.
    if (isWritable && !this.isTrappable(identity)) this.noteUnseen(identity);
  }

  /** A thread is about to make these addresses writable. Returns whether a mapped file may lie there. */
  unprotect(tid: number, [from, to]: Range): boolean {
    if (![...this.#files.values()].some(({ hasReadOnlyMap }) => hasReadOnlyMap)) return false;
    const hit = sharedMapsOf(tid)?.filter(({ addresses: [start, end] }) => start < to && end > from);
    const identities = [...this.#files.keys()].filter((identity) =>
      hit?.some(({ identities }) => identities.includes(identity)) ?? true
    );
    for (const identity of identities) this.add(identity, true, tid);
    return identities.length > 0;
  }

  /** A new file has this identity, so the one that was mapped is gone. */
  forget(identity: string): void {
    this.#files.delete(identity);
    this.#active.delete(identity);
  }

  has(identity: string): boolean {
    return this.#files.has(identity);
  }

  wasWritable(identity: string): boolean {
    return this.#files.get(identity)?.isWritable === true;
  }

  isInState(identity: string): boolean {
    return this.#mirror.known.has(identity);
  }

  pathsOf(identity: string): Bytes[] {
    const id = this.#mirror.known.get(identity);
    return id === undefined ? [] : this.#mirror.tree.pathsOf(id);
  }

  isTrappable(identity: string): boolean {
    return this.pathsOf(identity).some((path) => this.#trapsStoresTo?.(path));
  }

  /** A page at `offset`, before and after one store. */
  noteStore(identity: string, offset: number, before: Uint8Array, after: Uint8Array): void {
    const id = this.#mirror.known.get(identity);
    if (id === undefined) return;
    // What is stored past the end of the file is not in it.
    const [from, to] = changedPart(before, after, this.#mirror.tree.get(id).content.size - offset);
    if (from < to) this.#mirror.noteBytes(id, offset + from, after.subarray(from, to));
  }

  noteUnseen(identity: string): void {
    for (const path of this.pathsOf(identity)) this.storedUnseen.add(path);
  }

  /** Brings the mirror up to date with a part of a file. Returns whether any byte there differed. */
  readRange(identity: string, from = 0, to = Infinity): boolean {
    const id = this.#mirror.known.get(identity);
    if (id === undefined || from >= to) return false;
    // Where the file is not at its path, something else is wrong, and reconciliation will say what.
    const fd = tolerating(() => openBelow(this.#root, this.#mirror.tree.pathsOf(id)[0]));
    return fd !== undefined && closing(fd, () => {
      const status = statOpen(fd);
      if (status.identity !== identity || status.size !== this.#mirror.tree.get(id).content.size) return false;
      if (to === Infinity) this.#mirror.syncAttributes(id, status);
      return this.#mirror.syncBytes(id, fd, from, to);
    });
  }

  /** Looks for changes that no trap showed. A file that is no longer mapped is left for the last time. */
  compare(isLastTime = false): void {
    for (const identity of isLastTime ? this.#files.keys() : this.#active) {
      const id = this.#mirror.known.get(identity), file = this.#files.get(identity)!;
      if (id === undefined || this.#mirror.tree.get(id).kind !== "file") continue;
      const isLarge = this.#mirror.tree.get(id).content.size > CHEAP_TO_COMPARE;
      if (isLarge && !isLastTime && !this.#mayHaveChanged(identity, file)) continue;
      const hasChanged = this.readRange(identity);
      if (hasChanged) this.noteUnseen(identity);
      if (file.isWritable || hasChanged) { for (const path of this.pathsOf(identity)) this.mapped.add(path); }
    }
  }

  #mayHaveChanged(identity: string, file: MappedFile): boolean {
    const holds = (pid: number): boolean =>
      sharedMapsOf(pid)?.some((map) => map.isWritable && map.identities.includes(identity)) ?? IS_MACOS;
    if ([...file.processes].some(holds)) return !(file.wasMissing = false);
    if (!file.processes.size) return !this.#active.delete(identity);
    const heirs = processesSince(Math.min(...file.processes)).filter(holds);
    const isSecondMiss = !heirs.length && file.wasMissing;
    if (heirs.length || isSecondMiss) file.processes = new Set(heirs);
    file.wasMissing = !heirs.length;
    // The file was compared at the first, and will be again at the end.
    return !isSecondMiss;
  }
}

/** A child that inherits a mapping may outlive its parent, and then only its higher id tells of it. */
function processesSince(pid: number): number[] {
  return closing(open(BY_PATH, "/proc", Open.READ | Open.DIRECTORY), list).map(Number).filter((other) => other > pid);
}

/** Below `limit`. Both are whole pages. */
function changedPart(before: Uint8Array, after: Uint8Array, limit: number): Range {
  const [old, now] = [before, after].map((bytes) => new Int32Array(bytes.buffer));
  let from = 0, to = now.length;
  while (from < to && old[from] === now[from]) from++;
  while (to > from && old[to - 1] === now[to - 1]) to--;
  for (from *= 4, to = Math.min(4 * to, limit); from < to && before[from] === after[from];) from++;
  while (to > from && before[to - 1] === after[to - 1]) to--;
  return [from, to];
}

/** Goes one name at a time where the whole path is too long, or leads through a directory closed to its owner. */
function openBelow(root: Bytes, path: Bytes): number {
  const descend = (directory: number, [name, ...rest]: Bytes[]): number => {
    if (!rest.length) return openToRead({ directory, name, follow: false });
    const visit = new Visit(directory, name, 0o100);
    try {
      return descend(visit.fd, rest);
    } finally {
      visit.leave();
    }
  };
  return tolerating(() => descend(BY_PATH, [join(root, path)]), Errno.EACCES, Errno.ENAMETOOLONG) ??
    descend(BY_PATH, [root, ...path.split("/")]);
}
