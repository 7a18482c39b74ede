// The one job that may run in a repository at a time: its lock, its budget, its directory and its end.
import { fromText } from "../../../ffi/bytes.ts";
import { BY_PATH, close, Open, open, tryLock } from "../../../ffi/files.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { jsonText } from "../../support/atomic_write.ts";
import { orAbsent } from "../../support/fallible.ts";
import { dirname, isWithin } from "../../support/paths.ts";
import { homeDirectory, lstatIfPresent, makeWorkDirectory, workPath } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";
import { ownProgram } from "../sandbox/own_program.ts";
import type { Mount, SandboxPlan, SandboxResult } from "../sandbox/plan.ts";
import { runInSandbox } from "../sandbox/sandbox.ts";
import { OWN_DIRECTORY } from "../sandbox/start_script.ts";
import { type Account, secondsLeft } from "../store/budget.ts";
import type { Card } from "../store/cards.ts";
import { writeDurably } from "../store/durable_file.ts";
import { randomHex } from "../store/event.ts";
import type { Store } from "../store/store.ts";
import { type CleanUp, controlOf, endJob, type JobRecord, readRecord, recordPath } from "./job_record.ts";

/** Where a sandbox sees the evidence. */
export const CAPSULE = `${OWN_DIRECTORY}/capsule`;

export type Step = Pick<SandboxPlan, "mounts" | "argv" | "cwd"> & Partial<Pick<SandboxPlan, "env" | "network">>;

export interface Job {
  card: Card;
  /** The top of the checkout, where a sandbox sees a copy. */
  top: string;
  /** Removed when the job ends. */
  directory: string;
  signal: AbortSignal;
  /** Each step has `repair.timeout`, or what is left of the day's budget where that is less. */
  sandbox(step: Step): Promise<SandboxResult>;
}

export interface JobOptions {
  signal?: AbortSignal;
  /** The words that start Sideeye. */
  launcher: string[];
}

const POLL_MILLISECONDS = 100;
const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
const cancelPath = ({ directory }: JobRecord): string => `${directory}/cancel`;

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

async function onceIdle<T>(store: Store, use: () => Promise<T>): Promise<T> {
  // Another command may hold the lock for a moment, to look for an orphan.
  for (let tries = 0; tries < 5; tries++, await pause()) {
    const done = await whileIdle(store, use);
    if (done) return done.value;
  }
  throw new Refusal(
    "environment",
    "Another repair is running in this repository, and only one may",
    'Wait for it, or stop it: "sideeye shadow status" names its card.',
  );
}

export function withJob<T>(
  store: Store,
  card: Card,
  account: Account,
  { signal, launcher }: JobOptions,
  work: (job: Job) => Promise<T>,
): Promise<{ value: T; cleanUp: CleanUp; seconds: number }> {
  return onceIdle(store, async () => {
    await endOrphan(store);
    const { settings, repository } = store, budget = secondsLeft((await store.read()).events, account, settings);
    if (budget < 1) {
      throw new Refusal(
        "environment",
        `The last 24 hours have used up ${account}.daily_seconds (${settings[`${account}.daily_seconds`]})`,
        `Wait, or raise it with "sideeye shadow config ${account}.daily_seconds N".`,
      );
    }
    const parent = workPath(undefined), directory = `${parent}/shadow-${randomHex(16)}`, started = Date.now();
    const record: JobRecord = { fingerprint: card.fingerprint, commit: card.basis.commit, account, directory, started };
    makeWorkDirectory(parent);
    // Before the directory, so that none is ever left unknown.
    writeDurably(recordPath(store), jsonText({ schema: "sideeye/shadow-job", version: 1, ...record }));
    const controller = new AbortController(), abort = (): void => controller.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    const watch = setInterval(() => {
      // The time tells the next command how long a killed job ran.
      orAbsent(() => Deno.utimeSync(recordPath(store), new Date(), new Date()));
      if (lstatIfPresent(cancelPath(record))) controller.abort("cancel");
    }, POLL_MILLISECONDS);

    let program: Promise<Mount[]> | undefined;
    const sandbox = async ({ mounts, env = {}, network = false, ...step }: Step): Promise<SandboxResult> =>
      await runInSandbox({
        ...step,
        kind: settings["repair.sandbox"],
        control: controlOf(record),
        mounts: [...mounts, ...givenMounts(store), ...await (program ??= ownProgram(launcher, directory))],
        hidden: [repository.top, dirname(repository.storeDirectory), homeDirectory() ?? []].flat(),
        env,
        network,
        timeoutSeconds: Math.max(0.01, Math.min(settings["repair.timeout"], budget - (Date.now() - started) / 1000)),
        signal: controller.signal,
      });

    let value: T, cleanUp: CleanUp;
    try {
      Deno.mkdirSync(controlOf(record), { recursive: true, mode: 0o700 });
      value = await work({ card, top: repository.top, directory, signal: controller.signal, sandbox });
    } finally {
      clearInterval(watch);
      signal?.removeEventListener("abort", abort);
      cleanUp = await endJob(store, record, Date.now());
    }
    return { value, cleanUp, seconds: (Date.now() - started) / 1000 };
  });
}

/** Those inside the checkout come with a copy. */
function givenMounts({ settings, repository: { top } }: Store): Mount[] {
  return settings["repair.mounts"].filter((host) => !isWithin(host, top) || host === top)
    .map((host) => ({ host, inside: host }));
}

/** Only with the lock held. Returns what it did, as a sentence. */
async function endOrphan(store: Store): Promise<string | undefined> {
  const record = readRecord(store);
  if (!record) return undefined;
  const { detail } = await endJob(store, record, Deno.statSync(recordPath(store)).mtime!.getTime());
  return `A killed ${record.account} had left a job behind. ${detail}`;
}

/** Ends a job whose Sideeye was killed. Returns what it did, as a sentence. */
export async function reapOrphan(store: Store): Promise<string | undefined> {
  return lstatIfPresent(recordPath(store)) && (await whileIdle(store, () => endOrphan(store)))?.value;
}

/** Returns whether a job, or that card's, was running. By then it has ended. */
export async function requestCancel(store: Store, card?: Card): Promise<boolean> {
  const record = readRecord(store);
  if (!record || (card && card.fingerprint !== record.fingerprint)) return false;
  while (readRecord(store)?.directory === record.directory) {
    orAbsent(() => Deno.writeTextFileSync(cancelPath(record), ""));
    await pause();
    await reapOrphan(store);
  }
  return true;
}
