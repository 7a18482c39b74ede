// Makes one stopped thread do one thing, and waits for it alone. Where the thread is gone, the tracer's wait says so.
import { Errno } from "./errno.ts";
import { helper } from "./helper.ts";
import { lastStop, Stop, stopBytes } from "./trace.ts";

/** As the sixth argument of an mprotect, it tells the filter that the call is Sideeye's own. */
export const OWN_CALL = 0x51dee7e;

export const Access = { READ: 1, WRITE: 2, EXECUTE: 4 } as const;

export function pageSize(): number {
  return helper().se_page_size();
}

export const UNFINISHED = 256;

/**
 * Returns 0 where it has run, or else the signal that it raised. Negative where the thread is gone. One that repeats
 * runs only to the first multiple of `piece` bytes past a byte that it changes, and may then be {@link UNFINISHED}.
 */
export function stepInstruction(tid: number, piece: number): number {
  return helper().se_step_instruction(tid, piece);
}

/**
 * Outside any call: has the thread call mprotect, by the instruction that ends at `callEnd`. Returns the error, unless
 * it is that the thread is gone.
 */
export function protect(tid: number, callEnd: number, from: number, to: number, access: number): number | undefined {
  const result = helper().se_step_protect(tid, callEnd, from, to - from, access, OWN_CALL);
  return result < 0 && result !== -Errno.ESRCH ? -result : undefined;
}

/** From a call's entry to its exit. Returns its result. Only for a call that cannot block. */
export function finishCall(tid: number): number | undefined {
  helper().se_step_call(tid, 0, stopBytes);
  return lastStop.kind === Stop.EXIT ? lastStop.long(0) : undefined;
}

/** From a call's exit to a stop outside it. */
export function leaveCall(tid: number): void {
  helper().se_step_call(tid, 1, stopBytes);
}

/** After {@link leaveCall}: the thread makes that call again. */
export function rewindCall(tid: number, number: number, firstArgument: number): void {
  helper().se_step_rewind(tid, number, firstArgument);
}

/** Keeps a running thread from its own code until its next stop is answered. Returns whether it was interrupted. */
export function halt(tid: number): boolean {
  return helper().se_step_halt(tid) !== 0;
}

/** Where {@link halt} has made a call return EINTR, the call starts again. */
export function hideInterrupt(tid: number): void {
  helper().se_step_hide_interrupt(tid);
}

/** Blocks or unblocks SIGSEGV, and returns whether it was blocked. */
export function blockFaults(tid: number, blocks: boolean): boolean {
  return helper().se_step_block_faults(tid, +blocks) !== 0;
}

/** At a SIGSEGV: the address that a page's protection refused. Negative for any other cause. */
export function refusedAddress(tid: number): number {
  return helper().se_step_refused_address(tid);
}
