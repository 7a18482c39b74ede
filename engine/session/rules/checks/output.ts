// What a call's output says of a check whose exit status was lost, as behind a pipe.
import type { Command } from "../shell/steps.ts";
import type { Recognised } from "./recognise.ts";
import { QUIET } from "./runners.ts";
import { keepsLine } from "./search.ts";
import { ANY_FAILED, ANY_PASSED, SUMMARIES, type Summary, TASK_FAILED, TROUBLE } from "./summaries.ts";
import { type View, viewOf } from "./view.ts";

export interface CheckRun extends Recognised {
  command: Command;
}

export interface Printed {
  /** Trimmed, without colours or blank lines. */
  lines: string[];
  lineCount: number;
  isTruncated: boolean;
}

/** "suspect" is a failure that may be another check's. */
export type Said = "success" | "failure" | "suspect" | undefined;

// deno-lint-ignore no-control-regex
const COLOUR = /\x1b\[[0-9;?]*[A-Za-z]/g;
const TRUNCATED =
  /^<persisted-output>|\d+ (lines|characters|chars|tokens|bytes) (truncated|omitted)|^\[(Showing|\.\.\. omitted|Output truncated)|^Warning: truncated output/;
/** What an agent's shell tool adds. */
const REMARK = /^(\((Bash completed with )?no output\)|Shell cwd was reset to .*|Tool ran without output or errors)$/;
/** A task runner's echo of the command that it runs, and the label that it puts before a task's lines. */
const BANNER = /^(?:>|\$) (.*)/, LABEL = /^\[[a-z][\w:-]*\] (?!Code style)|^\S+ (?:test|lint|build|typecheck)\S*: /;
const NO_COMPILER = /not the tsc command|^tsc: The TypeScript Compiler|: not found$|\bTS\d+: /;
const LONGEST_LINE = 400;

export function printedIn(text: string): Printed {
  const all = text.replace(COLOUR, "").trimEnd().split(/\r?\n|\r/).map((line) => line.slice(0, LONGEST_LINE).trim())
    .filter((line) => !REMARK.test(line));
  const lines = all.filter(Boolean);
  return { lines, lineCount: lines.length && all.length, isTruncated: lines.some((line) => TRUNCATED.test(line)) };
}

/**
 * `checks` and `commands` are all of the call's.
 * `hasRunThrough` is whether the call succeeded, and cannot have skipped the check.
 */
export function outcomeInOutput(
  check: CheckRun,
  checks: CheckRun[],
  commands: Command[],
  printed: Printed,
  hasRunThrough: boolean,
): Said {
  const lines = printed.lines.map((line) => line.replace(LABEL, ""));
  const mayPrint = ({ kind }: CheckRun, summary: Summary): boolean => kind === "other" || kind === summary.kind;
  const summaries = SUMMARIES.filter((summary) => mayPrint(check, summary));
  const rivals = checks.filter((other) =>
    other.kind === check.kind || other.kind === "other" || check.kind === "other"
  );
  const isShown = (pattern?: RegExp): boolean => lines.some((line) => pattern?.test(line));
  const isShared = ({ failed }: Summary): boolean =>
    SUMMARIES.some((other) =>
      other.failed?.source === failed?.source && checks.some((run) => run !== check && mayPrint(run, other))
    );

  const hasFailureLine = isShown(ANY_FAILED);
  const failures = hasFailureLine ? summaries.filter(({ failed }) => isShown(failed)) : [];
  if (failures.length) return failures.every(isShared) ? "suspect" : "failure";
  if (isShown(TASK_FAILED)) return checks.length === 1 ? "failure" : "suspect";
  // A task may go on from its tests to a linter, whose failure is the task's.
  const isRunner = check.basis === "runner-command";
  if (!isRunner && checks.length === 1 && hasFailureLine) return "suspect";

  const view = viewOf(check.command, commands, printed.lineCount);
  if (!view.isFaithful || check.command.isIndirect || check.isLenient) return undefined;
  const isUntroubled = hasRunThrough && !printed.isTruncated && !isShown(TROUBLE);
  if (isUntroubled && isSilentPass(check, commands, lines, view)) return "success";
  // npm goes on to the next workspace after a failure, and does not mention it again.
  const isWhole = view.hasEnd &&
    (view.hasStart || !check.command.words.some((word) => /^(--workspaces|--?ws)$/.test(word)));
  const hidesNoFailure = ({ isPartial, onFailure = [] }: Summary): boolean =>
    isUntroubled && isWhole && (!check.command.output.hasTimeLimit || (isRunner && !isPartial)) &&
    (!view.searches.length || onFailure.some((line) => view.searches.every((words) => keepsLine(words, line))));
  const isEchoed = (line: string): boolean => commands.some(({ words }) => words.includes(line));
  if (!isShown(ANY_PASSED)) return undefined;
  const passes = summaries.map((summary) => {
    const { passed, isTotal, followsFileCount } = summary;
    const count = lines.filter((line, at) =>
      passed?.test(line) && !isEchoed(line) && !(followsFileCount && !at && !view.hasStart)
    ).length;
    if (!count || (!hidesNoFailure(summary) && !(isTotal && isRunner && !isShown(/^!+ /)))) return 0;
    // One run prints many of the other lines, so those cannot be shared out among several.
    return isTotal ? count : Math.min(count, 1);
  });
  const needed = rivals.length +
    (passes.some((count, at) => count && isShared(summaries[at])) ? checks.length - rivals.length : 0);
  return Math.max(...passes) >= needed ? "success" : undefined;
}

function isSilentPass({ name, basis, command }: CheckRun, commands: Command[], lines: string[], view: View): boolean {
  const { output } = command;
  if (view.searches.length || output.losesErrors || output.hasTimeLimit || output.file !== undefined) return false;
  if (basis === "runner-command") {
    // Each of TypeScript's faults begins with a code, so one would have been found among other commands' lines.
    const isCoded = /^(tsc|tsgo|vue-tsc)$/.test(name) && view.hasStart && !lines.some((line) => NO_COMPILER.test(line));
    // With no such lines, whatever was printed is its own.
    const isAlone = commands.slice(command.index + output.filters.length + 1).every(({ words }) => words[0] === "echo");
    return QUIET.has(name) && (!lines.length || (isCoded && !isAlone) || isBetweenHeadings(command, commands, lines));
  }
  const echoed = BANNER.exec(lines.at(-1) ?? "")?.[1];
  return echoed !== undefined && view.hasEnd && !/[;&|]/.test(echoed) && lines.every((line) => BANNER.test(line)) &&
    [...QUIET].some((quiet) => `${echoed} `.startsWith(`${quiet} `));
}

/** Whether nothing was printed between the `echo`s on either side of it, or the ends of the output. */
function isBetweenHeadings({ index, output }: Command, commands: Command[], lines: string[]): boolean {
  const before = commands.slice(0, index).findLast(({ words }) => words[0] !== "cd");
  const after = commands.at(index + output.filters.length + 1);
  const lineOf = ({ words: [program, ...words] }: Command): number => {
    const text = words.join(" ").trim(), at = program === "echo" ? lines.indexOf(text) : -1;
    return at >= 0 && at === lines.lastIndexOf(text) ? at : NaN;
  };
  return (before ? lineOf(before) : -1) + 1 === (after ? lineOf(after) : lines.length);
}
