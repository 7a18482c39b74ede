// Puts back what a run that was killed, or that could not finish restoring, left undone.
import { fromText, toText } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, close, Open, open, tryLock } from "../../ffi/files.ts";
import { sameBytes } from "../journal/tree/compare.ts";
import { isWithin } from "../support/paths.ts";
import { identityOfDirectory, lastingPath, lstatIfPresent, realPath } from "../support/places.ts";
import { messageOf, Refusal } from "../support/refusal.ts";
import { some } from "../support/words.ts";
import { BackupStore, HeldByAnother, type StoredState, storedStates } from "./backup/backup_store.ts";
import type { SavedFile } from "./backup/outside_backup.ts";
import { putBack } from "./backup/put_back.ts";
import { RescuedFiles } from "./backup/rescued_files.ts";
import { lockState } from "./backup/state_lock.ts";
import type { Ownership } from "./disk/write_guard.ts";
import { InPlace, type Sharing } from "./in_place.ts";
import { DANGLING_TARGET, PROBE } from "./probe.ts";
import { mountPoints } from "./unsafe_states.ts";

type Warn = (warning: string) => void;

export const isWaiting = ({ hasBackup, hasOutsideBackup }: StoredState): boolean => hasBackup || hasOutsideBackup;

/** Whether the directory that a backup was made of is no longer at its path. */
export function hasMoved({ state, identity, hasBackup }: StoredState): boolean {
  return hasBackup && identity !== undefined && !lstatIfPresent(state);
}

/** Whether `directory` is the one that a backup was made of, under another name. */
export function hasMovedTo(stored: StoredState, directory: string): boolean {
  return hasMoved(stored) && stored.identity === identityOfDirectory(directory);
}

/** Where that directory now is, if it is `top` or was moved as part of it. */
export function findMoved(stored: StoredState, top: string): string | undefined {
  const names = stored.state.split("/");
  return names.map((_, index) => [top, ...names.slice(names.length - index)].join("/"))
    .find((path) => hasMovedTo(stored, path));
}

export interface LockedState {
  store: BackupStore;
  unlock(): void;
}

/** Refuses a state that another run holds, and waits for one that is only being restored. */
export async function lockWithStore(lasting: string, state: string, waits = true): Promise<LockedState> {
  for (let isLastTry = !waits;;) {
    let unlockState: (() => void) | undefined;
    try {
      unlockState = await lockState(state);
      const store = await BackupStore.lock(lasting, state);
      return { store, unlock: () => (store.unlock(), unlockState!()) };
    } catch (error) {
      unlockState?.();
      if (!(error instanceof HeldByAnother) || isLastTry) throw error;
      isLastTry = !isAnyoneRestoring(lasting);
      if (!isLastTry) await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

/** A run that meets a held state while this goes on waits for it. */
export async function whileRestoring<T>(lasting: string, restore: () => Promise<T>): Promise<T> {
  const fd = openStores(lasting);
  try {
    while (fd !== undefined && !tryLock(fd, "shared")) await new Promise((resolve) => setTimeout(resolve, 1));
    return await restore();
  } finally {
    if (fd !== undefined) close(fd);
  }
}

function openStores(lasting: string): number | undefined {
  return tolerating(() => open(BY_PATH, fromText(`${lasting}/states`), Open.READ | Open.DIRECTORY));
}

function isAnyoneRestoring(lasting: string): boolean {
  const fd = openStores(lasting), isFree = fd === undefined || tryLock(fd);
  if (fd !== undefined) close(fd);
  return !isFree;
}

/** Restores the store's own state, and any inside or around it. Mentions any other whose directory has moved. */
export async function restoreEarlierRuns(own: BackupStore, lasting: string, warn: Warn): Promise<void> {
  const overlaps = (other: string): boolean => isWithin(other, own.state) || isWithin(own.state, other);
  const usual = lastingPath();
  if (usual && usual !== lasting && storedStates(usual).filter(isWaiting).some(({ state }) => overlaps(state))) {
    throw backupOutOfReach(own.state, usual);
  }
  for (const other of storedStates(lasting, own).filter(({ state }) => state !== own.state)) {
    // A command may have left a symlink in a state's place, and this run has then followed it to the wrong directory.
    const isDetour = other.hasBackup && !overlaps(other.state) && overlaps(realPath(other.state));
    const isHere = hasMovedTo(other, own.state), isOurs = isDetour || isHere || overlaps(other.state);
    if (!isOurs && !hasMoved(other)) continue;
    const store = await BackupStore.lock(lasting, other.state).catch((error) =>
      isOurs ? Promise.reject(error) : undefined
    );
    try {
      if (store && !isOurs) warn(movedAway(other.state));
      if (!store || !isOurs) continue;
      const wasWaiting = restoreBackups(store, lasting, warn, { to: isHere ? own.state : undefined });
      if (wasWaiting && isDetour) throw followedDetour(other.state, own.state);
    } finally {
      store?.unlock();
    }
  }
  restoreBackups(own, lasting, warn);
}

export interface Restoring {
  /** Where the state's directory is now. Default: where it was. */
  to?: string;
  /** Whether the run has only just ended, so that what its commands were changing outside is still theirs. */
  isPrompt?: boolean;
}

/** Whoever has used the directory since may have put work in it, so everything that differs is kept. */
const ALL_BUT_THE_PROBE: Ownership = {
  isForeign: (_entry, _status, { content, target }) => target !== DANGLING_TARGET && !sameBytes(content, PROBE),
  wasAltered: () => true,
};

/** Returns whether there was anything to restore. */
export function restoreBackups(store: BackupStore, lasting: string, warn: Warn, how: Restoring = {}): boolean {
  const backup = store.load(), outside = loadOutside(store), { to = store.state } = how;
  store.takeWarnings().forEach((warning) => warn(warning));
  if (backup?.mount !== undefined && !mountPoints().includes(backup.mount)) throw notMounted(store, backup.mount);
  const rescued = new RescuedFiles(lasting);
  try {
    const restored = putBack(outside, {
      rescued,
      isCommands: ({ stamp }) => stamp === "absent",
      trustsUnstamped: how.isPrompt === true,
    });
    if (restored.length) {
      const paths = some(restored.map(({ path }) => toText(path)), 5);
      warn(`An earlier run did not finish, so these files outside its state were first put back: ${paths}`);
    }
    if (backup) {
      const sharing: Sharing = { ownership: ALL_BUT_THE_PROBE, rescued, cause: "displaced", isShared: true };
      new InPlace(to, store, sharing).restore(backup, 0).forEach((warning) => warn(warning));
      warn(`An earlier run did not finish, so "${to}" was first put back as that run found it`);
    }
    rescued.persist();
  } catch (error) {
    throw notRestored(store, error);
  } finally {
    rescued.warnings.forEach((warning) => warn(warning));
  }
  store.clear();
  return backup !== undefined || outside.length > 0;
}

function loadOutside(store: BackupStore): SavedFile[] {
  try {
    return store.outside.load();
  } catch (error) {
    throw store.unreadable(error);
  }
}

export function notRestored({ directory }: BackupStore, error: unknown): Refusal {
  return new Refusal(
    "state_rewrite_failed",
    `Not everything is as it was found, but the backup is safe. ${messageOf(error)}`,
    'Remove that cause, and run "sideeye restore" or explore this state again, which first restores it. ' +
      `To give the backup up instead, remove "${directory}".`,
  );
}

export function movedAway(state: string): string {
  return `An interrupted run left a backup of "${state}", which is no longer there. If it was moved, it may hold ` +
    'crashed or corrupted files: run "sideeye restore" with its new path, or with the old one to make it again there.';
}

function followedDetour(restored: string, reached: string): Refusal {
  return new Refusal(
    "environment",
    `An earlier run left a symlink at "${restored}", which led this run to "${reached}". The symlink is now gone`,
    "Run the same command again.",
  );
}

function notMounted({ state, directory }: BackupStore, mount: string): Refusal {
  return new Refusal(
    "environment",
    `An interrupted run left a backup of "${state}", but nothing is mounted at "${mount}" now`,
    `Mount it again; or, to give that backup up, remove "${directory}".`,
  );
}

function backupOutOfReach(state: string, lasting: string): Refusal {
  return new Refusal(
    "environment",
    `An interrupted run left a backup of "${state}" in "${lasting}", which cannot be written to now`,
    "Make that directory writable, or free some space there, and run the same command again.",
  );
}
