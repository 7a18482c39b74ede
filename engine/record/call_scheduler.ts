// Lets one state-changing call run at a time, across all threads and processes.
import type { Recorder, Turn } from "./recorder.ts";
import type { Caller, Request } from "./request.ts";

/** Stops a command's calls and hands them to the scheduler. */
export interface Gate {
  /** Handles the next thing that happens. Returns false where nothing did within a few milliseconds. */
  serve(): boolean;
  /** The processes that it still traces. Where the keeper is no subreaper, it alone knows of some. */
  readonly pids?: number[];
  readonly tids?: number[];
  /** Kills the command and all that it started, letting no call pass meanwhile. */
  close(): void;
}

/** A thread that waits at the gate. */
export interface PendingCall {
  readonly gate: Gate;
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

export class CallScheduler {
  readonly #recorder: Recorder;
  /** Whether a waiting call is inside depends on what the running one does, so each is placed only at its turn. */
  #waiting: PendingCall[] = [];
  #running?: { pending: PendingCall; turn: Turn };
  /** Calls on files outside. A rename or link that brings a file in must not overtake them. */
  readonly #runningOutside = new Set<PendingCall>();
  #importWaitsSince?: number;
  /** Once one call is held, so is each later one of the same command. To hold another command lets that one go. */
  #held: PendingCall[] = [];
  #heldGate?: Gate;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  get isHolding(): boolean {
    return this.#heldGate !== undefined;
  }

  holds(gate: Gate): boolean {
    return this.#heldGate === gate;
  }

  release(): void {
    this.#holdOnly(undefined);
    this.admit();
  }

  arrive(pending: PendingCall): void {
    if (this.#recorder.stacks.hears(pending.caller, pending.request.target.path)) return pending.pass();
    const mustWait = this.#running !== undefined || this.#waiting.length > 0;
    if (mustWait && this.#recorder.isUnrelated(pending.caller, pending.request)) return pending.pass();
    this.#waiting.push(pending);
    if (!mustWait) this.admit();
  }

  /** The call returned, or its thread is gone. The gate then lets the thread go, unless the kill has begun. */
  leave(pending: PendingCall, outcome: Parameters<Turn["end"]>[0]): void {
    const running = this.#running;
    if (running?.pending === pending) {
      this.#running = undefined;
      running.turn.end(outcome);
    } else if (!this.#runningOutside.delete(pending)) {
      [this.#waiting, this.#held] = [this.#waiting, this.#held].map((all) => all.filter((other) => other !== pending));
    }
  }

  admit(): void {
    while (!this.#running && this.#waiting.length && !this.#recorder.isKilling) {
      const pending = this.#waiting[0], plan = this.#recorder.plan(pending.caller, pending.request);
      if (typeof plan === "object" && plan.imports && this.#mustWaitForOutside()) return plan.cancel();
      this.#importWaitsSince = undefined;
      this.#waiting.shift();
      if (typeof plan === "object") this.#begin(pending, plan);
      else if (plan === "unrelated" || !pending.caller.hasCompany) pending.pass();
      else {
        this.#runningOutside.add(pending);
        pending.follow();
      }
    }
  }

  /** A running call may be waiting for a thread that waits here. A gate calls this after each event and each pause. */
  unblock(): void {
    if (!this.#waiting.length) return;
    for (const pending of this.#running ? [this.#running.pending] : this.#runningOutside) {
      if (pending.request.mayBlock) pending.interrupt?.();
    }
    this.admit();
  }

  /** Once its threads are dead or let go: accounts for a call that was still running. */
  close(): void {
    if (this.#running) this.leave(this.#running.pending, "died");
  }

  /** After a failure: forgets every call without looking at it. */
  abandon(): void {
    this.#running?.turn.cancel();
    this.#running = undefined;
    this.#waiting = [];
    this.#runningOutside.clear();
  }

  #begin(pending: PendingCall, turn: Turn): void {
    try {
      const course = pending.gate === this.#heldGate ? "hold" : turn.begin();
      if (course === "run") this.#running = { pending, turn };
      if (course === "hold") this.#holdOnly(pending.gate), this.#held.push(pending);
    } finally {
      if (!this.#running) turn.cancel();
    }
    if (this.#running) pending.follow();
  }

  #holdOnly(gate: Gate | undefined): void {
    if (gate !== this.#heldGate) this.#waiting.unshift(...this.#held.splice(0));
    this.#heldGate = gate;
  }

  #mustWaitForOutside(): boolean {
    if (!this.#runningOutside.size) return false;
    return performance.now() - (this.#importWaitsSince ??= performance.now()) < PATIENCE_MILLISECONDS;
  }
}
