// Guesses, from a command line alone, which files it names and which of them are its code.
import { baseName, resolve } from "../../support/paths.ts";

export interface NamedFile {
  /** Absolute. It need not exist. */
  path: string;
  /** Whether it is run, and not only read. */
  isRun: boolean;
}

const SHELL = /^(sh|bash|dash|ash|zsh|ksh|fish)$/;
const INTERPRETER = /^(python[\d.]*|pytest|node|deno|bun|tsx|ruby|perl|php|lua[\d.]*|Rscript|tclsh|java|bats)$/;
const TAKES_PROGRAM_FILE = /^([gm]?awk|jq|sed|make)$/;
const SCRIPT_NAME = /\.(\w*sh|py|[cm]?[jt]s|rb|pl|php|lua|R|tcl|java|jar|bats)$/;
/** After one of these an interpreter's arguments are code, or files that are only read. */
const NO_SCRIPT_FOLLOWS = /^-([cempnE]|[lanp]+e|-check|-eval)$|^(eval|check|fmt|lint)$/;
const SHELL_TOKEN = /(?:"[^"]*"|'[^']*'|[^\s;&|()<>`"'])+|[;&|()`\n]/g;
const SHELL_SEPARATOR = /^[;&|()`\n]$/;
const STATE_VARIABLE = /\$SIDEEYE_STATE_DIR\b|\$\{SIDEEYE_STATE_DIR(:?\?[^}]*)?\}/g;

export function filesNamedBy(argv: readonly string[], cwd: string, state: string): NamedFile[] {
  const named = (words: readonly string[], isRun: boolean): NamedFile[] =>
    words.filter((word) => word).map((word) => ({ path: resolve(cwd, word), isRun }));
  const own = [...named(argv.slice(0, 1).filter((word) => word.includes("/")), true), ...named(argv.slice(1), false)];
  if (argv[0] === "." || argv[0] === "source") return named(argv.slice(1, 2), true);
  // Whatever comes before the program is a wrapper, such as env or timeout.
  const at = argv.findIndex((word) => [SHELL, INTERPRETER, TAKES_PROGRAM_FILE].some((is) => is.test(baseName(word))));
  if (at < 0) return own;
  const program = baseName(argv[at]), rest = argv.slice(at + 1);
  if (TAKES_PROGRAM_FILE.test(program)) {
    const files = rest.filter((_, index) => /^-[a-zA-Z]*f$/.test(rest[index - 1] ?? ""));
    return [...own, ...named(program === "make" ? [...files, "Makefile"] : files, true)];
  }
  if (!SHELL.test(program)) return [...own, ...named(scriptsIn(rest, NO_SCRIPT_FOLLOWS), true)];
  const codeFlag = rest.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
  if (codeFlag < 0) return [...own, ...named(scriptsIn(rest, /^-n$/), true)];
  return [...own, ...filesNamedByShell(rest[codeFlag + 1] ?? "", cwd, state)];
}

/** The first operand may be an option's value or a subcommand, so the first that is named like a script counts too. */
function scriptsIn(words: readonly string[], stop: RegExp): string[] {
  const scripts: string[] = [];
  for (const [index, word] of words.entries()) {
    if (word === "-m" && words[index + 1]) {
      const module = words[index + 1].replaceAll(".", "/");
      scripts.push(`${module}.py`, `${module}/__main__.py`);
    }
    if (stop.test(word)) break;
    if (word.startsWith("-") || word === "run") continue;
    if (SCRIPT_NAME.test(word)) return [...scripts, word];
    if (!scripts.length) scripts.push(word);
  }
  return scripts;
}

function filesNamedByShell(code: string, cwd: string, state: string): NamedFile[] {
  const commands: string[][] = [[]];
  for (const token of code.match(SHELL_TOKEN) ?? []) {
    if (SHELL_SEPARATOR.test(token)) commands.push([]);
    else commands.at(-1)!.push(token.replace(/"([^"]*)"|'([^']*)'/g, "$1$2").replace(STATE_VARIABLE, () => state));
  }
  return commands.flatMap((argv) => {
    if (argv[0] !== "cd") return filesNamedBy(argv, cwd, state);
    cwd = resolve(cwd, argv.at(-1)!);
    return [];
  });
}
