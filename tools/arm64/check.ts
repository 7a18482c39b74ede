import type { Job, Outcome } from "./protocol.ts";

/** A C file to cross-compile for the guest. */
export interface Program {
  /** Relative to the checkout. */
  source: string;
  flags: string[];
}

export interface Check {
  name: string;
  /** It is put in the job's directory, named after its source. */
  program?: Program;
  action: Job["action"];
  /** Throws where the outcome is wrong. */
  verify(outcome: Outcome): void;
}
