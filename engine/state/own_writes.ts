// What Sideeye and the commands that it watched have put in each file of the real directory. Any other bytes there are
// another program's.
import type { Bytes } from "../../ffi/bytes.ts";
import { birthTime, type FileStatus } from "../../ffi/files.ts";
import { isSame } from "../journal/tree/diff.ts";
import { below } from "../support/paths.ts";
import type { Leaf } from "./disk/leaf.ts";
import type { Entry, Snapshot } from "./disk/read_tree.ts";
import type { Ownership } from "./disk/write_guard.ts";

interface Known extends Leaf {
  by: "nobody" | "Sideeye" | "a command";
  /** Of a large file, as Sideeye left it. */
  stamp?: string;
}

/** From here on, comparing a file before each change would cost more than the change. */
const LARGE_BYTES = 256 * 1024;

const changeStampOf = ({ size, mtime, ctime }: FileStatus): string => `${size} ${mtime} ${ctime}`;

export class OwnWrites implements Ownership {
  /** Set once a command has run unwatched, or only partly watched. */
  hasBlindSpot = false;
  readonly #files = new Map<string, Known>();
  readonly #byCommands = new Set<string>();
  readonly #emptySince?: number;
  readonly #isSafeElsewhere: (identity: string) => boolean;
  readonly #root: Bytes;
  readonly #found: Snapshot;
  /** The files to which a command or Sideeye gave a name or a mode, or from which they took a name. */
  readonly #renamed = new Set<string>();
  #hasRenamedDirectory = false;

  /** In a state that was empty at `since`, only a file that was moved in can be someone's only copy. */
  constructor(root: Bytes, found: Snapshot, since: number, isSafeElsewhere: (identity: string) => boolean) {
    const { tree, known } = this.#found = found;
    this.#root = root;
    this.#emptySince = tree.lookup("")?.entries?.size ? undefined : since;
    this.#isSafeElsewhere = isSafeElsewhere;
    for (const [identity, id] of known) {
      const { kind, attributes, content, target } = tree.get(id);
      if (kind !== "directory") this.#files.set(identity, { kind, attributes, content, target, by: "nobody" });
    }
  }

  knows(identity: string, found: Leaf): boolean {
    const known = this.#files.get(identity);
    return known !== undefined && isSame(known, found);
  }

  isForeign(entry: Entry, status: FileStatus, found: Leaf): boolean {
    if (this.wasRenamedByAnother(entry, status)) return true;
    const known = this.#files.get(status.identity);
    if (known?.stamp === changeStampOf(status) || this.knows(status.identity, found)) return false;
    if (this.#emptySince === undefined) return true;
    if (this.#isSafeElsewhere(status.identity) || (found.kind === "file" && status.links > 1)) return false;
    // A move across file systems makes a new file with an old time, as `cp -a` does.
    const looksOld = this.hasBlindSpot && Number(status.mtime / 1_000_000n) < this.#emptySince;
    return looksOld || (birthTime(entry.directory, entry.name) ?? Infinity) < this.#emptySince;
  }

  wasRenamedByAnother({ path }: Entry, status: FileStatus): boolean {
    const { tree, known } = this.#found, inode = tree.find(known.get(status.identity) ?? -1);
    if (!inode || this.#renamed.has(status.identity) || this.hasBlindSpot) return false;
    return status.mode !== inode.attributes.mode ||
      (!this.#hasRenamedDirectory && status.links === 1 && tree.lookup(below(this.#root, path)) !== inode);
  }

  noteRenaming({ kind, identity }: FileStatus): void {
    if (kind === "directory") this.#hasRenamedDirectory = true;
    else this.#renamed.add(identity);
  }

  isAsFound({ identity }: FileStatus): boolean {
    return this.#files.get(identity)?.by === "nobody";
  }

  wasAltered({ identity }: FileStatus): boolean {
    return (this.#files.get(identity)?.by ?? "nobody") !== "nobody";
  }

  note(status: FileStatus, leaf?: Leaf): void {
    this.#set(status.identity, leaf, "Sideeye", status.size > LARGE_BYTES ? changeStampOf(status) : undefined);
  }

  confirm(status: FileStatus, leaf: Leaf): void {
    const { identity } = status;
    if (this.#byCommands.has(identity) && isSame(this.#files.get(identity)!, leaf)) {
      this.#set(identity, leaf, "Sideeye");
    }
  }

  /** A command left a file with this content, or with none, removed it. */
  noteCommand(identity: string, leaf?: Leaf): void {
    this.#set(identity, leaf, "a command");
  }

  /** Takes a file that was just read, and rescued if need be, for Sideeye's own. */
  adopt(identity: string, leaf: Leaf): void {
    const known = this.#files.get(identity);
    if (known?.by !== "nobody" || !isSame(known, leaf)) this.#set(identity, leaf, "Sideeye");
  }

  /** Once the state has been rewritten, the bytes that commands wrote need no longer be stored. */
  forgetCommands(): void {
    for (const identity of this.#byCommands) this.#files.delete(identity);
    this.#byCommands.clear();
  }

  #set(identity: string, leaf: Leaf | undefined, by: Known["by"], stamp?: string): void {
    if (leaf && by === "a command") this.#byCommands.add(identity);
    else this.#byCommands.delete(identity);
    // Its number may go to a new file.
    if (!leaf) return void (this.#files.delete(identity), this.#renamed.add(identity));
    const { kind, attributes, target } = leaf;
    this.#files.set(identity, { kind, attributes, target, content: leaf.content.clone(), by, stamp });
  }
}
