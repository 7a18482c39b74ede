// A thread under ptrace, seen through /proc and its memory.
import { type Bytes, fromArray } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, readAll, stat } from "../../ffi/files.ts";
import {
  type Frame,
  frameOf,
  lastStop,
  readMemory,
  replaceArgument,
  replaceResult,
  replaceWord,
  skipCall,
} from "../../ffi/trace.ts";
import type { Process } from "../journal/journal.ts";
import type { Range } from "../journal/tree/content.ts";
import { processName } from "../process/keeper.ts";
import type { PendingCall } from "./call_scheduler.ts";
import { HiddenProcess } from "./place.ts";
import { AT_FDCWD, type Caller, type Payload } from "./request.ts";
import type { Arguments } from "./syscalls.ts";

const PAGE = 4096, PATH_MAX = 4096, USUAL_PATH = 256;
/** Room for the longest vector of a writev. */
const buffer = new Uint8Array(16 * 1024);

export function describeDescriptor(pid: number, fd: number | string): ReturnType<Caller["describe"]> {
  const text = tolerating(() => readAll(`/proc/${pid}/fdinfo/${fd}`)) ?? "";
  const position = /^pos:\s*(\d+)/m.exec(text), flags = /^flags:\s*(\d+)/m.exec(text);
  return { position: position ? +position[1] : undefined, flags: flags ? parseInt(flags[1], 8) : undefined };
}

export function isTracedByUs(tid: number): boolean {
  const status = tolerating(() => readAll(`/proc/${tid}/status`)) ?? "";
  const tracer = /^TracerPid:\s*([1-9]\d*)/m.exec(status)?.[1];
  return tracer !== undefined && stat(BY_PATH, `/proc/self/task/${tracer}`) !== undefined;
}

export function parentOf(pid: number): number {
  return Number(tolerating(() => readAll(`/proc/${pid}/status`))?.match(/^PPid:\s*(\d+)/m)?.[1] ?? 0);
}

/** Whether it sleeps or has ended. */
export function isIdle(tid: number): boolean {
  return ["S", "Z", undefined].includes(stateOfThread(tid));
}

function stateOfThread(tid: number): string | undefined {
  return /\) (\S) [^)]*$/.exec(tolerating(() => readAll(`/proc/${tid}/task/${tid}/stat`)) ?? "")?.[1];
}

export class TracedThread implements Caller {
  /** Set from when it asks for a call until that call is passed or has returned. */
  pending?: PendingCall;
  role?: string;
  /** Puts back the arguments of a call that was shortened. */
  restoreArguments?: () => void;
  /** Set where it is to stay stopped for a while, although its call has returned. */
  lingersSince?: number;
  readonly #countThreads: () => number;
  #process?: Process;

  constructor(readonly tid: number, countThreads = (): number => 1) {
    this.#countThreads = countThreads;
  }

  get hasCompany(): boolean {
    return this.#countThreads() > 1;
  }

  parentPid(): number {
    return parentOf(this.tid);
  }

  process(): Process {
    if (this.#process) return this.#process;
    const pid = +(tolerating(() => readAll(`/proc/${this.tid}/status`))?.match(/^Tgid:\s*(\d+)/m)?.[1] ?? this.tid);
    return this.#process = { pid, name: processName(pid) };
  }

  pathTo(fd: number): Bytes {
    return fd === AT_FDCWD ? `/proc/${this.tid}/cwd` : `/proc/${this.tid}/fd/${fd}`;
  }

  describe(fd: number): ReturnType<Caller["describe"]> {
    return describeDescriptor(this.tid, fd);
  }

  frame(): Frame | undefined {
    const frame = frameOf(this.tid), { action, function: name } = this.pending?.request ?? {};
    // An unwinder looks just before the program counter, and a store that is held has not begun.
    return frame && action === "store" && name === "store" ? [frame[0] + 1, frame[1], frame[2], frame[3]] : frame;
  }

  replaceResult(result: number): void {
    replaceResult(this.tid, result);
  }

  /** At an entry stop: the call does not run. */
  fail(errno: number): void {
    skipCall(this.tid, -errno);
  }

  /** At an entry stop: the write takes only its first `length` bytes. */
  shorten(payload: Payload, length: number): void {
    const { tid } = this;
    if (!("vector" in payload)) return void (this.restoreArguments = replaceArgument(tid, payload.argument, length));
    const { index, within } = positionIn(payload.buffers, length);
    const undos = [
      replaceArgument(tid, payload.argument, index + 1),
      replaceWord(tid, payload.vector! + 16 * index + 8, within),
    ];
    this.restoreArguments = () => undos.forEach((undo) => undo());
  }

  /** Up to a page of what a write is to write, from `offset` on. Empty where its bytes come from a descriptor. */
  sample(payload: Payload, offset: number): Uint8Array {
    if (!("buffers" in payload)) return new Uint8Array();
    const { index, within } = positionIn(payload.buffers, offset), [from, to] = payload.buffers[index];
    return buffer.slice(
      0,
      Math.max(0, readMemory(this.tid, from + within, buffer, Math.min(PAGE, to - from - within))),
    );
  }

  /** Whether it waits for something that a signal could interrupt, as opposed to being busy. */
  isAsleep(): boolean {
    return stateOfThread(this.tid) === "S";
  }

  /** The arguments of the call at which this thread has just stopped. */
  argumentsOf(call: string): Arguments {
    return {
      int: lastStop.int,
      long: lastStop.long,
      text: (address) => this.#text(call, address),
      memory: (address, size) =>
        this.#read(call, address, size) === size ? new DataView(buffer.slice(0, size).buffer) : undefined,
    };
  }

  #text(call: string, address: number): Bytes | undefined {
    for (let text = ""; text.length < PATH_MAX;) {
      const at = address + text.length;
      const got = this.#read(call, at, Math.min(PAGE - at % PAGE, text ? PAGE : USUAL_PATH));
      if (got <= 0) return undefined;
      const end = buffer.subarray(0, got).indexOf(0);
      text += fromArray(buffer, 0, end < 0 ? got : end);
      if (end >= 0) return text;
    }
  }

  #read(call: string, address: number, size: number): number {
    const got = address > 0 ? readMemory(this.tid, address, buffer, size) : -Errno.EFAULT;
    if ((got === -Errno.EACCES || got === -Errno.EPERM) && this.frame()) {
      throw new HiddenProcess(this, { function: call }, "a path", -got);
    }
    return got;
  }
}

/** Where a byte lies among buffers that are taken one after another. */
function positionIn(buffers: Range[], offset: number): { index: number; within: number } {
  let index = 0, within = offset;
  for (; index < buffers.length - 1 && within >= buffers[index][1] - buffers[index][0]; index++) {
    within -= buffers[index][1] - buffers[index][0];
  }
  return { index, within };
}
