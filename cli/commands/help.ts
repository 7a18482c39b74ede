import { type Arguments, commandNamed } from "../arguments.ts";
import { COMMANDS, type CommandSpec } from "../grammar.ts";
import { stdout } from "../terminal.ts";

export function main(args: Arguments): number {
  stdout.write(args.operands.length ? helpOn(commandNamed(args.operands[0])) : overview());
  return 0;
}

function table(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([name]) => name.length));
  return rows.map(([name, text]) => `  ${name.padEnd(width)}  ${text}`).join("\n");
}

export function overview(): string {
  return `Sideeye tests whether a program's files survive a kill.

Usage: sideeye COMMAND [FLAGS]

${table(COMMANDS.map(({ name, summary }) => [name, summary]))}

Start with:  sideeye run -- prettier --write a.js
Exit status: 0 PASS, 1 FAIL, 2 UNKNOWN, 3 SETUP ERROR
`;
}

export function helpOn({ name, summary, operand, flags, details }: CommandSpec): string {
  const rows = flags.map((flag): [string, string] => [
    [`--${flag.name}`, flag.value ?? []].flat().join(" "),
    [flag.help, flag.choices?.join(" | "), flag.isRepeatable && "repeatable", flag.alias && `also --${flag.alias}`]
      .filter(Boolean).join("; "),
  ]);
  const usage = ["Usage: sideeye", name, flags.length ? "[FLAGS]" : "", operand].filter(Boolean).join(" ");
  return `${
    [usage, `${summary[0].toUpperCase()}${summary.slice(1)}.`, details, table(rows)].filter(Boolean).join("\n\n")
  }\n`;
}
