// Holds typed words against the grammar.
import { nearest } from "../../engine/support/words.ts";
import { Arguments, givenTwice, QuotingError, strayOperand, UsageError } from "./arguments.ts";
import { COMMANDS, LEAF_COMMANDS } from "./grammar.ts";
import { type CommandSpec, type Flag, lastWord, operandLabel, operandUsage, takesMany } from "./spec.ts";

export function commandNamed(name: string): CommandSpec {
  const command = COMMANDS.find((command) => command.name === name);
  if (command) return command;
  const owners = LEAF_COMMANDS.filter(({ flags }) => flags.some((flag) => name.split("=")[0] === `--${flag.name}`));
  if (owners.length) {
    const example = owners.find((owner) => owner.name === "explore") ?? owners[0];
    throw new QuotingError(
      `"${name}" comes before any command`,
      `Put the command first, as in: sideeye ${example.name} ${name}`,
      "A flag comes before the command. Put the command first.",
    );
  }
  const nextStep = `Did you mean "${nearestCommand(name)}"? "sideeye help" lists the commands.`;
  throw new QuotingError(`Unknown command "${name}"`, nextStep, `Unknown command. ${nextStep}`);
}

/** The full name of the command that `word` is a slip for, or whose group was left out. */
export function nearestCommand(word: string): string {
  const names = COMMANDS.map(({ name }) => name);
  if (names.includes(word)) return word;
  return LEAF_COMMANDS.find((command) => lastWord(command) === word)?.name ?? nearest(word.replace(/^-+/, ""), names);
}

/** The command that `words` start with, and the words after it. A group comes back only where help is wanted. */
export function splitCommand([name, ...rest]: string[]): [CommandSpec, string[]] {
  const command = commandNamed(name), [word] = rest;
  if (!command.subcommands || word === "--help" || word === "-h") return [command, rest];
  const subcommand = command.subcommands.find((subcommand) => lastWord(subcommand) === word);
  if (subcommand) return [subcommand, rest.slice(1)];
  const words = command.subcommands.map(lastWord), seeHelp = `See "sideeye help ${name}".`;
  if (word === undefined || word.startsWith("-")) {
    throw new UsageError(`${name} must be followed by one of ${words.join(", ")}`, seeHelp);
  }
  const nextStep = `Did you mean "${name} ${nearest(word, words)}"? ${seeHelp}`;
  throw new QuotingError(`Unknown command "${name} ${word}"`, nextStep, `Unknown ${name} command. ${nextStep}`);
}

export function parseArguments(command: CommandSpec, words: string[]): Arguments {
  const parsed = new Arguments(), takesCommandLine = command.operands?.some(({ isCommandLine }) => isCommandLine);
  // Cut off first, or "--" would be taken for a flag's value.
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  let rest = words.slice(end + 1);
  for (const token of tokensOf(command, words.slice(0, end))) {
    const word = words[token.index];
    if (!token.isFlag && takesCommandLine) {
      rest = words.slice(token.index);
      break;
    }
    if (!token.isFlag) parsed.operands.push(word);
    else if (word === "--help" || word === "-h") parsed.wantsHelp = true;
    else addFlag(parsed, command, word.split("=")[0], token);
  }
  parsed.operands.push(...rest);
  if (end < words.length) parsed.afterDashes = words.slice(end + 1);
  if (parsed.wantsHelp) return parsed;
  refuseWrongOperands(command, parsed);
  const missing = command.flags.find(({ name, isRequired }) => isRequired && !parsed.has(name));
  if (missing) throw new UsageError(`--${missing.name} is missing`, `Add --${missing.name} ${missing.value}.`);
  return parsed;
}

interface Token {
  index: number;
  isFlag: boolean;
  value?: string;
  inlineValue?: boolean;
}

function tokensOf({ flags }: CommandSpec, words: string[]): Token[] {
  const tokens: Token[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index], inline = /^--[^=]+=(.*)$/s.exec(word)?.[1];
    const flag = flags.find((flag) => isSpelled(flag, word));
    const takesNext = flag?.value && !(flag.whenBare && words[index + 1]?.startsWith("-"));
    const token = { index, isFlag: /^-./s.test(word), inlineValue: inline !== undefined };
    tokens.push({ ...token, value: takesNext ? words[++index] : inline });
  }
  return tokens;
}

function isSpelled({ name, alias = name }: Flag, spelling: string): boolean {
  return spelling === `--${name}` || spelling === `--${alias}`;
}

function addFlag(parsed: Arguments, command: CommandSpec, spelling: string, { value, inlineValue }: Token): void {
  const flag = flagNamed(command, spelling);
  if (!flag.value && inlineValue) throw new UsageError(`${spelling} takes no value`, `Write just ${spelling}.`);
  // Scripts may rely on repeating a top-level command's switch.
  if (command.name.includes(" ") && !flag.isRepeatable && parsed.has(flag.name)) throw givenTwice(flag.name);
  const isNextFlag = !inlineValue && command.flags.some(({ name }) => value === `--${name}`);
  parsed.add(flag, flag.value ? checkedValue(flag, isNextFlag ? undefined : value ?? flag.whenBare) : "");
}

function flagNamed(command: CommandSpec, spelling: string): Flag {
  const isIt = (flag: Flag): boolean => isSpelled(flag, spelling);
  const flag = command.flags.find(isIt);
  if (flag) return flag;
  const owners = LEAF_COMMANDS.filter(({ flags }) => flags.some(isIt)).map(({ name }) => name);
  const meant = nearest(spelling.replace(/^-+/, ""), [...command.flags.map(({ name }) => name), "help"]);
  const nextStep = owners.length
    ? `It belongs to ${owners.join(", ")}. See "sideeye help ${command.name}".`
    : `Did you mean "--${meant}"?`;
  throw new QuotingError(
    `Unknown flag "${spelling}" for ${command.name}`,
    nextStep,
    `Unknown flag for ${command.name}. ${nextStep}`,
  );
}

function checkedValue({ name, value: kind, choices }: Flag, value: string | undefined): string {
  const refuse = (wanted: string, nextStep = "Correct that value."): never => {
    const rule = `--${name} takes ${wanted}`;
    throw new QuotingError(`${rule}, not "${value}"`, nextStep, `${rule}. ${nextStep}`, name);
  };
  if (!value) throw new UsageError(`--${name} needs a value`, `Write --${name} ${kind}.`);
  if (kind === "N" && !/^\d+$/.test(value)) refuse("a whole number");
  if (kind === "SECONDS" && !(/^\d*\.?\d+$/.test(value) && +value > 0)) refuse("a number of seconds above 0");
  if ((kind === "MODE" || kind === "PLATFORM") && !choices!.includes(value)) {
    refuse(`one of ${choices!.join(", ")}`, `Did you mean "${nearest(value, choices!)}"?`);
  }
  return value;
}

function refuseWrongOperands({ name, operands: wanted = [], flags }: CommandSpec, args: Arguments): void {
  const { operands } = args, usage = operandUsage(wanted), substitute = flags.find((flag) => flag.replacesOperands);
  if (substitute && args.has(substitute.name)) {
    if (!operands.length) return;
    throw new UsageError(`${name} takes ${usage} or --${substitute.name}, not both`, "Leave one out.");
  }
  const required = wanted.filter(({ isOptional }) => !isOptional);
  if (operands.length < required.length) {
    const needed = required.map(operandLabel).join(" "), otherwise = substitute ? ` or --${substitute.name}` : "";
    throw new UsageError(`${name} needs ${needed}${otherwise}`, `Write: sideeye ${name} ${usage}`);
  }
  if (operands.length > wanted.length && !wanted.some(takesMany)) throw strayOperand(name, operands[wanted.length]);
  for (const [index, { choices }] of wanted.entries()) {
    const word = operands[index];
    if (!choices || word === undefined || choices.includes(word)) continue;
    const rule = `${name} takes one of ${choices.join(", ")}`, nextStep = `Did you mean "${nearest(word, choices)}"?`;
    throw new QuotingError(`${rule}, not "${word}"`, nextStep, `${rule}. ${nextStep}`);
  }
}
