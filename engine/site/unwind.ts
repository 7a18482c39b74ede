// Walks up a stack. It stops at the first frame whose caller the unwind tables do not give.
import type { Frame } from "../../ffi/trace.ts";
import type { AddressSpace } from "./address_space.ts";
import type { Saved } from "./frame_rule.ts";
import type { Instruction } from "./module.ts";
import { ADDRESS_LIMIT, type StackMemory } from "./stack_memory.ts";

const MAX_FRAMES = 48;

export interface Walk {
  /** Innermost first, without those in the runtime's modules. */
  instructions: Instruction[];
  libcFunction?: string;
  /** The thread is waiting in the shim, so no kernel gate may be there to announce a dlopen. */
  startsInShim: boolean;
}

export function unwind(frame: Frame, space: AddressSpace, memory: StackMemory): Walk {
  const walk: Walk = { instructions: [], libcFunction: undefined, startsInShim: false };
  // A link register that is signed has lost its low bits on the way here.
  let pc = frame[0], sp = frame[1], fp = frame[2], link = frame[3] < ADDRESS_LIMIT ? frame[3] : NaN;
  for (let depth = 0; depth < MAX_FRAMES && pc > 0; depth++) {
    // A return address is past its call, and may be in the next line or the next function.
    const instruction = space.instructionAt(pc - 1), rule = instruction?.rule;
    // The outermost frame is _start or clone, wherever it was linked.
    if (!instruction || rule?.returnAddress?.in === "nowhere") break;
    if (depth === 0) walk.startsInShim = instruction.module.isShim;
    if (instruction.code.file.owner !== "runtime") {
      if (space.isInterpreter) break;
      walk.instructions.push(instruction);
    }
    if (!rule?.cfa) break;
    const sum = (rule.cfa.base === "sp" ? sp : fp) + rule.cfa.offset;
    const cfa = rule.cfa.isIndirect ? memory.pointerAt(sum) : sum;
    if (!(cfa >= sp)) break;
    if (instruction.module.isShim && !walk.instructions.length) walk.libcFunction ??= memory.noteWithin(sp, cfa);
    const callersFp = restore(rule.fp, fp, cfa, fp, memory);
    pc = restore(rule.returnAddress, link, cfa, fp, memory);
    sp = cfa;
    fp = callersFp;
    link = NaN;
  }
  return walk;
}

/** NaN where the value is not known. */
function restore(saved: Saved | undefined, current: number, cfa: number, fp: number, memory: StackMemory): number {
  if (saved?.in === "register") return current;
  if (saved?.in === "memory at cfa") return memory.pointerAt(cfa + saved.offset);
  return saved?.in === "memory at fp" ? memory.pointerAt(fp + saved.offset) : NaN;
}
