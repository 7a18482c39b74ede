// How much of a check's output reached the log.
import type { Command } from "../shell/steps.ts";
import { programOf, setOf } from "../shell/words.ts";

export interface View {
  /** Whether what is shown is whole lines of the check's own. */
  isFaithful: boolean;
  hasStart: boolean;
  /** Whether the end is there, where a runner tells of failure. */
  hasEnd: boolean;
  /** The arguments of each `grep` that it went through. */
  searches: string[][];
}

const READERS = setOf("cat tail head grep rg");
const GREP_KEEPS_LINES = /^-([EFiaPhwev]+|[ABC]\d*|-line-buffered|-colou?r=\w+)$/;

/** `lineCount` is of the call's whole output: a `head` or `tail` that gave fewer lines than it may cut nothing. */
export function viewOf(check: Command, commands: Command[], lineCount: number): View {
  const filters = filtersOf(check, commands);
  const view: View = {
    isFaithful: !!filters,
    hasStart: true,
    hasEnd: !check.output.losesErrors,
    searches: [],
  };
  for (const [at, [first, ...rest]] of (filters ?? []).entries()) {
    const program = programOf(first), isLast = at === filters!.length - 1;
    // An agent's shell tool trims blank lines at the ends, so one line short of the limit may still be cut.
    const cuts = !isLast || lineCount >= limitIn(rest) - 1;
    if (program === "head") view.hasEnd &&= !cuts;
    else if (program === "tail") view.hasStart &&= !cuts;
    else if (/^(e?grep|rg)$/.test(program) && rest.every((word) => word[0] !== "-" || GREP_KEEPS_LINES.test(word))) {
      view.searches.push(rest);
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
