import { IS_MACOS } from "../../ffi/system.ts";
import type { Ending } from "../support/refusal.ts";
import { meaningfulLines } from "./last_words.ts";

const SIGNALS = IS_MACOS
  ? "HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM URG STOP TSTP CONT CHLD TTIN TTOU IO XCPU XFSZ " +
    "VTALRM PROF WINCH INFO USR1 USR2"
  : "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU " +
    "XFSZ VTALRM PROF WINCH IO PWR SYS";

export function signalName(signal: number): string {
  const name = SIGNALS.split(" ")[signal - 1];
  return name ? `SIG${name}` : `signal ${signal}`;
}

/** Completes a sentence that starts with the command. */
export function describeEnding({ code, signal }: Ending): string {
  return signal === undefined ? `exited with status ${code}` : `was killed by ${signalName(signal)}`;
}

export function sameEnding(a: Ending, b: Ending): boolean {
  return a.code === b.code && a.signal === b.signal;
}

/** The end of a command's output, to follow a sentence. */
export function showOutput(output: string): string {
  const lines = meaningfulLines(output).slice(-8);
  return lines.length ? `. Its last output:${lines.map((line) => `\n  | ${line}`).join("")}` : " and printed nothing";
}
