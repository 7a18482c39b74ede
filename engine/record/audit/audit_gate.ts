// The kernel gate for a test suite. No call waits for another, and a process that cannot be followed is only named.
import { Errno } from "../../../ffi/errno.ts";
import { kill } from "../../../ffi/process.ts";
import { lastStop, Resume, resume, Stop } from "../../../ffi/trace.ts";
import { endingOf, type Keeper } from "../../process/keeper.ts";
import type { StackTaker } from "../../site/stacks/stacks.ts";
import { getOrMake } from "../../support/maps.ts";
import { type Ending, messageOf } from "../../support/refusal.ts";
import { HiddenProcess } from "../place.ts";
import { seccompFilter } from "../seccomp.ts";
import { NATIVE_SYSCALLS, targetOfRead, WITH_READS, X32_BIT } from "../syscalls.ts";
import { isTracedByUs, TracedThread } from "../traced_thread.ts";
import { addTree, removeTree, serveNextStop, type TracedTree } from "../tracer.ts";
import type { Origins } from "./origins.ts";
import type { AfterCall, Replacements } from "./replacements.ts";

const PTRACE = { x86_64: 101, aarch64: 117 }[Deno.build.arch];
const WATCHED =
  /^(p?write|sendfile|splice|copy_file_range|open|creat|f?truncate|f(data)?sync|rename|(un)?link|rmdir|mmap|io_uring|prctl)/;

export function auditFilter(): Uint8Array {
  const calls = [...WITH_READS].filter(([number]) => WATCHED.test(NATIVE_SYSCALLS.get(number)!.name));
  return seccompFilter(new Map([...calls, [PTRACE, { filter: undefined }]]));
}

export class AuditGate implements TracedTree {
  ending?: Ending;
  wasIoUringDenied = false;
  /** By name, why each process that could not be followed could not. */
  readonly unfollowed = new Map<string, string>();
  /** When the command last received each signal. */
  readonly signalTimes = new Map<number, number>();
  readonly #threads = new Map<number, TracedThread>();
  readonly #afterCalls = new Map<number, AfterCall>();
  readonly #pid: number;
  readonly #stacks: StackTaker;
  readonly #origins: Origins;
  readonly #replacements: Replacements;
  #isClosing = false;

  constructor(keeper: Keeper, stacks: StackTaker, origins: Origins, replacements: Replacements) {
    this.#pid = keeper.pid;
    this.#stacks = stacks;
    this.#origins = origins;
    this.#replacements = replacements;
    addTree(this, keeper.pid, true);
    this.#thread(keeper.pid);
    keeper.release();
  }

  get threadCount(): number {
    return this.#threads.size;
  }

  get hasThreads(): boolean {
    return this.#threads.size > 0;
  }

  get processNames(): string[] {
    return [...new Set(Array.from(this.#threads.values(), (thread) => thread.process().name))];
  }

  owns(tid: number): boolean {
    return this.#threads.has(tid);
  }

  serve(): void {
    if (serveNextStop() === Stop.NONE_LEFT) this.#threads.clear();
  }

  take(tid: number): void {
    const { kind, detail } = lastStop;
    if (kind === Stop.GONE && tid === this.#pid) this.ending = endingOf(detail);
    if (kind === Stop.GONE) this.#origins.forget(tid);
    if (kind === Stop.GONE) return this.#forget(tid);
    if (this.#isClosing) return kill(tid);
    // The thread that called exec now has the leader's id.
    if (kind === Stop.EXECUTED) [detail, tid].forEach((id) => this.#forget(id));
    if (kind === Stop.EXECUTED) this.#stacks.beforeStart(tid);
    if (kind === Stop.SIGNAL) this.signalTimes.set(detail, performance.now());
    const thread = this.#thread(tid);
    if (kind === Stop.FILTERED) this.#following(thread, () => this.#onEntry(thread));
    if (kind === Stop.SPAWNED) this.#onSpawn(thread, detail);
    if (kind === Stop.EXIT) this.#endCall(thread, lastStop.long(0));
    const how = kind === Stop.GROUP_STOP
      ? Resume.LISTEN
      : this.#afterCalls.has(tid)
      ? Resume.TO_SYSCALL
      : Resume.CONTINUE;
    resume(tid, how, kind === Stop.SIGNAL ? detail : 0);
    if (how === Resume.CONTINUE) this.#following(thread, () => this.#replacements.report());
  }

  /** The filter cannot be taken off, and without a tracer its calls would fail. So what is still running is killed. */
  close(): void {
    this.#isClosing = true;
    for (const tid of this.#threads.keys()) kill(tid);
    while (serveNextStop() !== Stop.NONE_LEFT);
    removeTree(this);
  }

  #thread(tid: number): TracedThread {
    return getOrMake(this.#threads, tid, () => new TracedThread(tid));
  }

  /** The parent may exit before the child first stops, or the child may have come and gone already. */
  #onSpawn(parent: TracedThread, child: number): void {
    if (isTracedByUs(child)) this.#thread(child);
    this.#following(parent, () => this.#origins.noteSpawn(parent, child));
  }

  #onEntry(thread: TracedThread): void {
    const number = lastStop.detail, syscall = NATIVE_SYSCALLS.get(number);
    if (lastStop.isForeignAbi || number & X32_BIT) return this.#name(thread, "it is a 32-bit program");
    if (number === PTRACE) return this.#name(thread, "it uses ptrace, which fails on a process that is already traced");
    if (!syscall) return;
    const a = thread.argumentsOf(syscall.name), decoded = syscall.decode(a), read = targetOfRead(syscall.name, a);
    if (read) this.#replacements.noteRead(thread, read);
    if (decoded === "new code") this.#stacks.forgetModules(thread.process().pid);
    if (decoded === "deny") thread.fail(Errno.ENOSYS), this.wasIoUringDenied = true;
    if (typeof decoded !== "object" || Array.isArray(decoded) || this.#stacks.hears(thread, decoded.target.path)) {
      return;
    }
    const after = this.#replacements.before(thread, { ...decoded, function: syscall.name });
    if (after) this.#afterCalls.set(thread.tid, after);
  }

  #endCall(thread: TracedThread, result: number): void {
    const after = this.#afterCalls.get(thread.tid);
    if (this.#afterCalls.delete(thread.tid)) this.#following(thread, () => after!(result));
  }

  #forget(tid: number): void {
    const thread = this.#threads.get(tid);
    if (thread) this.#endCall(thread, -Errno.ESRCH);
    this.#threads.delete(tid);
    this.#stacks.forget(tid);
  }

  #following(thread: TracedThread, step: () => void): void {
    try {
      step();
    } catch (error) {
      this.#name(thread, error instanceof HiddenProcess ? "it hides itself from an ordinary user" : messageOf(error));
    }
  }

  #name(thread: TracedThread, cause: string): void {
    getOrMake(this.unfollowed, thread.process().name, () => cause);
  }
}
