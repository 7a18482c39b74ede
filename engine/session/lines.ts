// Streams a file's lines and hashes its bytes, in one pass.
import { SessionError } from "./model/log.ts";

const MAX_BYTES = 2 ** 30;
const CHUNK_BYTES = 2 ** 20;
const LF = 10;

/** `bytes` lacks the LF, keeps a CR or BOM, and is overwritten after the call. `line` is from 1. */
export type OnLine = (bytes: Uint8Array, line: number, offset: number, isTerminated: boolean) => void;

export interface Scan {
  bytes: number;
  sha256: string;
  lines: number;
}

/** Reads only the bytes that are there at the start, so a growing log gives one consistent answer. */
export async function scanLines(path: string, onLine: OnLine): Promise<Scan> {
  const { createHash } = await import("node:crypto");
  // Before opening, which would wait for a writer if this were a FIFO.
  sizeOfLog(await Deno.stat(path).catch(unreadable));
  const file = await Deno.open(path).catch(unreadable);
  try {
    const size = sizeOfLog(await file.stat().catch(unreadable)), hash = createHash("sha256");
    // The buffer starts with the `held` bytes of an unfinished line.
    let buffer = new Uint8Array(Math.min(size, 2 * CHUNK_BYTES)), held = 0, position = 0, lines = 0;
    for await (const chunk of chunksOf(file, size)) {
      const count = chunk.length;
      if (held + count > buffer.length) {
        const larger = new Uint8Array(Math.min(2 * buffer.length, held + size - position));
        larger.set(buffer.subarray(0, held));
        buffer = larger;
      }
      buffer.set(chunk, held);
      hash.update(chunk);
      const filled = held + count, view = new DataView(buffer.buffer, 0, filled), base = position - held;
      let start = 0;
      for (let end = nextLf(view, held); end >= 0; end = nextLf(view, start)) {
        onLine(new Uint8Array(buffer.buffer, start, end - start), ++lines, base + start, true);
        start = end + 1;
      }
      if (start) buffer.copyWithin(0, start, filled);
      held = filled - start;
      position += count;
    }
    if (held) onLine(buffer.subarray(0, held), ++lines, size - held, false);
    return { bytes: size, sha256: hash.digest("hex"), lines };
  } finally {
    file.close();
  }
}

/** Each is overwritten once the next is asked for. The next is read on another thread meanwhile. */
async function* chunksOf(file: Deno.FsFile, size: number): AsyncGenerator<Uint8Array> {
  const length = Math.min(size, CHUNK_BYTES);
  let current = new Uint8Array(length), spare = new Uint8Array(length), reading = file.read(current);
  try {
    for (let left = size; left > 0; [current, spare] = [spare, current]) {
      const count = await reading.catch(unreadable);
      if (!count) throw new SessionError("SOURCE_UNREADABLE", "The log shrank while it was read: try again");
      left -= count;
      if (left) reading = file.read(spare.subarray(0, left));
      yield current.subarray(0, count);
    }
  } finally {
    // The file must not be closed under a read that nobody wants any more.
    await reading.catch(() => {});
  }
}

/** Like `indexOf`, which looks at one byte at a time, where this looks at four. */
function nextLf(view: DataView, from: number): number {
  const end = view.byteLength;
  let at = from;
  for (; at + 4 <= end; at += 4) {
    // An LF becomes a zero byte, and only a zero byte begins a borrow.
    const word = view.getInt32(at, true) ^ 0x0a0a0a0a;
    if ((word - 0x01010101) & ~word & 0x80808080) break;
  }
  for (; at < end; at++) if (view.getUint8(at) === LF) return at;
  return -1;
}

function sizeOfLog({ isFile, isDirectory, size }: Deno.FileInfo): number {
  if (!isFile) {
    const what = isDirectory ? "a directory" : "not a regular file";
    throw new SessionError("SOURCE_UNREADABLE", `The log is ${what}: name one .jsonl file`);
  }
  if (size > MAX_BYTES) {
    throw new SessionError("SOURCE_TOO_LARGE", "The log is larger than 1 GiB: split it between lines, and read a part");
  }
  return size;
}

/** Deno's own messages hold the path. */
function unreadable(error: unknown): never {
  const message = error instanceof Deno.errors.NotFound
    ? "The log does not exist: check its path"
    : error instanceof Deno.errors.PermissionDenied
    ? "The log may not be read: check its permissions"
    : "Cannot read the log: check that its path names a readable file";
  throw new SessionError("SOURCE_UNREADABLE", message);
}
