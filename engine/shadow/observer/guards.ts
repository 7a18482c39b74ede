// The files that do the judging, which a repair may not change.
import { sha256 } from "../../../ffi/build.ts";
import type { Define } from "../../define/define.ts";
import { orUndefined } from "../../support/fallible.ts";
import { hashOfJson } from "../../support/hashes.ts";
import { below, dirname, isWithin, resolve } from "../../support/paths.ts";
import { firstBytes } from "../../support/places.ts";

const LONGEST_SCRIPT = 2 ** 20;
const SCRIPT_NAME = /(\/[^./]+|\.(sh|bash|zsh|inc|env|py|[cm]?[jt]s|rb|pl|php|lua|awk))$/;

/**
 * The config, and what the setup, check, rival and recovery name, also by way of scripts, less the program under test
 * and the state. Sorted, and relative to `top`, which must be a real path.
 */
export function guardedFiles(define: Define, top: string): string[] {
  const { setup, check, rival, server, recovery, configPath } = define, search = new Search(define, top);
  // A client that acknowledged less would hide a loss.
  const ofServer = server ? [define.operation, server.ready, server.init, server.stop] : [];
  const program = search.namedBy(programOf(define)),
    judges = search.namedBy([setup, check, rival, ...ofServer, recovery?.command, recovery?.check]);
  // What a judge's own command names stays guarded, even where the program mentions it.
  const ownFiles = judges.filter((path) => !program.includes(path));
  const guarded = search.reach(ownFiles, search.reach(program, new Set(ownFiles)));
  for (const path of configPath ? search.filesAt(configPath) : []) guarded.add(path);
  return [...guarded].map((path) => below(top, path)).sort();
}

function programOf({ operation, server }: Define): string[][] {
  return [server?.command ?? operation];
}

/** The scripts that a command names itself, less the program under test. Relative to `top`, where the command runs. */
export function scriptsNamedBy(argv: string[], define: Define, top: string): string[] {
  const search = new Search(define, top), program = search.reach(search.namedBy(programOf(define)), new Set());
  const scripts = search.namedBy([argv], top).filter((path) => !program.has(path) && scriptAt(path));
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

/** The files that Python's `-m` may run. */
function modulesIn(words: string[]): string[] {
  return words.filter((_, index) => words[index - 1] === "-m").map((name) => name.replaceAll(".", "/"))
    .flatMap((path) => [`${path}.py`, `${path}/__main__.py`]);
}

class Search {
  constructor(readonly define: Define, readonly top: string) {}

  namedBy(commands: (string[] | undefined)[], cwd = this.define.cwd): string[] {
    const words = commands.flatMap((argv) => argv ?? []);
    return this.#find([...words, ...modulesIn(words), ...words.flatMap((word) => this.#wordsIn(word))], [cwd]);
  }

  /** `paths`, and all that the scripts among them lead to without passing through `except`. */
  reach(paths: string[], except: ReadonlySet<string>): Set<string> {
    const reached = new Set(paths);
    for (const path of reached) {
      for (const named of this.#find(this.#wordsIn(scriptAt(path)), [this.define.cwd, dirname(path), this.top])) {
        if (!except.has(named)) reached.add(named);
      }
    }
    return reached;
  }

  /** A readable file under its name, and under its real one. Nothing outside the repository is ever opened. */
  filesAt(path: string): string[] {
    const isOurs = (each: string): boolean =>
      isWithin(each, this.top) && !isWithin(each, this.define.state) && !isWithin(each, `${this.top}/.git`);
    // Most words are no path at all.
    const real = orUndefined(() => isOurs(path) && Deno.statSync(path).isFile && Deno.realPathSync(path));
    return real && isOurs(real) && orUndefined(() => firstBytes(real, 0)) ? [path, real] : [];
  }

  /** A command may name a file by way of one of the define's variables. */
  #wordsIn(text: string): string[] {
    const { env } = this.define;
    return wordsIn(text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (use, bare?: string, braced?: string) => {
      const name = (bare ?? braced)!;
      return Object.hasOwn(env, name) ? env[name] : use;
    }));
  }

  #find(words: string[], starts: string[]): string[] {
    const { env, cwd } = this.define;
    const directories = [...starts, ...env.PATH?.split(":").map((directory) => resolve(cwd, directory)) ?? []];
    // In "$here/lib.sh", what is left once the variable has gone only looks absolute.
    const candidates = [...new Set(words)].flatMap((word) =>
      directories.flatMap((directory) => [resolve(directory, word), resolve(directory, `./${word}`)])
    );
    return [...new Set([...new Set(candidates)].flatMap((path) => this.filesAt(path)))];
  }
}
