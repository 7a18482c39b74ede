// The files of an SQLite database, and the bytes that it will have once it is next opened, by their documented formats.
import { type Bytes, fromArray } from "../../../ffi/bytes.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { below, isWithin } from "../../support/paths.ts";

const DATABASE_HEADER = "SQLite format 3\0";
const JOURNAL_MAGIC = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
/** Its lowest bit says that the checksums read words as big-endian. */
const WAL_MAGIC = 0x377f0682;

export function isDatabase(content: Content): boolean {
  return fromArray(content.head(DATABASE_HEADER.length)) === DATABASE_HEADER;
}

/** The path that this would be a journal, a write-ahead log or its index for. */
export function databaseOfSidecar(path: Bytes): Bytes | undefined {
  return /^(.+)-(journal|wal|shm)$/s.exec(path)?.[1];
}

/** A spent journal is empty, or has its header wiped. */
export function isLiveSidecar(content: Content): boolean {
  return textAt(content, 0, 8) === JOURNAL_MAGIC || (viewAt(content, 0, 4).getUint32(0) & ~1) === WAL_MAGIC;
}

export interface DatabaseFiles {
  database: Content;
  journal?: Content;
  wal?: Content;
}

/** They stay as they are when the world moves on. `root` is the absolute path of the world. */
export function filesOf(world: Tree, path: Bytes, root: Bytes): DatabaseFiles | undefined {
  if (world.lookup(path)?.kind !== "file") return undefined;
  const [database, journal, wal] = ["", "-journal", "-wal"].map((suffix) =>
    world.lookup(path + suffix)?.content.clone()
  );
  if (!journal || journal.size <= 20 || textAt(journal, journal.size - 8, 8) !== JOURNAL_MAGIC) {
    return { database: database!, journal, wal };
  }
  // It ends with the name of a super-journal, and counts while that exists. SQLite would look for the real one, and
  // might delete it.
  const length = Math.min(viewAt(journal, journal.size - 16, 4).getUint32(0), journal.size - 20);
  const name = textAt(journal, journal.size - 16 - length, length);
  journal.resize(journal.size - 20 - length);
  const counts = !isWithin(name, root) || world.lookup(below(root, name)) !== undefined;
  return { database: database!, journal: counts ? journal : undefined, wal };
}

export function recovered({ database, journal, wal }: DatabaseFiles): Content {
  const image = database.clone();
  if (image.size && journal) rollBack(image, journal);
  if (image.size && wal) replayCommits(image, wal);
  return image;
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
