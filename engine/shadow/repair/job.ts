// The one job that may run in a repository at a time: its budget, its directory and its end.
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
import { type Card, cardsOf } from "../store/cards.ts";
import { writeDurably } from "../store/durable_file.ts";
import { randomHex } from "../store/event.ts";
import { dropDiscarded } from "../store/retention.ts";
import type { Store } from "../store/store.ts";
import { endOrphan, POLL_MILLISECONDS, withJobLock } from "./job_lock.ts";
import {
  type CleanUp,
  cleanUpAfter,
  controlOf,
  endJob,
  isCancelled,
  type JobRecord,
  recordPath,
  removeRecord,
} from "./job_record.ts";

/** Where a sandbox sees the evidence. */
export const CAPSULE = `${OWN_DIRECTORY}/capsule`;

export const CANCELLED = "cancelled";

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
  /** The command's own. The job aborts it with {@link CANCELLED} where another command asks it to stop. */
  stopper: AbortController;
  /** The words that start Sideeye. */
  launcher: string[];
  /** Whether a sweep chose the job. Then it does not start once the mode is off. */
  isAutomatic: boolean;
}

/** For a job that another command has ruled out since it was chosen. */
export class JobWithdrawn extends Refusal {}

export interface JobEnd {
  cleanUp: CleanUp;
  seconds: number;
}

/** `keep` stores the result after the clean-up, as the job's last part: `erase` and `discard` wait for it. */
export function withJob<Result, Kept>(
  store: Store,
  card: Card,
  account: Account,
  { stopper, launcher, isAutomatic }: JobOptions,
  work: (job: Job) => Promise<Result>,
  keep: (result: Result, end: JobEnd) => Promise<Kept>,
): Promise<Kept> {
  return withJobLock(store, async () => {
    await endOrphan(store);
    const { settings, repository } = store, { record, budget } = await startJob(store, card, account, isAutomatic);
    const { directory, started } = record, { signal } = stopper;
    const watch = setInterval(() => {
      // The time tells the next command how long a killed job ran.
      orAbsent(() => Deno.utimeSync(recordPath(store), new Date(), new Date()));
      if (isCancelled(store, record) || !lstatIfPresent(recordPath(store))) stopper.abort(CANCELLED);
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
        signal,
      });

    let result: Result, cleanUp: CleanUp | undefined;
    try {
      try {
        Deno.mkdirSync(controlOf(record), { recursive: true, mode: 0o700 });
        result = await work({ card, top: repository.top, directory, signal, sandbox });
      } finally {
        clearInterval(watch);
        cleanUp = await cleanUpAfter(record);
      }
      return await keep(result, { cleanUp, seconds: (Date.now() - started) / 1000 });
    } finally {
      await dropDiscarded(store, card.fingerprint);
      if (cleanUp) await endJob(store, record, cleanUp, Date.now());
      // A request that came too late for this job still holds for the command's next.
      if (isCancelled(store, record)) stopper.abort(CANCELLED);
    }
  });
}

/** Stores the job's note. `budget` is the seconds that it may take. */
async function startJob(
  store: Store,
  { id, fingerprint, basis }: Card,
  account: Account,
  isAutomatic: boolean,
): Promise<{ record: JobRecord; budget: number }> {
  const parent = workPath(undefined), directory = `${parent}/shadow-${randomHex(16)}`;
  const record: JobRecord = { fingerprint, commit: basis.commit, account, directory, started: Date.now() };
  makeWorkDirectory(parent);
  try {
    // Before the directory, so that none is ever left unknown.
    if (lstatIfPresent(store.repository.storeDirectory)) {
      writeDurably(recordPath(store), jsonText({ schema: "sideeye/shadow-job", version: 1, ...record }));
    }
    const { settings } = store, { events } = await store.read(), budget = secondsLeft(events, account, settings);
    if (!cardsOf(events, settings).some((card) => card.fingerprint === fingerprint)) {
      const next = '"sideeye shadow inbox --all" lists the cards that are left.';
      throw new JobWithdrawn("environment", `Card ${id} was discarded or erased meanwhile`, next);
    }
    if (isAutomatic && settings.mode === "off") {
      throw new JobWithdrawn("environment", "The mode was switched off meanwhile", "Switch it on, and sweep again.");
    }
    if (budget >= 1) return { record, budget };
    throw new Refusal(
      "environment",
      `The last 24 hours have used up ${account}.daily_seconds (${settings[`${account}.daily_seconds`]})`,
      `Wait, or raise it with "sideeye shadow config ${account}.daily_seconds N".`,
    );
  } catch (error) {
    removeRecord(store);
    throw error;
  }
}

/** Those inside the checkout come with a copy. */
function givenMounts({ settings, repository: { top } }: Store): Mount[] {
  return settings["repair.mounts"].filter((host) => !isWithin(host, top) || host === top)
    .map((host) => ({ host, inside: host }));
}
