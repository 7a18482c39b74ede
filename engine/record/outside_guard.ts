// For one run of a command: which files outside the state are saved before a call changes them.
import type { Bytes } from "../../ffi/bytes.ts";
import type { FileStatus } from "../../ffi/files.ts";
import type { Run } from "../state/made_files.ts";
import { type AfterCall, type Change, isRemoval, type OutsideFiles } from "../state/outside_files.ts";

/** A name outside the state, and what it leads to now. */
export interface OutsideName {
  path: Bytes;
  status?: FileStatus;
  /** Saves what is there. `mayEnterState` says that its bytes may be on their way into the state. */
  save(change: Change, mayEnterState: boolean): AfterCall | undefined;
}

export class OutsideGuard {
  readonly #run: Run;
  readonly #outside: OutsideFiles;
  readonly #isCache: (path: Bytes) => boolean;
  /** By identity: the files that the command read or linked, and those whose writes need no further look. */
  readonly #read = new Set<string>();
  readonly #passed = new Set<string>();

  constructor(run: Run, outside: OutsideFiles, isCache: (path: Bytes) => boolean) {
    this.#run = run;
    this.#outside = outside;
    this.#isCache = isCache;
  }

  noteRead({ identity }: FileStatus): void {
    this.#read.add(identity);
  }

  hasPassed({ identity }: FileStatus): boolean {
    return this.#passed.has(identity);
  }

  beforeCreating(path: Bytes): AfterCall | undefined {
    // A new file may be given the number of one that is gone.
    this.#passed.clear();
    return this.#isCache(path) ? undefined : this.#outside.beforeCreating(this.#run, path);
  }

  beforeChanging({ path, save }: OutsideName, status: FileStatus, change: Change): AfterCall | undefined {
    const run = this.#run, outside = this.#outside;
    if (status.links > 1 && !isRemoval(change) && outside.linked.has(status.identity) && run.isOperation) {
      return outside.beforeChangingLinked(run, status, change);
    }
    if (!outside.made.isNewTo(run, path, status) && !this.#isCache(path)) {
      const wasRead = status.kind === "directory"
        ? outside.holdsMoved(path)
        : !run.seesReads || this.#read.has(status.identity);
      return save(change, wasRead && (isRemoval(change) || change === "open"));
    }
    if (change === "write") this.#passed.add(status.identity);
  }

  /** A write to the new name would change the old file too, and removing the old one would complete a move. */
  beforeLinking(path: Bytes, status: FileStatus): void {
    const run = this.#run, { linked, made } = this.#outside;
    this.noteRead(status);
    if (!run.isOperation || linked.has(status.identity) || this.#isCache(path)) return;
    if (!made.isNewTo(run, path, status)) linked.set(status.identity, { path });
  }

  /** For the name that a rename takes a file from. */
  beforeLeaving({ path, status, save }: OutsideName, entersState: boolean): AfterCall | undefined {
    if (this.#outside.made.isAllNewTo(this.#run, path, status)) return undefined;
    return entersState || !this.#isCache(path) ? save("move", entersState) : undefined;
  }

  /** For the name that a rename gives. `source` is the old name, unless that lies in the state. */
  beforeArriving(target: OutsideName, moved: FileStatus, source?: Bytes): AfterCall | undefined {
    const run = this.#run, outside = this.#outside, { path, status } = target;
    const isOld = source !== undefined && !outside.made.isAllNewTo(run, source, moved);
    const afterCall = status
      ? this.beforeChanging(target, status, "replace")
      : this.#isCache(path)
      ? undefined
      : outside.beforeCreating(run, path, moved.kind === "directory");
    // Only the operation's renames are always taken back, so any other leaves the file in need of saving.
    if (isOld && (!run.isOperation || this.#isCache(source))) outside.made.markAsOld(path);
    return afterCall;
  }
}
