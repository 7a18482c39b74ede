// One line on a terminal, for work that lasts over a second.
import type { Progress } from "../../engine/define/settings.ts";
import { count } from "../../engine/support/words.ts";
import type { Stream } from "../support/terminal.ts";

const SILENT_MILLISECONDS = 1000, REDRAW_MILLISECONDS = 100;

const PHASES: Record<Progress["phase"], string> = {
  copying: "copying the state",
  setup: "running the setup",
  recording: "recording",
  "testing the check": "testing the check",
  judging: "judging worlds",
  "recording recoveries": "recording the check on crashed worlds",
  confirming: "confirming the failure",
  recovery: "trying the recovery",
  restoring: "putting the state back",
};

function duration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  return seconds < 100 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

/** Each fault counts from 0 to a total of its own. */
export function isSamePhase({ phase, fault }: Progress, earlier: Progress | undefined): boolean {
  return phase === earlier?.phase && fault === earlier.fault;
}

export function progressText({ phase, fault, done, total }: Progress, millisecondsInPhase: number): string {
  const doing = fault ? `trying ${fault}` : PHASES[phase];
  if (done && total) {
    return `${doing}: ${done} of ${total}, about ${duration(millisecondsInPhase / done * (total - done))} left`;
  }
  const amount = total ? `0 of ${total}, ` : done && phase === "recording" ? `${count(done, "call")}, ` : "";
  return `${doing}: ${amount}${duration(millisecondsInPhase)} so far`;
}

export class ProgressLine {
  readonly #stream: Stream;
  readonly #started = performance.now();
  #timer?: ReturnType<typeof setInterval>;
  #isShown: boolean;
  #progress?: Progress;
  #phaseStarted = 0;
  #isDrawn = false;

  constructor(stream: Stream) {
    this.#stream = stream;
    this.#isShown = stream.isTerminal && Deno.env.get("TERM") !== "dumb";
    if (!this.#isShown) return;
    // The first setInterval is slow to load, and a short run needs none.
    AbortSignal.timeout(SILENT_MILLISECONDS / 2).onabort = () => {
      if (this.#isShown) this.#timer = setInterval(() => this.#draw(), REDRAW_MILLISECONDS);
    };
  }

  update(progress: Progress): void {
    const isNewPhase = !isSamePhase(progress, this.#progress);
    if (isNewPhase) this.#phaseStarted = performance.now();
    this.#progress = progress;
    // Restoring never lets the timer run.
    if (isNewPhase && this.#isShown) this.#draw();
  }

  /** Makes room for a line of output. */
  clear(): void {
    if (this.#isDrawn) this.#stream.write("\r\x1b[K");
    this.#isDrawn = false;
    this.#progress = undefined;
  }

  close(): void {
    this.#isShown = false;
    if (this.#timer !== undefined) clearInterval(this.#timer);
    this.clear();
  }

  #draw(): void {
    const now = performance.now();
    if (!this.#progress || now - this.#started < SILENT_MILLISECONDS) return;
    const text = progressText(this.#progress, now - this.#phaseStarted).slice(0, (this.#stream.columns ?? 80) - 1);
    this.#stream.write(`\r${text}\x1b[K`);
    this.#isDrawn = true;
  }
}
