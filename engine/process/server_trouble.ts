// Says what went wrong with a command's server.
import { Signal } from "../../ffi/process.ts";
import { Refusal } from "../support/refusal.ts";
import { describeEnding, showOutput } from "./ending.ts";
import { meaningfulLines } from "./last_words.ts";
import { type Served, STAY_IN_FOREGROUND } from "./supervisor.ts";

const MOST_LINES = 3;

/** Completes "the server", where it never became ready or died under its client, who is called `role`. */
export function failureOf(server: Served | undefined, role: string): string | undefined {
  if (!server?.ending) return undefined;
  const { wasReady, endedAlone, ending, startSeconds } = server;
  if (!wasReady) {
    return endedAlone ? `${describeEnding(ending)} before it was ready` : `was not ready after ${startSeconds} s`;
  }
  // A client may well ask its server to shut down.
  return endedAlone && ending.code !== 0 ? `${describeEnding(ending)} while the ${role} ran` : undefined;
}

/** On one line. A server's very last line is often only that it is shutting down. */
export function lastLinesOf({ output, wasReady, helper }: Served): string | undefined {
  const lines = meaningfulLines(output.trim() || wasReady ? output : helper?.output ?? "");
  return lines.slice(-MOST_LINES).map((line) => line.trim()).join(" | ") || undefined;
}

/** For a run in which nothing was made to go wrong. `when` starts the sentence. */
export function refuseTrouble(server: Served | undefined, role: string, reason: Refusal["reason"], when: string): void {
  if (!server) return;
  const { wasReady, endedAlone, wasKilled, ending, helper, output, stopSeconds } = server;
  const failure = failureOf(server, role);
  const refusal = (what: string, nextStep: string): Refusal => new Refusal(reason, `${when}, ${what}`, nextStep);
  if (failure && !endedAlone) {
    const ready = helper ? `${describeEnding(helper.ending)}${showOutput(helper.output)}` : "did not end";
    throw refusal(
      `the server ${failure}${showOutput(output)}\nIts ready command ${ready}`,
      "Check that both use $SIDEEYE_PORT, which only a shell expands. If the server is slow, raise --timeout.",
    );
  }
  if (failure) {
    throw refusal(
      `the server ${failure}${showOutput(output)}`,
      !wasReady && ending?.code === 0
        ? STAY_IN_FOREGROUND
        : "Run the server's command by hand with SIDEEYE_STATE_DIR and SIDEEYE_PORT set, and correct it.",
    );
  }
  if (!wasKilled) return;
  if (helper && helper.ending.code !== 0) {
    throw refusal(
      `the server kept running, since its stop command ${describeEnding(helper.ending)}${showOutput(helper.output)}`,
      "Correct stop, or remove it to have the server stopped with SIGTERM.",
    );
  }
  throw refusal(
    `the server was still running ${stopSeconds} s after ${helper ? "its stop command" : "SIGTERM"}${
      showOutput(output)
    }`,
    "Give [server] a stop command that ends it, which may signal $SIDEEYE_SERVER_PID. If it is slow, raise --timeout.",
  );
}

/** For a server that did stop, but not as expected. */
export function oddStopOf(server: Served | undefined): string | undefined {
  if (!server?.ending || server.endedAlone) return undefined;
  const { helper, ending } = server;
  if (helper?.ending.code === 0) return undefined;
  if (helper) return `The server stopped, although its stop command ${describeEnding(helper.ending)}`;
  // Shells and Java report a signal as a status.
  const isUsual = ending.code === 0 || ending.signal === Signal.SIGTERM || ending.code === 128 + Signal.SIGTERM;
  return isUsual ? undefined : `After SIGTERM, the server ${describeEnding(ending)}`;
}
