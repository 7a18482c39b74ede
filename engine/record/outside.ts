// The files beyond the state that a run changes.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, type FileStatus, stat } from "../../ffi/files.ts";
import type { Moment, OutsideFile } from "../journal/journal.ts";
import { below, isWithin, join } from "../support/paths.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Request } from "./request.ts";

const MOST_PATHS = 10_000, MOST_MOVED = 100;
export const NOT_FILES = /^(?!\/)|^\/(proc|sys|dev(?!\/shm\/))\/|^\/memfd:| \(deleted\)$/;

export class Outside {
  /** What was at each path before the run first touched it. */
  readonly #touched = new Map<Bytes, { before?: FileStatus; isWritten: boolean }>();
  /** By identity. */
  readonly #filled = new Map<string, Pick<OutsideFile, "filled" | "synced">>();
  /** By path. */
  readonly #arrivals = new Map<Bytes, Moment>();
  readonly #movedDirectories: [from: Bytes, to: Bytes][] = [];

  note(request: Request, place: Place, moment: Moment): void {
    const { status } = place, isWrite = ["write", "rework", "resize"].includes(request.action);
    if (request.action === "fsync" || request.action === "attributes") return;
    const written = isWrite ? status?.identity : undefined, isFull = this.#touched.size >= MOST_PATHS;
    const isKnown = written !== undefined && this.#filled.has(written);
    if (written !== undefined && (isKnown || !isFull)) this.#filled.set(written, { filled: moment });
    if (isKnown || isFull) return;
    const path = absolutePathOf(place);
    if (NOT_FILES.test(path)) return;
    const touch = this.#touched.get(path) ?? { before: status, isWritten: false };
    touch.isWritten ||= isWrite;
    this.#touched.set(path, touch);
  }

  /** A file of the state is about to get a name outside it. Its bytes are as lasting as they were. */
  noteArrival(from: Place, to: Place, moment: Moment): void {
    if (this.#arrivals.size < MOST_PATHS && from.status?.kind === "file") {
      this.#arrivals.set(absolutePathOf(to), moment);
    }
  }

  noteRename(from: Place, to: Place): void {
    if (from.status?.kind !== "directory" || this.#movedDirectories.length >= MOST_MOVED) return;
    this.#movedDirectories.push([absolutePathOf(from), absolutePathOf(to)]);
  }

  /** Of one file, or of all. */
  noteSync(moment: Moment, only?: FileStatus): void {
    for (const file of only ? [this.#filled.get(only.identity)] : this.#filled.values()) {
      if (file) file.synced ??= moment;
    }
  }

  get paths(): Bytes[] {
    return [...this.#touched.keys()];
  }

  files(): OutsideFile[] {
    return [...new Set([...this.#touched.keys(), ...this.#arrivals.keys()])].flatMap((touched) => {
      const path = this.#movedDirectories.reduce(
        (path, [from, to]) => isWithin(path, from) ? join(to, below(from, path)) : path,
        touched,
      );
      const status = tolerating(() => stat(BY_PATH, path)), arrived = this.#arrivals.get(touched);
      if (status?.kind !== "file" || !status.size) return [];
      const moments = this.#filled.get(status.identity) ?? (arrived && { filled: arrived, synced: arrived });
      return moments ? { path, size: status.size, ...moments } : [];
    });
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
}
