// `sideeye restore`, and what the watchdog runs.
import { withHelper } from "../../ffi/helper.ts";
import { HeldByAnother, type StoredState, storedStates } from "../state/backup/backup_store.ts";
import {
  hasMoved,
  hasMovedTo,
  isWaiting,
  lockWithStore,
  movedAway,
  restoreBackups,
  whileRestoring,
} from "../state/waiting_backups.ts";
import { isWithin } from "../support/paths.ts";
import { lastingPath, realPath, workPath } from "../support/places.ts";
import { Refusal } from "../support/refusal.ts";

export interface RestoreOptions {
  /** Only the backups of this directory, and of those inside or around it. It may be where a state has moved to. */
  directory?: string;
  work?: string;
  /** Change nothing. */
  onlyLists?: boolean;
}

export interface WaitingBackup {
  state: string;
  time?: Date;
  outcome: "restored" | "waiting" | "moved" | "in use" | "failed";
  notes: string[];
}

export function restore({ directory, work, onlyLists }: RestoreOptions): Promise<WaitingBackup[]> {
  const wanted = directory === undefined ? undefined : realPath(directory);
  return withHelper(async () => {
    const backups: WaitingBackup[] = [];
    for (const lasting of new Set([lastingPath() ?? [], workPath(work)].flat())) {
      for (const stored of storedStates(lasting)) {
        const { state } = stored, to = wanted !== undefined && hasMovedTo(stored, wanted) ? wanted : state;
        if (wanted !== undefined && !isWithin(to, wanted) && !isWithin(wanted, to)) continue;
        const isLost = hasMoved(stored) && to !== wanted;
        const backup = await whileRestoring(lasting, () => attendTo(lasting, stored, to, isLost || onlyLists === true));
        if (isLost && backup.outcome === "waiting") {
          Object.assign(backup, { outcome: "moved", notes: [movedAway(state)] });
        }
        if (isWaiting(stored) || backup.notes.length) backups.push(backup);
      }
    }
    return backups;
  });
}

async function attendTo(lasting: string, stored: StoredState, to: string, onlyLooks: boolean): Promise<WaitingBackup> {
  const { state, time } = stored, notes: string[] = [];
  try {
    const { store, unlock } = await lockWithStore(lasting, state, false);
    try {
      if (!onlyLooks) restoreBackups(store, lasting, (note) => notes.push(note), { to });
      return { state: to, time, notes, outcome: onlyLooks ? "waiting" : "restored" };
    } finally {
      unlock();
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error instanceof HeldByAnother) return { state, time, notes, outcome: "in use" };
    return { state, time, notes: [...notes, `${error.message}. ${error.nextStep}`], outcome: "failed" };
  }
}

/** Nobody reads its output, so the next run on the state, or `sideeye restore`, gives its warnings. */
export function restoreAfterKill(lasting: string, state: string): Promise<void> {
  return withHelper(() =>
    whileRestoring(lasting, async () => {
      const { store, unlock } = await lockWithStore(lasting, state, false), warnings: string[] = [];
      try {
        restoreBackups(store, lasting, (warning) => warnings.push(warning), { isPrompt: true });
      } finally {
        if (warnings.length) store.leaveWarnings(warnings);
        unlock();
      }
    })
  );
}
