// What a module's symbols and debug info say about some of its addresses, after the run.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import type { ModuleFile } from "../journal/stack.ts";
import { orUndefined } from "../support/fallible.ts";
import { addr2line, type SourcePlace } from "./addr2line.ts";
import { type Elf, withElf } from "./elf.ts";
import { type LineRow, linesAt } from "./line_table.ts";
import { stampOf } from "./module.ts";
import { Reader } from "./reader.ts";
import { symbolsAt } from "./symbols.ts";

export interface Description {
  /** Mangled. */
  symbol?: string;
  /** The same, for people. */
  function?: string;
  /** The innermost inlined function first. Empty without debug info. */
  places: SourcePlace[];
  /** Whether `places` goes all the way out to the function that was really called. */
  isWhole: boolean;
}

/** Throws where the file is gone, malformed, or no longer the one that ran. */
export async function describe(file: ModuleFile, addresses: number[]): Promise<Map<number, Description>> {
  const debugPath = withElf(file.storage, (elf) => {
    assertSame(elf, file);
    return elf.findSection(".debug_line") ? file.storage : separateDebugFile(elf, file) ?? file.storage;
  });
  const symbols = withElf(debugPath, (elf) => symbolsAt(elf, addresses));
  const [rows, answers] = await Promise.all([
    lineRows(debugPath, addresses).catch(() => new Map<number, LineRow>()),
    addr2line(toText(debugPath), addresses),
  ]);
  withElf(file.storage, (elf) => assertSame(elf, file));
  return new Map(addresses.map((at) => [at, combine(symbols.get(at), rows.get(at), answers.get(at) ?? [])]));
}

function combine(symbol: string | undefined, row: LineRow | undefined, answer: SourcePlace[]): Description {
  const [innermost, ...callers] = answer, plainName = symbol && !/^_[ZR]/.test(symbol) ? symbol : undefined;
  const named = { symbol, function: symbol && (plainName ?? answer.at(-1)?.function) };
  if (row && innermost?.file && (innermost.line ?? 0) === row.line) {
    return { ...named, places: [{ ...innermost, file: row.file ?? innermost.file }, ...callers], isWhole: true };
  }
  return { ...named, places: row?.file ? [row] : [], isWhole: false };
}

async function lineRows(path: Bytes, addresses: number[]): Promise<Map<number, LineRow>> {
  const [lines, lineStrings] = await withElf(
    path,
    (elf) => Promise.all([elf.unpackedSection(".debug_line"), elf.unpackedSection(".debug_line_str")]),
  );
  return linesAt({ lines, lineStrings }, addresses);
}

/** An operation that builds its own program makes a new file in each run, with the same build id. */
function assertSame(elf: Elf, { path, stamp, buildId }: ModuleFile): void {
  if (stampOf(elf.status) === stamp || (buildId && elf.buildId() === buildId)) return;
  throw new Error(`"${toText(path)}" is not the file that ran`);
}

/** Looks where GDB does. */
function separateDebugFile(elf: Elf, { storage: path, buildId }: ModuleFile): Bytes | undefined {
  if (!buildId) return undefined;
  const candidates = [`/usr/lib/debug/.build-id/${buildId.slice(0, 2)}/${buildId.slice(2)}.debug`];
  if (elf.findSection(".gnu_debuglink")) {
    const name = new Reader(elf.section(".gnu_debuglink")).string(), directory = path.replace(/\/[^/]*$/, "");
    candidates.push(`${directory}/${name}`, `${directory}/.debug/${name}`, `/usr/lib/debug${directory}/${name}`);
  }
  const isItsDebugFile = (debug: Elf): boolean =>
    debug.buildId() === buildId && debug.findSection(".debug_line") !== undefined;
  return candidates.find((candidate) => orUndefined(() => withElf(candidate, isItsDebugFile)));
}
