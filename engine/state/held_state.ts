// A state directory from the moment that it is locked and backed up until it is given back.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { type FileStatus, stat } from "../../ffi/files.ts";
import type { Pace } from "../pace.ts";
import { below, dirname, isWithin } from "../paths.ts";
import { messageOf, Refusal } from "../refusal.ts";
import type { Inode, InodeId, Tree } from "../tree/tree.ts";
import { some } from "../words.ts";
import { atPath, canRecreate } from "./access.ts";
import { raiseBeacon } from "./beacon.ts";
import { mountPoints, mountsAbove } from "./guard.ts";
import { subtree } from "./keepsakes.ts";
import { restoreEarlierRuns } from "./late_restore.ts";
import type { Backup } from "./manifest.ts";
import { Arrivals, speaksOfMoving } from "./moved_in.ts";
import { lstatIfPresent, symlinkOnTheWay } from "./places.ts";
import { type Entry, type Reading, readTree, type Snapshot } from "./read_tree.ts";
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
  /** The setup that will run, and where: one that speaks of moving files has more of what it brings kept. */
  setup?: readonly string[];
  cwd?: string;
}

export class HeldState {
  readonly path: string;
  readonly root: Bytes;
  readonly #holding: Holding;
  readonly #vault: Vault;
  readonly #directory: StateDirectory;
  readonly #arrivals: Arrivals;
  readonly #originals = new Map<InodeId, Original>();
  #backup?: Backup;
  #asFound?: Snapshot;

  private constructor(vault: Vault, holding: Holding, arrivals: Arrivals) {
    this.path = vault.state;
    this.#vault = vault;
    this.#holding = holding;
    this.#arrivals = arrivals;
    this.#directory = new StateDirectory(
      vault,
      holding.lasting,
      (entry, status, survives) => !survives && arrivals.wasMovedIn(entry, status),
    );
    this.root = this.#directory.root;
  }

  /** Runs `use` on a state that exists, and then puts it back as it was found, whatever happened. */
  static async during<T>(path: string, holding: Holding, use: (state: HeldState) => Promise<T>): Promise<T> {
    const arrivals = new Arrivals(speaksOfMoving(holding.setup ?? [], holding.cwd ?? "."));
    const lowerBeacon = await raiseBeacon(path);
    let vault: Vault | undefined;
    try {
      vault = await Vault.lock(holding.lasting, path);
      await restoreEarlierRuns(vault, holding.lasting, holding.warn);
      const state = new HeldState(vault, holding, arrivals);
      await state.#backUp();
      try {
        await arrivals.settle();
        state.#create();
        return await use(state);
      } finally {
        state.#giveBack();
      }
    } finally {
      lowerBeacon();
      vault?.unlock();
    }
  }

  /** Reads the disk. Bytes that `like` has are not copied again. */
  read(like: Tree): Promise<Snapshot> {
    return this.#read(this.#holding.spool, { like });
  }

  /** Reads the disk as a state that runs will start from, and keeps what setup moved in before a run can change it. */
  async readStart(mayHaveChanged = true): Promise<Snapshot> {
    if (!mayHaveChanged && this.#asFound?.tree.lookup("")) return this.#arrivals.endSetup(), this.#asFound;
    const moved: { id: InodeId; path: Bytes; identity: string }[] = [];
    const snapshot = await this.#readPinning(this.#holding.spool, this.#backup!.tree, (id, status, entry) => {
      if (!this.#arrivals.wasMovedIn(entry, status)) return;
      moved.push({ id, path: below(this.root, entry.path), identity: status.identity });
    });
    let lastKept: Bytes | undefined;
    for (const { id, path, identity } of moved) {
      if (this.#originals.has(id)) continue;
      // A directory is kept with all that it holds, and was read just before that.
      if (lastKept === undefined || !isWithin(path, lastKept)) {
        this.#directory.keepsakes.keep(snapshot.tree, snapshot.tree.get(id), lastKept = path);
      }
      this.#arrivals.markSafe([identity]);
    }
    this.#arrivals.endSetup();
    const kind = snapshot.tree.lookup("")?.kind ?? "directory";
    if (kind !== "directory") throw replacedBySetup(this.path, kind);
    return snapshot;
  }

  /** Puts a tree on disk for a check. Files are private copies, so that a check cannot reach outside through them. */
  show(tree: Tree, writing: Writing = {}): Written {
    // The kernel may refuse to link another user's file back, so that one stays.
    const originalOf = ({ id, kind, attributes }: Inode): Original | undefined =>
      kind === "socket" || !canRecreate(attributes) ? this.#originals.get(id) : undefined;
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
    this.#arrivals.markSafe(identities);
  }

  async #backUp(): Promise<void> {
    const symlink = symlinkOnTheWay(this.path);
    if (symlink) throw unresolvable(this.path, symlink);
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
    const { tree, known } = this.#asFound = await this.#readPinning(this.#vault.spool);
    this.#arrivals.markSafe(known.keys());
    const mount = mountsAbove(this.path, mountPoints()).filter((mount) => mount !== "/").at(-1);
    this.#backup = { tree, originals: this.#originals, madeParents, mount };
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

  async #read(spool: Spool, options: Pick<Reading, "like" | "found">): Promise<Snapshot> {
    this.#directory.refuseDetours();
    return await this.#holding.pace.run(readTree(this.root, spool, options));
  }

  async #readPinning(spool: Spool, like?: Tree, alsoFound?: Reading["found"]): Promise<Snapshot> {
    const linked: { id: InodeId; status: FileStatus; path: Bytes }[] = [];
    const found = (id: InodeId, status: FileStatus, entry: Entry): void => {
      if (status.kind === "socket" || (status.kind !== "directory" && status.links > 1)) {
        linked.push({ id, status, path: below(this.root, entry.path) });
      }
      alsoFound?.(id, status, entry);
    };
    const snapshot = await this.#read(spool, { like, found });
    const pinned = new Map([...this.#originals.values()].map((original) => [original.identity, original]));
    for (const { id, status: { kind, links, identity }, path } of linked) {
      if (kind !== "socket" && links <= snapshot.tree.get(id).slots.length) continue;
      const pin = (entry: Entry): Original => this.#vault.pin(entry, identity);
      this.#originals.set(id, pinned.get(identity) ?? atPath(this.root, path, pin));
    }
    return snapshot;
  }

  #giveBack(): void {
    const { keepsakes } = this.#directory;
    try {
      this.#directory.restore(this.#backup!, this.#arrivals.since).forEach((warning) => this.#holding.warn(warning));
      this.#vault.clear();
    } finally {
      if (keepsakes.paths.length) {
        const paths = some(keepsakes.paths.map((path) => toText(path) || "."));
        this.#holding.warn(`Moved into the state from outside, and kept in "${keepsakes.directory}": ${paths}`);
      }
    }
  }
}

/** The guards go by the real path, so a state without one cannot be judged safe. */
function unresolvable(state: string, symlink: string): Refusal {
  return new Refusal(
    "define_invalid",
    `The state "${state}" has no usable real path: "${symlink}" leads in a circle, or to a name that is not UTF-8`,
    "Correct that symlink, or rename the directory that it leads to.",
  );
}

function replacedBySetup(state: string, kind: string): Refusal {
  return new Refusal(
    "define_invalid",
    `The setup replaced the state "${state}" with a ${kind}`,
    "Have it fill that directory instead; or name as the state the directory that holds the files under test.",
  );
}
