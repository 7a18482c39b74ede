// A shell script, cut down to what decides its exit status and where its output goes.

export interface Command {
  /** Its place among the script's commands. */
  index: number;
  /** Its words as written, then those that each launcher runs. Expansions stay as they are written. */
  layers: string[][];
  /** The last of the layers. */
  words: string[];
  /** Where the script's own `cd`s have led, so perhaps relative. */
  directory: string;
  /** The files that its redirections open for writing. */
  writes: string[];
  /** Its here-document. */
  input?: string;
  output: Output;
  /** In a loop, a function, a substitution or the background, where it may run any number of times. */
  isIndirect: boolean;
  /** The first command of the latest pipeline, of which `PIPESTATUS[0]` speaks. */
  pipelineHead?: Command;
}

export interface Output {
  /** The later stages of its pipelines. One that is no simple command has no words. */
  filters: string[][];
  /** Where its standard output is redirected. */
  file?: string;
  losesErrors: boolean;
  hasTimeLimit: boolean;
}

export type Step =
  /** `status` is given for a command that is taken never to fail, such as `cd`, or always to. */
  | { type: "command"; command: Command; status?: boolean }
  /** An unknown status, and commands about which it says nothing. */
  | { type: "opaque"; commands: Command[] }
  /** `status` is the word that follows `exit`. */
  | { type: "exit"; status: string }
  /** `variable=$?` */
  | { type: "save"; variable: string }
  | { type: "list"; steps: Step[] }
  | { type: "and" | "or"; left: Step; right: Step }
  | { type: "if"; condition: Step; then: Step; otherwise: Step }
  | { type: "pipeline"; stages: Step[]; hasPipefail: boolean }
  /** `errexit` ends the shell if its step fails, as under `set -e`. */
  | { type: "not" | "subshell" | "errexit"; step: Step };

export interface Script {
  root: Step;
  commands: Command[];
}

/** The variable that a word is, as in `$?` or `${code}`. */
export function variableIn(word: string): string | undefined {
  return /^\$\{?(\?|\w+)\}?$/.exec(word)?.[1];
}
