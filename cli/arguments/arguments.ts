import { Refusal } from "../../engine/support/refusal.ts";
import { nearest } from "../../engine/support/words.ts";
import { COMMANDS, type CommandSpec, fixedWords, type Flag, lastWord, LEAF_COMMANDS } from "./grammar.ts";

export class UsageError extends Refusal {
  constructor(message: string, nextStep: string) {
    super("define_invalid", message, nextStep);
  }
}

/** A usage error that quotes what was typed. `discreet` says the same without, for commands that must not. */
export class QuotingError extends UsageError {
  constructor(message: string, nextStep: string, readonly discreet: string, readonly flag?: string) {
    super(message, nextStep);
  }
}

export class Arguments {
  readonly operands: string[] = [];
  wantsHelp = false;
  readonly #values = new Map<string, string[]>();

  has(flag: string): boolean {
    return this.#values.has(flag);
  }

  one(flag: string): string | undefined {
    return this.#values.get(flag)?.[0];
  }

  number(flag: string): number | undefined {
    return this.has(flag) ? Number(this.one(flag)) : undefined;
  }

  all(flag: string): string[] | undefined {
    return this.#values.get(flag);
  }

  add({ name, value: takesValue, isRepeatable }: Flag, value: string): void {
    if (takesValue && !isRepeatable && this.has(name)) throw givenTwice(name);
    this.#values.set(name, [...this.all(name) ?? [], value]);
  }
}

function givenTwice(flag: string): UsageError {
  return new UsageError(`--${flag} is given twice`, "Give it once.");
}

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

/** A command line's own words start at "--", or at the first word that is no flag. */
export function parseArguments(command: CommandSpec, words: string[]): Arguments {
  const parsed = new Arguments(), rest = [...words], takesCommandLine = command.operand?.includes("CMD");
  for (let word; (word = rest.shift()) !== undefined;) {
    if (word === "--") parsed.operands.push(...rest.splice(0));
    else if (word === "--help" || word === "-h") parsed.wantsHelp = true;
    else if (!/^-./.test(word)) parsed.operands.push(word, ...takesCommandLine ? rest.splice(0) : []);
    else {
      const [, spelling, inline] = /^([^=]*)(?:=(.*))?$/s.exec(word)!, flag = flagNamed(command, spelling);
      if (!flag.value && inline !== undefined) {
        throw new UsageError(`${spelling} takes no value`, `Write just ${spelling}.`);
      }
      // Scripts may rely on repeating a top-level command's switch.
      if (command.name.includes(" ") && !flag.isRepeatable && parsed.has(flag.name)) throw givenTwice(flag.name);
      const isNextAFlag = command.flags.some(({ name }) => rest[0] === `--${name}`) || rest[0] === "--";
      parsed.add(flag, flag.value ? checkedValue(flag, inline ?? (isNextAFlag ? undefined : rest.shift())) : "");
    }
  }
  if (parsed.wantsHelp) return parsed;
  refuseWrongOperands(command, parsed);
  const missing = command.flags.find(({ name, isRequired }) => isRequired && !parsed.has(name));
  if (missing) throw new UsageError(`--${missing.name} is missing`, `Add --${missing.name} ${missing.value}.`);
  return parsed;
}

function flagNamed(command: CommandSpec, spelling: string): Flag {
  const isIt = ({ name, alias }: Flag): boolean => spelling === `--${name}` || spelling === `--${alias ?? name}`;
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

function refuseWrongOperands(command: CommandSpec, args: Arguments): void {
  const { name, operand = "", flags } = command, { operands } = args;
  const substitute = flags.find((flag) => flag.replacesOperands);
  if (substitute && args.has(substitute.name)) {
    if (!operands.length) return;
    throw new UsageError(`${name} takes ${operand} or --${substitute.name}, not both`, "Leave one out.");
  }
  const wanted = operand.replace("-- ", ""), countIn = (text: string): number => text.match(/\S+/g)?.length ?? 0;
  if (operands.length < countIn(wanted.split("[")[0])) {
    const otherwise = substitute ? ` or --${substitute.name}` : "";
    throw new UsageError(`${name} needs ${wanted}${otherwise}`, `Write: sideeye ${name} ${operand}`);
  }
  const extra = operand.includes("…") ? undefined : operands[countIn(wanted)];
  if (extra !== undefined) throw strayOperand(name, extra);
  const choices = fixedWords(command), [first] = operands;
  if (choices && first !== undefined && !choices.includes(first)) {
    const rule = `${name} takes one of ${choices.join(", ")}`, nextStep = `Did you mean "${nearest(first, choices)}"?`;
    throw new QuotingError(`${rule}, not "${first}"`, nextStep, `${rule}. ${nextStep}`);
  }
}

export function strayOperand(command: string, word: string, when?: "with define flags"): UsageError {
  return new QuotingError(
    `${command} does not take "${word}"${when ? ` ${when}` : ""}`,
    !word.endsWith(".toml")
      ? `Quote a value that holds spaces, as in --operation "./tool save". See "sideeye help ${command}".`
      : when
      ? "Put the whole define in the file, or give it all as flags."
      : `Write --config ${word}.`,
    `${command} is given too many operands. See "sideeye help ${command}".`,
  );
}
