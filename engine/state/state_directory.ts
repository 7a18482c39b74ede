// The only code that rewrites a state directory.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { SystemError, tolerating } from "../../ffi/errno.ts";
import * as files from "../../ffi/files.ts";
import { BY_PATH, type FileStatus, Open } from "../../ffi/files.ts";
import { below, dirname } from "../paths.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { sameBytes } from "../tree/compare.ts";
import type { Content } from "../tree/content.ts";
import { newInodeId, ROOT_SLOT, Tree } from "../tree/tree.ts";
import { some } from "../words.ts";
import { attributesOf, openAsOwner } from "./access.ts";
import { mountBelow, mountPoints, mountsAbove } from "./guard.ts";
import { Keepsakes } from "./keepsakes.ts";
import type { Backup } from "./manifest.ts";
import { symlinkOnTheWay } from "./places.ts";
import { DANGLING_TARGET, PROBE } from "./probe.ts";
import type { Entry } from "./read_tree.ts";
import { contentOfFile } from "./stores.ts";
import type { Vault } from "./vault.ts";
import { writeTree, type Writing, type Written } from "./write_tree.ts";

/** With more changed files than this, one sync of the file system is quicker than one for each. */
const MOST_SINGLE_SYNCS = 32;

type IsPrecious = (...file: Parameters<NonNullable<Writing["beforeLosing"]>>) => boolean;

export class StateDirectory {
  readonly path: string;
  readonly root: Bytes;
  readonly keepsakes: Keepsakes;
  readonly #vaultDirectory: string;
  readonly #isPrecious: IsPrecious;
  readonly #mountsAbove: string[];
  /** A kept file may be mended in place, and what it holds from then on is Sideeye's own. */
  readonly #keptIdentities = new Set<string>();

  /** A file that `isPrecious` is kept before it is removed or overwritten. */
  constructor(vault: Vault, lasting: string, isPrecious: IsPrecious) {
    this.path = vault.state;
    this.root = fromText(this.path);
    this.keepsakes = new Keepsakes(lasting);
    this.#vaultDirectory = vault.directory;
    this.#isPrecious = isPrecious;
    this.#mountsAbove = mountsAbove(this.path, mountPoints());
  }

  write(tree: Tree, writing: Writing): Written {
    this.refuseDetours();
    try {
      if (tree.lookup("")) Deno.mkdirSync(dirname(this.path), { recursive: true });
      return writeTree(this.root, tree, {
        ...writing,
        beforeLosing: (entry, status, survives) => {
          if (this.#keptIdentities.has(status.identity) || !this.#isPrecious(entry, status, survives)) return;
          this.#keep(entry, status);
          this.#keptIdentities.add(status.identity);
        },
      });
    } catch (error) {
      if (!(error instanceof SystemError) && !(error instanceof Error && "code" in error)) throw error;
      throw this.#cannotRewrite(messageOf(error), "Remove that cause, and run the same command again.");
    }
  }

  /** Puts a backup back for good, and returns warnings. Whatever goes wrong is `state_rewrite_failed`. */
  restore(backup: Backup, since: number): string[] {
    let written: Written;
    try {
      written = this.#writeDurably(backup, since);
    } catch (error) {
      throw new Refusal(
        "state_rewrite_failed",
        `The state is not as it was found, but its backup is safe. ${messageOf(error)}`,
        "Remove that cause and run Sideeye on this state again, which first restores it. " +
          `To give the backup up instead, remove "${this.#vaultDirectory}".`,
      );
    }
    const { copied, inexact } = written, warnings: string[] = [];
    if (copied.length) {
      warnings.push(
        `Put back as a copy, with the old bytes but not the old inode: ${some(copied.map(toText))}. Sideeye never ` +
          "writes to a file that also has a name outside the state, so that name keeps what the commands did.",
      );
    }
    if (inexact.length) {
      warnings.push(`Put back, but without an owner or attribute that you may not set: ${some(inexact.map(toText))}`);
    }
    return warnings;
  }

  /** A command may have left a symlink or a mount on the way, and going through it would harm other files. */
  refuseDetours(): void {
    const refuse = (cause: string): never => {
      throw this.#cannotRewrite(cause, "Undo that, and keep the commands from doing it again.");
    };
    const symlink = symlinkOnTheWay(dirname(this.path)), mounts = mountPoints();
    if (symlink) refuse(`the way to it now leads through a symlink, "${symlink}"`);
    const mount = mountBelow(this.path, mounts);
    if (mount) refuse(`something is now mounted at "${mount}"`);
    if (mountsAbove(this.path, mounts).join() !== this.#mountsAbove.join()) {
      refuse("the mounts that lead to it changed");
    }
  }

  /** The backup is dropped next, so what replaces it must be on the disk. */
  #writeDurably({ tree, originals, madeParents }: Backup, since: number): Written {
    const changedAfter = BigInt(since - 2000) * 1_000_000n;
    const sync = (directory: number, name: Bytes, what?: "file system"): void => {
      const fd = tolerating(() => openAsOwner(directory, name, Open.READ));
      if (fd !== undefined) files.closing(fd, () => tolerating(() => files.sync(fd, what), files.CANNOT_SYNC));
    };
    let changed = 0;
    const written = this.write(tree, {
      isExact: true,
      originalOf: (inode) => originals.get(inode.id),
      visited: (_, { kind }, { directory, name }) => {
        if (kind !== "file" && kind !== "directory") return;
        if (files.stat(directory, name)!.ctime >= changedAfter && ++changed <= MOST_SINGLE_SYNCS) sync(directory, name);
      },
    });
    if (changed > MOST_SINGLE_SYNCS) sync(BY_PATH, this.root, "file system");
    for (const parent of madeParents.toReversed()) tolerating(() => files.remove(BY_PATH, fromText(parent), true));
    this.keepsakes.persist();
    return written;
  }

  /** Copies straight from the disk, so that a full work directory cannot stand in the way. */
  #keep(entry: Entry, status: FileStatus): void {
    const { directory, name } = entry, { kind } = status;
    const keep = (kind: "file" | "symlink", fields: { content?: Content; target?: Bytes }, fd?: number): void => {
      const tree = new Tree(), inode = newInodeId();
      tree.apply({ type: "create", inode, kind, attributes: attributesOf(status, fd), ...fields });
      tree.apply({ type: "name", slot: ROOT_SLOT, inode });
      this.keepsakes.keep(tree, tree.get(inode), below(this.root, entry.path));
    };
    if (kind === "symlink") {
      const target = files.readLink(directory, name);
      if (target !== DANGLING_TARGET) keep(kind, { target });
    } else if (kind === "file") {
      files.closing(openAsOwner(directory, name, Open.READ), (fd) => {
        const content = contentOfFile(fd, status);
        if (!sameBytes(content, PROBE)) keep(kind, { content }, fd);
      });
    }
  }

  #cannotRewrite(cause: string, nextStep: string): Refusal {
    return new Refusal("state_rewrite_failed", `Cannot rewrite the state "${this.path}" (${cause})`, nextStep);
  }
}
