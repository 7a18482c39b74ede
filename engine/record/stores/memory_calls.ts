// The system calls that move a mapping, and those that write into the caller's memory.
import { readMemory } from "../../../ffi/trace.ts";
import type { Range } from "../../journal/tree/content.ts";

export interface MadeSyscall {
  number: number;
  arguments: number[];
}

type Buffers = (values: number[], tid: number) => Range[];
type Row = [name: string, x86_64: number, aarch64: number, written?: Buffers];

const IOV_MAX = 1024;

const buffer = (index: number): Buffers => (values) => [[values[index], values[index] + values[index + 1]]];
const sized = (index: number, size: number): Buffers => (values) => [[values[index], values[index] + size]];
const word = (index: number): Buffers => sized(index, 4);
/** Of a socket's address, and of a siginfo_t. */
const STRUCTURE = 128;

function wordsAt(tid: number, address: number, count: number): number[] {
  const words = new BigUint64Array(count);
  return readMemory(tid, address, new Uint8Array(words.buffer)) === words.byteLength ? Array.from(words, Number) : [];
}

function vectorAt(tid: number, address: number, count: number): Range[] {
  const words = count > 0 && count <= IOV_MAX ? wordsAt(tid, address, 2 * count) : [];
  return words.flatMap((base, index): Range[] => index % 2 ? [] : [[base, base + words[index + 1]]]);
}

const vector: Buffers = ([, address, count], tid) => vectorAt(tid, address, count);

const message: Buffers = ([, header], tid) => {
  const [, , address = 0, count = 0] = wordsAt(tid, header, 4);
  return vectorAt(tid, address, count);
};

/** Each has a header of eight words, into which its length is written. */
const messages: Buffers = ([, first, count], tid) => {
  const headers = Array.from({ length: Math.min(count >>> 0, IOV_MAX) }, (_, index) => first + 64 * index);
  return [[first, first + 64 * headers.length], ...headers.flatMap((header) => message([0, header], tid))];
};

const populated: Buffers = (values, tid) => {
  const MADV_POPULATE_WRITE = 23;
  return values[2] === MADV_POPULATE_WRITE ? buffer(0)(values, tid) : [];
};

/** To wait and to wake, the kernel only reads. */
const futex: Buffers = (values, tid) => {
  const WAKE_OP = 5, LOCKING = [6, 7, 8, 13], REQUEUEING_TO_LOCK = [11, 12], command = values[1] & 0x7f;
  if (command === WAKE_OP || REQUEUEING_TO_LOCK.includes(command)) return word(4)(values, tid);
  return LOCKING.includes(command) ? word(0)(values, tid) : [];
};

/** A call is listed with what it writes where EFAULT, and a second try, could lose something or cut it short. */
const ROWS: Row[] = [
  ["mmap", 9, 222],
  ["munmap", 11, 215],
  ["mremap", 25, 216],
  ["mprotect", 10, 226],
  ["pkey_mprotect", 329, 288],
  ["read", 0, 63, buffer(1)],
  ["pread64", 17, 67, buffer(1)],
  ["recvfrom", 45, 207, buffer(1)],
  ["getdents64", 217, 61, buffer(1)],
  ["mq_timedreceive", 243, 183, buffer(1)],
  ["getrandom", 318, 278, buffer(0)],
  ["readv", 19, 65, vector],
  ["preadv", 295, 69, vector],
  ["preadv2", 327, 286, vector],
  ["process_vm_readv", 310, 270, vector],
  ["recvmsg", 47, 212, message],
  ["futex", 202, 98, futex],
  ["wait4", 61, 260, word(1)],
  ["waitid", 247, 95, sized(2, STRUCTURE)],
  ["rt_sigtimedwait", 128, 137, sized(1, STRUCTURE)],
  ["accept", 43, 202, sized(1, STRUCTURE)],
  ["accept4", 288, 242, sized(1, STRUCTURE)],
  ["recvmmsg", 299, 243, messages],
  ["msgrcv", 70, 188, ([, address, size]) => [[address, address + 8 + size]]],
  ["madvise", 28, 233, populated],
];

const BY_NUMBER = new Map(ROWS.map((row) => [row[Deno.build.arch === "x86_64" ? 1 : 2], row]));

export function nameOf({ number }: MadeSyscall): string {
  return BY_NUMBER.get(number)?.[0] ?? `system call ${number}`;
}

/** The memory that a call is known to write. */
export function buffersOf(call: MadeSyscall, tid: number): Range[] {
  return BY_NUMBER.get(call.number)?.[3]?.(call.arguments, tid) ?? [];
}
