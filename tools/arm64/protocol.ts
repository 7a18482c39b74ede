// What the host gives the guest, and what it hears back. The guest only runs things: the host judges.
import type { Options, Report } from "../../mod.ts";

/** Where the guest finds the bundle, its jobs and the cross-compiled programs. */
export const PAYLOAD = "/opt/sideeye";
export const GUEST_UID = 1000;
/** Tells a message from the rest of the serial console. */
export const MESSAGE_PREFIX = "@message ";

export interface ToyExploration {
  program: string;
  args: string[];
  setup: string;
  options: Pick<Options, "observe" | "strategy" | "confirm" | "inPlace">;
  /** Given "probe", the program says whether this machine can run it. */
  isProbed: boolean;
}

/** Each runs in a new directory. */
export interface Job {
  /** Programs of the payload to copy there first: the payload's name, by the name that they get. */
  programs: Record<string, string>;
  /** A shell script whose stdout is one JSON report, or an exploration through the library. */
  action: string | ToyExploration;
}

export interface Outcome {
  report: Report;
  /** The script's exit status. */
  status?: number;
  /** The classes of an exploration's calls, where worlds were judged. */
  calls?: string[];
}

export type JobResult = { outcome: Outcome } | { error: string } | { skipped: string };

export type Message =
  | { kind: "started"; arch: string; kernel: string; deno: string; uid: number | null }
  | { kind: "result"; job: number; seconds: number; result: JobResult }
  | { kind: "finished" };
