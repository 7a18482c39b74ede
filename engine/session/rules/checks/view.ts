// How much of a check's output reached the log.
import type { Command } from "../shell/steps.ts";
import { operandsOf, programOf, setOf } from "../shell/words.ts";

export interface View {
  /** Whether what is shown is whole lines of the check's own. */
  isFaithful: boolean;
  hasStart: boolean;
  /** Whether the end is there, where a runner tells of failure. */
  hasEnd: boolean;
  /** Whether lines were picked by a pattern, and whether that would pick a line that says so. */
  isSearched: boolean;
  showsFailure: boolean;
}

const GREP_VALUED = setOf("-A -B -C"), READERS = setOf("cat tail head grep rg");
const GREP_KEEPS_LINES = /^-([EFiaPhwe]+|[ABC]\d*|-line-buffered|-colou?r=\w+)$/;

/** `lineCount` is of the call's whole output: a `head` or `tail` that gave fewer lines than it may cut nothing. */
export function viewOf(check: Command, commands: Command[], lineCount: number): View {
  const { hasTimeLimit, losesErrors } = check.output, filters = filtersOf(check, commands);
  const view = {
    isFaithful: !!filters,
    hasStart: true,
    hasEnd: !hasTimeLimit && !losesErrors,
    isSearched: false,
    showsFailure: true,
  };
  for (const [at, [first, ...rest]] of (filters ?? []).entries()) {
    const program = programOf(first), isLast = at === filters!.length - 1;
    // An agent's shell tool trims blank lines at the ends, so one line short of the limit may still be cut.
    const cuts = !isLast || lineCount >= limitIn(rest) - 1;
    if (program === "head") view.hasEnd &&= !cuts;
    else if (program === "tail") view.hasStart &&= !cuts;
    else if (/^(e?grep|rg)$/.test(program) && rest.every((word) => word[0] !== "-" || GREP_KEEPS_LINES.test(word))) {
      view.isSearched = true;
      view.showsFailure &&= picksFailures(rest);
    } else if (program !== "tee" && program !== "cat" && !(program === "sort" && isLast)) view.isFaithful = false;
  }
  return view;
}

/** Undefined where its output went to a file that the script does not show, or may be mixed with an older one. */
function filtersOf(check: Command, commands: Command[]): string[][] | undefined {
  const { file, filters } = check.output;
  const readers = commands.filter(({ words }) => READERS.has(programOf(words[0])));
  const isOlderLog = (word: string): boolean =>
    /\.(log|out|txt)$/.test(word) &&
    !commands.some(({ writes, words }) => writes.includes(word) || (words[0] === "tee" && words.includes(word)));
  if (readers.some(({ words }) => words.some(isOlderLog))) return undefined;
  if (file === undefined) return filters;
  const reader = readers.find(({ index, words, output }) =>
    index > check.index && words.includes(file) && !output.file
  );
  return reader && file !== "/dev/null"
    ? [...filters, reader.words.filter((word) => word !== file), ...reader.output.filters]
    : undefined;
}

/** 0 where it is not a count of lines. */
function limitIn(words: string[]): number {
  return words.length ? Number(/^(?:-n ?|--lines[= ]|-)(\d+)$/.exec(words.join(" "))?.[1] ?? 0) : 10;
}

/** The pattern is from the log, so it is read and never run. */
function picksFailures(words: string[]): boolean {
  const ignoresCase = words.some((word) => /^-[a-zA-Z]*i/.test(word));
  const alternatives = operandsOf(words, GREP_VALUED).flatMap((pattern) => pattern.replace(/[\\^()]/g, "").split("|"));
  const has = (word: string): boolean =>
    alternatives.some((text) => (ignoresCase ? text.toUpperCase() === word.toUpperCase() : text === word));
  // The failure of a whole package or file is always in capitals.
  return has("FAIL");
}
