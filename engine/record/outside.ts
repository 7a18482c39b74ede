// What a run does beyond the state: files that it changes there, and files that it takes from there.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { birthTime, BY_PATH, closing, type FileStatus, readLink, stat } from "../../ffi/files.ts";
import { dirname } from "../paths.ts";
import { contentOfFile } from "../state/stores.ts";
import { sameBytes } from "../tree/compare.ts";
import type { Inode } from "../tree/tree.ts";
import { type Mirror, openToRead } from "./mirror.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Request } from "./request.ts";

const MOST_PATHS = 10_000;
const NOT_FILES = /^(?!\/)|^\/(proc|sys|dev(?!\/shm\/))\/|^\/memfd:| \(deleted\)$/;

export class Outside {
  readonly #mirror: Mirror;
  readonly #startedAt = Date.now();
  /** What was at each path before the run first touched it. */
  readonly #touched = new Map<Bytes, { before?: FileStatus; isWritten: boolean }>();
  readonly #writtenIdentities = new Set<string>();
  #hasMovedOldFiles = false;

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  note(request: Request, place: Place): void {
    const { status } = place, isWrite = ["write", "rework", "resize"].includes(request.action);
    if (request.action === "fsync" || request.action === "attributes" || this.#touched.size >= MOST_PATHS) return;
    if (isWrite && status) {
      if (this.#writtenIdentities.has(status.identity)) return;
      this.#writtenIdentities.add(status.identity);
    }
    const path = absolutePathOf(place);
    if (NOT_FILES.test(path)) return;
    const touch = this.#touched.get(path) ?? { before: status, isWritten: false };
    touch.isWritten ||= isWrite;
    this.#touched.set(path, touch);
  }

  /** The paths that the run left other than it found them. Its own temporary files are not among them. */
  changedPaths(): Bytes[] {
    return [...this.#touched].filter(([path, { before, isWritten }]) => {
      const after = tolerating(() => stat(BY_PATH, path));
      if (!before || !after) return before !== after;
      if (before.identity !== after.identity) return true;
      return before.kind !== "directory" && (isWritten || before.mtime !== after.mtime || before.size !== after.size);
    }).map(([path]) => path).sort();
  }

  /** Whether what is at `place` was there before the run, so that it may be the only copy of something. */
  isOlderThanRun(place: Place): boolean {
    if (!place.status || this.#mirror.departed.has(place.status.identity)) return false;
    // A new directory may have been filled with old files.
    if (place.status.kind === "directory" && this.#hasMovedOldFiles) return true;
    if ((birthTime(place.directory, place.name) ?? 0) > this.#startedAt) return false;
    for (let path = absolutePathOf(place); !this.#hasMovedOldFiles && path.length > 1; path = dirname(path)) {
      const touch = this.#touched.get(path);
      if (touch && !touch.before) return false;
    }
    return true;
  }

  noteRename(from: Place): void {
    this.#hasMovedOldFiles ||= this.isOlderThanRun(from);
  }

  /** A move across file systems is a copy and an unlink. Returns the copy of a file that is about to be unlinked. */
  copyInState(place: Place): Inode | undefined {
    const { status } = place, { tree, arrived } = this.#mirror;
    if ((status?.kind !== "file" && status?.kind !== "symlink") || !arrived.size || !this.isOlderThanRun(place)) {
      return undefined;
    }
    const alike = [...arrived].map((id) => tree.get(id)).filter(({ kind }) => kind === status.kind);
    if (status.kind === "symlink") {
      const target = tolerating(() => readLink(place.directory, place.name));
      return alike.find((link) => link.target === target);
    }
    // Every empty file is like every other, so only its name can tell that it is the copy.
    if (!status.size) return alike.find(({ content, slots }) => !content.size && slots[0].name === place.name);
    const candidates = alike.filter(({ content }) => content.size === status.size);
    const fd = candidates.length ? tolerating(() => openToRead(place)) : undefined;
    if (fd === undefined) return undefined;
    return closing(fd, () => candidates.find(({ content }) => sameBytes(content, contentOfFile(fd, status))));
  }
}
