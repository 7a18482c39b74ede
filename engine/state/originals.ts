// The files of a starting state that no copy can stand in for: sockets, and those with a name outside the state.
import type { Bytes } from "../../ffi/bytes.ts";
import { type FileStatus, stat } from "../../ffi/files.ts";
import type { InodeId, Tree } from "../journal/tree/tree.ts";
import { join } from "../support/paths.ts";
import { atPath } from "./disk/access.ts";
import type { Original } from "./disk/write_tree.ts";
import type { OutsideFiles } from "./outside_files.ts";
import type { BackEnd } from "./state_directory.ts";

export interface Finder {
  /** For the reading of a tree. */
  found(id: InodeId, status: FileStatus): void;
  /** Holds on to those that were found, in the directory that was read. */
  pin(tree: Tree, directory: BackEnd): void;
  /** Gives their copies a second name, since programs treat a linked file differently. */
  standIn(tree: Tree, copy: BackEnd): void;
}

export class Originals {
  readonly byId = new Map<InodeId, Original>();
  readonly #outside: OutsideFiles;
  readonly #byIdentity = new Map<string, Original>();
  /** For each stand-in, the identity of the real file. */
  readonly #standIns = new Map<Original, string>();

  constructor(outside: OutsideFiles) {
    this.#outside = outside;
  }

  finder(): Finder {
    const candidates = new Map<InodeId, FileStatus>();
    const pinAll = (tree: Tree, directory: BackEnd, isStandIn: boolean): void => {
      for (const [id, { kind, links, identity }] of candidates) {
        if (kind !== "socket" && links <= tree.get(id).slots.length) continue;
        const original = this.#pin(directory, tree.pathsOf(id)[0], isStandIn);
        this.byId.set(id, original);
        if (isStandIn) this.#standIns.set(original, identity);
      }
    };
    return {
      found(id, status) {
        if (status.kind === "socket" || (status.kind !== "directory" && status.links > 1)) candidates.set(id, status);
      },
      pin: (tree, directory) => pinAll(tree, directory, false),
      standIn: (tree, copy) => pinAll(tree, copy, true),
    };
  }

  /** Once the real files have been pinned, every tree gets those. */
  replaceStandIns(): void {
    for (const [id, original] of this.byId) {
      const real = this.#byIdentity.get(this.#standIns.get(original) ?? "");
      if (real) this.byId.set(id, real);
    }
  }

  #pin(directory: BackEnd, path: Bytes, isStandIn: boolean): Original {
    return atPath(directory.storage, path, (entry) => {
      const { identity = "", kind } = stat(entry.directory, entry.name) ?? {};
      let original = this.#byIdentity.get(identity);
      if (original) return original;
      this.#byIdentity.set(identity, original = directory.pin(entry, identity));
      if (kind === "file" && original.path !== undefined) {
        const pin = { path: original.path, follow: original.follow };
        this.#outside.linked.set(identity, { path: join(directory.root, path), pin, isStandIn });
      }
      return original;
    });
  }
}
