// Lets one state-changing call run at a time, across all threads and processes.
import type { Recorder, Turn } from "./recorder.ts";
import type { Caller, Request } from "./request.ts";

/** A thread that waits at the gate. */
export interface Asker {
  readonly caller: Caller;
  readonly request: Request;
  /** Lets the call run, unwatched. */
  pass(): void;
  /** Lets the call run, and stops the thread again when it returns. */
  follow(): void;
  /** Turns the call back if it is blocked, so that the thread asks again. */
  interrupt?(): void;
}

/** How long an import waits for calls outside that do not return. */
const PATIENCE_MILLISECONDS = 1000;

export class Turnstile {
  readonly #recorder: Recorder;
  /** Whether a waiting call is inside depends on what the running one does, so each is placed only at its turn. */
  #waiting: Asker[] = [];
  #running?: { asker: Asker; turn: Turn };
  /** Calls on files outside. A rename or link that brings a file in must not overtake them. */
  readonly #runningOutside = new Set<Asker>();
  #importWaitsSince?: number;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  arrive(asker: Asker): void {
    const mustWait = this.#running !== undefined || this.#waiting.length > 0;
    if (mustWait && this.#recorder.isUnrelated(asker.caller, asker.request)) return asker.pass();
    this.#waiting.push(asker);
    if (!mustWait) this.admit();
  }

  /** The call returned, or its thread is gone. The gate then lets the thread go, unless the kill has begun. */
  leave(asker: Asker, outcome: Parameters<Turn["end"]>[0]): void {
    const running = this.#running;
    if (running?.asker === asker) {
      this.#running = undefined;
      running.turn.end(outcome);
    } else if (!this.#runningOutside.delete(asker)) this.#waiting = this.#waiting.filter((other) => other !== asker);
  }

  admit(): void {
    while (!this.#running && this.#waiting.length && !this.#recorder.isKilling) {
      const asker = this.#waiting[0], plan = this.#recorder.plan(asker.caller, asker.request);
      if (typeof plan === "object" && plan.imports && this.#mustWaitForOutside()) return plan.cancel();
      this.#importWaitsSince = undefined;
      this.#waiting.shift();
      if (typeof plan === "object") this.#begin(asker, plan);
      else if (plan === "unrelated" || !asker.caller.hasCompany) asker.pass();
      else {
        this.#runningOutside.add(asker);
        asker.follow();
      }
    }
  }

  /** A running call may be waiting for a thread that waits here. A gate calls this after each event and each pause. */
  unblock(): void {
    if (!this.#waiting.length) return;
    for (const asker of this.#running ? [this.#running.asker] : this.#runningOutside) {
      if (asker.request.mayBlock) asker.interrupt?.();
    }
    this.admit();
  }

  /** Once its threads are dead or let go: accounts for a call that was still running. */
  close(): void {
    if (this.#running) this.leave(this.#running.asker, "died");
  }

  /** After a failure: forgets every call without looking at it. */
  abandon(): void {
    this.#running?.turn.cancel();
    this.#running = undefined;
    this.#waiting = [];
    this.#runningOutside.clear();
  }

  #begin(asker: Asker, turn: Turn): void {
    try {
      if (turn.begin()) this.#running = { asker, turn };
    } finally {
      if (!this.#running) turn.cancel();
    }
    if (this.#running) asker.follow();
  }

  #mustWaitForOutside(): boolean {
    if (!this.#runningOutside.size) return false;
    return performance.now() - (this.#importWaitsSince ??= performance.now()) < PATIENCE_MILLISECONDS;
  }
}
