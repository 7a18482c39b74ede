// Finds each replacement of a complete file among the calls of a whole test suite. It keeps only what an unfinished one
// needs, and lets calls overlap as they would unwatched.
import type { Bytes } from "../../../ffi/bytes.ts";
import { tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, close, closing, type FileStatus, Open, statOpen, tryOpen, tryStat } from "../../../ffi/files.ts";
import type { Op } from "../../journal/journal.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import { RecentMap } from "../../support/maps.ts";
import { baseName, dirname } from "../../support/paths.ts";
import { NOT_FILES } from "../outside.ts";
import { absolutePathOf, locate, type Place, release } from "../place.ts";
import { madeCall, opOf, type Request, type Target } from "../request.ts";
import { O_APPEND } from "../syscalls.ts";
import type { TracedThread } from "../traced_thread.ts";
import { BACKUP_ENDINGS, draftedPath, isRotation, isSetAside } from "./names.ts";
import type { Origins } from "./origins.ts";
import { Removals } from "./removals.ts";
import { type MadeBy, type Replaced, Replacement } from "./replacement.ts";
import { sampleOfStart } from "./sampled_file.ts";
import { Versions } from "./versions.ts";
import { Writers } from "./writers.ts";

/** To be called once the call has returned. The result is negative for an error, and where the thread died. */
export type AfterCall = (result: number) => void;

export interface Listener {
  /** Whether what becomes of a path is of no interest. `old` is a sample of its old bytes, where those are known. */
  ignores(path: Bytes, old?: Replacement["old"]): boolean;
  onReplaced(replaced: Replaced): void;
}

/** A file that was complete when it was opened for writing, or one that is taking the place of such a file. */
interface Opened {
  path: Bytes;
  /** Sideeye's own, for reading. */
  fd: number;
  opener: MadeBy;
  /** Undefined while it has only been appended to. */
  replacement?: Replacement;
  /** The one before, whose writer has closed. A rename may yet show that the file was a temporary one. */
  earlier?: Replaced;
}

const MOST_OPENED = 256;

export class Replacements {
  readonly #origins: Origins;
  readonly #listener: Listener;
  readonly #versions = new Versions();
  readonly #writers = new Writers();
  /** By identity. No call shows a close, so one is finished when its file is next touched, or is crowded out. */
  readonly #opened = new RecentMap<string, Opened>(MOST_OPENED, (opened) => this.#finish(opened));
  readonly #removed = new Removals();
  readonly #finished: Replaced[] = [];

  constructor(origins: Origins, listener: Listener) {
    this.#origins = origins;
    this.#listener = listener;
  }

  get hasForgottenRemovals(): boolean {
    return this.#removed.hasForgotten;
  }

  noteRead(thread: TracedThread, target: Target): void {
    this.#versions.noteRead(thread, target);
  }

  before(thread: TracedThread, request: Request): AfterCall | undefined {
    const op = opOf(request);
    if (op === "write" || op === "fsync" || (op === "truncate" && request.target.path === undefined)) {
      return this.#beforeOnDescriptor(thread, request, op);
    }
    if (!op || op === "mkdir" || op === "symlink" || (op === "rmdir" && this.#removed.isEmpty)) return undefined;
    const places: Place[] = [], releaseAll = (): void => places.forEach(release);
    let after: AfterCall | undefined;
    try {
      for (const target of [request.target, request.second ?? []].flat()) {
        const place = locate(thread, request, target, target === request.target && request.follows === true);
        if (!place) return undefined;
        places.push(place);
      }
      // Whoever removes a whole directory is not replacing its files.
      if (op === "rmdir") return void this.#removed.deleteAllIn(places[0].status);
      let by: MadeBy | undefined;
      const madeBy = (): MadeBy => by ??= this.#madeBy(thread, request, op, ...places.map(absolutePathOf) as [Bytes]);
      after = op === "unlink"
        ? this.#beforeRemoval(places[0], madeBy)
        : places.length === 2
        ? this.#beforeNaming(request, places, madeBy)
        : this.#beforeOpening(request, places[0], madeBy);
    } finally {
      if (!after) releaseAll();
    }
    const complete = after, { status } = places[0];
    const endOpening = request.isNonBlocking && status?.kind === "file"
      ? this.#writers.noteNonBlockingOpen(status.identity)
      : undefined;
    if (!complete) return endOpening;
    return (result) => {
      endOpening?.();
      try {
        if (result >= 0) complete(result);
      } finally {
        releaseAll();
      }
    };
  }

  /** Tells the listener of those that are finished. That takes time, which is best spent while no thread waits. */
  report(): void {
    for (let replaced; (replaced = this.#finished.shift());) this.#listener.onReplaced(replaced);
  }

  /** Once the command has ended. */
  finishAll(): void {
    for (const identity of this.#opened.keys()) this.#finishFile(identity);
    this.report();
  }

  #beforeOpening(request: Request, place: Place, madeBy: () => MadeBy): AfterCall | undefined {
    const { status } = place, cuts = request.truncates || request.action === "resize";
    if (request.durability) this.#versions.hasSyncedOpens = true;
    // Whoever appends to a new file is starting afresh, as after a log was rotated.
    if (!status && request.appends) return void this.#removed.delete(place);
    if (!status) return request.creates === "named" ? this.#resuming(place, madeBy, true) : undefined;
    if (status.kind !== "file") return undefined;
    let opened = this.#opened.get(status.identity);
    if (opened && !this.#writers.has(opened.fd, status.identity)) {
      // A program may empty a file with one open, and fill it with the next.
      if (opened.replacement && !status.size) opened.replacement.resumedBy ??= madeBy();
      else if (opened.replacement && !cuts) this.#reopen(opened, madeBy());
      else opened = void this.#finishFile(status.identity);
    }
    opened ??= status.size ? this.#open(place, status, madeBy) : undefined;
    return opened && cuts && status.size ? this.#beforeResizing(opened, status, madeBy()) : undefined;
  }

  /** A safe save may open its temporary file again, only to sync it. */
  #reopen(opened: Opened, opener: MadeBy): void {
    if (opened.earlier) this.#finished.push(opened.earlier);
    Object.assign(opened, { path: opener.path, opener, earlier: resultOf(opened), replacement: undefined });
  }

  #open(place: Place, status: FileStatus, madeBy: () => MadeBy): Opened | undefined {
    const fd = this.#openComplete(place);
    if (fd === undefined) return undefined;
    const opener = madeBy(), opened = { path: opener.path, fd, opener };
    this.#opened.set(status.identity, opened);
    return opened;
  }

  /** A file that its writer still has open is not yet anyone's data. */
  #openComplete(place: Place): number | undefined {
    const path = absolutePathOf(place),
      fd = NOT_FILES.test(path) || this.#listener.ignores(path) ? undefined : openIfAble(place);
    return fd !== undefined && this.#writers.has(fd, place.status!.identity) ? void close(fd) : fd;
  }

  #beforeOnDescriptor(thread: TracedThread, request: Request, op: Op): AfterCall | undefined {
    const versions = this.#versions, { fd } = request.target;
    if (!this.#opened.size && op !== "fsync" && !versions.hasSynced) return undefined;
    const status = tryStat(BY_PATH, thread.pathTo(fd), true);
    if (typeof status === "number" || status.kind !== "file") return undefined;
    const opened = this.#opened.get(status.identity),
      by = (): MadeBy => this.#madeBy(thread, request, op, opened!.path);
    if (op === "fsync") {
      versions.noteSynced(status);
      if (opened?.replacement && !opened.replacement.isFull) opened.replacement.addSync(by());
      return undefined;
    }
    if (op === "write") versions.noteWrite(thread, request, status);
    if (!opened || opened.replacement?.isFull) return undefined;
    if (op === "truncate") return this.#beforeResizing(opened, status, by());
    const { position = 0, flags = 0 } = thread.describe(fd),
      from = flags & O_APPEND ? status.size : request.offset ?? position;
    if (!opened.replacement && from >= status.size) return undefined;
    const writer = by(), replacement = this.#replacementOf(opened, status, writer);
    const old = replacement?.oldBytes(opened.fd, [from, from + (request.length ?? status.size)]);
    return replacement &&
      this.#whileOpened(
        opened,
        status,
        (result) => result > 0 && replacement.addWrite(writer, opened.fd, [from, from + result], old),
      );
  }

  #beforeResizing(opened: Opened, status: FileStatus, by: MadeBy): AfterCall | undefined {
    const isFirst = !opened.replacement, replacement = this.#replacementOf(opened, status, by);
    return replacement && this.#whileOpened(opened, status, () => {
      const { size } = statOpen(opened.fd);
      if (isFirst && size >= status.size) opened.replacement = undefined;
      else replacement.addResize(by, size);
    });
  }

  /** Another thread's call may have finished it meanwhile, and closed its descriptor. */
  #whileOpened(opened: Opened, { identity }: FileStatus, after: (result: number) => unknown): AfterCall {
    return (result) => void (result >= 0 && this.#opened.get(identity) === opened && after(result));
  }

  #replacementOf(opened: Opened, status: FileStatus, by: MadeBy): Replacement | undefined {
    if (opened.replacement) return opened.replacement;
    // Where a runtime has no line for a write, the open that it went through is the place to mend.
    const hasLine = by.stack?.source || !opened.opener.stack?.source;
    const replacement = this.#start(opened.path, opened.fd, status, hasLine ? by : opened.opener);
    if (!replacement) return void this.#finishFile(status.identity);
    return opened.replacement = this.#withCopy(replacement, status);
  }

  #start(path: Bytes, fd: number, status: FileStatus, origin: MadeBy): Replacement | undefined {
    const drafted = draftedPath(path);
    if (drafted && typeof tryStat(BY_PATH, drafted) === "object") return undefined;
    const replacement = new Replacement(path, fd, status, origin, this.#versions.wasRead(status));
    return this.#listener.ignores(path, replacement.old) ? undefined : replacement;
  }

  #withCopy(replacement: Replacement, { size }: FileStatus): Replacement {
    const { path, old } = replacement;
    const ending = BACKUP_ENDINGS.find((ending) => {
      const status = tryStat(BY_PATH, path + ending);
      const fd = typeof status === "object" && status.kind === "file" && status.size === size
        ? tryOpen(BY_PATH, path + ending, Open.READ)
        : -1;
      return fd >= 0 && closing(fd, () => sameBytes(sampleOfStart(fd, size), old));
    });
    if (ending) replacement.addCopy(baseName(path) + ending);
    return replacement;
  }

  #beforeRemoval(place: Place, madeBy: () => MadeBy): AfterCall | undefined {
    const { status } = place;
    if (status?.kind !== "file") return undefined;
    const unfinished = this.#opened.get(status.identity)?.replacement;
    if (unfinished && madeBy().op === "unlink") unfinished.removedBy = madeBy();
    this.#finishFile(status.identity);
    const fd = status.size ? this.#openComplete(place) : undefined;
    const replacement = fd === undefined
      ? undefined
      : closing(fd, () => this.#start(madeBy().path, fd, status, madeBy()));
    // Most removals are for good, and are not worth a second stop. One that fails leaves no name to create.
    replacement?.addRemoval(madeBy());
    if (replacement) this.#removed.set(place, replacement);
  }

  #beforeNaming(request: Request, [source, target]: Place[], madeBy: () => MadeBy): AfterCall | undefined {
    const { status: moved } = source, { status: old } = target;
    if (moved?.kind !== "file" || moved.identity === old?.identity) return undefined;
    const isRename = request.action === "rename", isSynced = this.#versions.isSynced(moved);
    const isBeside = source.parent?.identity === target.parent?.identity;
    if (isRename && isBeside && isRotation(source.name, target.name)) this.#removed.delete(target);
    if (isRename && isBeside && isSetAside(source.name, target.name)) return this.#beforeRemoval(source, madeBy);
    // A file that is written and then renamed is a temporary one, even where an earlier run left it there.
    const temporary = isRename && this.#opened.get(moved.identity);
    if (temporary && temporary.opener.process.pid === madeBy().process.pid) {
      if (old || !temporary.replacement?.wasRead) temporary.replacement = undefined;
      if (old || !temporary.earlier?.recording.firstReads?.size) temporary.earlier = undefined;
    }
    if (isRename) this.#finishFile(moved.identity);
    if (!old) return this.#resuming(target, madeBy, isSynced);
    if (!isRename || old.kind !== "file" || !old.size) return undefined;
    this.#finishFile(old.identity);
    const fd = this.#openComplete(target);
    const replacement = fd === undefined ? undefined : closing(fd, () => this.#start(madeBy().to!, fd, old, madeBy()));
    return replacement && (() => this.#addArrival(replacement, target, madeBy(), isSynced));
  }

  #resuming(place: Place, madeBy: () => MadeBy, isSynced: boolean): AfterCall | undefined {
    const replacement = this.#removed.get(place);
    if (!replacement || dirname(replacement.path) !== dirname(absolutePathOf(place))) return undefined;
    const by = madeBy();
    return () => {
      if (!this.#removed.delete(place)) return;
      replacement.resumedBy = by;
      this.#addArrival(replacement, place, by, isSynced);
    };
  }

  #addArrival(replacement: Replacement, place: Place, by: MadeBy, isSynced: boolean): void {
    const fd = openIfAble(place);
    if (fd === undefined) return;
    replacement.addArrival(by, fd, isSynced);
    const { identity } = statOpen(fd);
    this.#finishFile(identity);
    this.#opened.set(identity, { path: replacement.path, fd, opener: by, replacement });
    if (by.op !== "open" && !this.#writers.has(fd, identity)) this.#finishFile(identity);
  }

  #finishFile(identity: string): void {
    const opened = this.#opened.get(identity);
    if (this.#opened.delete(identity)) this.#finish(opened!);
  }

  #finish(opened: Opened): void {
    for (const replaced of [opened.earlier, closing(opened.fd, () => resultOf(opened))]) {
      if (replaced) this.#finished.push(replaced);
    }
  }

  #madeBy(thread: TracedThread, request: Request, op: Op, path: Bytes, to?: Bytes): MadeBy {
    return { op, path, to, function: request.function, ...this.#origins.of(thread, madeCall(op, request)) };
  }
}

function resultOf({ fd, replacement }: Opened): Replaced | undefined {
  return replacement?.hasCalls ? tolerating(() => replacement.finish(fd)) : undefined;
}

/** Unlike the explorer, it changes no mode to get at a file. */
function openIfAble({ directory, name, follow }: Place): number | undefined {
  const fd = tryOpen(directory, name, Open.READ | (follow ? Open.FOLLOW : 0));
  return fd < 0 ? undefined : fd;
}
