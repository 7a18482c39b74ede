// An agent often prints a status for itself, as in `pytest; echo "exit $?"` or `tsc && echo OK || echo BROKEN`.
import type { Command } from "../shell/steps.ts";
import { FAILED, PASSED } from "../shell/traces.ts";

export interface Echo {
  command: Command;
  /** Its text around the status. Without a status, all of it is `before`. */
  before: string;
  after: string;
  variable?: string;
  /** Whose mark its line gives: its own, or for `PIPESTATUS[0]` that of the pipeline's first command. */
  subject: Command;
}

const STATUS = /^([^$`]*)(?:\$\{?(\?|PIPESTATUS\[0\]|pipestatus\[1\]|\w+)\}?([^$`]*))?$/;

export function echoesIn(commands: Command[]): Echo[] {
  const all = commands.filter(({ words }) => words[0] === "echo");
  if (!all.length) return [];
  const echoes = all.flatMap((command): Echo[] => {
    const { words: [, ...words], output, isIndirect, pipelineHead } = command;
    if (isIndirect || output.file !== undefined || output.filters.length) return [];
    const [, before, variable, after = ""] = STATUS.exec(words.join(" ").trim()) ?? [];
    const subject = variable?.endsWith("]") ? pipelineHead : command;
    return before === undefined || !subject ? [] : [{ command, before, after, variable, subject }];
  });
  // Lines that look alike cannot be told apart, even from those of an echo that is not read.
  const openings = all.map(({ words }) => words.slice(1).join(" ").trim().split("$")[0]);
  return echoes.filter(({ before }) => openings.indexOf(before) === openings.lastIndexOf(before));
}

/** The mark that the output shows for the echo's subject. */
export function markShownBy({ before, after, variable }: Echo, lines: string[]): string | undefined {
  // A runner may print the same word or a bare number, but not after the script's end.
  if (variable === undefined) return lines.at(-1) === before ? PASSED : undefined;
  const statuses = (before || after ? lines : lines.slice(-1))
    .filter((line) => line.startsWith(before) && line.endsWith(after))
    .map((line) => line.slice(before.length, line.length - after.length)).filter((status) => /^\d+$/.test(status));
  return statuses.length !== 1 ? undefined : statuses[0] === "0" ? PASSED : FAILED;
}
