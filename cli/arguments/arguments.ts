// What a command is given, and the errors that say it was given the wrong thing.
import { Refusal } from "../../engine/support/refusal.ts";
import type { Flag } from "./spec.ts";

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
  /** The last of the operands: those that followed "--". */
  afterDashes?: string[];
  wantsHelp = false;
  isForSuiteWorker = false;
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

export function givenTwice(flag: string): UsageError {
  return new UsageError(`--${flag} is given twice`, "Give it once.");
}

export function strayOperand(command: string, word: string, when?: string): UsageError {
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
