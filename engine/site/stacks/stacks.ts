// Takes a stopped thread's call stack, from outside and without changing it.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Process } from "../../journal/journal.ts";
import type { Stack } from "../../journal/stack.ts";
import { orUndefined } from "../../support/fallible.ts";
import { getOrMake } from "../../support/maps.ts";
import { AddressSpace } from "../address_space.ts";
import type { Instruction, Module } from "../module.ts";
import { type FrameProvider, type MadeCall, MESSAGE_PREFIX, type StoppedThread } from "../runtimes/runtime.ts";
import { RUNTIMES } from "../runtimes/table.ts";
import { SourceStacks } from "./source_stacks.ts";
import { StackMemory } from "../stack_memory.ts";
import { unwind, type Walk } from "../unwind.ts";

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
  readonly #providers: Map<string, FrameProvider>;
  readonly #ofSources: SourceStacks;
  #root: Branch = {};
  readonly #storagePathOf: (path: Bytes) => Bytes;
  #branches = 0;

  /** `storagePathOf` gives where Sideeye finds a file that the process sees at a path. */
  constructor(
    { storagePathOf = (path) => path, noHooks }: { storagePathOf?: (path: Bytes) => Bytes; noHooks?: boolean } = {},
  ) {
    const runtimes = RUNTIMES.filter(({ isInterpreter }) => !(noHooks && isInterpreter));
    this.#providers = new Map(runtimes.map(({ name, follow }) => [name, follow()]));
    this.#storagePathOf = storagePathOf;
    this.#ofSources = new SourceStacks(storagePathOf);
  }

  /** Returns whether the path of an rmdir is a hook's message, and so no call of the program's. */
  hears(caller: StoppedThread, path: Bytes | undefined): boolean {
    if (!path?.startsWith(MESSAGE_PREFIX)) return false;
    const end = path.indexOf("/", MESSAGE_PREFIX.length);
    orUndefined(() => this.#providers.get(path.slice(MESSAGE_PREFIX.length, end))?.hear?.(caller, path.slice(end + 1)));
    return true;
  }

  /** Never throws: a call without a site is still a call. */
  take(caller: StoppedThread, call: MadeCall): Stack | undefined {
    try {
      for (const provider of this.#providers.values()) {
        const source = provider.framesOf(caller, call);
        if (source?.length) return this.#ofSources.of(source);
      }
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

  /** Reads a library now, which the first stack would otherwise wait for. */
  readAhead(path: Bytes): void {
    orUndefined(() => new AddressSpace(this.#modules, this.#storagePathOf).readAhead(path));
  }

  /** The process has run exec, and is stopped before its first instruction. */
  beforeStart(pid: number): void {
    this.forget(pid);
    for (const provider of this.#providers.values()) orUndefined(() => provider.beforeStart?.(pid));
  }

  /** The process has run exec, or has ended. */
  forget(pid: number): void {
    this.forgetModules(pid);
    for (const provider of this.#providers.values()) provider.forget?.(pid);
  }

  /** The process has mapped new code. */
  forgetModules(pid: number): void {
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
      if (this.#spaces.size >= MAX_PROCESSES) this.forgetModules(this.#spaces.keys().next().value!);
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
