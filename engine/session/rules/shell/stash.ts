// An agent stashes its edits to see whether a failure was there before them.
import type { Command } from "./steps.ts";
import { afterOptions, programOf, setOf } from "./words.ts";

const GIT_OPTIONS = setOf("-C -c");

/** Whether it runs between a `git stash` and the `pop` or `apply` that undoes it. */
export function runsWhileStashed({ index }: Command, commands: Command[]): boolean {
  const moves = commands.map(moveOf);
  return moves.slice(0, index).findLast(Boolean) === "away" && moves.slice(index).includes("back");
}

function moveOf({ words: [first, ...rest] }: Command): "away" | "back" | undefined {
  if (programOf(first) !== "git") return undefined;
  const [subcommand, ...args] = afterOptions(rest, GIT_OPTIONS), [action = "push"] = args;
  // What is staged then stays, and is the very thing to be checked.
  if (subcommand !== "stash" || args.some((word) => /^(-k|--keep-index)$/.test(word))) return undefined;
  return /^(pop|apply)$/.test(action) ? "back" : /^(push$|save$|-)/.test(action) ? "away" : undefined;
}
