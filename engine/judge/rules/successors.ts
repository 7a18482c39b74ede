// The rule `lost`. A program that reads a file and removes it is taken to be converting it, so until what it writes from
// that is complete, the old bytes are the only copy.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import type { Journal, Observations } from "../../journal/journal.ts";
import { sameBytes, startsWith } from "../../journal/tree/compare.ts";
import { Content } from "../../journal/tree/content.ts";
import type { InodeId, Tree } from "../../journal/tree/tree.ts";
import { getOrMake, groupBy } from "../../support/maps.ts";
import type { Databases } from "./databases.ts";
import type { Version } from "./intermediate_versions.ts";
import { databaseOfSidecar } from "./sqlite_files.ts";

export interface Succession {
  journal: Journal & Pick<Observations, "firstReads">;
  touched: ReadonlySet<Bytes>;
  databases?: Databases;
  wholeVersions(): Map<Bytes, Version[]>;
  /** Whether a path may hold the user's data, or what is made of it. */
  holdsData(path: Bytes): boolean;
}

/** The first world that had a write, and the size of the file before it. */
type Write = [point: number, sizeBefore: number];

export class Successors {
  /** The files that need a successor, with the point at which each was first opened. */
  readonly subjects = new Map<Bytes, number>();
  /** The paths at which a successor ends. */
  readonly paths = new Set<Bytes>();
  readonly #start: Tree;
  readonly #final: Tree;
  readonly #databases?: Databases;
  readonly #writes = new Map<InodeId, Write[]>();
  /** Earliest first. Each has the point of its last write. */
  #versions: Version[] = [];
  #bySize = new Map<number, Version[]>();

  constructor({ journal, touched, databases, wholeVersions, holdsData }: Succession) {
    const { start, final, firstReads } = journal;
    this.#start = start;
    this.#final = final;
    this.#databases = databases;
    const consumed = [...touched].filter((path) => {
      const old = firstReads?.size ? start.lookup(path) : undefined;
      return old?.content.size && firstReads!.has(old.id) && !final.lookup(path) && holdsData(path);
    });
    if (!consumed.length) return;
    this.#noteWrites(journal);
    for (const path of touched) {
      const last = final.lookup(path);
      if (!last?.content.size || !holdsData(path)) continue;
      const sidecar = databases?.paths.has(path) ? final.lookup(`${path}-wal`) : undefined;
      for (const version of [...wholeVersions().get(path) ?? [], { ...last, point: Infinity }]) {
        const writes = this.#writes.get(version.id) ?? this.#writes.get(sidecar?.id ?? -1);
        const point = writes?.findLast(([point]) => point <= version.point)?.[0];
        if (point === undefined) continue;
        this.#versions.push({ ...version, point });
        this.paths.add(path);
      }
    }
    this.#versions.sort((a, b) => a.point - b.point);
    this.#bySize = groupBy(this.#versions, ({ content }) => content.size);
    for (const path of consumed) {
      const opened = firstReads!.get(start.lookup(path)!.id)!;
      if (opened < (this.#versions.at(-1)?.point ?? 0)) this.subjects.set(path, opened);
    }
  }

  /** Where a correct program has the subject's successor, likeliest first. */
  *likelyPaths(subject: Bytes, world: Tree): Generator<Bytes> {
    const pathsOf = (id: InodeId): Bytes[] => world.find(id) ? world.pathsOf(id) : [];
    yield* pathsOf(this.#start.lookup(subject)!.id);
    const opened = this.subjects.get(subject)!;
    for (const { id, point } of this.#versions) if (point > opened) yield* pathsOf(id);
  }

  /** Whether the file at `path` has the subject's bytes, or is complete and was written since the subject was opened. */
  isAt(subject: Bytes, path: Bytes, world: Tree): boolean {
    const opened = this.subjects.get(subject)!, database = databaseOfSidecar(path) ?? path;
    if (this.#databases?.paths.has(database) && this.paths.has(database)) {
      const state = this.#databases.stateOf(database, world);
      if (state === "new" || state === "unknown") return true;
      return state === "other" && (this.#databases.commitPointOf(database, world) ?? 0) > opened;
    }
    const found = world.lookup(path), old = this.#start.lookup(subject)!.content;
    if (!found?.content.size) return false;
    // A world that was read from the disk has other inodes than the journal.
    const writes = this.#writes.get(found.id) ?? this.#writes.get(this.#final.lookup(path)?.id ?? -1);
    const { content } = found, appendedAt = writes?.find(([point]) => point > opened)?.[1] ?? 0;
    return startsWith(content, old) || (appendedAt > 0 && startsWith(tail(content, appendedAt), old)) ||
      !!this.#bySize.get(content.size)?.some((version) =>
        version.point > opened && sameBytes(version.content, content)
      );
  }

  #noteWrites(journal: Journal): void {
    const cursor = new WorldCursor(journal), sizes = new Map<InodeId, number>();
    for (let change; (change = cursor.advance());) {
      const { world, point } = cursor;
      // A file that arrives from outside was written there.
      const arrivals = [...change.paths].flatMap((path) => world.lookup(path)?.id ?? [])
        .filter((id) => !journal.start.find(id) && !sizes.has(id));
      for (const id of new Set([...arrivals, ...change.ranges.map(({ inode }) => inode)])) {
        getOrMake(this.#writes, id, () => []).push([point, sizes.get(id) ?? journal.start.find(id)?.content.size ?? 0]);
        sizes.set(id, world.get(id).content.size);
      }
    }
  }
}

function tail(content: Content, from: number): Content {
  const length = Math.max(0, content.size - from);
  return new Content(length, length ? [{ at: 0, length, store: content, from }] : []);
}
