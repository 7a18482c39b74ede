// Shared mappings change a file at no call, so mapped files are compared instead.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, statOpen } from "../../ffi/files.ts";
import { join } from "../paths.ts";
import type { InodeId } from "../tree/tree.ts";
import { type Mirror, openToRead } from "./mirror.ts";

/** A read-only mapping can still be made writable. Past this size, that is only looked for at the end. */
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
    const fd = tolerating(() => openToRead({ directory: BY_PATH, name: join(this.#root, path), follow: false }));
    return fd !== undefined && closing(fd, () => {
      const status = statOpen(fd);
      if (status.identity !== identity || status.size !== this.#mirror.tree.get(id).content.size) return false;
      this.#mirror.syncAttributes(id, status);
      return this.#mirror.syncBytes(id, fd);
    });
  }
}
