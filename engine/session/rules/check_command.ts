// Whether a shell call runs tests, a build or a linter, and how far its exit status speaks for that.
import { getOrMake } from "../../support/maps.ts";
import type { Fields } from "../adapters/fields.ts";
import type { Check } from "../model/analysis.ts";
import { isAbsolute } from "./arguments.ts";
import { lex, type Script, type Word } from "./shell_words.ts";

export type CheckCommand = Pick<Check, "basis" | "name" | "form"> & { directory?: string };

const SCRIPTS = ["test", "build", "lint", "typecheck"];
const BY_RUNNER = [
  "pytest",
  "python -m pytest",
  "python3 -m pytest",
  "node --test",
  "sideeye explore",
  "sideeye replay",
]
  .concat(["cargo", "go", "deno", "bun"].map((runner) => `${runner} test`));
const BY_SCRIPT = ["npm run", "pnpm", "pnpm run", "yarn", "yarn run"]
  .flatMap((runner) => SCRIPTS.map((script) => `${runner} ${script}`)).concat("npm test");
const KNOWN = new Map<string, Check["basis"]>([
  ...BY_RUNNER.map((name) => [name, "runner-command"] as const),
  ...BY_SCRIPT.map((name) => [name, "script-name"] as const),
]);

const RUNNERS = new Set(Array.from(KNOWN.keys(), (name) => name.split(" ")[0]));

/** With one of these it may run no check, never end, or check another directory. */
const DISQUALIFYING =
  /^(-h|-V|-C.*|-list|--?help|--version|--watch[\w-]*|--list[\w-]*|--collect-?only|--co|--dry-?[rR]un|--no-run|--if-present|--prefix|--cwd|--dir|--directory|--manifest-path)(=.*)?$/s;

const RUNS_NOTHING = /^(-VV|-h[a-z]|--fixtures(-per-test)?|--markers|--setup-(plan|only)|--showConfig)$/;

const SHELL = /(^|\/)(ba|z|da|k)?sh$/;

/** An agent runs the same few commands again and again. */
const recent = new Map<string, CheckCommand | "unclassified" | false>(), MOST_RECENT = 64;

/** Undefined where it is no check, and "unclassified" where the lexer cannot tell. */
export function checkIn(fields: Fields): CheckCommand | "unclassified" | undefined {
  const command = fields.command ?? fields.cmd;
  if (command === undefined) return undefined;
  if ((fields.cmd ?? command) !== command) return "unclassified";
  const text = typeof command === "string" ? command : textGivenToShell(command);
  if (text === undefined) return classify(scriptOfWords(command));
  if (recent.size === MOST_RECENT) recent.clear();
  return getOrMake(recent, text, () => classify(lex(text)) ?? false) || undefined;
}

function classify(script: Script | undefined): ReturnType<typeof checkIn> {
  if (!script) return "unclassified";
  const { segments, operators, hasRedirection } = script;
  for (const words of segments) {
    const name = nameOf(words), program = words.findIndex(({ text }) => !/^\w+=/.test(text));
    // A variable in front may change what the check does.
    if (program > 0 && nameOf(words.slice(program))) return "unclassified";
    if (!name) continue;
    const basis = KNOWN.get(name)!, [cd, directory, extra] = segments[0];
    if (!hasRedirection && segments.length === 1) return { basis, name, form: "direct" };
    const isPrefixed = !hasRedirection && operators.join() === "&&" && cd.text === "cd" && !cd.isQuoted && !extra &&
      directory !== undefined && isAbsolute(directory.text);
    return isPrefixed
      ? { basis, name, form: "directory-prefix", directory: directory.text }
      : { basis, name, form: "compound-fragment" };
  }
}

function isWords(command: unknown): command is string[] {
  return Array.isArray(command) && command.length > 0 && command.every((word) => typeof word === "string");
}

function textGivenToShell(command: unknown): string | undefined {
  if (!isWords(command) || command.length !== 3) return undefined;
  return SHELL.test(command[0]) && /^-l?c$/.test(command[1]) ? command[2] : undefined;
}

function scriptOfWords(command: unknown): Script | undefined {
  if (!isWords(command) || SHELL.test(command[0])) return undefined;
  return { segments: [command.map((text) => ({ text, isQuoted: false }))], operators: [], hasRedirection: false };
}

function nameOf(words: Word[]): string | undefined {
  if (words[0].isQuoted || !RUNNERS.has(words[0].text)) return undefined;
  for (let length = 1, name = words[0].text; length <= 3; name += ` ${words[length++]?.text}`) {
    if (!KNOWN.has(name) || name.split(" ").length !== length) continue;
    return words.slice(length).some(({ text }) => isDisqualifying(text, name)) ? undefined : name;
  }
}

/** To a package manager -v is its version, and to a test runner "verbose". */
function isDisqualifying(word: string, name: string): boolean {
  return DISQUALIFYING.test(word) || RUNS_NOTHING.test(word) || (name === "go test" && /^-[cn]$/.test(word)) ||
    (word === "-v" && KNOWN.get(name) === "script-name");
}
