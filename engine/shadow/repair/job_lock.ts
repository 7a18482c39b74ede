// The lock that lets one job run in a repository at a time, and the ways in which another command ends that job.
// Such a command first stores what rules the job out, and then looks for one. A job first stores its note, and then looks
// at what rules it out. So at least one of them sees the other.
import { fromText } from "../../../ffi/bytes.ts";
import { BY_PATH, close, Open, open, tryLock } from "../../../ffi/files.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { orAbsent } from "../../support/fallible.ts";
import { dirname } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";
import { type Card, idOf } from "../store/cards.ts";
import type { Store } from "../store/store.ts";
import { cancelPath, cleanUpAfter, endJob, isCancelled, type JobRecord, readRecord, recordPath } from "./job_record.ts";

export const POLL_MILLISECONDS = 100;

/** A holder with a job's note may be ending an orphan. One without is about to start a job or to let go. */
const TRIES_BESIDE_A_JOB = 5, TRIES_IN_ALL = 300;

const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));

/** Undefined where a living job holds the lock. The kernel lets it go however its holder ends. */
export function whileIdle<T>(store: Store, use: () => Promise<T>): Promise<{ value: T } | undefined> {
  return withHelper(async () => {
    const gitDirectory = fromText(dirname(store.repository.storeDirectory));
    const fd = open(BY_PATH, gitDirectory, Open.READ | Open.DIRECTORY | Open.FOLLOW);
    try {
      return tryLock(fd) ? { value: await use() } : undefined;
    } finally {
      close(fd);
    }
  });
}

/** Runs `use` with the lock held. */
export async function withJobLock<T>(store: Store, runningJob: "refuse" | "cancel", use: () => Promise<T>): Promise<T> {
  for (let tries = 0, besideJob = 0; tries < TRIES_IN_ALL && besideJob < TRIES_BESIDE_A_JOB; tries++) {
    const done = await whileIdle(store, use);
    if (done) return done.value;
    if (runningJob === "cancel" && await requestCancel(store)) continue;
    if (runningJob === "refuse" && readRecord(store)) besideJob++;
    await pause();
  }
  throw new Refusal(
    "environment",
    "Another repair is running in this repository, and only one may",
    'Wait for it, or stop it: "sideeye shadow status" names its card.',
  );
}

/** Only with the lock held. Returns what it did, as a sentence. */
export async function endOrphan(store: Store): Promise<string | undefined> {
  const record = readRecord(store);
  if (!record) return undefined;
  const lastAlive = Deno.statSync(recordPath(store)).mtime!.getTime(), cleanUp = await cleanUpAfter(record);
  await endJob(store, record, cleanUp, lastAlive);
  return `A killed ${record.account} had left a job behind. ${cleanUp.detail}`;
}

/** Ends a job whose Sideeye was killed. Returns what it did, as a sentence. */
export async function reapOrphan(store: Store): Promise<string | undefined> {
  return lstatIfPresent(recordPath(store)) && (await whileIdle(store, () => endOrphan(store)))?.value;
}

/** Returns the job, or that card's, that was running. By then it has ended, and has stored all that it will. */
export async function requestCancel(store: Store, card?: Card, patienceSeconds = 30): Promise<JobRecord | undefined> {
  const record = readRecord(store), deadline = Date.now() + patienceSeconds * 1000;
  if (!record || (card && card.fingerprint !== record.fingerprint)) return undefined;
  while (readRecord(store)?.directory === record.directory) {
    if (!isCancelled(store, record)) orAbsent(() => Deno.writeTextFileSync(cancelPath(store), record.directory));
    if (Date.now() > deadline) {
      throw new Refusal(
        "environment",
        `The ${record.account} of ${
          idOf(record.fingerprint)
        } was asked to stop, and has not ended after ${patienceSeconds} s`,
        "If its command is suspended, as by Ctrl-Z, resume or kill it. Then run this command again.",
      );
    }
    await pause();
    await reapOrphan(store);
  }
  return record;
}
