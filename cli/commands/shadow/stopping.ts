// The two sides of stopping a job: the command that runs it, and the one that asks.
import { CANCELLED } from "../../../engine/shadow/repair/job.ts";
import { type Cancellation, PATIENCE_SECONDS } from "../../../engine/shadow/repair/job_lock.ts";
import { idOf } from "../../../engine/shadow/store/cards.ts";
import { Refusal } from "../../../engine/support/refusal.ts";
import { listenForStop, statusAfter, type StopSignal } from "../../support/signals.ts";
import { say } from "./say.ts";

/** Aborted by a signal, or by a job that was cancelled. */
export function newStopper(): AbortController {
  const stopper = new AbortController();
  listenForStop((stop) => stopper.abort(stop));
  return stopper;
}

export function wasCancelled({ signal }: AbortController): boolean {
  return signal.reason === CANCELLED;
}

/** Undefined unless a signal stopped the command. */
export function statusOfSignal(stopper: AbortController): number | undefined {
  const { aborted, reason } = stopper.signal;
  return aborted && !wasCancelled(stopper) ? statusAfter(reason as StopSignal) : undefined;
}

export function sayHowItEnded({ job, outcome }: Cancellation): void {
  const name = `The ${job.account} of ${idOf(job.fingerprint)}`;
  if (outcome) return say(`${name} ${outcome === "cancelled" ? "is cancelled" : `had just ended: ${outcome}`}.`);
  throw new Refusal(
    "environment",
    `${name} was asked to stop, and has not ended after ${PATIENCE_SECONDS} s`,
    "If its command is suspended, as by Ctrl-Z, it stops when you resume it.",
  );
}
