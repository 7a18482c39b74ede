// What the test on a corrupted state has shown of a define's judges, and what a report may therefore say.

/**
 * - `check`: the check itself failed there.
 * - `absence`: the server did not start there, and the check failed without one.
 * - `start`: there is no check, and the server did not start there.
 * - `nothing`: there is no check, and the server started even there.
 */
export type Proof = "check" | "absence" | "start" | "nothing";

export const PROOF_SENTENCES: Record<Proof, string> = {
  check: "failed on a corrupted state and passed on the clean one",
  absence:
    "the server did not start on a corrupted state, and without it the check failed; both passed on the clean one",
  start:
    "none configured: the server must become ready, which it did not on a corrupted state, and did on the clean one",
  nothing: "none configured: the server must become ready, which it did even on a corrupted state",
};

const UNCHECKED = "what the server holds once it is ready, acknowledged writes included (add a check)";

/** For `not_tested`. */
export const LEFT_UNPROVED: Record<Proof, string[]> = {
  check: [],
  absence: ["whether the check notices wrong data in a server that does start"],
  start: [UNCHECKED],
  nothing: [UNCHECKED],
};
