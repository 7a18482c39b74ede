// What an exhibit says of an injected fault: the call that it struck, how the program took that, and the mistake.
import { toText } from "../../../ffi/bytes.ts";
import type { Outcome } from "../../journal/journal.ts";
import type { Violation } from "../../judge/rules/windows.ts";
import { lastWords, meaningfulLines } from "../../process/last_words.ts";
import { failureOf, lastLinesOf } from "../../process/server_trouble.ts";
import type { ServedOutcome } from "../../record/record.ts";
import { callSiteOf } from "../../site/call_site.ts";
import type { FaultPattern } from "../model/patterns.ts";
import type { Explanation, Injected, Reaction } from "../model/explanation.ts";
import type { Strike } from "./striker.ts";

const THEN_STOP = "remove only the unfinished file, and exit non-zero";

/** Each takes the path concerned. */
const ADVICE: Record<FaultPattern, (path: string) => string> = {
  "short write ignored": (path) =>
    `A write on the way to ${path} can store only some of its bytes: check the count as well as the error, and go on ` +
    `until all is written. If that fails, ${THEN_STOP}.`,
  "write error ignored": (path) =>
    `Check every open, write, flush, close and rename on the way to ${path}. After a failure, replace nothing: ` +
    `${THEN_STOP}.`,
  "sync error ignored": (path) =>
    `Check fsync and close, and never retry a failed fsync: the bytes meant for ${path} may be gone. Write them again ` +
    `from the start, or ${THEN_STOP}.`,
  "read error taken for empty": (path) =>
    `Treat ${path} as empty only if it does not exist (ENOENT). After any other failure of an open or a read, save ` +
    "nothing, and exit non-zero.",
  "failure with a status of success": (path) =>
    `The program gives up and leaves ${path} unharmed, but tells its caller that all went well. Exit non-zero after any ` +
    "failure, also where it goes on with other files.",
  "unsafe clean-up": (path) =>
    `After an error or a signal, remove only the temporary file. Replace or remove ${path}, and report success, only ` +
    "once every step has succeeded: never in a finally block, a trap or a handler.",
  "update without a lock": (path) =>
    `Take a lock, such as flock on a file that is never replaced, before reading ${path}, and hold it until the new ` +
    "version is in place.",
  "waiting without end": () =>
    'Retry only an error that means "busy", limit each retry and each wait, and then exit non-zero. Take locks in one order.',
};

export function advise(pattern: FaultPattern, path: string): Pick<Explanation, "pattern" | "advice"> {
  return { pattern, advice: ADVICE[pattern](path) };
}

export async function describeStrike(
  { call, how }: Pick<Strike, "how"> & { call: Omit<Strike["call"], "file"> },
): Promise<Injected> {
  return {
    op: call.op,
    path: toText(call.path),
    to: call.to && toText(call.to),
    call_site: await callSiteOf(call),
    ...how,
  };
}

/** With a server, it is the one that meets the fault, and that may name it. */
export function outputOf({ output, server }: ServedOutcome): string {
  return server ? `${server.output}\n${output}` : output;
}

export function reactionOf(outcome: ServedOutcome, claimed: boolean, timeoutSeconds: number): Reaction {
  const { server, hasHung, output } = outcome, ending = server?.wasReady === false ? server.ending! : outcome.ending;
  const end = hasHung ? { hung_seconds: timeoutSeconds } : { exit_code: ending.code, signal: ending.signal };
  const complaint = complaintIn(outputOf(outcome)), failure = failureOf(server, "operation");
  const last = failure ? `The server ${failure}: ${lastLinesOf(server!) ?? "it printed nothing"}` : lastWords(output);
  const last_line = complaint === undefined || last?.includes(complaint)
    ? last
    : [complaint, last ?? []].flat().join(" | ");
  return { ...end, claimed_success: claimed, last_line };
}

/** The line that names the injected error. Buffered output often comes after it. */
export function complaintIn(output: string): string | undefined {
  const ERROR = /no space left|ENOSPC|disk is full|input\/output error|I\/O error|\bEIO\b/i;
  return meaningfulLines(output).findLast((line) => ERROR.test(line))?.trim();
}

export function hangOf({ hasHung, output }: Outcome, timeoutSeconds: number): Violation[] {
  return hasHung
    ? [{ rule: "hang", outcome: `was still running after ${timeoutSeconds} s`, lastLine: lastWords(output) }]
    : [];
}
