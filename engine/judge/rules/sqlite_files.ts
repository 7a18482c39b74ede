// The files of an SQLite database.
import { type Bytes, fromArray } from "../../../ffi/bytes.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { below, isWithin } from "../../support/paths.ts";

const DATABASE_HEADER = "SQLite format 3\0";
export const JOURNAL_MAGIC = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
/** Its lowest bit says that the checksums read words as big-endian. */
export const WAL_MAGIC = 0x377f0682;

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

export function viewAt(content: Content, offset: number, length: number): DataView {
  const bytes = new Uint8Array(length);
  content.read(offset, bytes);
  return new DataView(bytes.buffer);
}

export function textAt(content: Content, offset: number, length: number): Bytes {
  return fromArray(new Uint8Array(viewAt(content, offset, length).buffer));
}
