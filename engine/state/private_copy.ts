// A copy of the state that the commands alone see at the state's path. The real directory is only ever read.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, makeDirectory, stat } from "../../ffi/files.ts";
import { OWN_UID } from "../../ffi/system.ts";
import type { InodeId, Tree } from "../journal/tree/tree.ts";
import type { PrivateMount } from "../process/keeper.ts";
import { below, isWithin, join, parentOf } from "../support/paths.ts";
import type { TimeSlicer } from "../support/time_slicer.ts";
import { quoted } from "../support/words.ts";
import { CopyAhead } from "./copy_ahead.ts";
import type { CopyArea } from "./copy_area.ts";
import { canRecreate } from "./disk/access.ts";
import { type Entry, type Reading, readTree, type Snapshot } from "./disk/read_tree.ts";
import { removeCopy } from "./disk/remove_tree.ts";
import type { Spool } from "./disk/stores.ts";
import { type Original, writeTree, type Writing, type Written } from "./disk/write_tree.ts";
import { asRewriteFailure, type BackEnd } from "./state_directory.ts";

export class PrivateCopy implements BackEnd {
  readonly isolation = "private-copy";
  readonly storage: Bytes;

  /** `real` is the real directory as it was read, unless that is in use as the state. */
  constructor(readonly area: CopyArea, readonly root: Bytes, public real?: Snapshot) {
    makeDirectory(BY_PATH, this.storage = area.newPath());
  }

  get mount(): PrivateMount {
    return { copy: this.storage, place: this.root };
  }

  write(tree: Tree, writing?: Writing): Written {
    try {
      return writeTree(this.storage, tree, writing);
    } catch (error) {
      throw asRewriteFailure(toText(this.root), error);
    }
  }

  /** Reads the real directory, and copies much of it meanwhile. Resolves to the identities of the files that it made. */
  async readReal(spool: Spool, slicer: TimeSlicer, found: Reading["found"]): Promise<ReadonlyMap<InodeId, string>> {
    const ahead = new CopyAhead(this.storage);
    const reading = readTree(this.root, spool, {
      found: (id, status, entry, inode) => {
        found?.(id, status, entry, inode);
        ahead.add(parentOf(below(this.root, entry.path)), entry.name, inode, status);
      },
    });
    this.real = await slicer.run(reading).finally(() => ahead.finish());
    return await ahead.finish();
  }

  discard(): void {
    removeCopy(this.storage);
  }

  pin(entry: Entry, identity: string): Original {
    return this.area.pin(entry, identity);
  }

  /** The path of a file of the real directory, which a command can reach only by a hard link or another mount. */
  realPathOf(identity: string | undefined): Bytes | undefined {
    const id = identity === undefined ? undefined : this.real?.known.get(identity);
    // The file may be gone, and its number someone else's.
    return (id === undefined ? [] : this.real!.tree.pathsOf(id)).map((path) => join(this.root, path))
      .find((path) => tolerating(() => stat(BY_PATH, path))?.identity === identity);
  }
}

/** Where Sideeye finds what a command sees at an absolute path. */
export function storagePathOf({ root, storage }: Pick<BackEnd, "root" | "storage">, path: Bytes): Bytes {
  return storage !== root && isWithin(path, root) ? join(storage, below(root, path)) : path;
}

/** What a copy of `tree` could not show as the state itself would, as a clause. */
export function obstacleToCopying(tree: Tree): string | undefined {
  const ownGroup = Deno.gid(), nameOf = (id: InodeId): string => quoted(tree.pathsOf(id)[0] || ".");
  for (const { id, kind, attributes } of tree.inodes()) {
    if (kind === "socket") return `${nameOf(id)} is a socket`;
    if (!canRecreate(attributes)) return `${nameOf(id)} belongs to another user`;
    // An ordinary user's namespace knows one group.
    if (OWN_UID !== 0 && attributes.gid !== ownGroup) return `${nameOf(id)} belongs to another group`;
  }
}
