/** Before a command, and in no help: that command then runs the members of a suite that it is told to. */
export const SUITE_WORKER_WORD = "--suite-worker";
