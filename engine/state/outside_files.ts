// Files outside the state that were there before a command changed them. Each is saved before the first call that would
// change it. What the operation changed is put back before it runs again, and what another command moved into the
// state is put back at the end.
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
import { entryAt, readTree } from "./disk/read_tree.ts";
import { MadeFiles, type Run } from "./made_files.ts";
import { isFileError } from "./state_directory.ts";

/** `open` empties or resizes the file, or is followed by writes that are not seen. After `map`, the file changes at no call. */
export type Change = "open" | "write" | "attributes" | "map" | "remove" | "move";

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
  /** Removed by a command that has not written to the state, so perhaps not moved there. */
  isProvisional: boolean;
}

export class OutsideFiles {
  readonly made = new MadeFiles();
  /** By identity. */
  readonly linked = new Map<string, LinkedFile>();
  /** The paths that were put back. */
  readonly restored = new Set<Bytes>();
  readonly #store: BackupStore;
  readonly #rescued: RescuedFiles;
  /** Oldest first. */
  readonly #tracked = new Map<string, Tracked>();
  /** What each file held when it was last saved, which need not be stored twice. */
  readonly #earlier = new Map<string, Tree>();
  readonly #identities = new Set<string>();
  readonly #parents = new Set<Bytes>();
  #hasOperationFiles = false;

  constructor(store: BackupStore, rescued: RescuedFiles) {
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

  holdsSaved(directory: Bytes): boolean {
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

  beforeChanging(run: Run, path: Bytes, status: FileStatus, change: Change): AfterCall | undefined {
    const extent = status.kind === "directory" && change !== "move" ? "entry" : "whole";
    // A directory that moves takes along what it holds, and an entry alone does not save that.
    const needsWhole = status.kind === "directory" && change === "move";
    const tracked = this.#tracked.get(keyOf(run, "whole", path)) ??
      (needsWhole ? undefined : this.#tracked.get(keyOf(run, "entry", path)));
    return this.#touch(run, tracked ?? this.#save(run, { path, extent }, status, change), status, change);
  }

  beforeChangingLinked(run: Run, status: FileStatus, change: Change): AfterCall | undefined {
    const linked = this.linked.get(status.identity);
    if (!linked) return undefined;
    const tracked = this.#tracked.get(keyOf(run, "inode", status.identity));
    return this.#touch(run, tracked ?? this.#save(run, { ...linked, extent: "inode" }, status, change), status, change);
  }

  endRun(run: Run, hasWrittenState: boolean): void {
    this.made.settle();
    for (const file of this.#tracked.values()) {
      if (file.run !== run) continue;
      file.isProvisional &&= !hasWrittenState;
      if (file.isShared) this.#drop(file);
      else {
        file.stamp = file.isMapped || file.expected === undefined ? stampOf(statusOf(file)) : file.expected;
        this.#store.outside.update(file);
      }
    }
  }

  /** For a run that was cut short. */
  putBackRun(run: Run): void {
    this.#putBack((file) => file.run === run);
  }

  putBackOperation(): void {
    for (const file of this.#tracked.values()) if (file.isProvisional) this.#drop(file);
    this.#putBack(({ run }) => run.isOperation);
  }

  putBackAll(): void {
    this.putBackOperation();
    this.#putBack(() => true);
  }

  #putBack(isDue: (file: Tracked) => boolean): void {
    const due = [...this.#tracked.values()].filter(isDue);
    try {
      const isCommands = (file: SavedFile): boolean => (file as Tracked).run.seesEnds;
      const restored = putBack(due, { rescued: this.#rescued, isCommands, trustsUnstamped: true });
      for (const { path, isStandIn } of restored as Tracked[]) if (!isStandIn) this.restored.add(path);
    } catch (error) {
      throw isFileError(error) ? cannotPutBack(error) : error;
    }
    for (const file of due) this.#drop(file);
  }

  /** Undefined where the call is bound to fail. */
  #save(
    run: Run,
    place: LinkedFile & Pick<SavedFile, "extent">,
    status: FileStatus,
    change: Change,
  ): Tracked | undefined {
    const { path, extent } = place, key = keyOf(run, extent, extent === "inode" ? status.identity : path);
    const { outside } = this.#store, entry = entryOf(place);
    try {
      let tree: Tree;
      if (extent === "entry") {
        tree = treeOf({ kind: "directory", attributes: attributesOf(status), content: new Content(), target: "" });
      } else if (extent === "inode") {
        tree = closing(openEntry(entry, Open.READ), (fd) => {
          const found = fileOnDisk(fd, status);
          return treeOf({ ...found, content: runToEnd(outside.spool.takeAll(found.content)) });
        });
      } else {
        const snapshot = runToEnd(readTree(path, outside.spool, { like: this.#earlier.get(key) }));
        this.#earlier.set(key, tree = snapshot.tree);
        for (const identity of snapshot.known.keys()) this.#identities.add(identity);
      }
      if (!tree.lookup("")) return undefined;
      const file: Tracked = {
        ...place,
        ...{ key, run, tree, identity: status.identity, oldSidecars: sidecarsOf(path) },
        ...{ expected: stampOf(status), wasWritten: false, isMapped: false, isShared: false },
        isProvisional: !run.isOperation && extent !== "inode",
      };
      if (outside.isEmpty) this.#store.persistName();
      outside.add(file);
      this.#tracked.set(key, file);
      this.#parents.add(dirname(path));
      this.#hasOperationFiles ||= run.isOperation && !place.isStandIn;
      return file;
    } catch (error) {
      if (!isFileError(error) && !(error instanceof Refusal)) throw error;
      const isForbidden = change !== "remove" && change !== "move" &&
        !tolerating(() => (close(openEntry(entry, Open.WRITE)), true));
      if (isForbidden) return undefined;
      throw cannotSave(path, error);
    }
  }

  #touch(run: Run, file: Tracked | undefined, status: FileStatus | undefined, change: Change): AfterCall | undefined {
    if (!file) return undefined;
    const expected = file.stamp ?? (file.isMapped ? undefined : file.expected);
    if (expected !== undefined && expected !== stampOf(status) && !file.isShared) {
      if (file.extent !== "entry") this.#rescued.keep("changed since", file.path, file.tree);
      file.isShared = true;
    }
    if (file.isShared) {
      // Two programs may add to one log. Anything else that the command does would destroy what the other wrote.
      if (change === "write" && file.stamp === undefined && status?.size) return undefined;
      this.#drop(file);
      const { path, extent, isStandIn } = file, pin = extent === "inode" ? file.pin : undefined;
      return status &&
        this.#touch(run, this.#save(run, { path, extent, pin, isStandIn }, status, change), status, change);
    }
    const needsPin = status?.identity === file.identity && status.kind === "file" && !file.pin &&
      (change === "remove" || (change === "move" && status.links > 1));
    const pin = needsPin ? this.#store.tryLink(entryAt(file.path)) : undefined;
    if (pin) file.pin = { path: pin };
    const wasWritten = file.wasWritten || (change !== "remove" && status?.identity === file.identity);
    const isNews = pin !== undefined || file.stamp !== undefined || wasWritten !== file.wasWritten;
    Object.assign(file, { run, wasWritten, stamp: undefined, expected: undefined });
    file.isMapped ||= change === "map";
    if (isNews) this.#store.outside.update(file);
    const moves = change === "move" && status?.kind === "directory";
    const affected = moves ? [...this.#tracked.values()].filter(({ path }) => isWithin(path, file.path)) : [file];
    for (const one of affected) one.expected = undefined;
    return () => affected.forEach((one) => one.expected = stampOf(statusOf(one)));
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
