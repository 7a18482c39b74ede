// The whole file system as a scope. A file enters the starting tree when a call is first about to touch it, so files
// that the command leaves alone cost nothing.
import type { Bytes } from "../../../ffi/bytes.ts";
import { closing, type FileStatus, list, Open, open, tryStat } from "../../../ffi/files.ts";
import { type Effect, type Inode, type InodeId, newInodeId, ROOT_SLOT, type Slot } from "../../journal/tree/tree.ts";
import { attributesOf } from "../../state/disk/access.ts";
import { readInto } from "../../state/disk/read_tree.ts";
import { getOrMake } from "../../support/maps.ts";
import { baseName, dirname, join } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import { runToEnd } from "../../support/time_slicer.ts";
import { quoted } from "../../support/words.ts";
import type { Mirror } from "../mirror.ts";
import type { Place } from "../place.ts";
import type { Request } from "../request.ts";
import type { Membership, Scope } from "../scope.ts";
import { reaching, statusAt, wholePathOf } from "./long_paths.ts";
import type { PathFilter } from "./path_filter.ts";

export class LazyScope implements Scope {
  readonly root = "/";
  readonly storage = "/";
  /** Whether the command named any judged file by an absolute path. */
  usedAbsolutePaths = false;
  readonly #mirror: Mirror;
  readonly #isJudgedPath: PathFilter;
  /** The names that have been looked at, whether or not anything was there. */
  readonly #seen = new Map<InodeId, Set<Bytes>>();
  /** A shell has already emptied the file that the command's output is redirected to. */
  readonly #ownStreams = [1, 2].map((fd) => tryStat(fd, "")).map((status) =>
    typeof status === "object" && status.identity
  );
  #renameSource?: { request: Request; inode?: InodeId };

  constructor(mirror: Mirror, isJudgedPath: PathFilter) {
    this.#mirror = mirror;
    this.#isJudgedPath = isJudgedPath;
    this.#adopt(ROOT_SLOT, "/");
  }

  find(place: Place, request: Request): Membership {
    const { known } = this.#mirror, { status, parent } = place;
    const knownFile = status?.kind === "file" ? known.get(status.identity) : undefined;
    if (!parent && (knownFile !== undefined || !status?.links)) return { inode: knownFile };
    const isOwnStream = this.isOwnStream(status) && knownFile === undefined;
    const path = wholePathOf({ ...place, rest: undefined });
    if (isOwnStream || path[0] !== "/" || path.endsWith(" (deleted)") || !this.#isJudgedPath(path)) {
      return { inode: knownFile };
    }
    const directory = this.#directoryAt(dirname(path), parent);
    if (directory === undefined) return {};
    const slot = path === "/" ? ROOT_SLOT : { directory, name: baseName(path) };
    if (place.rest === undefined) this.#adopt(slot, path);
    const inode = status && known.get(status.identity);
    if (status && inode === undefined && !this.#mirror.tree.at(slot)) throw elsewhere(path);
    this.usedAbsolutePaths ||= [request.target, request.second].some((target) => target?.path?.[0] === "/");
    if (request.action === "rename") this.#noteRename(request, inode);
    return { slot: parent && slot, inode };
  }

  isOwnStream(status: FileStatus | undefined): boolean {
    return status !== undefined && this.#ownStreams.includes(status.identity);
  }

  /** Every name that a call touched, with its directory's present path. */
  *touchedNames(): Generator<[Slot, Bytes]> {
    for (const [directory, names] of this.#seen) {
      for (const name of names) {
        const path = this.#mirror.tree.pathOfSlot({ directory, name });
        if (path) yield [{ directory, name }, path];
      }
    }
  }

  /** Where a directory has moved and another has its name, what it holds has been replaced too. */
  adoptDisplaced(): void {
    const { start, tree } = this.#mirror;
    const isDisplaced = ([path, { id, kind }]: [Bytes, Inode]): boolean =>
      kind === "directory" && (tree.lookup(path)?.id ?? id) !== id;
    for (const [, { id }] of [...start.walk()].filter(isDisplaced)) this.adoptAllBelow(id);
  }

  /** Reads in the rest of a directory, from where it is now. */
  adoptAllBelow(id: InodeId): void {
    const { tree } = this.#mirror, [path] = tree.pathsOf(id);
    if (path === undefined || tree.get(id).kind !== "directory") return;
    const fd = reaching(`/${path}`, ({ directory, name }) => open(directory, name, Open.READ | Open.DIRECTORY));
    for (const name of closing(fd, list)) {
      const slot = { directory: id, name };
      this.#adopt(slot, join(`/${path}`, name));
      const child = tree.at(slot);
      if (child) this.adoptAllBelow(child.id);
    }
  }

  /** An exchange of two directories changes every path below them, with no moment at which one is missing. */
  #noteRename(request: Request, inode: InodeId | undefined): void {
    const source = this.#renameSource?.request === request ? this.#renameSource.inode : undefined;
    this.#renameSource = { request, inode };
    if (source === undefined || inode === undefined || source === inode) return;
    if (this.#mirror.tree.get(inode).kind !== "directory") return;
    this.adoptAllBelow(inode);
    if (this.#mirror.tree.get(inode).entries!.size) this.adoptAllBelow(source);
  }

  /** Undefined for a directory that has been removed. */
  #directoryAt(path: Bytes, status: FileStatus | undefined): InodeId | undefined {
    const { known, tree } = this.#mirror;
    if (status && known.has(status.identity)) return known.get(status.identity);
    if (status?.links === 0) return undefined;
    if (path === "/") return tree.at(ROOT_SLOT)!.id;
    const above = this.#directoryAt(dirname(path), statusAt(dirname(path)));
    const slot = above === undefined ? undefined : { directory: above, name: baseName(path) };
    if (slot) this.#adopt(slot, path);
    const directory = slot && tree.at(slot);
    if (directory?.kind !== "directory" || (status && known.get(status.identity) !== directory.id)) {
      throw elsewhere(path);
    }
    return directory.id;
  }

  /** No call has touched this name yet, so what is there now was there at the start. A directory comes empty. */
  #adopt(slot: Slot, path: Bytes): void {
    const mirror = this.#mirror, { start, known, spool } = mirror;
    const seen = getOrMake(this.#seen, slot.directory, () => new Set());
    if (seen.has(slot.name)) return;
    seen.add(slot.name);
    // A directory that the run made or brought in is known whole.
    const status = start.find(slot.directory) && statusAt(path);
    if (!status) return;
    const emit = (effect: Effect): void => {
      // The mirror's tree may have its own copy of the directory by now, and must change before its base does.
      if (effect.type === "name") mirror.tree.apply(effect);
      if (effect.type !== "name" || start.find(effect.inode!)) start.apply(effect);
    };
    if (status.kind !== "directory") {
      const found = (id: InodeId, { identity }: FileStatus): void => mirror.noteIdentity(id, identity);
      return reaching(path, (entry) => runToEnd(readInto(slot, entry, { spool, known, emit, found })));
    }
    // A bind mount shows a known directory under a second name.
    if (known.has(status.identity)) return;
    const inode = newInodeId();
    mirror.noteIdentity(inode, status.identity);
    emit({ type: "create", inode, kind: "directory", attributes: attributesOf(status) });
    emit({ type: "name", slot, inode });
  }
}

function elsewhere(path: Bytes): Refusal {
  return new Refusal(
    "unresolvable_path",
    `The command changed ${quoted(path)}, which is another file for Sideeye than for it`,
    'It may run in a container or a chroot, or another process replaced that file. "sideeye explore" follows files by inode.',
  );
}
