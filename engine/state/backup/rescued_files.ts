// Copies of files that putting things back would otherwise destroy. Sideeye never deletes them.
import { type Bytes, fromText, toText } from "../../../ffi/bytes.ts";
import { Errno, tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, closing, makeDirectory, Open, open, stat, sync } from "../../../ffi/files.ts";
import { treeOf } from "../../journal/tree/subtree.ts";
import { type Inode, Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import { baseName, join, parentOf } from "../../support/paths.ts";
import { some } from "../../support/words.ts";
import { openEntry } from "../disk/access.ts";
import type { Leaf } from "../disk/leaf.ts";
import { entryAt } from "../disk/read_tree.ts";
import { isIntact } from "../disk/write_file.ts";
import { writeTree } from "../disk/write_tree.ts";

/** Past this, a file is kept under its last name alone, so that programs can still open it. */
const LONGEST_PATH = 2048;
/** With more files than this, one sync of the file system at the end is quicker than one for each. */
const MOST_SINGLE_SYNCS = 64;

/** Each starts the warning that gives the place. */
const CAUSES = {
  "foreign": "Another program, or a command that could not be watched, wrote these in the state. They are kept",
  "displaced": "Putting things back displaced these files. They are kept",
  "changed since": "Another program has changed or is using these files outside the state, so they were not put " +
    "back. Their old bytes are kept",
  "sidecar": "These new files belong to a database that was put back. They are kept",
  "out of reach": "A command changed these files where Sideeye cannot put them back. Their old bytes are kept",
} as const;

export type RescueCause = keyof typeof CAUSES;

export class RescuedFiles {
  readonly #parent: string;
  readonly #paths = new Map<RescueCause, Set<Bytes>>();
  /** For each path, its latest copy and that copy's number. */
  readonly #latest = new Map<Bytes, { place: Bytes; number: number }>();
  #directory?: Bytes;
  #syncs = 0;

  constructor(lasting: string) {
    this.#parent = `${lasting}/kept`;
  }

  get warnings(): string[] {
    return Array.from(
      this.#paths,
      ([cause, paths]) => `${CAUSES[cause]} in "${toText(this.#directory!)}": ${some([...paths].map(toText), 5)}`,
    );
  }

  /** `path` is relative to the state, or absolute for a file outside, which goes below `outside/`. */
  keep(cause: RescueCause, path: Bytes, what: Leaf | Tree): void {
    if (!this.#directory) {
      Deno.mkdirSync(this.#parent, { recursive: true, mode: 0o700 });
      const prefix = `${new Date().toISOString().slice(0, 19).replaceAll(":", "")}-`;
      this.#directory = fromText(Deno.makeTempDirSync({ dir: this.#parent, prefix }));
    }
    const tree = what instanceof Tree ? what : treeOf(what), top = tree.lookup("")!;
    const short = path.length > LONGEST_PATH ? baseName(path) : path || "state";
    if (!this.#isKeptAlready(short, top)) {
      const place = this.#freePlace(short);
      writeTree(place, tree, { isExact: true });
      if (top.kind === "file" && this.#syncs++ < MOST_SINGLE_SYNCS) closing(openEntry(entryAt(place), Open.READ), sync);
    }
    getOrMake(this.#paths, cause, () => new Set()).add(path || ".");
  }

  /** Makes the copies survive a power cut. */
  persist(): void {
    if (this.#directory) closing(open(BY_PATH, this.#directory, Open.READ), (fd) => sync(fd, "file system"));
  }

  #isKeptAlready(path: Bytes, inode: Inode): boolean {
    const place = this.#latest.get(path)?.place, status = place && inode.kind === "file" && stat(BY_PATH, place);
    return !!status && isIntact(entryAt(place!), { ...inode, attributes: { ...inode.attributes, ...status } }, status);
  }

  /** Never a name in use, and never below a symlink or a read-only directory that was kept earlier. */
  #freePlace(path: Bytes): Bytes {
    const relative = path.replace(/^\//, "outside/");
    for (let number = (this.#latest.get(path)?.number ?? 0) + 1;; number++) {
      const top = number === 1 ? this.#directory! : `${this.#directory}/copy-${number}`, place = join(top, relative);
      let directory = "";
      const isReachable = [top, ...parentOf(relative).split("/")].every((name) => {
        directory = join(directory, name);
        tolerating(() => makeDirectory(BY_PATH, directory), Errno.EEXIST);
        const status = stat(BY_PATH, directory);
        return status?.kind === "directory" && (status.mode & 0o700) === 0o700;
      });
      if (!isReachable || stat(BY_PATH, place)) continue;
      this.#latest.set(path, { place, number });
      return place;
    }
  }
}
