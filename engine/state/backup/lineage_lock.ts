// Locks a state where there are no abstract sockets. A run locks a file for its state, and shares the
// lock on one for each directory above, so two runs clash exactly when one state holds the other.
import { fromText } from "../../../ffi/bytes.ts";
import { BY_PATH, close, Open, open, tryLock } from "../../../ffi/files.ts";
import { dirname } from "../../support/paths.ts";
import { makeWorkDirectory } from "../../support/places.ts";
import { HeldByAnother, keyOf } from "./backup_store.ts";

/** Keeps its empty files in `directory`. Returns the way to let go. */
export async function lockLineage(state: string, directory: string): Promise<() => void> {
  makeWorkDirectory(directory);
  const locks: number[] = [], unlock = (): void => locks.forEach(close);
  try {
    for (let path = state; path !== "/"; path = dirname(path)) {
      locks.unshift(open(BY_PATH, fromText(`${directory}/${await keyOf(path)}`), Open.READ | Open.CREATE));
      if (tryLock(locks[0], path === state ? "exclusive" : "shared")) continue;
      throw path === state ? new HeldByAnother(state, "the state, or a directory inside it,") : new HeldByAnother(path);
    }
    return unlock;
  } catch (error) {
    unlock();
    throw error;
  }
}
