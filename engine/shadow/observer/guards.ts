// The files that do the judging, which a repair may not change.
import { sha256 } from "../../../ffi/build.ts";
import type { Define } from "../../define/define.ts";
import { orUndefined } from "../../support/fallible.ts";
import { hashOfJson } from "../../support/hashes.ts";
import { baseName, below, dirname, isWithin, resolve } from "../../support/paths.ts";
import { firstBytes } from "../../support/places.ts";
import { isCode } from "./file_kinds.ts";
import { isPutBack } from "./run_case.ts";

const LONGEST_SCRIPT = 2 ** 20;
const SCRIPT_NAME = /(\/[^./]+|\.(sh|bash|zsh|inc|env|py|[cm]?[jt]s|rb|pl|php|lua|awk))$/;
const INTERPRETER = /^(env|(ba|da|z)?sh|node|deno|bun|tsx|python[\d.]*|ruby|perl|php|lua[\d.]*|java|go)$/;

/** How a sandbox finds files, where that is not as the host does. */
export interface Lookup {
  /** The host's path for the project's file that a path stands for, if it stands for one. */
  lead?(path: string): string | undefined;
  /** Where a bare name is looked for, besides the define's own PATH. */
  searchPath?: string[];
}

/**
 * The config, and what the setup, check, rival and recovery name, also by way of scripts, less the program under test
 * and the state's data. Sorted, and relative to `top`, which must be a real path.
 */
export function guardedFiles(define: Define, top: string, lookup?: Lookup): string[] {
  const guarded = judgesFiles(searchOfCode(define, top, lookup));
  return [...guarded].filter((path) => isWithin(path, top)).map((path) => below(top, path)).sort();
}

function judgesFiles(search: Search): Set<string> {
  const { define } = search, program = search.namedBy(programOf(define));
  // What a judge's own command names stays guarded, even where the program mentions it.
  const ownFiles = search.namedBy(judgesOf(define)).filter((path) => !program.includes(path));
  const files = search.reach(ownFiles, search.reach(program, new Set(ownFiles)));
  for (const path of define.configPath ? search.filesAt(define.configPath) : []) files.add(path);
  return files;
}

function judgesOf({ operation, setup, check, rival, server, recovery }: Define): (string[] | undefined)[] {
  // A client that acknowledged less would hide a loss.
  const ofServer = server ? [operation, server.ready, server.init, server.stop] : [];
  return [setup, check, rival, ...ofServer, recovery?.command, recovery?.check];
}

function programOf({ operation, server }: Define): string[][] {
  return [server?.command ?? operation];
}

/** Where the state holds the program, the code there is like any other. */
function searchOfCode(define: Define, top: string, lookup?: Lookup): Search {
  const holdsProgram = stateHoldsProgram(define, top, lookup);
  return new Search(define, top, (path) => holdsProgram && (path === define.configPath || isCode(path)), lookup);
}

export function stateHoldsProgram(define: Define, top: string, lookup?: Lookup): boolean {
  if (isWithin(top, define.state)) return true;
  const [argv] = programOf(define), search = new Search(define, top, () => true, lookup);
  // Any other program's arguments are its data.
  const program = search.namedBy([INTERPRETER.test(baseName(argv[0])) ? argv : argv.slice(0, 1)]).find(isCode);
  return program !== undefined && isWithin(program, define.state);
}

/** The directory of a config that is not in the repository. */
export function outsideDirectoryOf({ configPath }: Define, top: string): string | undefined {
  return configPath && !isWithin(configPath, top) ? dirname(configPath) : undefined;
}

/** All that a define needs, by absolute path: also beside a config outside the repository. */
export function pathsNamedBy(
  define: Define,
  top: string,
): Record<"ofCommands" | "ofJudges" | "ofProgram" | "directories", string[]> {
  const holdsProgram = stateHoldsProgram(define, top), search = new Search(define, top, () => holdsProgram);
  const ofJudges = judgesFiles(search), ofProgram = search.reach(search.namedBy(programOf(define)), ofJudges);
  return {
    ofCommands: search.namedBy(judgesOf(define)),
    ofJudges: [...ofJudges],
    ofProgram: [...ofProgram],
    directories: search.directoriesNamedBy(judgesOf(define), [...ofJudges]),
  };
}

/** The scripts that a command names itself, less the program under test. Relative to `top`, where the command runs. */
export function scriptsNamedBy(argv: string[], define: Define, top: string, lookup?: Lookup): string[] {
  const search = searchOfCode(define, top, lookup),
    program = search.reach(search.namedBy(programOf(define)), new Set());
  const scripts = search.namedBy([argv], top).filter((path) =>
    isWithin(path, top) && !program.has(path) && scriptAt(path)
  );
  return scripts.map((path) => below(top, path));
}

export async function guardsHash(define: Define, top: string): Promise<string> {
  const entries = guardedFiles(define, top).map(async (path) => {
    const bytes = Deno.readFileSync(`${top}/${path}`);
    // A compiled check differs with each build, and with the program that it links.
    return isCompiled(bytes) ? [] : [[path, await sha256(bytes)]];
  });
  return await hashOfJson((await Promise.all(entries)).flat());
}

export function isCompiled(bytes: Uint8Array): boolean {
  return ["\x7fELF", "\xcf\xfa\xed\xfe"].includes(String.fromCharCode(...bytes.subarray(0, 4)));
}

/** Its text, or nothing for a file that is no script. */
function scriptAt(path: string): string {
  const text = Deno.statSync(path).size > LONGEST_SCRIPT ? "" : Deno.readTextFileSync(path);
  return !text.includes("\0") && (text.startsWith("#!") || SCRIPT_NAME.test(path)) ? text : "";
}

/** Whatever in a text could be a path, but for comments and what output is sent to. */
function wordsIn(text: string): string[] {
  const code = text.replace(/^[ \t]*(#|\/\/).*/gm, "").replace(/(?<![=-])>[ \t]*[^\s;|&)]+/g, " ")
    .replace(/\$(\w+|\{[^}\n]{0,200}\})/g, "");
  const bare = code.match(/[^\s"'`;|&<>(){}[\],=:]+/g) ?? [];
  return [...bare, ...modulesIn(bare), ...code.match(/(?<=["'])[^"'\n]+(?=["'])/g) ?? []];
}

/** The files that Python's `-m` may run. An installed project's are often in `src`. */
function modulesIn(words: string[]): string[] {
  return words.filter((_, index) => words[index - 1] === "-m").map((name) => name.replaceAll(".", "/"))
    .flatMap((path) => [`${path}.py`, `${path}/__main__.py`]).flatMap((path) => [path, `src/${path}`]);
}

class Search {
  constructor(
    readonly define: Define,
    readonly top: string,
    /** Whether a file in the state counts. */
    readonly countsInState: (path: string) => boolean,
    readonly lookup: Lookup = {},
  ) {}

  namedBy(commands: (string[] | undefined)[], cwd = this.define.cwd): string[] {
    return this.#filesAmong(this.#pathsInCommands(commands, cwd));
  }

  /** `paths`, and all that the scripts among them lead to without passing through `except`. */
  reach(paths: string[], except: ReadonlySet<string>): Set<string> {
    const reached = new Set(paths);
    for (const path of reached) {
      for (const named of this.#filesAmong(this.#pathsInScript(path))) if (!except.has(named)) reached.add(named);
    }
    return reached;
  }

  /** Not those in which the define itself lies, since "." and ".." are in most scripts. */
  directoriesNamedBy(commands: (string[] | undefined)[], scripts: string[]): string[] {
    const { cwd, configPath = cwd } = this.define, around = [cwd, configPath, this.top];
    const paths = [...this.#pathsInCommands(commands, cwd), ...scripts.flatMap((path) => this.#pathsInScript(path))];
    const beforeGlobs = paths.map((path) => path.replace(/\/[^/]*[*?].*/s, ""));
    return [...new Set(beforeGlobs)].filter((path) =>
      this.#isOurs(path) && !around.some((each) => isWithin(each, path)) &&
      orUndefined(() => Deno.lstatSync(path).isDirectory)
    );
  }

  /** A readable file under its name, and under its real one. Only the repository's and the define's are ever opened. */
  filesAt(named: string): string[] {
    const { lead = (path: string): string => path } = this.lookup, path = lead(named);
    // Most words are no path at all.
    const real = path &&
      orUndefined(() => this.#isOurs(path) && Deno.statSync(path).isFile && lead(Deno.realPathSync(path)));
    return real && this.#isOurs(real) && orUndefined(() => firstBytes(real, 0)) ? [path, real] : [];
  }

  #isOurs(path: string): boolean {
    const { define, top } = this;
    return [top, outsideDirectoryOf(define, top) ?? top].some((directory) => isWithin(path, directory)) &&
      !isWithin(path, `${top}/.git`) && (!isWithin(path, define.state) || this.countsInState(path));
  }

  #filesAmong(paths: string[]): string[] {
    const files = new Set([...new Set(paths)].flatMap((path) => this.filesAt(path)));
    // A setup that `run` saved names the user's data only to replace it.
    return [...files].filter((path) => !isPutBack(this.define, path));
  }

  #pathsInCommands(commands: (string[] | undefined)[], cwd: string): string[] {
    const words = commands.flatMap((argv) => argv ?? []);
    return this.#pathsOf([...words, ...modulesIn(words), ...words.flatMap((word) => this.#wordsIn(word))], [cwd]);
  }

  #pathsInScript(path: string): string[] {
    return this.#pathsOf(this.#wordsIn(scriptAt(path)), [this.define.cwd, dirname(path), this.top]);
  }

  /** A command may name a file by way of one of the define's variables. */
  #wordsIn(text: string): string[] {
    const { env } = this.define;
    return wordsIn(text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (use, bare?: string, braced?: string) => {
      const name = (bare ?? braced)!;
      return Object.hasOwn(env, name) ? env[name] : use;
    }));
  }

  #pathsOf(words: string[], starts: string[]): string[] {
    const { env, cwd } = this.define, { searchPath = [] } = this.lookup;
    const ofDefine = env.PATH?.split(":").map((directory) => resolve(cwd, directory)) ?? [];
    const directories = [...starts, ...ofDefine, ...searchPath];
    // In "$here/lib.sh", what is left once the variable has gone only looks absolute.
    return [...new Set(words)].flatMap((word) =>
      directories.flatMap((directory) => [resolve(directory, word), resolve(directory, `./${word}`)])
    );
  }
}
