// What the helper says of a file: `struct file_status` in files.h.

export type FileKind = "file" | "directory" | "symlink" | "fifo" | "socket" | "device";

export interface FileStatus {
  kind: FileKind;
  /** Device and inode number. */
  identity: string;
  mode: number;
  uid: number;
  gid: number;
  links: number;
  size: number;
  allocated: number;
  /** Nanoseconds since the epoch. */
  atime: bigint;
  mtime: bigint;
  ctime: bigint;
}

const KINDS: Record<number, FileKind> = { 8: "file", 4: "directory", 10: "symlink", 1: "fifo", 12: "socket" };
const SIZE = 88;
export const MOST_STATUSES = 256;

/** For the helper to fill. */
export const statusBytes = new Uint8Array(MOST_STATUSES * SIZE);
const words = new Uint32Array(statusBytes.buffer);
const numbers = new Float64Array(statusBytes.buffer);
const integers = new BigInt64Array(statusBytes.buffer);

export function statusAt(index: number): FileStatus {
  const at = index * (SIZE / 8), word = 2 * at;
  return {
    kind: KINDS[words[word] >> 12] ?? "device",
    identity: `${integerAt(at + 4)}:${integerAt(at + 5)}`,
    mode: words[word] & 0o7777,
    uid: words[word + 1],
    gid: words[word + 2],
    links: words[word + 3],
    size: numbers[at + 2],
    allocated: numbers[at + 3],
    atime: timeOf(integers[at + 6], words[word + 18]),
    mtime: timeOf(integers[at + 7], words[word + 19]),
    ctime: timeOf(integers[at + 8], words[word + 20]),
  };
}

/** A bigint is slow to make and to spell, which shows among many thousands of files. */
function integerAt(at: number): number | bigint {
  return words[2 * at + 1] ? integers[at] : words[2 * at];
}

function timeOf(low: bigint, high: number): bigint {
  return high ? low + (BigInt(high | 0) << 64n) : low;
}
