// Shared mappings change a file at no call, so mapped files are compared instead.
import type { Bytes } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, statOpen } from "../../ffi/files.ts";
import type { Range } from "../journal/tree/content.ts";
import type { InodeId } from "../journal/tree/tree.ts";
import { Visit } from "../state/disk/access.ts";
import { join } from "../support/paths.ts";
import { type Mirror, openToRead } from "./mirror.ts";
import { sharedMapsOf } from "./shared_maps.ts";

/** Even a read-only mapping can punch holes, with madvise. Past this size, that is only looked for at the end. */
const CHEAP_TO_COMPARE = 1024 * 1024;

export class Mappings {
  readonly mapped = new Set<Bytes>();
  readonly changed = new Set<Bytes>();
  readonly #root: Bytes;
  readonly #mirror: Mirror;
  /** Whether each was mapped writable, by identity. Files outside are here too, since they may be moved in. */
  readonly #files = new Map<string, boolean>();

  constructor(root: Bytes, mirror: Mirror) {
    this.#root = root;
    this.#mirror = mirror;
  }

  add(identity: string, isWritable: boolean): void {
    this.#files.set(identity, isWritable || this.#files.get(identity) === true);
  }

  /** A thread is about to make these addresses writable. */
  unprotect(tid: number, [from, to]: Range): void {
    const readOnly = [...this.#files.keys()].filter((identity) => !this.#files.get(identity));
    if (!readOnly.length) return;
    const hit = sharedMapsOf(tid)?.filter(({ addresses: [start, end] }) => start < to && end > from);
    for (const identity of readOnly) {
      if (hit?.some(({ identities }) => identities.includes(identity)) ?? true) this.add(identity, true);
    }
  }

  /** A new file has this identity, so the one that was mapped is gone. */
  forget(identity: string): void {
    this.#files.delete(identity);
  }

  has(identity: string): boolean {
    return this.#files.has(identity);
  }

  compare(isLastTime = false): void {
    for (const [identity, isWritable] of this.#files) {
      const id = this.#mirror.known.get(identity);
      if (id === undefined) continue;
      const { kind, content } = this.#mirror.tree.get(id);
      if (kind !== "file" || (!isWritable && !isLastTime && content.size > CHEAP_TO_COMPARE)) continue;
      const paths = this.#mirror.tree.pathsOf(id), hasChanged = this.#compareFile(id, identity, paths[0]);
      for (const path of paths) {
        if (isWritable || hasChanged) this.mapped.add(path);
        if (hasChanged) this.changed.add(path);
      }
    }
  }

  #compareFile(id: InodeId, identity: string, path: Bytes): boolean {
    // Where the file is not at its path, something else is wrong, and reconciliation will say what.
    const fd = tolerating(() => openBelow(this.#root, path));
    return fd !== undefined && closing(fd, () => {
      const status = statOpen(fd);
      if (status.identity !== identity || status.size !== this.#mirror.tree.get(id).content.size) return false;
      this.#mirror.syncAttributes(id, status);
      return this.#mirror.syncBytes(id, fd);
    });
  }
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
