import { type Bytes, readStrings, toArray } from "./bytes.ts";
import { checked, Errno, SystemError } from "./errno.ts";
import { helper, holding } from "./helper.ts";

export const Signal = { SIGINT: 2, SIGKILL: 9, SIGSEGV: 11, SIGTERM: 15 } as const;

const POLLIN = 1;
const tail = new Uint8Array(8192), decoder = new TextDecoder(), progress = new Float64Array(2);

/** How many bytes and how many markers have reached stdout. */
export interface Printed {
  size: number;
  markers: number;
}

/** A command's stdout and stderr, drained by a native thread that keeps their end, and `mostKept` of stdout. */
export class Output {
  readonly pointer: Deno.PointerValue;

  constructor(marker: Bytes = "", readonly mostKept = 0) {
    this.pointer = helper().se_output_open(toArray(`${marker}\0`), marker.length, mostKept);
    if (!this.pointer) throw new SystemError(Errno.EMFILE, "capture a command's output");
  }

  printed(): Printed {
    helper().se_output_progress(this.pointer, progress);
    return { size: progress[0], markers: progress[1] };
  }

  /** As much of its start as is kept. */
  stdout(): Uint8Array {
    const bytes = new Uint8Array(Math.min(this.printed().size, this.mostKept));
    if (bytes.length) helper().se_output_copy(this.pointer, bytes, bytes.length);
    return bytes;
  }

  /** Returns the end of what both streams have had since the last call. */
  take(): string {
    return decoder.decode(tail.subarray(0, helper().se_output_take(this.pointer, tail)));
  }

  close(): void {
    helper().se_output_close(this.pointer);
  }
}

/** Without `output`, the keeper shares this process's own streams. It holds the descriptor `watchdog` open. */
export function spawnKeeper(path: Bytes, output: Output | undefined, watchdog = -1): { pid: number; control: number } {
  const control = new Int32Array(1);
  const pid = checked(
    helper().se_spawn_keeper(toArray(`${path}\0`), output?.pointer ?? null, watchdog, control),
    "start",
    path,
  );
  return { pid, control: control[0] };
}

export function hangUp(socket: number): void {
  helper().se_hang_up(socket);
}

export function reap(pid: number): void {
  helper().se_reap(pid);
}

/** Returns a child's wait status, or undefined while it runs. */
export function tryReap(pid: number): number | undefined {
  const status = helper().se_try_reap(pid);
  return status < 0 ? undefined : status;
}

export function kill(pid: number): void {
  if (pid > 0) sendSignal(pid, Signal.SIGKILL);
}

/** A negative `pid` is a process group. */
export function sendSignal(pid: number, signal: number): void {
  if (Math.abs(pid) > 1) helper().se_kill(pid, signal);
}

/** Waits until one of `fds` can be read or has hung up, and returns those. */
export function awaitReadable(fds: number[], milliseconds: number): number[] {
  const requests = Int32Array.from(fds.flatMap((fd) => [fd, POLLIN]));
  checked(helper().se_poll(requests, fds.length, milliseconds), "wait for a command");
  return fds.filter((_, index) => requests[2 * index + 1] >>> 16);
}

/** Waits on another thread, so that several waits can overlap. */
export async function untilReadable(fd: number, milliseconds: number): Promise<void> {
  const requests = Int32Array.of(fd, POLLIN);
  checked(await holding(requests, helper().se_poll_in_background(requests, 1, milliseconds)), "wait for a command");
}

/** This process's `NAME=value` entries. */
export function ownEnvironment(): Bytes[] {
  return readStrings((buffer) => helper().se_environment(buffer, buffer.length));
}

/** Linux only. The identities of the files that some process has mapped shared and writable. */
export function queryMappedFiles(): { identities: string[]; unansweredPids: number[] } {
  const found = readStrings((buffer) => checked(helper().se_mapped_files(buffer, buffer.length), "list /proc"));
  return { identities: found.filter((one) => one.includes(":")), unansweredPids: found.map(Number).filter(Boolean) };
}
