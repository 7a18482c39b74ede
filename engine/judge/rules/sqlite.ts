// What an SQLite database will hold once it is next opened, by its documented file formats.
import { type Bytes, fromArray } from "../../../ffi/bytes.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { Tree } from "../../journal/tree/tree.ts";

const DATABASE_HEADER = "SQLite format 3\0";
const JOURNAL_MAGIC = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
/** Its lowest bit says that the checksums read words as big-endian. */
const WAL_MAGIC = 0x377f0682;

export function isDatabase(content: Content): boolean {
  return fromArray(content.head(DATABASE_HEADER.length)) === DATABASE_HEADER;
}

/** Undefined where that cannot be told from the files beside it. */
export function recoveredDatabase(world: Tree, path: Bytes): Content | undefined {
  const [database, journal, wal] = ["", "-journal", "-wal"].map((suffix) => world.lookup(path + suffix)?.content);
  // Such a journal ends with the name of another, on which it depends whether it counts.
  if (journal && journal.size > 16 && textAt(journal, journal.size - 8, 8) === JOURNAL_MAGIC) return undefined;
  if (!database?.size || (!journal && !wal)) return database;
  const recovered = database.clone();
  if (journal) rollBack(recovered, journal);
  if (wal) replayCommits(recovered, wal);
  return recovered;
}

function viewAt(content: Content, offset: number, length: number): DataView {
  const bytes = new Uint8Array(length);
  content.read(offset, bytes);
  return new DataView(bytes.buffer);
}

function textAt(content: Content, offset: number, length: number): Bytes {
  return fromArray(new Uint8Array(viewAt(content, offset, length).buffer));
}

const isPowerOfTwo = (size: number, least: number): boolean => size >= least && size <= 65536 && !(size & size - 1);

function copyPage(database: Content, number: number, source: Content, from: number, length: number): void {
  database.write({ at: (number - 1) * length, length, store: source, from });
}

function rollBack(database: Content, journal: Content): void {
  const first = viewAt(journal, 0, 28), [pages, sector, page] = [16, 20, 24].map((at) => first.getUint32(at));
  if (!isPowerOfTwo(sector, 32) || !isPowerOfTwo(page, 512)) return;
  for (let at = 0; at + sector <= journal.size && textAt(journal, at, 8) === JOURNAL_MAGIC;) {
    const header = viewAt(journal, at, 16);
    if (at === 0) database.resize(pages * page);
    at += sector;
    for (let records = header.getUint32(8); records > 0; records--, at += page + 8) {
      if (at + page + 8 > journal.size) return;
      const record = viewAt(journal, at, page + 8), number = record.getUint32(0);
      let sum = header.getUint32(12);
      for (let byte = page - 200; byte > 0; byte -= 200) sum += record.getUint8(4 + byte);
      if (!number || sum >>> 0 !== record.getUint32(4 + page)) return;
      if (number <= pages) copyPage(database, number, journal, at + 4, page);
    }
    at = Math.ceil(at / sector) * sector;
  }
}

function replayCommits(database: Content, wal: Content): void {
  const header = viewAt(wal, 0, 32), magic = header.getUint32(0), page = header.getUint32(8), sums = [0, 0];
  const addUp = (view: DataView, from: number, to: number): void => {
    for (let at = from; at < to; at += 8) {
      sums[0] = sums[0] + view.getUint32(at, !(magic & 1)) + sums[1] >>> 0;
      sums[1] = sums[1] + view.getUint32(at + 4, !(magic & 1)) + sums[0] >>> 0;
    }
  };
  const agrees = (view: DataView, at: number): boolean => sums.every((sum, i) => sum === view.getUint32(at + 4 * i));
  addUp(header, 0, 24);
  if ((magic & ~1) !== WAL_MAGIC || !isPowerOfTwo(page, 512) || !agrees(header, 24)) return;
  const uncommitted: [number: number, from: number][] = [];
  for (let at = 32; at + 24 + page <= wal.size; at += 24 + page) {
    const frame = viewAt(wal, at, 24 + page), number = frame.getUint32(0), pagesAtCommit = frame.getUint32(4);
    addUp(frame, 0, 8);
    addUp(frame, 24, 24 + page);
    if (!number || frame.getBigUint64(8) !== header.getBigUint64(16) || !agrees(frame, 16)) return;
    uncommitted.push([number, at + 24]);
    if (!pagesAtCommit) continue;
    for (const [number, from] of uncommitted.splice(0)) copyPage(database, number, wal, from, page);
    database.resize(pagesAtCommit * page);
  }
}
