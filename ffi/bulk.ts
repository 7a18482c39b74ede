// Many small files at once. Linux only.
import { type Bytes, toArray } from "./bytes.ts";
import { type FileStatus, statusAt, statusBytes } from "./file_status.ts";
import { helper, holding } from "./helper.ts";

export interface SmallFiles {
  /** For each name. Undefined where it was not read. */
  statuses: (FileStatus | undefined)[];
  /** Of those that were, one after the other. The next reading overwrites them. */
  bytes: Uint8Array;
}

const listingOf = (names: Bytes[]): Uint8Array<ArrayBuffer> => toArray(`${names.join("\0")}\0`);
const smallBytes = new Uint8Array(1024 * 1024);

/** Reads the small regular files with one name and no hole or extended attribute, among at most `MOST_STATUSES`. */
export function readSmallFiles(directory: number, names: Bytes[]): SmallFiles {
  const listing = listingOf(names);
  const size = helper().se_read_files(directory, listing, names.length, statusBytes, smallBytes, smallBytes.length);
  const statuses = names.map((_, index) => statusAt(index)).map((status) => status.links ? status : undefined);
  return { statuses, bytes: smallBytes.subarray(0, size) };
}

/** Leaves out each name that is no directory and has a change time before `since`. */
export function withoutOldFiles(directory: number, names: Bytes[], since: bigint): Bytes[] {
  const marks = new Uint8Array(names.length);
  helper().se_mark_recent(directory, listingOf(names), names.length, since, marks);
  return names.filter((_, index) => marks[index]);
}

export interface NewFile {
  name: Bytes;
  mode: number;
  /** Each of the two times passes {@link isUsualTime}. */
  atime: bigint;
  mtime: bigint;
  size: number;
  /** Fills `into` with its bytes. */
  read(into: Uint8Array): void;
}

const HEADER = 32;
const roomFor = ({ name, size }: NewFile): number => HEADER + (name.length + 1 + size + 7 & ~7);

/** Whether it fits in 64 bits with no sign. */
export function isUsualTime(time: bigint): boolean {
  return BigInt.asUintN(64, time) === time;
}

/** Works on another thread. Resolves to the identity of each file that was made whole. */
export async function createFiles(directory: Bytes, files: NewFile[]): Promise<(string | undefined)[]> {
  const batch = new Uint8Array(files.reduce((sum, file) => sum + roomFor(file), 0)), view = new DataView(batch.buffer);
  let at = 0;
  for (const file of files) {
    const { name, mode, size } = file, bytesAt = at + HEADER + name.length + 1;
    view.setBigUint64(at, file.atime, true);
    view.setBigUint64(at + 8, file.mtime, true);
    view.setUint32(at + 16, mode, true);
    view.setUint32(at + 20, name.length + 1, true);
    view.setUint32(at + 24, size, true);
    for (let index = 0; index < name.length; index++) batch[at + HEADER + index] = name.charCodeAt(index);
    file.read(batch.subarray(bytesAt, bytesAt + size));
    at += roomFor(file);
  }
  const numbers = new BigInt64Array(2 * files.length), buffers = [toArray(`${directory}\0`), batch] as const;
  await holding(buffers, helper().se_create_files(...buffers, files.length, numbers));
  return files.map((_, index) =>
    numbers[2 * index + 1] ? `${numbers[2 * index]}:${numbers[2 * index + 1]}` : undefined
  );
}

/** Removes most of what is in a directory of Sideeye's own, and a small one itself. It follows no symlink. */
export function removeFiles(top: Bytes): void {
  helper().se_remove_files(toArray(`${top}\0`));
}
