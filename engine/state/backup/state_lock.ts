// Keeps runs apart that share no backup store: other users', and those with another home. Names of abstract sockets are
// seen by everyone, and vanish with their process.
import { listenOn } from "../../../ffi/channel.ts";
import { hasErrno, SystemError, tolerating } from "../../../ffi/errno.ts";
import { close, readAll } from "../../../ffi/files.ts";
import { IS_MACOS, OWN_UID } from "../../../ffi/system.ts";
import { dirname } from "../../support/paths.ts";
import { temporaryDirectory } from "../../support/places.ts";
import { HeldByAnother, keyOf } from "./backup_store.ts";
import { lockLineage } from "./lineage_lock.ts";

const EADDRINUSE = 98;

/** Refuses where another run holds this state, or one inside or around it. Returns the way to let go. */
export async function lockState(state: string): Promise<() => void> {
  if (IS_MACOS) return await lockLineage(state, `${temporaryDirectory()}/sideeye-locks-${OWN_UID}`);
  const parents: string[] = [];
  for (let up = dirname(state); up !== "/"; up = dirname(up)) parents.push(up);
  const [key, ...parentKeys] = await Promise.all([state, ...parents].map(keyOf));
  const sockets: number[] = [], unlock = (): void => sockets.forEach(close);
  try {
    sockets.push(listenOn(`sideeye-state-${key}`));
    for (const parent of parentKeys) sockets.push(listenOn(`sideeye-below-${parent}-${key}`));
  } catch (error) {
    // A sandbox that forbids sockets still has the backup store's lock.
    if (error instanceof SystemError && !hasErrno(error, EADDRINUSE)) return unlock;
    unlock();
    throw hasErrno(error, EADDRINUSE) ? new HeldByAnother(state) : error;
  }
  const names = tolerating(() => readAll("/proc/net/unix")) ?? "";
  const around = parents.find((_, index) => names.includes(`sideeye-state-${parentKeys[index]}`));
  if (around === undefined && !names.includes(`sideeye-below-${key}`)) return unlock;
  unlock();
  throw around === undefined ? new HeldByAnother(state, "a directory inside the state") : new HeldByAnother(around);
}
