// Which files are judged between two stores through a mapping. The stores to any other need not be seen one by one.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Define } from "../../define/define.ts";
import { scratchTest } from "../../define/scratch.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { some } from "../../support/words.ts";

/** The shared memory of SQLite, LMDB and Berkeley DB, which each makes afresh after a crash. */
export function isRebuilt(path: Bytes): boolean {
  return /-(shm|lock)$|(^|\/)(lock\.mdb|__db\.\d+)$/.test(path);
}

/** `start` is the state before the run. */
export async function judgedBetweenStores(define: Define, start: Tree): Promise<(path: Bytes) => boolean> {
  const { check, server, marker, invariants, scratch } = define, isScratch = await scratchTest(scratch);
  const seesAll = check !== undefined || server !== undefined || invariants.includes("rerun");
  const judgesCreated = marker !== undefined || invariants.length > 0;
  return (path) => !isRebuilt(path) && (seesAll || (!isScratch(path) && (judgesCreated || !!start.lookup(path))));
}

export function unseenStoresIn(paths: string[]): string {
  return `${
    some(paths.map((path) => `"${path}"`))
  } may have changed through a shared mapping (mmap), by stores that were not seen one by one`;
}
