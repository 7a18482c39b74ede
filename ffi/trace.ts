// ptrace. A wait reports on every tree that the thread traces.
import { checked } from "./errno.ts";
import { helper } from "./helper.ts";

export const Stop = {
  /** Nothing happened for a few milliseconds. */
  TICK: 0,
  NONE_LEFT: 1,
  GONE: 2,
  /** The seccomp filter stopped a call at its entry. */
  FILTERED: 3,
  ENTRY: 4,
  EXIT: 5,
  SPAWNED: 6,
  EXECUTED: 7,
  SIGNAL: 8,
  GROUP_STOP: 9,
  /** A new thread's first stop, or the answer to an interrupt. */
  PAUSED: 10,
} as const;

export const Resume = { CONTINUE: 0, TO_SYSCALL: 1, LISTEN: 2, DETACH: 3, INTERRUPT: 4 } as const;

/** The program counter, stack pointer, frame pointer and link register of a stopped thread. */
export type Frame = readonly [number, number, number, number];

/** A keeper that traces its command sends each stop in this form. */
export const stopBytes = new Uint8Array(64);
const stopWords = new Int32Array(stopBytes.buffer);

/** The latest stop. Each wait overwrites it. */
export const lastStop = {
  get kind(): number {
    return stopWords[0];
  },
  get tid(): number {
    return stopWords[1];
  },
  /** A wait status, a signal, another thread's id or a call's number, by kind. */
  get detail(): number {
    return stopWords[2];
  },
  get isForeignAbi(): boolean {
    return stopWords[3] !== 0;
  },
  /** A call's argument as a C int. */
  int(index: number): number {
    return stopWords[4 + 2 * index];
  },
  /** A call's argument as a pointer or an offset. At an exit, argument 0 is the result. */
  long(index: number): number {
    return stopWords[5 + 2 * index] * 2 ** 32 + (stopWords[4 + 2 * index] >>> 0);
  },
};

/** A contained tree has the seccomp filter, and dies with this process. */
export function beginTrace(pid: number, contained: boolean): void {
  checked(helper().se_trace_begin(pid, +contained), "trace the command");
}

export function endTrace(): void {
  helper().se_trace_end();
}

export function awaitStop(): typeof lastStop {
  helper().se_trace_wait(stopBytes);
  return lastStop;
}

/** Returns false where the thread is gone. */
export function resume(tid: number, how: number, signal = 0): boolean {
  return helper().se_trace_resume(tid, how, signal) === 0;
}

/** At an entry stop: the call does not run, and returns `result`. */
export function skipCall(tid: number, result: number): void {
  helper().se_trace_set_result(tid, result, 1);
}

/** At an exit stop: the call returns `result` instead. */
export function replaceResult(tid: number, result: number): void {
  helper().se_trace_set_result(tid, result, 0);
}

/** At an entry stop: changes one of the call's arguments. Returns what changes it back. */
export function replaceArgument(tid: number, index: number, value: number): () => void {
  return swapped(value, (word) => helper().se_trace_swap_argument(tid, index, word));
}

/** The same for eight bytes of the thread's memory. */
export function replaceWord(tid: number, address: number, value: number): () => void {
  return swapped(value, (word) => helper().se_trace_swap_word(tid, address, word));
}

function swapped(value: number, swap: (word: BigUint64Array<ArrayBuffer>) => number): () => void {
  const word = BigUint64Array.of(BigInt(value)), hasSwapped = swap(word) === 0;
  return () => void (hasSwapped && swap(word));
}

const frame = new Float64Array(4);

export function frameOf(tid: number): Frame | undefined {
  return helper().se_trace_frame(tid, frame) < 0 ? undefined : [frame[0], frame[1], frame[2], frame[3]];
}

/** Returns how many bytes could be read, or a negated errno. */
export function readMemory(tid: number, address: number, into: Uint8Array, length = into.length): number {
  return helper().se_read_memory(tid, address, into as Uint8Array<ArrayBuffer>, length);
}

/** Reads `size` bytes at each address in one call. Returns how many it read before the first that it could not. */
export function readBlocks(tid: number, addresses: number[], size: number, into: Uint8Array<ArrayBuffer>): number {
  return addresses.length && helper().se_read_blocks(tid, Float64Array.from(addresses), addresses.length, into, size);
}
