// Runs DWARF call frame instructions. Only the stack pointer, frame pointer and return address are followed.
import type { Reader } from "./reader.ts";

/** DWARF's numbers for the registers. */
export interface RegisterNumbers {
  sp: number;
  fp: number;
}

export const REGISTER_NUMBERS: Record<typeof Deno.build.arch, RegisterNumbers> = {
  x86_64: { sp: 7, fp: 6 },
  aarch64: { sp: 31, fp: 29 },
};

/** Where a caller's register is. The CFA is the caller's stack pointer; an unknown value has no `Saved`. */
export interface Saved {
  in: "register" | "memory at cfa" | "memory at fp" | "nowhere";
  offset: number;
}

/** How to get from a frame to its caller's. */
export interface FrameRule {
  cfa?: { base: "sp" | "fp"; offset: number; isIndirect: boolean };
  fp?: Saved;
  /** It is nowhere in a thread's outermost frame. */
  returnAddress?: Saved;
}

/** What a function's entry and its common entry say together. */
export interface FrameProgram {
  start: number;
  codeScale: number;
  dataScale: number;
  returnRegister: number;
  prologue: Instructions;
  body: Instructions;
}

export interface Instructions {
  code: Reader;
  end: number;
}

interface Row {
  cfaRegister?: number;
  cfaOffset: number;
  isCfaIndirect: boolean;
  saved: Record<number, Saved | undefined>;
}

const Cfa = {
  NOP: 0x00,
  ADVANCE_1: 0x02,
  ADVANCE_2: 0x03,
  ADVANCE_4: 0x04,
  OFFSET_EXTENDED: 0x05,
  RESTORE_EXTENDED: 0x06,
  UNDEFINED: 0x07,
  SAME_VALUE: 0x08,
  REGISTER: 0x09,
  REMEMBER_STATE: 0x0a,
  RESTORE_STATE: 0x0b,
  DEFINE: 0x0c,
  DEFINE_REGISTER: 0x0d,
  DEFINE_OFFSET: 0x0e,
  DEFINE_EXPRESSION: 0x0f,
  EXPRESSION: 0x10,
  OFFSET_SIGNED: 0x11,
  DEFINE_SIGNED: 0x12,
  DEFINE_OFFSET_SIGNED: 0x13,
  NEGATE_RETURN_SIGNING: 0x2d,
  ARGUMENTS_SIZE: 0x2e,
  // These three hold an operand in their low six bits.
  ADVANCE: 0x40,
  OFFSET: 0x80,
  RESTORE: 0xc0,
} as const;

const OP_DEREF = 0x06, OP_BREG0 = 0x70;
const IN_REGISTER: Saved = { in: "register", offset: 0 };

/** Undefined where the program holds an instruction that is not understood. */
export function ruleAt(program: FrameProgram, address: number, { sp, fp }: RegisterNumbers): FrameRule | undefined {
  const { returnRegister } = program;
  const blank = { cfaOffset: 0, isCfaIndirect: false, saved: { [fp]: IN_REGISTER, [returnRegister]: IN_REGISTER } };
  const first = run(program, program.prologue, blank, Infinity, fp);
  const row = first && run(program, program.body, first, address - program.start, fp);
  if (!row) return undefined;
  const base = row.cfaRegister === sp ? "sp" : row.cfaRegister === fp ? "fp" : undefined;
  return {
    cfa: base && { base, offset: row.cfaOffset, isIndirect: row.isCfaIndirect },
    fp: row.saved[fp],
    returnAddress: row.saved[returnRegister],
  };
}

function run(
  { codeScale, dataScale }: FrameProgram,
  { code, end }: Instructions,
  first: Row,
  distance: number,
  fp: number,
): Row | undefined {
  const copy = (row: Row): Row => ({ ...row, saved: { ...row.saved } }), remembered: Row[] = [];
  const atCfa = (slots: number): Saved => ({ in: "memory at cfa", offset: slots * dataScale });
  let row = copy(first);
  while (code.at < end && distance >= 0) {
    const byte = code.u8(), opcode = byte & 0xc0 || byte, operand = byte & 0x3f;
    switch (opcode) {
      case Cfa.ADVANCE:
        distance -= operand * codeScale;
        break;
      case Cfa.ADVANCE_1:
        distance -= code.u8() * codeScale;
        break;
      case Cfa.ADVANCE_2:
        distance -= code.u16() * codeScale;
        break;
      case Cfa.ADVANCE_4:
        distance -= code.u32() * codeScale;
        break;
      case Cfa.OFFSET:
      case Cfa.OFFSET_EXTENDED:
        row.saved[opcode === Cfa.OFFSET ? operand : code.uleb()] = atCfa(code.uleb());
        break;
      case Cfa.OFFSET_SIGNED:
        row.saved[code.uleb()] = atCfa(code.sleb());
        break;
      case Cfa.RESTORE:
      case Cfa.RESTORE_EXTENDED: {
        const register = opcode === Cfa.RESTORE ? operand : code.uleb();
        row.saved[register] = first.saved[register];
        break;
      }
      case Cfa.UNDEFINED:
        row.saved[code.uleb()] = { in: "nowhere", offset: 0 };
        break;
      case Cfa.SAME_VALUE:
        row.saved[code.uleb()] = IN_REGISTER;
        break;
      case Cfa.REGISTER:
        row.saved[code.uleb()] = undefined;
        code.uleb();
        break;
      case Cfa.EXPRESSION: {
        const register = code.uleb(), sum = registerPlusOffset(code);
        const isKnown = sum?.register === fp && !sum.isIndirect;
        row.saved[register] = isKnown ? { in: "memory at fp", offset: sum.offset } : undefined;
        break;
      }
      case Cfa.REMEMBER_STATE:
        remembered.push(copy(row));
        break;
      case Cfa.RESTORE_STATE:
        if (!remembered.length) return undefined;
        row = remembered.pop()!;
        break;
      case Cfa.DEFINE:
      case Cfa.DEFINE_SIGNED:
        row.cfaRegister = code.uleb();
        row.cfaOffset = opcode === Cfa.DEFINE ? code.uleb() : code.sleb() * dataScale;
        row.isCfaIndirect = false;
        break;
      case Cfa.DEFINE_REGISTER:
        if (row.isCfaIndirect) return undefined;
        row.cfaRegister = code.uleb();
        break;
      case Cfa.DEFINE_OFFSET:
        row.cfaOffset = code.uleb();
        break;
      case Cfa.DEFINE_OFFSET_SIGNED:
        row.cfaOffset = code.sleb() * dataScale;
        break;
      case Cfa.DEFINE_EXPRESSION: {
        const sum = registerPlusOffset(code);
        row.cfaRegister = sum?.register;
        row.cfaOffset = sum?.offset ?? 0;
        row.isCfaIndirect = sum?.isIndirect ?? true;
        break;
      }
      case Cfa.ARGUMENTS_SIZE:
        code.uleb();
        break;
      // A signature is dropped from every address that is read.
      case Cfa.NEGATE_RETURN_SIGNING:
      case Cfa.NOP:
        break;
      default:
        return undefined;
    }
  }
  return row;
}

/** Consumes an expression. Understands only those that GCC writes for a frame that realigns the stack. */
function registerPlusOffset(code: Reader): { register: number; offset: number; isIndirect: boolean } | undefined {
  const size = code.uleb(), end = code.at + size, register = code.u8() - OP_BREG0;
  const offset = register >= 0 && register < 32 ? code.sleb() : undefined;
  const isWhole = code.at === end, isIndirect = code.at === end - 1 && code.u8() === OP_DEREF;
  code.at = end;
  return offset !== undefined && (isWhole || isIndirect) ? { register, offset, isIndirect } : undefined;
}
