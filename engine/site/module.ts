// An executable or a shared library, as far as a walk up the stack needs it.
import { type Bytes, fromArray } from "../../ffi/bytes.ts";
import { GATE_VARIABLE } from "../../ffi/channel.ts";
import type { FileStatus } from "../../ffi/files.ts";
import type { CodeAddress, ModuleFile } from "../journal/stack.ts";
import { EhFrame } from "./eh_frame.ts";
import { type Elf, type Segment, SegmentType } from "./elf.ts";
import { type FrameRule, REGISTER_NUMBERS } from "./frame_rule.ts";
import { ownerOfLibrary } from "./whose_code.ts";

/** There is one for each address, whichever process meets it. */
export interface Instruction {
  code: CodeAddress;
  module: Module;
  rule?: FrameRule;
}

export function stampOf({ identity, size, mtime, ctime }: FileStatus): string {
  return `${identity} ${size} ${mtime} ${ctime}`;
}

export class Module {
  readonly file: ModuleFile;
  readonly isShim: boolean;
  /** Whether dlclose could take it away. */
  readonly mayUnload: boolean;
  readonly #code: Segment[];
  readonly #ehFrame: EhFrame;
  readonly #instructions = new Map<number, Instruction>();

  constructor(elf: Elf, path: Bytes, isExecutable: boolean, storage = path) {
    this.isShim = !isExecutable && isShim(elf);
    const byName = ownerOfLibrary(path);
    // Go has a provider of its own. Its frames are not in .eh_frame, and what C it has there is mostly cgo's.
    const isRuntime = this.isShim || byName === "runtime" || elf.findSection(".go.buildinfo") !== undefined;
    this.file = {
      path,
      storage,
      stamp: stampOf(elf.status),
      modifiedAt: elf.modifiedAt,
      changedAt: Number(elf.status.ctime / 1_000_000n),
      buildId: elf.buildId(),
      owner: isRuntime ? "runtime" : isExecutable ? "program" : byName,
      isStatic: isExecutable && !elf.segments.some(({ type }) => type === SegmentType.INTERPRETER),
    };
    this.mayUnload = !isExecutable && !isRuntime;
    this.#code = elf.segments.filter(({ type, isCode }) => type === SegmentType.LOAD && isCode);
    this.#ehFrame = new EhFrame(elf);
  }

  instructionAt(fileOffset: number): Instruction | undefined {
    const known = this.#instructions.get(fileOffset);
    if (known) return known;
    const segment = this.#code.find(({ offset, size }) => fileOffset >= offset && fileOffset < offset + size);
    if (!segment) return undefined;
    const address = fileOffset - segment.offset + segment.address;
    const rule = this.#ehFrame.ruleAt(address, REGISTER_NUMBERS[Deno.build.arch]);
    const instruction = { code: { file: this.file, address }, module: this, rule };
    this.#instructions.set(fileOffset, instruction);
    return instruction;
  }
}

/** By content, since --shim can give it any name. */
function isShim(elf: Elf): boolean {
  const SMALL = 16384, constants = elf.findSection(".rodata");
  return constants !== undefined && constants.size < SMALL &&
    fromArray(elf.read(constants)).includes(`${GATE_VARIABLE}\0`);
}
