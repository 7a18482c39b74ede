// A check that fails because its own script was corrupted has proved nothing.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { commandsOf, type Define } from "../define/define.ts";
import { baseName, below, dirname, isWithin, join, resolve } from "../paths.ts";
import { realPath } from "../state/places.ts";
import type { Tree } from "../tree/tree.ts";

const INTERPRETER =
  /^(sh|bash|dash|zsh|ksh|fish|python[\d.]*|node|deno|bun|ruby|perl|php|lua[\d.]*|Rscript|tclsh|java)$/;

/** The config and the commands' own files, as state-relative paths. What the operation changes is data, whoever runs it. */
export function sparedPaths(define: Define, state: string, tree: Tree, touched: ReadonlySet<Bytes>): Set<Bytes> {
  const inState = (word: string): Bytes[] => {
    if (word.length > 4096) return [];
    const path = resolve(define.cwd, word);
    return [join(realPath(dirname(path)), baseName(path)), realPath(path)]
      .filter((real) => isWithin(real, state)).map((real) => fromText(below(state, real)));
  };
  const isExecutable = (path: Bytes): boolean => ((tree.lookup(path)?.attributes.mode ?? 0) & 0o100) !== 0;
  const own = commandsOf(define).flatMap((argv) => {
    const named = argv.slice(1).flatMap((word) => word.split(/[\s;&|'"]+/)).flatMap(inState).filter(isExecutable);
    const programs = [argv[0].includes("/") ? argv[0] : [], scriptOf(argv) ?? []].flat().flatMap(inState);
    return [...programs, ...named];
  });
  return new Set([...define.configPath ? inState(define.configPath) : [], ...own.filter((path) => !touched.has(path))]);
}

function scriptOf(argv: string[]): string | undefined {
  const at = argv.findIndex((word) => INTERPRETER.test(baseName(word)));
  if (at < 0) return undefined;
  const rest = argv.slice(at + 1), script = rest.findIndex((word) => !word.startsWith("-") && word !== "run");
  // After one of these, what follows is code or a module's name, or a file that is only read.
  const isNoScript = rest.slice(0, script).some((word) => /^-(c|e|m|n|p|E|-check|-eval)$/.test(word));
  return isNoScript && !/sh$/.test(argv[at]) ? undefined : rest[script];
}
