// An SQLite database is judged by what it holds once SQLite has recovered it, whatever its bytes are.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import type { Journal } from "../../journal/journal.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import { type DatabaseFiles, databaseOfSidecar, filesOf, isLiveSidecar } from "./sqlite_files.ts";
import { Recoverer } from "./sqlite_recovery.ts";

/** What SQLite found in a database. */
export interface Holding {
  /** Of the schema, the rows and the outcome of the integrity check. */
  digest: string;
  isSound: boolean;
}

/** Undefined where SQLite cannot open it. */
export type ReadDatabase = (files: DatabaseFiles) => Holding | undefined;

/** `unknown` is for a database that SQLite cannot open even when it is whole. */
export type DatabaseState = "old" | "new" | "other" | "corrupt" | "unknown";

interface Reading {
  image: Content;
  holding?: Holding;
}

/** Besides the old and the new. */
const REMEMBERED = 4;

export class Databases {
  /** Those whose state was unknown in some world. */
  readonly unreadable = new Set<Bytes>();
  readonly paths: ReadonlySet<Bytes>;
  readonly #journal: Journal;
  readonly #read: ReadDatabase;
  readonly #ends = new Map<Bytes, (Reading | undefined)[]>();
  readonly #recent = new Map<Bytes, Reading[]>();
  readonly #recoveries = new Map<Bytes, Recoverer>();
  readonly #ofImages = new WeakMap<Content, Reading>();
  #commits?: Map<string, number>;

  constructor(journal: Journal, paths: ReadonlySet<Bytes>, read: ReadDatabase) {
    this.#journal = journal;
    this.paths = paths;
    this.#read = read;
  }

  stateOf(path: Bytes, world: Tree): DatabaseState {
    const [before, after] = this.#endsOf(path), found = this.#readingOf(path, world);
    if (!found) return "corrupt";
    const is = (end?: Reading): boolean =>
      end === found || (!!end?.holding && end.holding.digest === found.holding?.digest);
    if (is(after)) return "new";
    if (is(before)) return "old";
    if (!found.image.size || [before, after].every((end) => !end || end.holding)) {
      return found.holding?.isSound ? "other" : "corrupt";
    }
    this.unreadable.add(path);
    return "unknown";
  }

  /** The first point at which the run had committed what the database holds in `world`, if it ever did. */
  commitPointOf(path: Bytes, world: Tree): number | undefined {
    const digest = this.#readingOf(path, world)?.holding?.digest;
    return (this.#commits ??= this.#findCommits()).get(`${digest} ${path}`);
  }

  /** Without a journal, a state in the middle of a transaction can look sound. So only one that is recovered to counts. */
  #findCommits(): Map<string, number> {
    const commits = new Map<string, number>(), cursor = new WorldCursor(this.#journal);
    const note = (path: Bytes): void => {
      const holding = this.#readingOf(path, cursor.world)?.holding;
      if (holding?.isSound) getOrMake(commits, `${holding.digest} ${path}`, () => cursor.point);
    };
    const live = new Set<Bytes>();
    for (let change; (change = cursor.advance());) {
      for (const sidecar of change.paths) {
        const path = databaseOfSidecar(sidecar), content = cursor.world.lookup(sidecar)?.content;
        if (path === undefined || !this.paths.has(path)) continue;
        const isLive = !!content && isLiveSidecar(content);
        if (isLive !== live.has(sidecar) || (isLive && sidecar.endsWith("-wal"))) note(path);
        if (isLive) live.add(sidecar);
        else live.delete(sidecar);
      }
    }
    return commits;
  }

  #endsOf(path: Bytes): (Reading | undefined)[] {
    return getOrMake(this.#ends, path, () => {
      const before = this.#look(path, this.#journal.start, []);
      return [before, this.#look(path, this.#journal.final, [before])];
    });
  }

  #readingOf(path: Bytes, world: Tree): Reading | undefined {
    const recent = getOrMake(this.#recent, path, () => []), known = [...this.#endsOf(path), ...recent];
    const reading = this.#look(path, world, known);
    if (reading && !known.includes(reading) && recent.unshift(reading) > REMEMBERED) recent.pop();
    return reading;
  }

  /** Most worlds of a transaction recover to the same bytes, and SQLite is asked about those once. */
  #look(path: Bytes, world: Tree, known: (Reading | undefined)[]): Reading | undefined {
    const files = filesOf(world, path, this.#journal.root),
      image = files && getOrMake(this.#recoveries, path, () => new Recoverer()).imageOf(files);
    if (!image) return undefined;
    const reading = this.#ofImages.get(image) ?? known.find((one) => one && sameBytes(one.image, image)) ??
      { image, holding: this.#read(files) };
    this.#ofImages.set(image, reading);
    return reading;
  }
}
