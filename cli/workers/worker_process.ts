// Another Sideeye that works for this one, since the engine blocks in native calls and follows one command at a time.
import type { Options } from "../../engine/api/options.ts";
import { Refusal } from "../../engine/support/refusal.ts";
import { ownEnvironmentWith, ownLauncher } from "../support/launcher.ts";
import { lineOf, messagesIn, type Notice } from "./messages.ts";

export class WorkerProcess<Request extends object, Answer> {
  readonly #child: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #notices: AsyncGenerator<Notice<Answer>, void>;
  readonly #signal: AbortSignal;
  // Closing fails only where the worker has died, which its status tells.
  readonly #hangUp = (): Promise<void> => this.#input.close().catch(() => {});

  /** On `signal`, the worker puts the state back and ends. */
  constructor(args: string[], signal: AbortSignal, env: Record<string, string> = {}) {
    signal.throwIfAborted();
    this.#child = new Deno.Command(Deno.execPath(), {
      args: [...ownLauncher().slice(1), ...args],
      env: ownEnvironmentWith(env),
      stdin: "piped",
      stdout: "piped",
      stderr: "inherit",
    }).spawn();
    this.#input = this.#child.stdin.getWriter();
    this.#notices = messagesIn(this.#child.stdout);
    this.#signal = signal;
    signal.addEventListener("abort", this.#hangUp);
  }

  /** Undefined where the worker ended first. */
  async ask(request: Request, listener: Pick<Options, "onProgress" | "onWarning">): Promise<Answer | undefined> {
    this.#input.write(new TextEncoder().encode(lineOf(request))).catch(() => {});
    for (;;) {
      const { value: notice } = await this.#notices.next();
      if (!notice) return undefined;
      if ("answer" in notice) return notice.answer;
      if ("progress" in notice) listener.onProgress?.(notice.progress);
      else listener.onWarning?.(notice.warning);
    }
  }

  /** Settles only once the worker has gone, so the state is back by then. */
  async close(): Promise<Deno.CommandStatus> {
    this.#signal.removeEventListener("abort", this.#hangUp);
    await this.#hangUp();
    const status = await this.#child.status;
    await this.#notices.return();
    return status;
  }
}

export function endedEarly({ code, signal }: Deno.CommandStatus, again: string): Refusal {
  const how = signal ? `was killed by ${signal}` : code ? `exited with status ${code}` : "was stopped";
  return new Refusal(
    "environment",
    `The run ${how} before it had a result`,
    `${again}: a state that was left changed is put back first.`,
  );
}
