// Files outside the state that were there before a command changed them. Each is saved before the first call that would
// change it. What the operation changed is put back before it runs again, and what another command moved into the
// state is put back at the end. The rest is that command's purpose, and is put back only if it has to start over.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, close, closing, type FileStatus, Open, remove, stat } from "../../ffi/files.ts";
import { Content } from "../journal/tree/content.ts";
import { treeOf } from "../journal/tree/subtree.ts";
import type { Tree } from "../journal/tree/tree.ts";
import { dirname, isWithin } from "../support/paths.ts";
import { messageOf, Refusal } from "../support/refusal.ts";
import { runToEnd } from "../support/time_slicer.ts";
import type { BackupStore } from "./backup/backup_store.ts";
import { type SavedFile, stampOf } from "./backup/outside_backup.ts";
import { databaseOf, entryOf, putBack, sidecarsOf, statusOf } from "./backup/put_back.ts";
import type { RescuedFiles } from "./backup/rescued_files.ts";
import { attributesOf, openEntry } from "./disk/access.ts";
import { fileOnDisk } from "./disk/leaf.ts";
import { entryAt, type Reading, readTree } from "./disk/read_tree.ts";
import { MadeFiles, type Run } from "./made_files.ts";
import { isFileError } from "./state_directory.ts";

/** `open` empties or resizes the file, or is followed by writes that are not seen. After `map`, the file changes at no call. */
export type Change = "open" | "write" | "attributes" | "map" | "remove" | "replace" | "move";

export const isRemoval = (change: Change): boolean => change === "remove" || change === "replace";

/** To be called once the call has returned. */
export type AfterCall = () => void;

/** A file of the state that has a name outside it too. */
export interface LinkedFile extends Pick<SavedFile, "path" | "pin"> {
  /** Its other name is only Sideeye's, and stands in for the real one. */
  isStandIn?: boolean;
}

interface Tracked extends SavedFile, LinkedFile {
  key: string;
  /** The last run that touched it. */
  run: Run;
  /** What that run's last call left. Undefined where that could not be seen. */
  expected?: string;
  isMapped: boolean;
  /** Another program writes to it as well, so it is left to them. */
  isShared: boolean;
  /** Changed by another command than the operation, and not known to have been moved into the state. */
  isProvisional: boolean;
  /** What shows that it has been, given a write to the state: nothing more, or that it has become smaller. */
  entersState?: "surely" | "if drained";
  wasRenamed?: boolean;
}

/** The most that is copied only so that a command could start over. */
const UNDO_BYTES = 256 * 2 ** 20;

export class OutsideFiles {
  readonly made = new MadeFiles();
  /** By identity. */
  readonly linked = new Map<string, LinkedFile>();
  /** The paths that were put back. */
  readonly restored = new Set<Bytes>();
  readonly #store: BackupStore;
  readonly #rescued: RescuedFiles;
  readonly #beforeChange?: () => void;
  /** Oldest first. */
  readonly #tracked = new Map<string, Tracked>();
  /** What each file held when it was last saved, which need not be stored twice. */
  readonly #earlier = new Map<string, Tree>();
  readonly #identities = new Set<string>();
  readonly #parents = new Set<Bytes>();
  /** The runs that changed something which was not saved. */
  readonly #irreversible = new WeakSet<Run>();
  #undoBytes = 0;
  #hasOperationFiles = false;

  constructor(store: BackupStore, rescued: RescuedFiles, beforeChange?: () => void) {
    this.#beforeChange = beforeChange;
    this.#store = store;
    this.#rescued = rescued;
  }

  /** Whether the operation has changed any old file outside. */
  get hasOperationFiles(): boolean {
    return this.#hasOperationFiles;
  }

  hasSaved(identity: string): boolean {
    return this.#identities.has(identity);
  }

  holdsMoved(directory: Bytes): boolean {
    return this.#parents.has(directory);
  }

  /** Nothing is at `path`, and a call is about to put something there. */
  beforeCreating(run: Run, path: Bytes, isWhole = false): AfterCall | undefined {
    const tracked = this.#tracked.get(keyOf(run, "whole", path)) ?? this.#tracked.get(keyOf(run, "entry", path));
    if (tracked) return this.#touch(run, tracked, undefined, "remove");
    // A command in a chroot or a namespace of its own may mean another place by that path.
    if (tolerating(() => stat(BY_PATH, path))) return undefined;
    this.made.add(path, run, isWhole);
    // A new write-ahead log changes what its database holds.
    const database = databaseOf(path), status = run.isOperation && tolerating(() => stat(BY_PATH, database));
    if (!status || status.kind !== "file" || this.made.isNewTo(run, database, status)) return undefined;
    return this.beforeChanging(run, database, status, "open");
  }

  beforeChanging(
    run: Run,
    path: Bytes,
    status: FileStatus,
    change: Change,
    mayEnterState = false,
  ): AfterCall | undefined {
    const extent = status.kind === "directory" && change !== "move" ? "entry" : "whole";
    // A directory that moves takes along what it holds, and an entry alone does not save that.
    const needsWhole = status.kind === "directory" && change === "move";
    const tracked = this.#tracked.get(keyOf(run, "whole", path)) ??
      (needsWhole ? undefined : this.#tracked.get(keyOf(run, "entry", path)));
    const file = tracked ?? this.#save(run, { path, extent }, status, change, run.isOperation || mayEnterState);
    return this.#touch(run, file, status, change, mayEnterState);
  }

  beforeChangingLinked(run: Run, status: FileStatus, change: Change): AfterCall | undefined {
    const linked = this.linked.get(status.identity);
    if (!linked) return undefined;
    const tracked = this.#tracked.get(keyOf(run, "inode", status.identity));
    return this.#touch(run, tracked ?? this.#save(run, { ...linked, extent: "inode" }, status, change), status, change);
  }

  endRun(run: Run, hasWrittenState: boolean): void {
    this.made.settle(run);
    for (const file of this.#tracked.values()) {
      if (file.run !== run) continue;
      if (file.isShared) {
        this.#drop(file);
        continue;
      }
      const status = statusOf(file), isDrained = (status?.size ?? -1) < file.tree.lookup("")!.content.size;
      file.stamp = file.isMapped || file.expected === undefined ? stampOf(status) : file.expected;
      this.#store.outside.update(file);
      if (hasWrittenState && (file.entersState === "surely" || (file.entersState && isDrained))) this.#noteMove(file);
    }
  }

  /** Takes back all that a run did outside, so that its command can start over. */
  undo(run: Run): void {
    if (this.#irreversible.has(run)) throw cannotUndo();
    this.#putBack((file) => file.run === run, false);
    this.made.removeThoseOf(run);
  }

  putBackOperation(): void {
    for (const file of this.#tracked.values()) if (file.isProvisional) this.#drop(file);
    this.#putBack(({ run }) => run.isOperation);
  }

  putBackAll(): void {
    try {
      this.putBackOperation();
    } finally {
      this.#putBack(({ run }) => !run.isOperation);
    }
  }

  /** A file that came by way of another name outside goes back to its first. */
  #noteMove(file: Tracked): void {
    const first =
      [...this.#tracked.values()].find((one) =>
        one.isProvisional && one.wasRenamed && one.identity === file.identity && !statusOf(one)
      ) ?? file;
    if (first !== file) this.#drop(file);
    first.isProvisional = false;
    this.#makeDurable(first);
  }

  #putBack(isDue: (file: Tracked) => boolean, isReported = true): void {
    const due = [...this.#tracked.values()].filter(isDue);
    try {
      // Whose a store through a mapping was cannot be seen, and the -shm file of SQLite holds no data.
      const isCommands = (file: SavedFile): boolean =>
        (file as Tracked).run.seesEnds && (!(file as Tracked).isMapped || file.path.endsWith("-shm"));
      const restored = putBack(due, { rescued: this.#rescued, isCommands, trustsUnstamped: true });
      for (const { path, isStandIn } of restored as Tracked[]) {
        if (isReported && !isStandIn && !this.made.isOfOperation(path)) this.restored.add(path);
      }
    } catch (error) {
      throw isFileError(error) ? cannotPutBack(error) : error;
    }
    for (const file of due) this.#drop(file);
  }

  #makeDurable(file: Tracked): void {
    const { outside } = this.#store;
    if (outside.has(file)) return;
    if (outside.isEmpty) this.#store.persistName();
    outside.add(file);
  }

  /** Undefined where the call is bound to fail. */
  #save(
    run: Run,
    place: LinkedFile & Pick<SavedFile, "extent">,
    status: FileStatus,
    change: Change,
    isNeeded = true,
  ): Tracked | undefined {
    this.#beforeChange?.();
    const { path, extent } = place, key = keyOf(run, extent, extent === "inode" ? status.identity : path);
    const { outside } = this.#store, entry = entryOf(place);
    const charge = ({ size }: FileStatus): void => {
      if (!isNeeded && (this.#undoBytes += size) > UNDO_BYTES) throw cannotUndo();
    };
    try {
      let tree: Tree;
      charge(status);
      if (extent === "entry") {
        tree = treeOf({ kind: "directory", attributes: attributesOf(status), content: new Content(), target: "" });
      } else if (extent === "inode") {
        tree = closing(openEntry(entry, Open.READ), (fd) => {
          const found = fileOnDisk(fd, status);
          return treeOf({ ...found, content: runToEnd(outside.spool.takeAll(found.content)) });
        });
      } else {
        const found: Reading["found"] = (_, inner, { path: at }) => at === path || charge(inner);
        const snapshot = runToEnd(readTree(path, outside.spool, { like: this.#earlier.get(key), found }));
        this.#earlier.set(key, tree = snapshot.tree);
        if (isNeeded) { for (const identity of snapshot.known.keys()) this.#identities.add(identity); }
      }
      if (!tree.lookup("")) return undefined;
      const file: Tracked = {
        ...place,
        ...{ key, run, tree, identity: status.identity, oldSidecars: sidecarsOf(path) },
        ...{ expected: stampOf(status), wasWritten: false, isMapped: false, isShared: false },
        isProvisional: !run.isOperation && extent !== "inode",
      };
      if (isNeeded) this.#makeDurable(file);
      this.#tracked.set(key, file);
      this.#hasOperationFiles ||= run.isOperation && !place.isStandIn;
      return file;
    } catch (error) {
      if (!isFileError(error) && !(error instanceof Refusal)) throw error;
      const isForbidden = !isRemoval(change) && change !== "move" &&
        !tolerating(() => (close(openEntry(entry, Open.WRITE)), true));
      if (isForbidden) return undefined;
      if (isNeeded) throw cannotSave(path, error);
      this.#irreversible.add(run);
    }
  }

  #touch(
    run: Run,
    file: Tracked | undefined,
    status: FileStatus | undefined,
    change: Change,
    mayEnterState = false,
  ): AfterCall | undefined {
    if (!file) return undefined;
    this.#detectOtherWriter(file, status);
    if (file.isShared) {
      // Two programs may add to one log. Anything else that the command does would destroy what the other wrote.
      if (change === "write" && file.stamp === undefined && status?.size) return undefined;
      this.#drop(file);
      const { path, extent, isStandIn } = file, pin = extent === "inode" ? file.pin : undefined;
      const isNeeded = run.isOperation || mayEnterState || extent === "inode";
      const fresh = status && this.#save(run, { path, extent, pin, isStandIn }, status, change, isNeeded);
      return this.#touch(run, fresh, status, change, mayEnterState);
    }
    if (mayEnterState) {
      file.entersState = change === "remove" || change === "move" ? "surely" : file.entersState ?? "if drained";
      this.#parents.add(dirname(file.path));
      this.#makeDurable(file);
    }
    const isSame = status?.identity === file.identity;
    const needsPin = isSame && status.kind === "file" && !file.pin && this.#store.outside.has(file) &&
      (isRemoval(change) || (change === "move" && status.links > 1));
    const pin = needsPin ? this.#store.tryLink(entryAt(file.path)) : undefined;
    if (pin) file.pin = { path: pin };
    const wasWritten = file.wasWritten || (!isRemoval(change) && isSame);
    const isNews = pin !== undefined || file.stamp !== undefined || wasWritten !== file.wasWritten;
    Object.assign(file, { run, wasWritten, stamp: undefined, expected: undefined });
    file.isMapped ||= change === "map";
    file.wasRenamed ||= change === "move";
    if (isNews) this.#store.outside.update(file);
    const moves = change === "move" && status?.kind === "directory";
    const affected = moves ? [...this.#tracked.values()].filter(({ path }) => isWithin(path, file.path)) : [file];
    for (const one of affected) one.expected = undefined;
    return () => affected.forEach((one) => one.expected = stampOf(statusOf(one)));
  }

  #detectOtherWriter(file: Tracked, status: FileStatus | undefined): void {
    const expected = file.stamp ?? (file.isMapped ? undefined : file.expected);
    if (file.isShared || expected === undefined || expected === stampOf(status)) return;
    const isDueBack = !file.isProvisional || (file.entersState === "surely" && file.stamp === undefined);
    if (isDueBack && file.extent !== "entry") this.#rescued.keep("changed since", file.path, file.tree);
    file.isShared = true;
  }

  #drop(file: Tracked): void {
    this.#tracked.delete(file.key);
    this.#store.outside.drop(file);
    // Programs treat a file with two names differently.
    if (file.pin && file.extent !== "inode") tolerating(() => remove(BY_PATH, file.pin!.path));
  }
}

function keyOf({ isOperation }: Run, extent: SavedFile["extent"], name: string): string {
  return `${isOperation} ${extent} ${name}`;
}

function cannotSave(path: Bytes, error: unknown): Refusal {
  return new Refusal(
    "state_unsnapshotable",
    `A command was stopped before it changed "${
      toText(path)
    }", outside the state, since that could not be saved first. ` +
      messageOf(error),
    "Free some space under XDG_STATE_HOME; or point the program away from that file, for example with [define] env.",
  );
}

function cannotPutBack(error: unknown): Refusal {
  return new Refusal(
    "state_rewrite_failed",
    `Cannot put back a file outside the state (${messageOf(error)})`,
    'Remove that cause, and run "sideeye restore".',
  );
}

function cannotUndo(): Refusal {
  return new Refusal(
    "environment",
    "A command has to start over, but what it had changed outside the state was too much to save and take back",
    "Look at what it left, and run again with --in-place, where it is not interrupted.",
  );
}
