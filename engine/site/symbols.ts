import type { Elf } from "./elf.ts";
import { Reader } from "./reader.ts";

const SYMBOL_SIZE = 24, STT_FUNC = 2;

/** The mangled name of the function around each address. The nearest name before it would not do: some are stripped. */
export function symbolsAt(elf: Elf, addresses: number[]): Map<number, string> {
  const isStripped = !elf.findSection(".symtab"), found = new Map<number, string>();
  const table = elf.section(isStripped ? ".dynsym" : ".symtab"),
    names = elf.section(isStripped ? ".dynstr" : ".strtab");
  for (const row = new Reader(table); row.at + SYMBOL_SIZE <= table.length;) {
    const nameAt = row.u32(), type = row.u8() & 15, start = row.skip(3).i64(), end = start + row.i64();
    if (type !== STT_FUNC) continue;
    for (const address of addresses) {
      if (address >= start && address < end) found.set(address, new Reader(names, nameAt).string());
    }
  }
  return found;
}
