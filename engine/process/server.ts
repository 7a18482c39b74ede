// A define's server: on which port each job starts it, and how long it is waited for.
import type { ServerDefine } from "../define/define.ts";
import { Ports } from "./ports.ts";
import type { Patience, ServerLaunch } from "./supervisor.ts";

const CLEAN_SECONDS = { start: 60, stop: 30 };

export class Server {
  /** How long the recorded run took, from the server's start to its end. */
  usualSeconds = 0;
  /** Whether it has stayed unready on some world. */
  hasStalled = false;
  readonly ports = new Ports();
  readonly #define: ServerDefine;
  readonly #timeoutSeconds?: number;

  /** The user's timeout takes the place of the limits that could decide a verdict. */
  constructor(define: ServerDefine, timeoutSeconds: number | undefined) {
    this.#define = define;
    this.#timeoutSeconds = timeoutSeconds;
  }

  launch(job: number, patience: Patience): ServerLaunch {
    return { ...this.#define, ...patience, port: this.ports.of(job) };
  }

  /** For setup, and for runs of the operation with nothing injected. */
  onCleanState(isThorough: boolean): Patience {
    const { start, stop } = CLEAN_SECONDS;
    return { startSeconds: this.#timeoutSeconds ?? start, stopSeconds: this.#timeoutSeconds ?? stop, isThorough };
  }

  /** The first stall has settled the verdict, and waiting as long on every world would take hours. */
  onWorld(): Patience {
    const seconds = this.#timeoutSeconds ?? Math.ceil(20 + 10 * this.usualSeconds);
    return { startSeconds: this.hasStalled ? this.#briefSeconds : seconds, stopSeconds: seconds };
  }

  /** For a state that was corrupted on purpose, where giving up early only proves less. */
  onProbe(): Patience {
    return { startSeconds: this.#briefSeconds, stopSeconds: this.#briefSeconds };
  }

  /** A server may rightly refuse to stop while it cannot save. It is then killed, and what that leaves is judged. */
  underFault(startSeconds: number): Patience {
    return { startSeconds, stopSeconds: this.#briefSeconds };
  }

  get #briefSeconds(): number {
    return Math.min(this.#timeoutSeconds ?? Infinity, Math.ceil(2 + 3 * this.usualSeconds));
  }
}
