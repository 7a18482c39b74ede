// A state from the moment that it is locked until it is given back, whichever back end holds its bytes.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { errorText, SystemError } from "../../ffi/errno.ts";
import { stat } from "../../ffi/files.ts";
import { diffTrees } from "../journal/tree/diff.ts";
import { subtree } from "../journal/tree/subtree.ts";
import type { InodeId, Tree } from "../journal/tree/tree.ts";
import { below } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import type { Interruptible, TimeSlicer } from "../support/time_slicer.ts";
import { quoted } from "../support/words.ts";
import type { BackupStore } from "./backup/backup_store.ts";
import type { Backup } from "./backup/manifest.ts";
import { RescuedFiles } from "./backup/rescued_files.ts";
import { CopyArea } from "./copy_area.ts";
import { atPath, canRecreate } from "./disk/access.ts";
import { type Baseline, readChanges } from "./disk/read_changes.ts";
import { identitiesOnDisk, readTree, type Snapshot } from "./disk/read_tree.ts";
import { Spool } from "./disk/stores.ts";
import type { Writing, Written } from "./disk/write_tree.ts";
import { InPlace } from "./in_place.ts";
import { holdsAnything, makeStateDirectory, missingDirectories, refuseNonDirectory } from "./isolation.ts";
import { MountProbe } from "./mount_probe.ts";
import { Originals } from "./originals.ts";
import { OutsideFiles } from "./outside_files.ts";
import { OwnWrites } from "./own_writes.ts";
import { obstacleToCopying, PrivateCopy } from "./private_copy.ts";
import type { Isolation, NeedsRealDirectory, StateDirectory } from "./state_directory.ts";
import { mountPoints, mountsAbove } from "./unsafe_states.ts";
import { lockWithStore, notRestored, restoreEarlierRuns } from "./waiting_backups.ts";
import { Watchdog } from "./watchdog.ts";

export interface Holding {
  lasting: string;
  work: string;
  keeperPath: string;
  /** Default: a private copy of a state that holds anything, where there can be one. */
  isolation?: Isolation;
  /** Holds every copy but that of the state as it was found. */
  spool: Spool;
  slicer: TimeSlicer;
  warn(warning: string): void;
  /** Called before a command changes an old file outside the state. To prevent that, it throws. */
  beforeOutsideChange?(): void;
  /** `cause` is why it is not the private copy, as a clause. */
  onIsolation?(isolation: Isolation, cause?: string): void;
  /** Once everything is back: the paths outside the state that were put back, and those that the operation made. */
  onOutside?(restored: Bytes[], made: Bytes[]): void;
}

export class HeldState {
  readonly path: string;
  /** Where the commands see it. */
  readonly root: Bytes;
  readonly outside: OutsideFiles;
  readonly rescued: RescuedFiles;
  /** Holds what setup, checks and recovery write, until the state is next rewritten. */
  readonly commandSpool: Spool;
  /** Only in place. */
  ownWrites?: OwnWrites;
  readonly #holding: Holding;
  readonly #store: BackupStore;
  readonly #watchdog: Watchdog;
  readonly #mountProbe: MountProbe;
  readonly #originals: Originals;
  readonly #foundSpool: Spool;
  readonly #since = Date.now();
  #directory?: StateDirectory;
  #area?: CopyArea;
  #backup?: Backup;
  /** The state as it was found, where nothing has changed it yet. */
  #untouched?: Snapshot;
  /** What the last writing, reading or watched command left there, and whether its links to the outside are real. */
  #onDisk!: { tree: Tree; isLinked: boolean };
  /** The last tree that was written, and the last that has bytes in the commands' spool. */
  #written?: Tree;
  #leftByCommand?: Tree;

  private constructor(store: BackupStore, holding: Holding, watchdog: Watchdog, mountProbe: MountProbe) {
    this.path = store.state;
    this.root = fromText(this.path);
    this.#store = store;
    this.#holding = holding;
    this.rescued = new RescuedFiles(holding.lasting);
    this.outside = new OutsideFiles(store, this.rescued, holding.beforeOutsideChange);
    this.#originals = new Originals(this.outside);
    this.#foundSpool = Spool.temporary(store.directory);
    this.commandSpool = Spool.temporary(holding.work);
    this.#mountProbe = mountProbe;
    this.#watchdog = watchdog;
  }

  /** Runs `use` on a state that exists, and then leaves everything as it was found, whatever happened. */
  static async during<T>(path: string, holding: Holding, use: (state: HeldState) => Promise<T>): Promise<T> {
    const { store, unlock } = await lockWithStore(holding.lasting, path);
    const watchdog = new Watchdog(), mountProbe = new MountProbe(holding.keeperPath, holding.work);
    try {
      watchdog.start(holding.keeperPath, holding.lasting, store.state);
      if (holding.isolation !== "in-place") mountProbe.start();
      await restoreEarlierRuns(store, holding.lasting, holding.warn);
      refuseNonDirectory(path);
      const state = new HeldState(store, holding, watchdog, mountProbe);
      watchdog.awaitStart();
      try {
        store.noteTemporaryPlace();
        await state.#isolate();
        return await use(state);
      } finally {
        state.#giveBack();
      }
    } finally {
      watchdog.dismiss();
      mountProbe.close();
      unlock();
      watchdog.close();
    }
  }

  get directory(): StateDirectory {
    return this.#directory!;
  }

  get storage(): Bytes {
    return this.directory.storage;
  }

  /** For each keeper to hold open. */
  get watchdog(): number | undefined {
    return this.#watchdog.descriptor;
  }

  /** What is on disk now. Which file is which is looked up only when it is asked for. */
  get snapshot(): Snapshot {
    const { tree } = this.#onDisk, { storage } = this.directory;
    return {
      tree,
      get known() {
        return identitiesOnDisk(storage, tree);
      },
    };
  }

  /** A command that was followed call by call has left this on disk. */
  noteLeftByCommand(tree: Tree): void {
    this.#onDisk.tree = this.#leftByCommand = tree;
  }

  /** Reads the disk. Bytes that `like` has are not copied again. */
  read(like: Tree, baseline?: Baseline): Promise<Snapshot> {
    return this.#read(readChanges(this.storage, this.#holding.spool, like, baseline));
  }

  /** Reads the disk as a state that runs will start from. */
  async readStart(mayHaveChanged = true): Promise<Snapshot> {
    if (!mayHaveChanged && this.#untouched) return this.#untouched;
    const finder = this.#originals.finder(), options = { like: this.#written, found: finder.found };
    const snapshot = await this.#read(readTree(this.storage, this.#holding.spool, options));
    const kind = snapshot.tree.lookup("")?.kind ?? "directory";
    if (kind !== "directory") throw replacedBySetup(this.path, kind);
    finder.pin(snapshot.tree, this.directory);
    return snapshot;
  }

  /** Puts a tree on disk for a check. Files are private copies, so that a check cannot reach outside through them. */
  show(tree: Tree, writing: Writing = {}): Written {
    // The kernel may refuse to link another user's file back, so that one stays.
    return this.#write(tree, false, {
      ...writing,
      originalOf: ({ id, kind, attributes }) =>
        kind === "socket" || !canRecreate(attributes) ? this.#originals.byId.get(id) : undefined,
    });
  }

  /** Puts a starting state on disk for the operation, with its links to the outside. */
  reset(tree: Tree): Snapshot {
    return this.#reset(tree).snapshot;
  }

  /** The same in a copy for one of several jobs, which has no such links. */
  resetCopy(copy: PrivateCopy, tree: Tree): Snapshot {
    const known = new Map<string, InodeId>();
    copy.write(tree, { isExact: true, visited: identifying(known) });
    return { tree, known };
  }

  empty(): void {
    const { tree } = this.#onDisk, root = tree.lookup("")!;
    this.show(subtree(tree, { ...root, entries: undefined }));
  }

  /** Keeps every file that differs from `start`, after a run whose changes outside were not all seen. */
  async keepChangesSince(start: Tree): Promise<void> {
    const { tree } = await this.read(start);
    for (const { path } of diffTrees(start, tree)) {
      const inode = tree.lookup(path);
      if (inode?.kind === "file") this.rescued.keep("unseen", path, inode);
    }
  }

  /** One more copy, for checks that run side by side; or why there can be none. */
  copyFor(tree: Tree): PrivateCopy | string {
    const { directory } = this, isCopy = directory.isolation === "private-copy";
    const area = obstacleToCopying(tree) ?? (isCopy ? directory.area : this.#copyArea());
    return typeof area === "string" ? area : new PrivateCopy(area, this.root, isCopy ? directory.real : undefined);
  }

  /** Puts the state as it was before a command that was cut short, and in the real directory from now on. */
  async startOver({ message }: NeedsRealDirectory): Promise<void> {
    const { tree, isLinked } = this.#onDisk;
    if (this.directory.isolation === "private-copy") {
      await this.#goInPlace(message, true);
      this.#originals.replaceStandIns();
    }
    if (isLinked) this.reset(tree);
    else this.show(tree);
  }

  async #isolate(): Promise<void> {
    const { isolation } = this.#holding;
    if (isolation === "in-place" || (!isolation && !holdsAnything(this.root))) return await this.#goInPlace();
    const made = missingDirectories(this.path);
    if (made.length) this.#store.noteLeftovers({ made });
    makeStateDirectory(this.path);
    const area = this.#copyArea();
    if (typeof area === "string") return await this.#goInPlace(area);
    const obstacle = await this.#copyInto(area);
    if (obstacle) await this.#goInPlace(obstacle, true);
  }

  /** It is removed even where this process is killed. */
  makeTemporaryDirectory(): string {
    return this.#store.makeTemporaryDirectory();
  }

  /** Returns why there can be none. */
  #copyArea(): CopyArea | string {
    const { work, lasting } = this.#holding;
    const area = this.#area ?? this.#mountProbe.obstacle() ??
      CopyArea.make(this.#store, [work, lasting]);
    if (typeof area === "object") this.#area = area;
    return area ?? "the state's file system has no other place that you may write to";
  }

  /** Returns why the copy would not be faithful. */
  async #copyInto(area: CopyArea): Promise<string | undefined> {
    const finder = this.#originals.finder(), copy = new PrivateCopy(area, this.root);
    const done = await copy.readReal(this.#foundSpool, this.#holding.slicer, finder.found), { tree } = copy.real!;
    const obstacle = obstacleToCopying(tree) ?? this.#finishCopy(copy, done);
    if (obstacle) return copy.discard(), obstacle;
    finder.standIn(tree, copy);
    this.#holding.onIsolation?.("private-copy");
  }

  #finishCopy(copy: PrivateCopy, done: ReadonlyMap<InodeId, string>): string | undefined {
    this.#directory = copy;
    try {
      const { snapshot, written: { inexact: [inexact] } } = this.#reset(copy.real!.tree, done);
      if (inexact !== undefined) {
        return `the attributes of ${quoted(below(copy.storage, inexact) || ".")} cannot be copied`;
      }
      this.#untouched = snapshot;
    } catch (error) {
      if (!(error instanceof Refusal && error.cause instanceof SystemError)) throw error;
      return `the copy could not be written (${errorText(error.cause.errno)})`;
    }
  }

  async #goInPlace(cause?: string, warns = false): Promise<void> {
    const { isolation, warn, slicer, onIsolation } = this.#holding, store = this.#store;
    if (isolation === "private-copy") throw noPrivateCopy(cause!);
    if (warns) warn(`The real directory was used in place of a private copy, since ${cause}`);
    onIsolation?.("in-place", cause);
    refuseNonDirectory(this.path);
    const finder = this.#originals.finder(), madeParents = missingDirectories(this.path).slice(0, -1);
    const found = await slicer.run(readTree(this.root, store.spool, { found: finder.found }));
    const isSaved = (identity: string): boolean => this.outside.hasSaved(identity);
    const ownership = this.ownWrites = new OwnWrites(this.root, found, this.#since, isSaved);
    const isShared = !!found.tree.lookup("")?.entries?.size;
    const directory = new InPlace(this.path, store, { ownership, rescued: this.rescued, cause: "foreign", isShared });
    finder.pin(found.tree, directory);
    const mount = mountsAbove(this.path, mountPoints()).filter((mount) => mount !== "/").at(-1);
    const backup = { tree: found.tree, originals: this.#originals.byId, madeParents, mount };
    store.save(backup);
    [this.#backup, this.#directory] = [backup, directory];
    makeStateDirectory(this.path);
    this.#untouched = found.tree.lookup("") ? found : await slicer.run(readTree(this.root, this.#holding.spool));
    this.#onDisk = { tree: this.#written = this.#untouched.tree, isLinked: true };
  }

  async #read(reading: Interruptible<Snapshot>): Promise<Snapshot> {
    const { directory } = this;
    if (directory.isolation === "in-place") directory.refuseDetours();
    const snapshot = await this.#holding.slicer.run(reading);
    this.#rescueForeign(snapshot);
    this.#onDisk.tree = snapshot.tree;
    return snapshot;
  }

  #reset(tree: Tree, done?: ReadonlyMap<InodeId, string>): { snapshot: Snapshot; written: Written } {
    const known = new Map<string, InodeId>();
    for (const [id, identity] of done ?? []) known.set(identity, id);
    const written = this.#write(tree, true, {
      done,
      isExact: true,
      originalOf: (inode) => this.#originals.byId.get(inode.id),
      visited: identifying(known),
    });
    return { snapshot: { tree, known }, written };
  }

  #write(tree: Tree, isLinked: boolean, writing: Writing): Written {
    const written = this.directory.write(tree, writing);
    [this.#onDisk, this.#untouched] = [{ tree, isLinked }, undefined];
    if (tree === this.#leftByCommand) return written;
    this.#written = tree;
    this.ownWrites?.forgetCommands();
    this.commandSpool.close();
    return written;
  }

  /** What has been read becomes part of worlds, which commands then overwrite. */
  #rescueForeign(snapshot: Snapshot): void {
    const { ownWrites, directory } = this, { tree } = snapshot;
    if (!ownWrites || directory.isolation !== "in-place") return;
    for (const [identity, id] of snapshot.known) {
      const inode = tree.get(id);
      if (inode.kind !== "file" && inode.kind !== "symlink") continue;
      if (!ownWrites.knows(identity, inode)) {
        atPath(this.root, tree.pathsOf(id)[0], (entry) => {
          const status = stat(entry.directory, entry.name);
          if (!status || ownWrites.isForeign(entry, status, inode)) directory.rescue(entry, inode);
        });
      }
      ownWrites.adopt(identity, inode);
    }
  }

  #giveBack(): void {
    const { warn, onOutside } = this.#holding, directory = this.#directory;
    try {
      try {
        this.outside.putBackAll();
      } finally {
        if (directory?.isolation === "in-place") {
          directory.restore(this.#backup!, this.#since).forEach((one) => warn(one));
        }
      }
      this.rescued.persist();
      this.#store.clear();
    } catch (error) {
      throw notRestored(this.#store, error);
    } finally {
      this.#foundSpool.close();
      this.commandSpool.close();
      this.rescued.warnings.forEach((warning) => warn(warning));
      onOutside?.([...this.outside.restored].sort(), this.outside.made.ofOperation);
    }
  }
}

function identifying(known: Snapshot["known"]): Writing["visited"] {
  return (_, inode, entry) => known.set(stat(entry.directory, entry.name)?.identity ?? "", inode.id);
}

function noPrivateCopy(cause: string): Refusal {
  return new Refusal(
    "environment",
    `--private-copy demands a copy of the state, and there can be none, since ${cause}`,
    "Remove that cause; or drop the flag, and Sideeye backs the real directory up and works there.",
  );
}

function replacedBySetup(state: string, kind: string): Refusal {
  return new Refusal(
    "define_invalid",
    `The setup replaced the state "${state}" with a ${kind}`,
    "Have it fill that directory instead; or name as the state the directory that holds the files under test.",
  );
}
