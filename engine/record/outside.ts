// The files beyond the state that a run changes.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, type FileStatus, stat } from "../../ffi/files.ts";
import type { Moment, OutsideOutput } from "../journal/journal.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Request } from "./request.ts";

const MOST_PATHS = 10_000;
export const NOT_FILES = /^(?!\/)|^\/(proc|sys|dev(?!\/shm\/))\/|^\/memfd:| \(deleted\)$/;

export class Outside {
  /** What was at each path before the run first touched it. */
  readonly #touched = new Map<Bytes, { before?: FileStatus; isWritten: boolean; isOutput?: boolean }>();
  /** By identity. */
  readonly #lastWrites = new Map<string, Moment>();

  note(request: Request, place: Place, moment: Moment): void {
    const { status } = place, isWrite = ["write", "rework", "resize"].includes(request.action);
    if (request.action === "fsync" || request.action === "attributes") return;
    const written = isWrite ? status?.identity : undefined, isFull = this.#touched.size >= MOST_PATHS;
    const isKnown = written !== undefined && this.#lastWrites.has(written);
    if (written !== undefined && (isKnown || !isFull)) this.#lastWrites.set(written, moment);
    if (isKnown || isFull) return;
    const path = absolutePathOf(place);
    if (NOT_FILES.test(path)) return;
    const touch = this.#touched.get(path) ?? { before: status, isWritten: false };
    touch.isWritten ||= isWrite;
    // A stream that it inherits, or a file that it appends to, takes messages.
    touch.isOutput ||= request.action === "rename" || (request.action === "open" && !request.appends);
    this.#touched.set(path, touch);
  }

  get paths(): Bytes[] {
    return [...this.#touched.keys()];
  }

  /** The files that the run opened and filled itself, and that are still there. Earliest first. */
  outputs(): OutsideOutput[] {
    return [...this.#touched].flatMap(([path, { isOutput }]) => {
      const after = isOutput ? tolerating(() => stat(BY_PATH, path)) : undefined;
      const lastWrite = after?.kind === "file" && after.size ? this.#lastWrites.get(after.identity) : undefined;
      return lastWrite ? { path, lastWrite } : [];
    }).sort((a, b) => a.lastWrite.order - b.lastWrite.order);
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
