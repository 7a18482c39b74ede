// A worker's side: it answers one request after another, until its input ends.
import type { Options } from "../../engine/api/options.ts";
import type { Progress } from "../../engine/define/settings.ts";
import { isSamePhase } from "../output/progress.ts";
import { listenForStop } from "../support/signals.ts";
import { stdout } from "../support/terminal.ts";
import { lineOf, messagesIn, type Notice } from "./messages.ts";

const PROGRESS_MILLISECONDS = 250;

/** Returns the exit status. `answerFailure` makes an answer of any error but the stop. */
export async function serve<Request, Answer>(
  answer: (request: Request, options: Pick<Options, "signal" | "onProgress" | "onWarning">) => Promise<Answer>,
  answerFailure: (error: unknown) => Answer,
): Promise<number> {
  const controller = new AbortController(), { signal } = controller, stop = (): void => controller.abort();
  const stopped = new Promise<undefined>((resolve) => signal.onabort = () => resolve(undefined));
  const input = messagesIn<Request>(Deno.stdin.readable);
  // The input also ends when the other side is killed, so even then the state is put back.
  const nextRequest = (): Promise<Request | void> => input.next().then(({ value }) => value ?? stop(), stop);
  const tell = (notice: Notice<Answer>): void => stdout.write(lineOf(notice));
  let last: Progress | undefined, nextDue = 0;
  const onProgress = (progress: Progress): void => {
    if (isSamePhase(progress, last) && performance.now() < nextDue) return;
    [last, nextDue] = [progress, performance.now() + PROGRESS_MILLISECONDS];
    tell({ progress });
  };
  listenForStop(stop);
  for (let next = nextRequest();;) {
    const request = await Promise.race([stopped, next]);
    if (!request) return 0;
    next = nextRequest();
    try {
      tell({ answer: await answer(request, { signal, onProgress, onWarning: (warning) => tell({ warning }) }) });
    } catch (error) {
      if (!signal.aborted || error !== signal.reason) tell({ answer: answerFailure(error) });
    }
  }
}
