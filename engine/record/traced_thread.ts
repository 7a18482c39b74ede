// A thread under ptrace, seen through /proc and its memory.
import { type Bytes, fromArray } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, readAll, stat } from "../../ffi/files.ts";
import { type Frame, frameOf, lastStop, readMemory, replaceResult } from "../../ffi/trace.ts";
import type { Process } from "../journal/journal.ts";
import { processName } from "../process/keeper.ts";
import type { PendingCall } from "./call_scheduler.ts";
import { HiddenProcess } from "./place.ts";
import { AT_FDCWD, type Caller } from "./request.ts";
import type { Arguments } from "./syscalls.ts";

const PAGE = 4096, PATH_MAX = 4096, USUAL_PATH = 256;
const buffer = new Uint8Array(PATH_MAX);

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

export class TracedThread implements Caller {
  /** Set from when it asks for a call until that call is passed or has returned. */
  pending?: PendingCall;
  readonly #all: ReadonlyMap<number, TracedThread>;
  #process?: Process;

  constructor(readonly tid: number, all: ReadonlyMap<number, TracedThread>) {
    this.#all = all;
  }

  get hasCompany(): boolean {
    return this.#all.size > 1;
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
    return frameOf(this.tid);
  }

  replaceResult(result: number): void {
    replaceResult(this.tid, result);
  }

  /** Whether it waits for something that a signal could interrupt, as opposed to being busy. */
  isAsleep(): boolean {
    return /\) S [^)]*$/.test(tolerating(() => readAll(`/proc/${this.tid}/task/${this.tid}/stat`)) ?? "");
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
