// Takes a stopped thread's call stack, from outside and without changing it.
import type { Caller } from "../record/request.ts";

/** Plain data that stays valid after the process is gone. */
export interface Stack {
  /** The libc function that the shim saw, where it did. */
  libcFunction?: string;
}

export class StackTaker {
  take(_caller: Caller): Stack | undefined {
    return undefined;
  }

  /** The process has run exec or mapped new code, so what is known of its modules is stale. */
  forget(_pid: number): void {}

  close(): void {}
}
