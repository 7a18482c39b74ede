// Whether a command runs tests, a linter or a build.
import type { Check } from "../../model/analysis.ts";
import { SessionError } from "../../model/log.ts";
import { resolve } from "../shell/paths.ts";
import { scriptOf } from "../shell/script.ts";
import type { Command } from "../shell/steps.ts";
import { programOf } from "../shell/words.ts";
import { runnerOf } from "./runners.ts";
import { tasksOf } from "./tasks.ts";

export interface Recognised extends Pick<Check, "basis" | "kind" | "name"> {
  /** Whether it was told to exit 0 even if it finds faults, or finds nothing to run. */
  isLenient: boolean;
}

/** The first words of a project's own check. */
export type OwnCheck = string[];

const RUNS_NO_CHECK =
  /^(-h|-V|--?help|--?version|--watch[\w-]*|--?list[\w-]*|--collect-?only|--dry-?[rR]un|--init|--(show|print)-?[cC]onfig)(=(?!false$).*)?$/s;
const LENIENT = /^--(exit-zero|issues-exit-code=0|if-present)$/;

/** Reads the value of `--check`. */
export function ownCheckOf(text: string): OwnCheck {
  const commands = scriptOf(text)?.commands;
  if (commands?.length === 1 && commands[0].words.length) return withoutShell(commands[0].words);
  throw new SessionError(
    "INVALID_ARGUMENT",
    '--check takes the first words of one command, as in --check "./scripts/verify.sh": repeat it for each command',
  );
}

/** One command may run several, as `make lint test` does. */
export function checksIn({ words, layers }: Command, own: OwnCheck[]): Recognised[] {
  const known = knownIn(words);
  if ((!known.length && !own.length) || words.some((word) => RUNS_NO_CHECK.test(word))) return [];
  const isLenient = words.some((word) => LENIENT.test(word));
  if (known.length) return known.map((check) => ({ ...check, isLenient: isLenient || check.isLenient }));
  const number = own.findIndex((start) => layers.some((layer) => beginsWith(withoutShell(layer), start))) + 1;
  // A report holds no argument, so it is named by its number.
  return number ? [{ basis: "check-flag", kind: "other", name: `--check ${number}`, isLenient }] : [];
}

function knownIn(words: string[]): Recognised[] {
  const direct = runnerIn(words);
  if (direct.length) return direct;
  const { tasks, launched = [] } = tasksOf(words);
  if (!tasks.length && !launched.length) return [];
  // `pnpm vitest` runs the program, whose own options count.
  if (runnerOf(launched.slice(0, 1)) || !tasks.length) return runnerIn(launched);
  return tasks.map(({ kind, name, isLenient }) => ({ basis: "script-name", kind, name, isLenient }));
}

function runnerIn(words: string[]): Recognised[] {
  const runner = runnerOf(words);
  return runner ? [{ basis: "runner-command", kind: runner.kind, name: runner.name, isLenient: false }] : [];
}

function withoutShell(words: string[]): string[] {
  return /^(ba|z)?sh$/.test(programOf(words[0])) && /^[^-]/.test(words[1] ?? "") ? words.slice(1) : words;
}

function beginsWith(words: string[], start: OwnCheck): boolean {
  return start.every((word, at) =>
    at < words.length && `/${resolve(".", words[at])}`.endsWith(`/${resolve(".", word)}`)
  );
}
