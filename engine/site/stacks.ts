// Takes a stopped thread's call stack, from outside and without changing it.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Frame } from "../../ffi/trace.ts";
import type { Process } from "../journal/journal.ts";
import type { Stack } from "../journal/stack.ts";
import { getOrMake } from "../support/maps.ts";
import { AddressSpace } from "./address_space.ts";
import type { Instruction, Module } from "./module.ts";
import { StackMemory } from "./stack_memory.ts";
import { unwind, type Walk } from "./unwind.ts";

export interface StoppedThread {
  /** An id under which /proc and its memory can be read. */
  readonly tid: number;
  process(): Process;
  frame(): Frame | undefined;
}

/** The stacks that share their innermost frames. */
interface Branch {
  callers?: Map<Instruction, Branch>;
  byLibcFunction?: Map<string | undefined, Stack>;
}

/** No word comes when a process ends, so the oldest is dropped. */
const MAX_PROCESSES = 128;
/** Recursion can make every stack different. Past this, a new one keeps only the frames it shares with an old one. */
const MAX_BRANCHES = 100_000;

export class StackTaker {
  readonly #modules = new Map<string, Module>();
  readonly #spaces = new Map<number, AddressSpace>();
  readonly #met = new WeakSet<Process>();
  readonly #memory = new StackMemory();
  #root: Branch = {};
  readonly #storagePathOf: (path: Bytes) => Bytes;
  #branches = 0;

  /** `storagePathOf` gives where Sideeye finds a file that the process sees at a path. */
  constructor(storagePathOf = (path: Bytes): Bytes => path) {
    this.#storagePathOf = storagePathOf;
  }

  /** Never throws: a call without a site is still a call. */
  take(caller: StoppedThread): Stack | undefined {
    try {
      const frame = caller.frame();
      if (!frame) return undefined;
      const space = this.#spaceOf(caller);
      this.#memory.enter(caller.tid);
      const walk = unwind(frame, space, this.#memory);
      const mayBeStale = walk.startsInShim && walk.instructions.some(({ module }) => module.mayUnload);
      return this.#intern(mayBeStale && space.refresh() ? unwind(frame, space, this.#memory) : walk);
    } catch {
      return undefined;
    }
  }

  /** The process has run exec or mapped new code, so what is known of its modules is stale. */
  forget(pid: number): void {
    this.#spaces.delete(pid);
  }

  close(): void {
    this.#spaces.clear();
    this.#modules.clear();
    this.#root = {};
  }

  #spaceOf(caller: StoppedThread): AddressSpace {
    const process = caller.process();
    let space = this.#spaces.get(process.pid);
    if (!space) {
      if (this.#spaces.size >= MAX_PROCESSES) this.forget(this.#spaces.keys().next().value!);
      this.#spaces.set(process.pid, space = new AddressSpace(this.#modules, this.#storagePathOf));
    }
    space.enter(caller.tid);
    // A forked child can have the id of a process that is gone.
    if (!this.#met.has(process)) {
      space.refresh();
      this.#met.add(process);
    }
    return space;
  }

  #intern({ instructions, libcFunction }: Walk): Stack {
    let branch = this.#root, depth = 0;
    for (; depth < instructions.length; depth++) {
      let next = branch.callers?.get(instructions[depth]);
      if (!next) {
        if (depth > 0 && this.#branches >= MAX_BRANCHES) break;
        (branch.callers ??= new Map()).set(instructions[depth], next = {});
        this.#branches++;
      }
      branch = next;
    }
    const make = (): Stack => ({ libcFunction, frames: instructions.slice(0, depth).map(({ code }) => code) });
    return getOrMake(branch.byLibcFunction ??= new Map(), libcFunction, make);
  }
}
