// Removes the store, whatever is running and however damaged it is.
import { orUndefined } from "../support/fallible.ts";
import { withJobLock } from "./repair/job_lock.ts";
import { type CleanUp, cleanUpAfter, readRecord } from "./repair/job_record.ts";
import { writeSetting } from "./store/settings.ts";
import type { Store } from "./store/store.ts";

/** Returns the clean-up after a killed job, if there was one. */
export function eraseStore(store: Store): Promise<CleanUp | undefined> {
  // So that a sweep starts no further job. Settings that cannot be read or written are about to go anyway.
  orUndefined(() => store.settings.mode !== "off" && writeSetting(store.repository, "mode", "off"));
  return withJobLock(store, "cancel", async () => {
    const orphan = orUndefined(() => readRecord(store)), cleanUp = orphan && await cleanUpAfter(orphan);
    store.erase();
    return cleanUp;
  });
}
