// Looks addresses up in .debug_line. addr2line alone cannot be believed: given DWARF 5, that of binutils 2.40 pairs a
// header's line with the name of the file that included it.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { Reader } from "./reader.ts";

export interface LineSections {
  lines: Uint8Array;
  lineStrings: Uint8Array;
}

export interface LineRow {
  /** Only from DWARF 5 on does the table hold the compiler's directory, and so the file's whole name. */
  file?: string;
  line: number;
}

interface Unit {
  end: number;
  instructionSize: number;
  lineBase: number;
  lineRange: number;
  operandCounts: number[];
  fileName(index: number): string | undefined;
}

const Op = {
  EXTENDED: 0,
  COPY: 1,
  ADVANCE_PC: 2,
  ADVANCE_LINE: 3,
  SET_FILE: 4,
  CONST_ADD_PC: 8,
  FIXED_ADVANCE_PC: 9,
} as const;
const END_SEQUENCE = 1, SET_ADDRESS = 2;
const Form = { STRING: 0x08, UDATA: 0x0f, LINE_STRING: 0x1f } as const;
const FIXED_FORM_SIZES: Record<number, number | undefined> = { 0x0b: 1, 0x05: 2, 0x06: 4, 0x07: 8, 0x1e: 16 };
const CONTENT_PATH = 1, CONTENT_DIRECTORY = 2;

/** Leaves out an address that no row covers, or that two rows claim, as when the linker folds equal functions. */
export function linesAt({ lines, lineStrings }: LineSections, addresses: number[]): Map<number, LineRow> {
  const found = new Map<number, LineRow>(), disputed = new Set<number>(), code = new Reader(lines);
  const lowest = Math.min(...addresses), highest = Math.max(...addresses);
  while (code.at < lines.length) {
    const unit = readHeader(code, lines, lineStrings);
    forEachRow(code, unit, (start, end, file, line) => {
      if (end <= lowest || start > highest) return;
      for (const address of addresses) {
        if (address < start || address >= end) continue;
        const row = { file: unit.fileName(file), line }, other = found.get(address);
        if (other && (other.line !== line || other.file !== row.file)) disputed.add(address);
        found.set(address, row);
      }
    });
  }
  for (const address of disputed) found.delete(address);
  return found;
}

/** Leaves `code` at the unit's first instruction. */
function readHeader(code: Reader, lines: Uint8Array, lineStrings: Uint8Array): Unit {
  const size = code.u32(), end = code.at + size, version = code.u16();
  if (end > lines.length || version < 2 || version > 5) throw new RangeError("Unknown kind of line table");
  const headerSize = code.skip(version === 5 ? 2 : 0).u32(), header = new Reader(lines, code.at);
  code.skip(headerSize);
  const instructionSize = header.u8(), lineBase = header.skip(version >= 4 ? 2 : 1).i8(), lineRange = header.u8();
  const operandCounts = Array.from({ length: header.u8() }, (_, opcode) => opcode && header.u8());
  const fileName = (index: number): string | undefined => {
    if (version < 5) return undefined;
    const tables = new Reader(lines, header.at), directories = readPaths(tables, lineStrings);
    const { path, directory } = readPaths(tables, lineStrings)[index];
    const parts = [directories[0].path, ...directory ? [directories[directory].path] : [], path];
    return toText(parts.reduce((whole, part) => part.startsWith("/") || !whole ? part : `${whole}/${part}`));
  };
  return { end, instructionSize, lineBase, lineRange, operandCounts, fileName };
}

function readPaths(table: Reader, lineStrings: Uint8Array): { path: Bytes; directory: number }[] {
  const columns = Array.from({ length: table.u8() }, () => [table.uleb(), table.uleb()]);
  return Array.from({ length: table.uleb() }, () => {
    const cells = new Map(columns.map(([content, form]) => [content, readCell(table, form, lineStrings)]));
    return { path: String(cells.get(CONTENT_PATH)), directory: Number(cells.get(CONTENT_DIRECTORY) ?? 0) };
  });
}

function readCell(table: Reader, form: number, lineStrings: Uint8Array): Bytes | number {
  if (form === Form.STRING) return table.string();
  if (form === Form.LINE_STRING) return new Reader(lineStrings, table.u32()).string();
  if (form === Form.UDATA) return table.uleb();
  const size = FIXED_FORM_SIZES[form];
  if (!size) throw new RangeError(`Unknown form ${form} in a line table`);
  let value = 0;
  for (let byte = 0; byte < size; byte++) value += table.u8() * 256 ** byte;
  return value;
}

function forEachRow(
  code: Reader,
  { end, instructionSize, lineBase, lineRange, operandCounts }: Unit,
  visit: (start: number, end: number, file: number, line: number) => void,
): void {
  const firstSpecial = operandCounts.length;
  let address = 0, file = 1, line = 1, isLinked = false, rowStart = Infinity, rowFile = 0, rowLine = 0;
  const beginRow = (): void => {
    if (isLinked && rowStart < address) visit(rowStart, address, rowFile, rowLine);
    rowStart = address, rowFile = file, rowLine = line;
  };
  const advanceFor = (opcode: number): number => Math.floor((opcode - firstSpecial) / lineRange) * instructionSize;
  while (code.at < end) {
    const opcode = code.u8();
    if (opcode >= firstSpecial) {
      address += advanceFor(opcode);
      line += lineBase + (opcode - firstSpecial) % lineRange;
      beginRow();
    } else if (opcode === Op.EXTENDED) {
      const size = code.uleb(), next = code.at + size, extended = code.u8();
      // The rows of a function that the linker dropped stay, and start at 0 or -1.
      if (extended === SET_ADDRESS) isLinked = (address = code.i64()) > 0;
      if (extended === END_SEQUENCE) {
        beginRow();
        address = 0, file = 1, line = 1, rowStart = Infinity;
      }
      code.at = next;
    } else if (opcode === Op.COPY) beginRow();
    else if (opcode === Op.ADVANCE_PC) address += code.uleb() * instructionSize;
    else if (opcode === Op.ADVANCE_LINE) line += code.sleb();
    else if (opcode === Op.SET_FILE) file = code.uleb();
    else if (opcode === Op.CONST_ADD_PC) address += advanceFor(255);
    else if (opcode === Op.FIXED_ADVANCE_PC) address += code.u16();
    else for (let left = operandCounts[opcode]; left > 0; left--) code.uleb();
  }
  code.at = end;
}
