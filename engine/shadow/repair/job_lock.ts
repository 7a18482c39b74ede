// The lock that lets one job run in a repository at a time, and the ways in which another command ends that job.
// Such a command first stores what rules the job out, and then looks for one. A job first stores its note, and then looks
// at what rules it out. So at least one of them sees the other.
import { fromText } from "../../../ffi/bytes.ts";
import { BY_PATH, close, Open, open, tryLock } from "../../../ffi/files.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { dirname } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Card } from "../store/cards.ts";
import type { Store } from "../store/store.ts";
import {
  askToStop,
  cleanUpAfter,
  describeOrphan,
  endJob,
  type JobRecord,
  readRecord,
  recordPath,
} from "./job_record.ts";

export const POLL_MILLISECONDS = 100;

/** How long a command waits for the lock, or for a job that it has asked to stop. */
export const PATIENCE_SECONDS = 30;

export interface Cancellation {
  job: JobRecord;
  /** "cancelled", or the outcome that it had reached first. Undefined where it has not ended. */
  outcome?: string;
}

/** Yields once for each look, with a pause between two, until the time is up. */
export async function* polls(seconds = PATIENCE_SECONDS): AsyncGenerator<void> {
  const deadline = performance.now() + seconds * 1000;
  do {
    yield;
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  } while (performance.now() < deadline);
}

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
export async function withJobLock<T>(store: Store, use: () => Promise<T>): Promise<T> {
  let triesBesideJob = 0;
  for await (const _ of polls()) {
    const done = await whileIdle(store, use);
    if (done) return done.value;
    // A holder without a job's note is about to write one or to let go. One with a note may only be looking at it.
    if (readRecord(store) && ++triesBesideJob === 5) break;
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
  return describeOrphan(record, cleanUp);
}

/** Ends a job whose Sideeye was killed. Returns what it did, as a sentence. */
export async function reapOrphan(store: Store): Promise<string | undefined> {
  return lstatIfPresent(recordPath(store)) && (await whileIdle(store, () => endOrphan(store)))?.value;
}

/** Undefined where no job, or none of that card's, was running. A job that has ended has stored all that it will. */
export async function requestCancel(store: Store, card?: Card, seconds?: number): Promise<Cancellation | undefined> {
  const job = readRecord(store);
  if (!job || (card && card.fingerprint !== job.fingerprint)) return undefined;
  for await (const _ of polls(seconds)) {
    await reapOrphan(store);
    if (readRecord(store)?.directory !== job.directory) return { job, outcome: await outcomeOf(store, job) };
    askToStop(store, job);
  }
  return { job };
}

async function outcomeOf(store: Store, job: JobRecord): Promise<string> {
  const ending = (await store.read()).events.findLast(({ kind, outcome, fingerprint, time }) =>
    (kind === job.account || (kind === "recheck" && outcome !== "merged")) &&
    fingerprint === job.fingerprint && Date.parse(time) >= job.started
  );
  return ending?.outcome ?? "cancelled";
}
