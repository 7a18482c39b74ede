// The rule `lost`. A program that reads a file and removes it is taken to be converting it, so until what it writes from
// that is complete, the old bytes are the only copy. Complete means as it is at the end, or as it is when the program
// goes on to its next source.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import type { Journal, Observations } from "../../journal/journal.ts";
import { sameBytes, startsWith } from "../../journal/tree/compare.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { InodeId, Tree } from "../../journal/tree/tree.ts";
import { groupBy } from "../../support/maps.ts";
import type { Databases } from "./databases.ts";
import { databaseOfSidecar } from "./sqlite_files.ts";

export interface Succession {
  journal: Journal & Pick<Observations, "firstReads">;
  touched: ReadonlySet<Bytes>;
  databases?: Databases;
  /** The files that a failure left unfinished. */
  distrusted?: ReadonlyMap<Bytes, unknown>;
  maySucceed(path: Bytes): boolean;
  mayBeSource(path: Bytes): boolean;
}

/** Each is a point. */
interface Source {
  opened: number;
  /** When the program opens another source, after this one is gone. */
  left: number;
}

interface Version {
  id: InodeId;
  content: Content;
  written: number;
  taken: number;
}

export class Successors {
  /** The files that need a successor. */
  readonly subjects = new Map<Bytes, Source>();
  /** The paths at which a successor ends. */
  readonly paths = new Set<Bytes>();
  readonly #start: Tree;
  readonly #databases?: Databases;
  /** Earliest first. */
  readonly #versions: Version[] = [];
  readonly #bySize: Map<number, Version[]>;

  constructor({ journal, touched, databases, distrusted, maySucceed, mayBeSource }: Succession) {
    const { start, final, firstReads } = journal, opened = new Map<Bytes, number>();
    this.#start = start;
    this.#databases = databases;
    for (const path of firstReads?.size ? touched : []) {
      const old = start.lookup(path), point = old?.content.size ? firstReads!.get(old.id)?.point : undefined;
      if (point !== undefined && !final.lookup(path) && mayBeSource(path)) opened.set(path, point);
    }
    const lasting = [...opened.size ? touched : []].filter((path) =>
      final.lookup(path)?.kind === "file" && maySucceed(path)
    );
    const isSpoilt = (path: Bytes): boolean => distrusted?.has(path) === true;
    for (const path of lasting) if (!isSpoilt(path) && final.lookup(path)!.content.size) this.paths.add(path);
    const left = lasting.length ? this.#takeVersions(journal, opened) : undefined;
    this.#bySize = groupBy(this.#versions, ({ content }) => content.size);
    const lastWrite = this.#versions.reduce((last, { written }) => Math.max(last, written), 0);
    const hasFailed = lasting.some(isSpoilt);
    for (const [path, point] of opened) {
      if (point < lastWrite || hasFailed) this.subjects.set(path, { opened: point, left: left!.get(path) ?? Infinity });
    }
  }

  /** Where a correct program has the subject's successor, likeliest first. */
  *likelyPaths(subject: Bytes, world: Tree): Generator<Bytes> {
    yield* world.pathsOf(this.#start.lookup(subject)!.id);
    const source = this.subjects.get(subject)!;
    for (const version of this.#versions) if (succeeds(version, source)) yield* world.pathsOf(version.id);
  }

  /** Whether the file at `path` has the subject's bytes, or is complete and was written since the subject was opened. */
  isAt(subject: Bytes, path: Bytes, world: Tree): boolean {
    const source = this.subjects.get(subject)!, database = databaseOfSidecar(path) ?? path, databases = this.#databases;
    if (databases?.paths.has(database) && this.paths.has(database)) {
      const state = databases.stateOf(database, world);
      if (state === "new" || state === "unknown") return true;
      const point = state === "other" ? databases.commitPointOf(database, world) ?? 0 : 0;
      return point > source.opened && point >= databases.lastCommitBy(database, source.left);
    }
    const content = world.lookup(path)?.content;
    if (!content?.size) return false;
    return !!this.#bySize.get(content.size)?.some((one) => succeeds(one, source) && sameBytes(one.content, content)) ||
      startsWith(content, this.#start.lookup(subject)!.content);
  }

  /** Returns, for each source, the point at which the program went on to another. */
  #takeVersions(journal: Journal, opened: Map<Bytes, number>): Map<Bytes, number> {
    const cursor = new WorldCursor(journal), { world } = cursor, openings = new Set(opened.values());
    const lastWrites = new Map<InodeId, number>(), changed = new Set<Bytes>(), gone = new Set<Bytes>();
    const left = new Map<Bytes, number>();
    const take = (paths: Iterable<Bytes>, taken: number): void => {
      for (const path of paths) {
        const inode = world.lookup(path),
          log = this.#databases?.paths.has(path) ? world.lookup(`${path}-wal`) : undefined;
        const written = Math.max(...[inode, log].map((one) => lastWrites.get(one?.id ?? -1) ?? 0));
        if (written && inode) this.#versions.push({ id: inode.id, content: inode.content.clone(), written, taken });
      }
    };
    for (let change; (change = cursor.advance());) {
      const { point } = cursor;
      for (const { inode } of change.ranges) lastWrites.set(inode, point);
      for (const path of change.paths) {
        const id = world.lookup(path)?.id;
        // A file that arrives from outside was written there.
        if (id !== undefined && !journal.start.find(id) && !lastWrites.has(id)) lastWrites.set(id, point);
        if (this.paths.has(path)) changed.add(path);
        if (id === undefined && opened.has(path)) gone.add(path);
      }
      if (!openings.has(point) || !gone.size) continue;
      take(changed, point);
      for (const path of gone) left.set(path, point);
      [changed, gone].forEach((paths) => paths.clear());
    }
    take(this.paths, Infinity);
    return left;
  }
}

function succeeds({ written, taken }: Version, { opened, left }: Source): boolean {
  return written > opened && taken >= left;
}
