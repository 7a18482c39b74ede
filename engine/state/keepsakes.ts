// Copies of files that putting the state back would otherwise destroy.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, makeDirectory, Open, open, stat, sync } from "../../ffi/files.ts";
import { baseName, join, parentOf } from "../paths.ts";
import { type Inode, newInodeId, ROOT_SLOT, type Slot, Tree } from "../tree/tree.ts";
import { writeTree } from "./write_tree.ts";

/** Past this, a file is kept under its last name alone, so that programs can still open it. */
const LONGEST_PATH = 2048;

export class Keepsakes {
  readonly #parent: string;
  #directory?: Bytes;
  /** State-relative. */
  readonly paths: Bytes[] = [];

  constructor(lasting: string) {
    this.#parent = `${lasting}/kept`;
  }

  /** Undefined until something is kept. */
  get directory(): string | undefined {
    return this.#directory && toText(this.#directory);
  }

  /** Copies an inode of `tree`, with all below it, to the same relative path in this run's own directory. */
  keep(tree: Tree, inode: Inode, path: Bytes): void {
    if (!this.#directory) {
      Deno.mkdirSync(this.#parent, { recursive: true, mode: 0o700 });
      const prefix = `${new Date().toISOString().slice(0, 19).replaceAll(":", "")}-`;
      this.#directory = fromText(Deno.makeTempDirSync({ dir: this.#parent, prefix }));
    }
    writeTree(this.#freePlace(path.length > LONGEST_PATH ? baseName(path) : path || "state"), subtree(tree, inode), {
      isExact: true,
    });
    this.paths.push(path);
  }

  /** Makes the copies survive a power cut. */
  persist(): void {
    if (this.#directory) closing(open(BY_PATH, this.#directory, Open.READ), (fd) => sync(fd, "file system"));
  }

  /** Never a name in use, and never below a symlink or a read-only directory that was kept earlier. */
  #freePlace(path: Bytes): Bytes {
    for (let copy = 1;; copy++) {
      const top = copy === 1 ? this.#directory! : `${this.#directory}/copy-${copy}`;
      let directory = "";
      const isReachable = [top, ...parentOf(path).split("/")].every((name) => {
        directory = join(directory, name);
        tolerating(() => makeDirectory(BY_PATH, directory), Errno.EEXIST);
        const status = stat(BY_PATH, directory);
        return status?.kind === "directory" && (status.mode & 0o700) === 0o700;
      });
      if (isReachable && !stat(BY_PATH, join(top, path))) return join(top, path);
    }
  }
}

/** A tree of its own, with `top` as its root. */
export function subtree(tree: Tree, top: Inode): Tree {
  const copy = new Tree(), ids = new Map<number, number>();
  const add = (slot: Slot, { id, kind, attributes, content, target, entries }: Inode): void => {
    if (!ids.has(id)) {
      ids.set(id, newInodeId());
      copy.apply({ type: "create", inode: ids.get(id)!, kind, attributes, content, target });
    }
    copy.apply({ type: "name", slot, inode: ids.get(id) });
    for (const [name, child] of entries ?? []) add({ directory: ids.get(id)!, name }, tree.get(child));
  };
  add(ROOT_SLOT, top);
  return copy;
}
