// The only code that rewrites a state directory.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { SystemError, tolerating } from "../../ffi/errno.ts";
import * as files from "../../ffi/files.ts";
import { BY_PATH, type FileStatus, Open } from "../../ffi/files.ts";
import { runToEnd } from "../pace.ts";
import { below, dirname } from "../paths.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { sameBytes } from "../tree/compare.ts";
import { ROOT_SLOT, Tree } from "../tree/tree.ts";
import { some } from "../words.ts";
import { openAsOwner } from "./access.ts";
import { mountBelow, mountPoints } from "./guard.ts";
import { Keepsakes } from "./keepsakes.ts";
import type { Backup } from "./manifest.ts";
import { realPath } from "./places.ts";
import { DANGLING_TARGET, PROBE } from "./probe.ts";
import { type Entry, readInto } from "./read_tree.ts";
import type { Spool } from "./stores.ts";
import { writeTree, type Writing, type Written } from "./write_tree.ts";

/** With more changed files than this, one sync of the file system is quicker than one for each. */
const MOST_SINGLE_SYNCS = 32;

export class StateDirectory {
  readonly path: string;
  readonly root: Bytes;
  readonly keepsakes: Keepsakes;
  readonly #spool: Spool;
  readonly #isPrecious: (entry: Entry, status: FileStatus) => boolean;

  /** A file that `isPrecious` is kept before it is removed or overwritten. */
  constructor(path: string, lasting: string, spool: Spool, isPrecious: (entry: Entry, status: FileStatus) => boolean) {
    this.path = path;
    this.root = fromText(path);
    this.keepsakes = new Keepsakes(lasting);
    this.#spool = spool;
    this.#isPrecious = isPrecious;
  }

  write(tree: Tree, writing: Writing): Written {
    this.#refuseDetours();
    try {
      if (tree.lookup("") && !writing.only) Deno.mkdirSync(dirname(this.path), { recursive: true });
      return writeTree(this.root, tree, { ...writing, beforeLosing: (entry, status) => this.#keep(entry, status) });
    } catch (error) {
      if (!(error instanceof SystemError) && !(error instanceof Error && "code" in error)) throw error;
      throw this.#cannotRewrite(messageOf(error));
    }
  }

  /** Puts a backup back for good, and returns warnings. */
  restore({ tree, originals, madeParents }: Backup, since: number): string[] {
    const changedAfter = BigInt(since - 2000) * 1_000_000n;
    let changed = 0;
    const { inexact } = this.write(tree, {
      isExact: true,
      originalOf: (inode) => originals.get(inode.id),
      // The backup is dropped next, so what replaces it must be on the disk.
      visited: (_, { kind }, { directory, name }) => {
        if (kind !== "file" && kind !== "directory") return;
        if (files.stat(directory, name)!.ctime < changedAfter || ++changed > MOST_SINGLE_SYNCS) return;
        tolerating(() => files.closing(openAsOwner(directory, name, Open.READ), files.sync));
      },
    });
    if (changed > MOST_SINGLE_SYNCS) {
      tolerating(() =>
        files.closing(openAsOwner(BY_PATH, this.root, Open.READ), (fd) => files.sync(fd, "file system"))
      );
    }
    for (const parent of madeParents.toReversed()) tolerating(() => files.remove(BY_PATH, fromText(parent), true));
    this.keepsakes.persist();
    if (!inexact.length) return [];
    return [
      `Put back as a copy, with the old bytes but not the old inode or owner: ${some(inexact.map(toText))}. ` +
      "Sideeye never writes to a file that also has a name outside the state, so that name keeps what the commands did.",
    ];
  }

  #keep(entry: Entry, status: FileStatus): void {
    if ((status.kind !== "file" && status.kind !== "symlink") || !this.#isPrecious(entry, status)) return;
    const tree = new Tree();
    runToEnd(
      readInto(ROOT_SLOT, entry, { spool: this.#spool, known: new Map(), emit: (effect) => tree.apply(effect) }),
    );
    const inode = tree.lookup("");
    if (!inode || sameBytes(inode.content, PROBE) || inode.target === DANGLING_TARGET) return;
    this.keepsakes.keep(tree, inode, below(this.root, entry.path));
  }

  /** A command may have left a symlink or a mount on the way, and writing through it would harm other files. */
  #refuseDetours(): void {
    const parent = dirname(this.path);
    if (realPath(parent) !== parent) throw this.#cannotRewrite(`"${parent}" now leads through a symlink`);
    const mount = mountBelow(this.path, mountPoints());
    if (mount) throw this.#cannotRewrite(`something is now mounted at "${mount}"`);
  }

  #cannotRewrite(cause: string): Refusal {
    return new Refusal(
      "state_rewrite_failed",
      `Cannot rewrite the state "${this.path}" (${cause})`,
      "Remove that cause and run Sideeye on this state again: it first restores the state, if that is still needed.",
    );
  }
}
