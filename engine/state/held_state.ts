// A state directory from the moment that it is locked and backed up until it is given back.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { birthTime, type FileStatus, stat } from "../../ffi/files.ts";
import type { Pace } from "../pace.ts";
import { dirname } from "../paths.ts";
import { messageOf, Refusal } from "../refusal.ts";
import type { Inode, InodeId, Tree } from "../tree/tree.ts";
import { count, some } from "../words.ts";
import { subtree } from "./keepsakes.ts";
import type { Backup } from "./manifest.ts";
import { lstatIfPresent } from "./places.ts";
import { type Entry, readTree, type Snapshot } from "./read_tree.ts";
import { StateDirectory } from "./state_directory.ts";
import type { Spool } from "./stores.ts";
import { Vault } from "./vault.ts";
import type { Original, Writing, Written } from "./write_tree.ts";

export interface Holding {
  lasting: string;
  /** Holds every copy but the backup. */
  spool: Spool;
  pace: Pace;
  warn(warning: string): void;
}

/** File times come from a clock that lags by a tick. */
const CLOCK_TICK_MILLISECONDS = 10;

export class HeldState {
  readonly path: string;
  readonly root: Bytes;
  readonly #holding: Holding;
  readonly #vault: Vault;
  readonly #directory: StateDirectory;
  readonly #since = Date.now();
  readonly #originals = new Map<InodeId, Original>();
  /** Files that are in the backup, or already kept. */
  readonly #safe = new Set<string>();
  #backup?: Backup;

  private constructor(path: string, vault: Vault, holding: Holding) {
    this.path = path;
    this.#vault = vault;
    this.#holding = holding;
    this.#directory = new StateDirectory(
      path,
      holding.lasting,
      holding.spool,
      (...file) => this.#cameFromOutside(...file),
    );
    this.root = this.#directory.root;
  }

  /** Runs `use` on a state that exists, and then puts it back as it was found, whatever happened. */
  static async during<T>(path: string, holding: Holding, use: (state: HeldState) => Promise<T>): Promise<T> {
    const vault = await Vault.lock(holding.lasting, path);
    try {
      for (const other of vault.overlappingStates()) {
        const otherVault = await Vault.lock(holding.lasting, other);
        try {
          restoreAfterKill(otherVault, holding);
        } finally {
          otherVault.unlock();
        }
      }
      restoreAfterKill(vault, holding);
      const state = new HeldState(path, vault, holding);
      await state.#backUp();
      try {
        state.#create();
        return await use(state);
      } finally {
        state.#giveBack();
      }
    } finally {
      vault.unlock();
    }
  }

  /** Reads the disk. Bytes that `like` has are not copied again. */
  read(like: Tree): Promise<Snapshot> {
    return this.#holding.pace.run(readTree(this.root, this.#holding.spool, { like }));
  }

  /** Reads the disk as a state that runs will start from. */
  readStart(): Promise<Snapshot> {
    return this.#readPinning(this.#holding.spool, this.#backup!.tree);
  }

  /** Puts a tree on disk for a check. Files are private copies, so that a check cannot reach outside through them. */
  show(tree: Tree, writing: Writing = {}): Written {
    const originalOf = ({ id, kind }: Inode): Original | undefined =>
      kind === "socket" ? this.#originals.get(id) : undefined;
    return this.#directory.write(tree, { ...writing, originalOf });
  }

  /** Puts a starting state on disk for the operation, with its links to the outside. */
  reset(tree: Tree): Snapshot {
    const known = new Map<string, InodeId>();
    this.#directory.write(tree, {
      isExact: true,
      originalOf: (inode) => this.#originals.get(inode.id),
      visited: (_, inode, entry) => known.set(stat(entry.directory, entry.name)!.identity, inode.id),
    });
    return { tree, known };
  }

  empty(): void {
    const found = this.#backup!.tree, root = found.lookup("");
    if (root) this.show(subtree(found, { ...root, entries: undefined }));
  }

  /** Saves something that the operation moved in, before any world overwrites it. */
  keep(tree: Tree, inode: Inode, path: Bytes, identities: string[]): void {
    this.#directory.keepsakes.keep(tree, inode, path);
    for (const identity of identities) this.#safe.add(identity);
  }

  async #backUp(): Promise<void> {
    const status = lstatIfPresent(this.path);
    if (status && !status.isDirectory) {
      throw new Refusal(
        "define_invalid",
        `The state "${this.path}" is not a directory`,
        "Name the directory that holds the files under test.",
      );
    }
    const madeParents: string[] = [];
    for (let up = dirname(this.path); !lstatIfPresent(up); up = dirname(up)) madeParents.unshift(up);
    const { tree, known } = await this.#readPinning(this.#vault.spool);
    for (const identity of known.keys()) this.#safe.add(identity);
    this.#backup = { tree, originals: this.#originals, madeParents };
    this.#vault.save(this.#backup);
  }

  #create(): void {
    try {
      Deno.mkdirSync(this.path, { recursive: true });
    } catch (error) {
      throw new Refusal(
        "environment",
        `The state "${this.path}" cannot be created (${messageOf(error)})`,
        "Name a state in a directory that you may write to.",
      );
    }
  }

  async #readPinning(spool: Spool, like?: Tree): Promise<Snapshot> {
    const linked: { id: InodeId; status: FileStatus; path: Bytes }[] = [];
    const found = (id: InodeId, status: FileStatus, { path }: Entry): void => {
      if (status.kind === "socket" || (status.kind !== "directory" && status.links > 1)) {
        linked.push({ id, status, path });
      }
    };
    const snapshot = await this.#holding.pace.run(readTree(this.root, spool, { like, found }));
    const pinned = new Map([...this.#originals.values()].map((original) => [original.identity, original]));
    for (const { id, status: { kind, links, identity }, path } of linked) {
      if (kind !== "socket" && links <= snapshot.tree.get(id).slots.length) continue;
      this.#originals.set(id, pinned.get(identity) ?? this.#vault.pin(path, identity));
    }
    return snapshot;
  }

  /** Setup, checks and recovery are not watched, but a file older than this run can only have been moved in. */
  #cameFromOutside({ directory, name }: Entry, { identity }: FileStatus): boolean {
    if (this.#safe.has(identity)) return false;
    const isOlder = (birthTime(directory, name) || Infinity) < this.#since - CLOCK_TICK_MILLISECONDS;
    if (isOlder) this.#safe.add(identity);
    return isOlder;
  }

  #giveBack(): void {
    const { keepsakes } = this.#directory;
    try {
      this.#directory.restore(this.#backup!, this.#since).forEach((warning) => this.#holding.warn(warning));
      this.#vault.clear();
    } finally {
      if (keepsakes.directory) {
        const paths = some(keepsakes.paths.map((path) => toText(path) || "."));
        this.#holding.warn(`Moved into the state from outside, and kept in "${keepsakes.directory}": ${paths}`);
      }
    }
  }
}

/** Whoever has used the directory since may have put work in it, so everything that differs is kept. */
function restoreAfterKill(vault: Vault, { lasting, spool, warn }: Holding): void {
  const backup = vault.load();
  if (backup) {
    const directory = new StateDirectory(vault.state, lasting, spool, () => true), { keepsakes } = directory;
    directory.restore(backup, 0).forEach((warning) => warn(warning));
    warn(
      `An earlier run was killed, so "${vault.state}" was first put back as that run found it` +
        (keepsakes.directory
          ? `; the ${count(keepsakes.paths.length, "file")} displaced: "${keepsakes.directory}"`
          : ""),
    );
  }
  vault.clear();
}
