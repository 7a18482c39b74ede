import { Refusal } from "./refusal.ts";

/** Long work that can be interrupted wherever it yields. */
export type Interruptible<T> = Generator<void, T>;

export function runToEnd<T>(steps: Interruptible<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

const BUSY_MILLISECONDS = 40;

/** Native calls block the event loop. Long loops pause through this, so that signals and cancellation are noticed. */
export class TimeSlicer {
  #nextPause = performance.now() + BUSY_MILLISECONDS;
  readonly #signal?: AbortSignal;
  readonly #parent?: number;

  constructor(options: { signal?: AbortSignal; stopWhenOrphaned?: boolean } = {}) {
    this.#signal = options.signal;
    this.#parent = options.stopWhenOrphaned ? Deno.ppid : undefined;
  }

  get isDue(): boolean {
    return performance.now() >= this.#nextPause;
  }

  /** Lets the event loop turn, then throws where the work should stop. */
  async pause(): Promise<void> {
    // Any asynchronous call will do. The first setTimeout loads much of Node's library, which a short run would notice.
    await Deno.lstat("/");
    this.#nextPause = performance.now() + BUSY_MILLISECONDS;
    this.#signal?.throwIfAborted();
    if (this.#parent !== undefined && Deno.ppid !== this.#parent) {
      throw new Refusal(
        "parent_exited",
        `Sideeye's parent process (${this.#parent}) exited`,
        "Run it again from a process that waits for it, or without --stop-when-orphaned.",
      );
    }
  }

  async run<T>(steps: Interruptible<T>): Promise<T> {
    try {
      for (;;) {
        const step = steps.next();
        if (step.done) return step.value;
        if (this.isDue) await this.pause();
      }
    } finally {
      // Runs the clean-up of work that was interrupted.
      steps.return(undefined as T);
    }
  }
}
