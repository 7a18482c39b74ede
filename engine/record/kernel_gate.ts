// The ptrace side of a recording: follows every thread, and turns its stops into requests.
import { Errno, tolerating } from "../../ffi/errno.ts";
import { kill } from "../../ffi/process.ts";
import { lastStop, Resume, resume, Stop } from "../../ffi/trace.ts";
import type { Keeper } from "../process/keeper.ts";
import { getOrMake } from "../support/maps.ts";
import { Refusal } from "../support/refusal.ts";
import type { CallScheduler, Gate, PendingCall } from "./call_scheduler.ts";
import type { Recorder } from "./recorder.ts";
import { AT_FDCWD, type Request } from "./request.ts";
import { type HeldStore, isRestart, StoreTraps } from "./stores/store_traps.ts";
import { NATIVE_SYSCALLS, targetOfRead, X32_BIT } from "./syscalls.ts";
import { isIdle, isTracedByUs, TracedThread } from "./traced_thread.ts";
import { addTree, countTracedThreads, isTracingSeveral, removeTree, serveNextStop, type TracedTree } from "./tracer.ts";

const LONGEST_LINGERING_MILLISECONDS = 1000;

export class KernelGate implements Gate, TracedTree {
  /** Sees each call that the filter stops, before the recorder does. */
  onCall?: (thread: TracedThread, number: number) => void;
  /** In a race, the command that it follows. */
  role?: string;
  protected readonly threads = new Map<number, TracedThread>();
  protected readonly keeper: Keeper;
  protected readonly scheduler: CallScheduler;
  readonly #recorder: Recorder;
  /** Under the filter, a thread runs freely to its next filtered call. Without it, to its next call of any kind. */
  readonly #isFiltered: boolean;
  readonly #traps?: StoreTraps;
  #isClosing = false;
  #lingering?: TracedThread;
  /** What handling a stop threw, until `serve` throws it. */
  #failure?: { error: unknown };

  constructor(keeper: Keeper, recorder: Recorder, scheduler: CallScheduler, isFiltered = true) {
    this.keeper = keeper;
    this.scheduler = scheduler;
    this.#recorder = recorder;
    this.#isFiltered = isFiltered;
    if (recorder.trapsStores) this.#traps = new StoreTraps(recorder.mappings, this.threads);
    addTree(this, keeper.pid, isFiltered);
    this.thread(keeper.pid);
    if (!isFiltered) resume(keeper.pid, Resume.INTERRUPT);
    // A keeper that is gone says so at the next `listen`.
    tolerating(() => keeper.release());
  }

  get threadCount(): number {
    return this.threads.size;
  }

  get tids(): number[] {
    return [...this.threads.keys()];
  }

  owns(tid: number): boolean {
    return this.threads.has(tid) || tid === this.keeper.keeperPid;
  }

  take(tid: number): void {
    const thread = this.thread(tid);
    if (this.#isClosing || this.#failure || this.#recorder.isKilling) {
      if (lastStop.kind === Stop.GONE) this.threads.delete(tid);
      else if (this.#isClosing) kill(tid);
      return;
    }
    try {
      this.onStop(thread);
    } catch (error) {
      this.#failure = { error };
    }
  }

  /** The processes that are still traced. */
  get pids(): number[] {
    return [...new Set(Array.from(this.threads.values(), (thread) => thread.process().pid))];
  }

  serve(): boolean {
    const kind = this.#failure ? Stop.TICK : this.#wait(), failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure.error;
    this.scheduler.unblock();
    this.#lookAtLingering(kind === Stop.TICK);
    return kind !== Stop.NONE_LEFT && kind !== Stop.TICK && (kind !== Stop.GONE || !isTracingSeveral());
  }

  close(): void {
    this.#isClosing = true;
    try {
      for (const tid of this.threads.keys()) kill(tid);
      // A child that was just forked shows itself only in a wait. Among other trees, only the keeper knows the last.
      if (!isTracingSeveral()) { while (serveNextStop() !== Stop.NONE_LEFT); }
      else for (this.keeper.hangUp(); this.threads.size || !this.keeper.isDone;) this.#wait();
    } finally {
      removeTree(this);
    }
  }

  #wait(): number {
    if (!this.threads.size && isTracingSeveral()) {
      this.keeper.listen(1);
      if (this.keeper.isDone) return Stop.TICK;
    }
    const kind = serveNextStop();
    if (kind === Stop.NONE_LEFT) this.onNoneLeft();
    return kind;
  }

  protected thread(tid: number): TracedThread {
    return getOrMake(this.threads, tid, () => new TracedThread(tid, countTracedThreads));
  }

  protected onNoneLeft(): void {
    this.threads.clear();
    this.keeper.listen(5);
  }

  protected onStop(thread: TracedThread): void {
    const { kind, detail } = lastStop;
    if (kind !== Stop.GONE) this.#traps?.onStop(thread);
    switch (kind) {
      case Stop.GONE:
        this.#traps?.forget(thread.tid);
        this.#recorder.stacks.forget(thread.tid);
        return this.#forget(thread.tid);
      case Stop.FILTERED:
        return this.#traps?.onEntry(thread) ? this.#letRun(thread) : this.onEntry(thread);
      case Stop.ENTRY:
        if (this.#traps && !this.#traps.onEntry(thread)) this.#traps.runsAlone(thread, false);
        // gVisor adds an entry stop after the filter's own.
        return this.#isFiltered ? this.#letRun(thread) : this.onEntry(thread);
      case Stop.EXIT:
        return this.#onExit(thread, lastStop.long(0));
      case Stop.EXECUTED:
        // The thread that called exec now has the leader's id, and the leader is gone without a word.
        this.#forget(detail);
        this.#forget(thread.tid);
        this.#recorder.stacks.beforeStart(thread.tid);
        this.#traps?.forget(thread.tid, this.thread(thread.tid));
        return this.#letRun(this.thread(thread.tid));
      case Stop.SPAWNED:
        // The child may have come and gone already, and then its id is no longer ours to kill.
        if (isTracedByUs(detail) && !this.threads.has(detail)) {
          const child = this.thread(detail);
          this.#traps?.onStop(child);
        }
        return this.#letRun(thread);
      case Stop.GROUP_STOP:
        return void resume(thread.tid, Resume.LISTEN);
      case Stop.SIGNAL: {
        const course = this.#traps?.onSignal(thread, detail) ?? detail;
        return typeof course === "number" ? this.#letRun(thread, course) : this.#hold(thread, course);
      }
      default:
        this.#traps?.onPause(thread);
        return this.#letRun(thread);
    }
  }

  protected onEntry(thread: TracedThread): void {
    const number = lastStop.detail;
    if (lastStop.isForeignAbi || (number > 0 && number & X32_BIT)) throw foreignAbi(thread);
    this.onCall?.(thread, number);
    const syscall = NATIVE_SYSCALLS.get(number), decoded = syscall?.decode(thread.argumentsOf(syscall.name));
    const read = syscall && this.#recorder.reads && targetOfRead(syscall.name, thread.argumentsOf(syscall.name));
    if (read) this.#recorder.noteRead(thread, read);
    if (this.#recorder.injection?.failsRead(thread, number, decoded)) return this.#letRun(thread);
    if (Array.isArray(decoded)) {
      const isOfSharedFile = this.#recorder.mappings.unprotect(thread.tid, decoded);
      this.#traps?.runsAlone(thread, isOfSharedFile);
    } else if (typeof decoded === "object") {
      return this.scheduler.arrive(this.#pending(thread, { ...decoded, function: syscall!.name }));
    }
    if (decoded === "new code") this.#recorder.stacks.forgetModules(thread.process().pid);
    if (decoded === "deny") {
      thread.fail(Errno.ENOSYS);
      this.#recorder.wasIoUringDenied = true;
    }
    this.#letRun(thread);
  }

  #pending(thread: TracedThread, request: Request): PendingCall {
    thread.role = this.role;
    return thread.pending = {
      gate: this,
      caller: thread,
      request,
      pass: () => {
        thread.pending = undefined;
        this.#letRun(thread);
      },
      follow: () => this.#letRun(thread),
      // A call that is merely long would be cut short.
      interrupt: () => thread.isAsleep() && resume(thread.tid, Resume.INTERRUPT),
    };
  }

  #hold(thread: TracedThread, { perform, ...store }: HeldStore): void {
    const request: Request = {
      action: "store",
      target: { fd: AT_FDCWD },
      ...store,
      function: store.function ?? "store",
    };
    const pending = this.#pending(thread, request);
    pending.pass = pending.follow = () => {
      const signal = perform();
      thread.pending = undefined;
      this.scheduler.leave(pending, 0);
      if (!this.#recorder.isKilling) this.#letRun(thread, signal);
    };
    this.scheduler.arrive(pending);
  }

  #onExit(thread: TracedThread, result: number): void {
    const { pending } = thread;
    thread.restoreArguments?.();
    thread.pending = thread.restoreArguments = undefined;
    if (pending) this.scheduler.leave(pending, isRestart(result) ? "restart" : result);
    if (this.#recorder.isKilling) return;
    const isRename = pending?.request.second !== undefined && this.#traps?.hasUntrapped(thread) === true;
    const written = this.#traps?.onExit(thread, result, isRename);
    // Those who waited go first, or a restarted call would take the turn again and again.
    this.scheduler.admit();
    if (written) return this.#hold(thread, written);
    // gVisor shows a stopped thread the signal that it was sent only once something else interrupts it.
    if (thread.lingersSince !== undefined) resume(thread.tid, Resume.INTERRUPT);
    if (thread.lingersSince !== undefined && this.threads.size > 1) this.#lingering = thread;
    else this.#endLingering(thread);
  }

  #endLingering(thread: TracedThread): void {
    if (this.#lingering === thread) this.#lingering = undefined;
    thread.lingersSince = undefined;
    this.#letRun(thread);
  }

  #lookAtLingering(isQuiet: boolean): void {
    const thread = this.#lingering;
    if (!thread) return;
    const isOver = performance.now() - thread.lingersSince! > LONGEST_LINGERING_MILLISECONDS ||
      (isQuiet && this.tids.every((tid) => tid === thread.tid || isIdle(tid)));
    if (isOver) this.#endLingering(thread);
  }

  #forget(tid: number): void {
    const thread = this.threads.get(tid);
    if (!thread) return;
    this.threads.delete(tid);
    if (this.#lingering === thread) this.#lingering = undefined;
    if (!thread.pending) return;
    this.scheduler.leave(thread.pending, "died");
    this.scheduler.admit();
  }

  #letRun(thread: TracedThread, signal = 0): void {
    const isFollowed = this.#traps?.beforeRun(thread) || thread.pending || !this.#isFiltered;
    resume(thread.tid, isFollowed ? Resume.TO_SYSCALL : Resume.CONTINUE, signal);
  }
}

function foreignAbi(thread: TracedThread): Refusal {
  const { name, pid } = thread.process();
  return new Refusal(
    "unsupported_syscall_observed",
    `${name} (pid ${pid}) made a system call through a foreign ABI (32-bit or x32), which Sideeye cannot read`,
    `Use a build of the program for ${Deno.build.arch}.`,
  );
}
