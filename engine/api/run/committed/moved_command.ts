// A watched command with its paths moved into the state of a committed define.
import { type Bytes, fromText, toText } from "../../../../ffi/bytes.ts";
import type { Watched } from "../../../record/watch/watch.ts";
import { below, dirname, isWithin, join, relative, resolve } from "../../../support/paths.ts";
import { homeDirectory, lstatIfPresent, realPath } from "../../../support/places.ts";
import { shellWord } from "../../../support/words.ts";
import { type Command, escapeRegExp } from "../saving/copy_plan.ts";
import { pathInState, type Place, placeOf } from "./places.ts";

export interface MovedCommand {
  /** It runs in the state itself, and a program's path starts at the config. */
  operation: string[];
  env: Record<string, string>;
  /** Arguments that name a file of this machine's. */
  unmoved: string[];
}

/** Stands for the state's path while a text is rewritten, since no argument or variable can hold it. */
const STATE = "\0";
const OF_THE_SHELL = /^(_|OLDPWD|PWD|HOME|DENO_DIR)$/;
const SYSTEM_PATH = /^\/(usr|bin|sbin|lib|lib64|etc|dev|proc|sys)(\/|$)/;

/** Returns the command, or why it cannot move. `stored` are the real paths that the fixtures stand for. */
export function moveCommand(
  { inputs }: Watched,
  { argv, cwd }: Command,
  places: Place[],
  stored: Bytes[],
): MovedCommand | string {
  const moved = mover(places, stored), directory = toText(pathInState(places, fromText(cwd)));
  const isUsed = (path: string): boolean => inputs.paths.has(fromText(path)) || stored.includes(fromText(path));
  const fromCwd = (word: string): string => relative(`/${directory}`, `/${word.slice(1)}`) || ".";
  const rooted = argv.map((word, index) => {
    const path = resolve(cwd, word), isPath = index ? isUsed(path) : word.includes("/");
    // Only the project is copied whole, so only there is a relative path sure to lead somewhere.
    const staysValid = [cwd, path].every((path) => isWithin(fromText(path), places[0].real));
    return moved(isPath && !staysValid && (word.includes("/") || lstatIfPresent(path)?.isFile) ? path : word);
  });
  const words = rooted.map((word) =>
    word.lastIndexOf(STATE) === 0 && !/[\s:;]/.test(word) ? `./${fromCwd(word)}${word.endsWith("/") ? "/" : ""}` : word
  );

  const home = places.find(({ kind }) => kind === "home"), env: Record<string, string> = {}, prefixes: string[] = [];
  if (home) env.HOME = join("{state}", home.inState);
  for (const [name, value] of Object.entries(Deno.env.toObject())) {
    if (OF_THE_SHELL.test(name) || !/^[A-Za-z]\w*$/.test(name) || moved(value) === value) continue;
    if (!name.endsWith("PATH") || !value.includes(":")) env[name] = moved(value).replaceAll(STATE, "{state}");
    // The rest of a search path is this machine's, so the project's part goes before whatever is inherited.
    else {
      const own = value.split(":").map(moved).filter((entry) => entry.includes(STATE)).join(":");
      prefixes.push(`export ${name}=${inShell(own)}"\${${name}:+:$${name}}"`);
    }
  }
  const elsewhere = places.find(({ kind }) => kind === "elsewhere");
  const said = [
    `${STATE}/${directory}`,
    ...rooted,
    ...Object.values(env).map((value) => value.replaceAll("{state}", STATE)),
  ];
  if (elsewhere && !said.some((text) => text.includes(`${STATE}/${elsewhere.inState}`))) {
    return `it changed files in "${toText(elsewhere.real)}", and nothing on its command line says where that is`;
  }

  const unmoved = words.filter((word) => word.startsWith("/") && !SYSTEM_PATH.test(word) && isUsed(word));
  if (directory) prefixes.unshift(`cd ${shellWord(`./${directory}`)}`);
  if (prefixes.length || words.some((word) => word.includes(STATE))) {
    return {
      operation: ["sh", "-c", [...prefixes, `exec ${words.map(inShell).join(" ")}`].join(" && ")],
      env,
      unmoved,
    };
  }
  const [program, ...rest] = words, isInState = program.includes("/") && !program.startsWith("/");
  return { operation: [isInState ? `./state${resolve("/", program)}` : program, ...rest], env, unmoved };
}

function inShell(text: string): string {
  return text.split(STATE).map((part) => part && shellWord(part)).join('"$SIDEEYE_STATE_DIR"') || "''";
}

/** Any path in the project moves. In another place, only one that leads to a fixture does: the rest is software. */
function mover(places: Place[], stored: Bytes[]): (text: string) => string {
  const known = new Set<Bytes>();
  for (let path of stored) for (; placeOf(places, path) && !known.has(path); path = dirname(path)) known.add(path);
  const [{ kind, real: top }] = places, project = kind === "project" ? [top] : [];
  const paths = [...project, ...[...known].filter((path) => placeOf(places, path)!.kind !== "project")];
  // The shell spells a directory by the symlink that led there.
  const aliases = [Deno.env.get("PWD"), homeDirectory()].flatMap((name) => name?.startsWith("/") ? name : [])
    .map((name) => ({ name, real: realPath(name) }));
  const spellings = paths.flatMap((path) => {
    const text = toText(path), to = join(STATE, toText(pathInState(places, path)));
    const end = project.includes(path) ? "(?![\\w.-])" : "(?=/?(?![\\w./-]))";
    const others = aliases.filter(({ real }) => isWithin(text, real)).map(({ name, real }) =>
      join(name, below(real, text))
    );
    return [...new Set([text, ...others])].map((from) => ({ from, to, end }));
  }).sort((a, b) => b.from.length - a.from.length);
  return (text) =>
    spellings.reduce(
      (text, { from, to, end }) =>
        text.includes(from)
          ? text.replace(new RegExp(`(?<![\\w.\\0-])${escapeRegExp(from)}${end}`, "g"), () => to)
          : text,
      text,
    );
}
