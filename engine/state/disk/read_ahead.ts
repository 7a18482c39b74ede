// Reading many small files one by one from a cold disk spends its time waiting. Asking for a batch at once overlaps that.
import type { Bytes } from "../../../ffi/bytes.ts";
import { MOST_STATUSES } from "../../../ffi/file_status.ts";
import { closing, Open, startReading, tryOpen, tryStat } from "../../../ffi/files.ts";
import { IS_MACOS } from "../../../ffi/system.ts";

/** One file in this many tells whether a batch is in the page cache. */
const STRIDE = 32;
const FEWEST_WORTH_IT = 8;

export function isWorthBatching(names: Bytes[]): boolean {
  return !IS_MACOS && names.length >= FEWEST_WORTH_IT;
}

/** Yields the names in a directory, each batch after the kernel has been asked to fetch its first bytes. */
export function* batchesReadAhead(directory: number, names: Bytes[]): Generator<Bytes[]> {
  if (!isWorthBatching(names)) return yield names;
  for (let start = 0; start < names.length; start += MOST_STATUSES) {
    const batch = names.slice(start, start + MOST_STATUSES);
    const isCold = batch.some((name, at) => at % STRIDE === 0 && !isCachedOrFetch(directory, name));
    if (isCold) { for (const name of batch) isCachedOrFetch(directory, name); }
    yield batch;
  }
}

export function* readingAhead(directory: number, names: Bytes[]): Generator<Bytes> {
  for (const batch of batchesReadAhead(directory, names)) yield* batch;
}

function isCachedOrFetch(directory: number, name: Bytes): boolean {
  // Merely opening a FIFO or a device has effects.
  const status = tryStat(directory, name);
  const fd = typeof status === "object" && status.kind === "file" ? tryOpen(directory, name, Open.READ) : -1;
  return fd < 0 || closing(fd, startReading);
}
