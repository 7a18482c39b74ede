// Removes the store, whatever is running and however damaged it is.
import { orUndefined } from "../support/fallible.ts";
import { lstatIfPresent, workPath } from "../support/places.ts";
import { Refusal } from "../support/refusal.ts";
import { PATIENCE_SECONDS, polls, whileIdle } from "./repair/job_lock.ts";
import { askToStop, cleanUpAfter, describeOrphan, readRecord, recordPath, removeRecord } from "./repair/job_record.ts";
import { writeSetting } from "./store/settings.ts";
import type { Store } from "./store/store.ts";

/** Returns a sentence on a job that was left behind, if one was. */
export async function eraseStore(store: Store, seconds = PATIENCE_SECONDS): Promise<string | undefined> {
  // So that a sweep starts no further job. Settings that cannot be read or written are about to go anyway.
  orUndefined(() => store.settings.mode !== "off" && writeSetting(store.repository, "mode", "off"));
  for await (const _ of polls(seconds)) {
    const done = await whileIdle(store, async () => {
      const sentence = await cleanUpAfterOrphan(store);
      store.erase();
      return sentence;
    });
    if (done) return done.value;
    stopJob(store);
  }
  throw new Refusal(
    "environment",
    `The mode is off, but nothing is erased, since a job has not stopped after ${seconds} s`,
    "If its command is suspended, as by Ctrl-Z, resume or kill it. Then erase again.",
  );
}

function stopJob(store: Store): void {
  try {
    const job = readRecord(store);
    if (job) askToStop(store, job);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A job also stops once its note has gone.
    removeRecord(store);
  }
}

async function cleanUpAfterOrphan(store: Store): Promise<string | undefined> {
  if (!lstatIfPresent(recordPath(store))) return undefined;
  const job = orUndefined(() => readRecord(store));
  return job
    ? describeOrphan(job, await cleanUpAfter(job))
    : `The note of a job was damaged, so its copy of the project may still be in "${workPath(undefined)}".`;
}
