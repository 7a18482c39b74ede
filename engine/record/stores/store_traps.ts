// Makes each store through a shared mapping of a state file stop, by keeping the mapping read-only, and hides that from
// the program. While a process has such a mapping, its threads stop at every call. So it is known which of them run
// their own code, and must be halted while a page is writable.
import { Errno } from "../../../ffi/errno.ts";
import { Signal } from "../../../ffi/process.ts";
import {
  Access,
  blockFaults,
  finishCall,
  halt,
  hideInterrupt,
  leaveCall,
  refusedAddress,
  rewindCall,
} from "../../../ffi/step.ts";
import { lastStop, Resume, resume } from "../../../ffi/trace.ts";
import type { Range } from "../../journal/tree/content.ts";
import { sharedMapsOf } from "../../state/disk/shared_maps.ts";
import { buffersOf, type MadeSyscall, nameOf } from "./memory_calls.ts";
import { followMove } from "./moves.ts";
import type { MappedFiles, Thread } from "./parties.ts";
import type { Region } from "./regions.ts";
import { isTrapped, TrappedSpace } from "./trapped_space.ts";

/** A write to a mapping, which must wait for its turn like a call. */
export interface HeldStore {
  identity: string;
  /** The system call that makes it, if any. */
  function?: string;
  /** Returns the signal with which the thread is to go on. */
  perform(): number;
}

interface Follower {
  /** From its entry to its exit. */
  call?: MadeSyscall;
  isInOwnCode?: boolean;
  wasHalted?: boolean;
  /**
   * A fault while SIGSEGV is blocked would cost the program its handler. So that is unblocked while the thread runs its
   * own code, and is blocked again whenever the kernel could act on it.
   */
  blocksFaults?: boolean;
  /** What the call is to write. It is failed once, so that those pages can be opened, and then made again. */
  buffers?: Range[];
  opened?: Region[];
  /**
   * Those pages stay open from when the call is interrupted until a handler starts. To close them takes a call in the
   * thread, after which arm64 would start the interrupted one again where it should return EINTR.
   */
  interruption?: "before signal" | "after signal";
}

const MAP_SHARED = 1, MAP_ANONYMOUS = 0x20;
/** More than any structure that a call fills in. */
const LARGEST_RESULT = 4096;

export class StoreTraps {
  readonly #mappings: MappedFiles;
  readonly #threads: ReadonlyMap<number, Thread>;
  readonly #followers = new WeakMap<Thread, Follower>();
  /** By process. */
  readonly #spaces = new Map<number, TrappedSpace>();
  /** The processes with a writable mapping that is not trapped. */
  readonly #untrapped = new Set<number>();

  constructor(mappings: MappedFiles, threads: ReadonlyMap<number, Thread>) {
    this.#mappings = mappings;
    this.#threads = threads;
  }

  /** At each of its stops, and when its creator reports it. */
  onStop(thread: Thread): void {
    const known = this.#followers.get(thread);
    if (known) return void (known.isInOwnCode = false);
    this.#followers.set(thread, {});
    if (!this.#spaces.size || thread.process().pid !== thread.tid) return;
    const inherited = this.#spaces.get(thread.parentPid());
    if (inherited) this.#spaces.set(thread.tid, new TrappedSpace(this.#mappings, inherited));
  }

  /** The process has ended; or it has run exec, and goes on as `successor`. */
  forget(pid: number, successor?: Thread): void {
    this.#spaces.delete(pid);
    this.#untrapped.delete(pid);
    if (successor) this.#followers.set(successor, {});
  }

  /** Whether a new name for a file could make one of its process's mappings a matter for traps. */
  hasUntrapped(thread: Thread): boolean {
    return this.#untrapped.size > 0 && this.#untrapped.has(thread.process().pid);
  }

  /** The thread is about to be let go. Returns whether it must stop at the next entry or exit. */
  beforeRun(thread: Thread): boolean {
    const follower = this.#followerOf(thread);
    follower.isInOwnCode = !follower.call && !thread.pending;
    if (follower.call || this.#spaceOf(thread)) return true;
    this.#restoreMask(thread);
    return false;
  }

  /** At either of a call's entry stops. Returns whether the call is not to run yet. */
  onEntry(thread: Thread): boolean {
    const follower = this.#followerOf(thread), space = this.#spaceOf(thread), { tid } = thread;
    if (follower.call) return follower.buffers !== undefined && !follower.opened;
    const call = stoppedCall(), [address, size] = call.arguments;
    follower.interruption = undefined;
    if (space || mapsFile(call)) follower.call = call;
    if (!space) return false;
    this.#restoreMask(thread);
    // At its exit, another thread may have mapped something there already.
    if (nameOf(call) === "munmap" && space.pagesOf([address, address])[0] === address) {
      space.regions.remove(space.pagesOf([address, address + size]));
    }
    const buffers = follower.opened ? [] : buffersOf(call, tid);
    if (!buffers.some((buffer) => space.trappedIn(buffer).length)) return false;
    follower.buffers = buffers;
    thread.fail(Errno.EFAULT);
    return true;
  }

  /**
   * At an entry stop. An mremap of a trapped mapping, and an mprotect that `unprotects` a shared one, are run to their
   * end while the other threads are halted. Returns whether it was such a call.
   */
  runsAlone(thread: Thread, unprotects: boolean): boolean {
    const follower = this.#followerOf(thread), call = follower.call ?? stoppedCall(), space = this.#spaceOf(thread);
    const [address, size, third] = call.arguments, name = nameOf(call);
    const isOnRegion = !!space?.regions.within([address, address + Math.max(size, 1)]).length;
    if (!unprotects && !(isOnRegion && (name === "mremap" || (name.endsWith("mprotect") && third & Access.WRITE)))) {
      return false;
    }
    this.#haltOthers(thread);
    follower.call = call;
    const result = finishCall(thread.tid);
    if (result !== undefined) this.onExit(thread, result, name !== "mremap");
    return true;
  }

  /** `mayExpose` is for a call that may have left a mapping of the state writable, other than an mmap. */
  onExit(thread: Thread, result: number, mayExpose: boolean): HeldStore | undefined {
    const follower = this.#followerOf(thread), { call, opened } = follower, { tid } = thread;
    this.#hideHalt(thread);
    follower.call = undefined;
    const space = this.#spaceOf(thread);
    if (call && space) followMove(space, tid, call, result);
    if (call && space && !opened && result === -Errno.EFAULT && this.#reopen(thread, space, call)) return undefined;
    if (mayExpose || (call && mapsFile(call))) this.#trap(thread);
    // An interrupted call still has a signal mask of its own. The thread pauses again before it runs any code.
    if (result !== -Errno.EINTR && !isRestart(result)) this.#unblockFaults(thread);
    if (!opened || !call || !space) return undefined;
    if (isRestart(result)) follower.interruption = "before signal";
    else leaveCall(tid);
    const perform = (): number => {
      this.#readWritten(thread, opened, follower.buffers!);
      if (follower.interruption) return 0;
      this.#close(thread);
      this.#unblockFaults(thread);
      return 0;
    };
    return { identity: opened[0].identity, function: nameOf(call), perform };
  }

  /** A new thread's first stop, the start of a signal handler, or the answer to a halt. */
  onPause(thread: Thread): void {
    this.#hideHalt(thread);
    if (this.#followerOf(thread).interruption === "after signal") this.#close(thread);
    this.#unblockFaults(thread);
  }

  /** Returns the store that the signal stands for; or else the signal that the thread is to get, if any. */
  onSignal(thread: Thread, signal: number): HeldStore | number {
    const space = this.#spaceOf(thread), { tid } = thread;
    if (!space) return signal;
    const address = signal === Signal.SIGSEGV ? refusedAddress(tid) : -1, region = space.regions.at(address);
    if (!region || !(region.access & Access.WRITE)) return this.#deliver(thread, signal);
    if (isTrapped(region) && !this.#mappings.isInState(region.identity)) {
      space.release(tid, region);
      this.#untrapped.add(thread.process().pid);
    }
    if (region.isReleased) return 0;
    const perform = (): number => {
      this.#haltOthers(thread);
      const raised = space.step(tid, address);
      return raised && this.#deliver(thread, raised);
    };
    return { identity: region.identity, perform };
  }

  #followerOf(thread: Thread): Follower {
    if (!this.#followers.has(thread)) this.onStop(thread);
    return this.#followers.get(thread)!;
  }

  #spaceOf(thread: Thread): TrappedSpace | undefined {
    const space = this.#spaces.size ? this.#spaces.get(thread.process().pid) : undefined;
    return space?.regions.isEmpty ? undefined : space;
  }

  #trap(thread: Thread): void {
    const { tid } = thread, { pid } = thread.process(), regions: Region[] = [];
    for (const { addresses: [from, to], offset, access, identities } of sharedMapsOf(tid) ?? []) {
      if (!(access & Access.WRITE)) continue;
      const identity = identities.find((identity) => this.#mappings.isTrappable(identity));
      if (identity === undefined) this.#untrapped.add(pid);
      else regions.push({ from, to, offset, identity, access });
    }
    if (!regions.length) return;
    if (!this.#spaces.has(pid)) this.#spaces.set(pid, new TrappedSpace(this.#mappings));
    this.#haltOthers(thread);
    leaveCall(tid);
    this.#spaces.get(pid)!.trap(tid, regions);
  }

  #haltOthers(thread: Thread): void {
    for (const other of this.#threads.values()) {
      const follower = this.#followers.get(other);
      if (!follower?.isInOwnCode || other.process().pid !== thread.process().pid) continue;
      follower.isInOwnCode = false;
      follower.wasHalted = halt(other.tid);
    }
  }

  #hideHalt(thread: Thread): void {
    const follower = this.#followerOf(thread);
    if (follower.wasHalted) hideInterrupt(thread.tid);
    follower.wasHalted = false;
  }

  #unblockFaults(thread: Thread): void {
    if (this.#spaceOf(thread)) this.#followerOf(thread).blocksFaults ||= blockFaults(thread.tid, false);
  }

  #restoreMask(thread: Thread): void {
    const follower = this.#followerOf(thread);
    if (follower.blocksFaults) blockFaults(thread.tid, true);
    follower.blocksFaults = false;
  }

  /** The handler's own mask is known only once it starts, so the thread pauses there. */
  #deliver(thread: Thread, signal: number): number {
    // A fault that the program had blocked comes again, and is then fatal, as it would have been.
    const follower = this.#followerOf(thread), isFatal = signal === Signal.SIGSEGV && follower.blocksFaults;
    if (follower.interruption && !isFatal) follower.interruption = "after signal";
    else this.#close(thread);
    this.#restoreMask(thread);
    if (!isFatal) resume(thread.tid, Resume.INTERRUPT);
    return signal;
  }

  /** After EFAULT. Returns whether that may have been Sideeye's doing, and the call will be made again. */
  #reopen(thread: Thread, space: TrappedSpace, call: MadeSyscall): boolean {
    const follower = this.#followerOf(thread), { tid } = thread;
    const pointedAt = call.arguments.filter((value) => space.regions.at(value))
      .map((value): Range => [value, value + LARGEST_RESULT]);
    const buffers = follower.buffers ?? (pointedAt.length ? pointedAt : [[0, 2 ** 53]]);
    const opened = buffers.flatMap((buffer) => space.trappedIn(buffer));
    if (!opened.length && !follower.buffers) return false;
    leaveCall(tid);
    rewindCall(tid, call.number, call.arguments[0]);
    space.open(tid, opened);
    Object.assign(follower, opened.length ? { buffers, opened } : { buffers: undefined });
    return true;
  }

  /** Another thread that stored to those pages meanwhile did so unseen. */
  #readWritten(thread: Thread, opened: Region[], buffers: Range[]): void {
    const { pid } = thread.process(), mappings = this.#mappings;
    const hasCompany = [...this.#threads.values()].some((other) => other !== thread && other.process().pid === pid);
    for (const { identity, from, to, offset } of opened) {
      for (const [start, end] of buffers) {
        mappings.readRange(identity, offset + Math.max(start, from) - from, offset + Math.min(end, to) - from);
      }
    }
    for (const { identity, from, to, offset } of opened) {
      if (mappings.readRange(identity, offset, offset + to - from) && hasCompany) mappings.noteUnseen(identity);
    }
  }

  #close(thread: Thread): void {
    const follower = this.#followerOf(thread);
    if (follower.opened) this.#spaces.get(thread.process().pid)?.close(thread.tid, follower.opened);
    follower.opened = follower.buffers = follower.interruption = undefined;
  }
}

/** ERESTARTSYS and its kin, which only a tracer ever sees. */
export function isRestart(result: number): boolean {
  return result <= -512 && result >= -516;
}

function stoppedCall(): MadeSyscall {
  return { number: lastStop.detail, arguments: [0, 1, 2, 3, 4, 5].map(lastStop.long) };
}

function mapsFile(call: MadeSyscall): boolean {
  const [, , access, flags] = call.arguments;
  return nameOf(call) === "mmap" && !!(access & Access.WRITE && flags & MAP_SHARED) && !(flags & MAP_ANONYMOUS);
}
