// The bytes that a database will have once SQLite has recovered it, by its documented file formats. It is asked about one
// world after another, and reads only what differs from the last.
import { unsharedRanges } from "../../journal/tree/compare.ts";
import { Content, endOf } from "../../journal/tree/content.ts";
import { type DatabaseFiles, JOURNAL_MAGIC, textAt, viewAt, WAL_MAGIC } from "./sqlite_files.ts";

/** What a sidecar does to its database. */
interface Repair {
  source: Content;
  pageSize: number;
  /** How many pages the database has afterwards. */
  pageCount: number;
  /** For a page's number, where its bytes are in the source. */
  pages: Map<number, number>;
}

interface Frame {
  number: number;
  /** Zero, except in the last frame of a commit. */
  pageCount: number;
}

/** Where reading a journal has stopped. With no records left, a segment's header is due. */
interface JournalPosition {
  at: number;
  records: number;
  nonce: number;
}

const WAL_HEADER = 32, FRAME_HEADER = 24, NOTHING = new Content();

const isPowerOfTwo = (size: number, least: number): boolean => size >= least && size <= 65536 && !(size & size - 1);

export class Recoverer {
  #last?: Required<DatabaseFiles> & { image: Content };
  #rollback?: Repair & { next: JournalPosition };
  #replay?: Repair;
  /** The log's frames as far as their checksums hold, and how many of them the replay took. */
  readonly #frames: Frame[] = [];
  #committed = 0;

  /** Where nothing that matters has changed, this is the very image that it returned last. */
  imageOf({ database, journal = NOTHING, wal = NOTHING }: DatabaseFiles): Content {
    const last = this.#last, before = [this.#rollback, this.#replay];
    this.#followJournal(journal, firstChange(last?.journal, journal));
    this.#followLog(wal, firstChange(last?.wal, wal));
    const repairs = [this.#rollback, this.#replay].flatMap((repair) => repair ?? []);
    const isAlike = last && before[0] === this.#rollback && before[1] === this.#replay &&
      differsOnlyWhereRepaired(last.database, database, repairs.at(-1));
    const image = isAlike ? last.image : repaired(database, repairs);
    this.#last = { database, journal, wal, image };
    return image;
  }

  #followJournal(source: Content, changedAt: number): void {
    if (changedAt === Infinity) return;
    const first = viewAt(source, 0, 28), [pageCount, sector, pageSize] = [16, 20, 24].map((at) => first.getUint32(at));
    const startsSegment = (at: number): boolean =>
      at + sector <= source.size && textAt(source, at, 8) === JOURNAL_MAGIC;
    if (!isPowerOfTwo(sector, 32) || !isPowerOfTwo(pageSize, 512) || !startsSegment(0)) {
      return this.#rollback = undefined;
    }
    const earlier = this.#rollback && changedAt >= this.#rollback.next.at ? this.#rollback : undefined;
    const repair = earlier ?? { source, pageSize, pageCount, pages: new Map(), next: { at: 0, records: 0, nonce: 0 } };
    const { next } = repair;
    let changesImage = !earlier;
    for (;; next.records--, next.at += pageSize + 8) {
      while (!next.records && startsSegment(Math.ceil(next.at / sector) * sector)) {
        const at = Math.ceil(next.at / sector) * sector, header = viewAt(source, at, 16);
        Object.assign(next, { at: at + sector, records: header.getUint32(8), nonce: header.getUint32(12) });
      }
      if (!next.records || next.at + pageSize + 8 > source.size) break;
      const record = viewAt(source, next.at, pageSize + 8), number = record.getUint32(0);
      let sum = next.nonce;
      for (let byte = pageSize - 200; byte > 0; byte -= 200) sum += record.getUint8(4 + byte);
      if (!number || sum >>> 0 !== record.getUint32(4 + pageSize)) break;
      repair.pages.set(number, next.at + 4);
      changesImage ||=
        textAt(source, next.at + 4, pageSize) !== textAt(this.#last!.image, (number - 1) * pageSize, pageSize);
    }
    repair.source = source;
    this.#rollback = changesImage ? { ...repair } : repair;
  }

  #followLog(wal: Content, changedAt: number): void {
    if (changedAt === Infinity) return;
    const header = viewAt(wal, 0, WAL_HEADER), magic = header.getUint32(0), pageSize = header.getUint32(8);
    const frames = this.#frames, offsetOf = (index: number): number => WAL_HEADER + index * (FRAME_HEADER + pageSize);
    const unchanged = Math.max(0, Math.floor((changedAt - WAL_HEADER) / (FRAME_HEADER + pageSize)));
    frames.splice(unchanged);
    const sums = [0, 0];
    const addUp = (view: DataView, from: number, to: number): void => {
      for (let at = from; at < to; at += 8) {
        sums[0] = sums[0] + view.getUint32(at, !(magic & 1)) + sums[1] >>> 0;
        sums[1] = sums[1] + view.getUint32(at + 4, !(magic & 1)) + sums[0] >>> 0;
      }
    };
    const agrees = (view: DataView, at: number): boolean => sums.every((sum, i) => sum === view.getUint32(at + 4 * i));
    addUp(header, 0, 24);
    const isValid = (magic & ~1) === WAL_MAGIC && isPowerOfTwo(pageSize, 512) && agrees(header, 24);
    if (frames.length) {
      // Each frame holds the sums so far.
      const stored = viewAt(wal, offsetOf(frames.length - 1) + 16, 8);
      [sums[0], sums[1]] = [stored.getUint32(0), stored.getUint32(4)];
    }
    while (isValid && offsetOf(frames.length + 1) <= wal.size) {
      const frame = viewAt(wal, offsetOf(frames.length), FRAME_HEADER + pageSize), number = frame.getUint32(0);
      addUp(frame, 0, 8);
      addUp(frame, FRAME_HEADER, FRAME_HEADER + pageSize);
      if (!number || frame.getBigUint64(8) !== header.getBigUint64(16) || !agrees(frame, 16)) break;
      frames.push({ number, pageCount: frame.getUint32(4) });
    }
    const committed = frames.findLastIndex(({ pageCount }) => pageCount) + 1;
    if (committed === this.#committed && committed <= unchanged) return;
    this.#committed = committed;
    const pages = new Map(
      frames.slice(0, committed).map(({ number }, index) => [number, offsetOf(index) + FRAME_HEADER]),
    );
    this.#replay = committed ? { source: wal, pageSize, pageCount: frames[committed - 1].pageCount, pages } : undefined;
  }
}

function firstChange(before: Content | undefined, after: Content): number {
  if (!before) return 0;
  const common = Math.min(before.size, after.size);
  const [range] = unsharedRanges(before, after, sharedStart(before, after), common);
  return range?.[0] ?? (before.size === after.size ? Infinity : common);
}

/** Copies of one content have the very same extents, which is quicker to see than that their bytes are shared. */
function sharedStart({ extents: a }: Content, { extents: b }: Content): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count ? endOf(a[count - 1]) : 0;
}

function repaired(database: Content, repairs: Repair[]): Content {
  const image = database.clone();
  // SQLite ignores the sidecars of an empty database.
  for (const { source, pageSize: length, pageCount, pages } of database.size ? repairs : []) {
    image.resize(pageCount * length);
    for (const [number, from] of pages) {
      if (number <= pageCount) image.write({ at: (number - 1) * length, length, store: source, from });
    }
  }
  return image;
}

function differsOnlyWhereRepaired(before: Content, after: Content, repair: Repair | undefined): boolean {
  if (!repair || !before.size || !after.size) return firstChange(before, after) === Infinity;
  const { pageSize, pageCount, pages } = repair;
  for (const [from, to] of unsharedRanges(before, after, sharedStart(before, after), pageCount * pageSize)) {
    for (let index = Math.floor(from / pageSize); index * pageSize < to; index++) {
      if (!pages.has(index + 1)) return false;
    }
  }
  return true;
}
