// From a command line to its steps, by way of a Bash parser.
import { forEachChild, parse } from "unbash";
import type * as bash from "unbash";
import { resolve } from "./paths.ts";
import { layersOf } from "./launchers.ts";
import type { Command, Output, Script, Step } from "./steps.ts";
import { afterOptions, programOf, setOf } from "./words.ts";

/** What a shell remembers from one command to the next. A subshell has a copy. */
interface Shell {
  directory: string;
  hasErrexit: boolean;
  hasPipefail: boolean;
}

interface Context {
  shell: Shell;
  output: Output;
  /** Whether its status is tested, which suspends `set -e`. */
  isTested: boolean;
  isIndirect: boolean;
  depth: number;
}

const MOST_DEPTH = 40, MOST_COMMANDS = 1000;
const SHELLS = setOf("sh bash zsh dash ksh"), SHELL_OPTIONS = /^[-+][a-z]*o$/;
const TIMERS = setOf("timeout gtimeout");
const NEVER_FAILS = setOf("true : cd pushd popd echo printf export unset set source . sleep");
const SUCCESS: Step = { type: "list", steps: [] }, ANY_STATUS: Step = { type: "opaque", commands: [] };

/** A program and its arguments, with no keyword, assignment or character that means anything to a shell. */
const PLAIN_WORDS =
  /^(?!(?:if|then|elif|else|fi|for|select|while|until|do|done|case|in|esac|function|coproc|time)\b)[\w./-]+(?: [\w./:,=@+ -]*)?$/;

class Unreadable extends Error {}

/** Undefined for what is not valid Bash, is too large, or sets its own exit status in a trap. */
export function scriptOf(source: string | string[]): Script | undefined {
  const reader = new ScriptReader();
  const context: Context = {
    shell: { directory: ".", hasErrexit: false, hasPipefail: false },
    output: { filters: [], losesErrors: false, hasTimeLimit: false },
    isTested: false,
    isIndirect: false,
    depth: 0,
  };
  try {
    // Many commands are plain words, for which the parser would be most of the cost.
    const given = typeof source === "string" && PLAIN_WORDS.test(source) ? source.split(" ").filter(Boolean) : source;
    const root = typeof given === "string" ? reader.read(parse(given), context) : reader.run(given, [], context);
    return { root, commands: reader.commands };
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

class ScriptReader {
  readonly commands: Command[] = [];
  #pipelineHead: Command | undefined;

  read(node: bash.SyntaxNode, outer: Context): Step {
    const context = { ...outer, depth: outer.depth + 1 };
    if (context.depth > MOST_DEPTH || ("errors" in node && node.errors?.length)) throw new Unreadable();
    switch (node.type) {
      case "Script":
      case "CompoundList":
        return { type: "list", steps: node.commands.map((statement) => this.read(statement, context)) };
      case "Statement":
        if (!node.background) return this.read(node.command, context);
        return { type: "list", steps: [this.#opaque([node.command], apart(context)), SUCCESS] };
      case "AndOr":
        return this.#andOr(node, context);
      case "Pipeline":
        return this.#pipeline(node, context);
      case "Command":
        return checked(this.#command(node, context), context);
      case "BraceGroup":
        return this.read(node.body, context);
      case "Subshell":
        return checked({ type: "subshell", step: this.read(node.body, apart(context)) }, context);
      case "Redirected": {
        const opening = this.run([], node.redirects, context);
        const output = redirected(context.output, node.redirects);
        return { type: "list", steps: [opening, this.read(node.command, { ...context, output })] };
      }
      case "If":
        return this.#branches([node, ...node.elif], node.else, context);
      case "For":
        return this.#loop(node, context);
      default:
        return checked(this.#opaque(childrenOf(node), context), context);
    }
  }

  /** One simple command. */
  run(written: string[], redirects: readonly bash.Redirection[], context: Context): Step {
    if (this.commands.length === MOST_COMMANDS) throw new Unreadable();
    const layers = layersOf(written), words = layers.at(-1)!, program = programOf(words[0]), { shell } = context;
    const output = redirected(context.output, redirects);
    output.hasTimeLimit ||= layers.some((layer) => TIMERS.has(programOf(layer[0])));
    const command: Command = {
      index: this.commands.length,
      layers,
      words,
      directory: shell.directory,
      writes: redirects.map(fileWrittenBy).filter((file) => file !== undefined),
      input: redirects.find((redirect) => redirect.type === "HereDoc")?.body.text,
      output,
      isIndirect: context.isIndirect,
      pipelineHead: this.#pipelineHead,
    };
    this.commands.push(command);
    this.#pipelineHead = command;
    if (program === "exit") return { type: "exit", status: words[1] ?? "$?" };
    if (program === "trap" && /\bexit\b/.test(words[1])) throw new Unreadable();
    if (program === "set") setOptions(shell, words.slice(1));
    if (program === "cd" || program === "pushd") {
      shell.directory = resolve(shell.directory, afterOptions(words.slice(1))[0] ?? "~");
    }
    if (program === "popd") shell.directory = ".";
    const status = program === "false" ? false : !words.length || NEVER_FAILS.has(program) || undefined;
    const step = SHELLS.has(program) && this.#innerShell(command, context) ||
      { type: "command", command, status } as const;
    const replacesShell = written[0] === "exec" && layers.length > 1;
    return replacesShell ? { type: "list", steps: [step, { type: "exit", status: "$?" }] } : step;
  }

  #command(node: bash.Command, context: Context): Step {
    const [first] = node.prefix;
    if (!node.name && first?.type === "Assignment" && /^\w+="?\$\?"?$/.test(first.text)) {
      return { type: "save", variable: first.name };
    }
    const substitutions = this.#opaque(childrenOf(node), apart(context));
    const args = node.args.map((word) => word.type === "Word" ? word.value : word.text);
    const step = this.run(node.name ? [node.name.value, ...args] : [], node.redirects, context);
    if (substitutions === ANY_STATUS) return step;
    // A bare assignment has the status of its substitution.
    return { type: "list", steps: node.name ? [substitutions, step] : [step, substitutions] };
  }

  /** For `bash -c SCRIPT`, and a script in a here-document. */
  #innerShell({ words, input, output }: Command, context: Context): Step | undefined {
    const at = words.findIndex((word, at) => at > 0 && !/^[-+]/.test(word) && !SHELL_OPTIONS.test(words[at - 1]));
    const options = words.slice(1, at < 0 ? undefined : at),
      has = (flag: RegExp) => options.some((word) => flag.test(word));
    const source = has(/^-[a-z]*c[a-z]*$/) ? words[at] : at < 0 ? input : undefined;
    if (source === undefined || has(/^-[a-z]*n[a-z]*$/)) return undefined;
    const shell = { directory: context.shell.directory, hasErrexit: false, hasPipefail: false };
    setOptions(shell, options);
    return { type: "subshell", step: this.read(parse(source), { ...context, shell, output, isTested: false }) };
  }

  #andOr({ commands, operators }: bash.AndOr, context: Context): Step {
    return commands.map((node, at) => this.read(node, at < operators.length ? { ...context, isTested: true } : context))
      .reduce((left, right, at) => ({ type: operators[at - 1] === "&&" ? "and" : "or", left, right }));
  }

  #pipeline({ commands, prefixes }: bash.Pipeline, outer: Context): Step {
    const negations = prefixes.filter(({ type }) => type === "Negation").length;
    const context = negations ? { ...outer, isTested: true } : outer, start = this.commands.length;
    // Bash does not always suspend `set -e` inside a negated group.
    if (negations && context.shell.hasErrexit && commands.some(({ type }) => type !== "Command")) {
      return checked(this.#opaque([...commands], context), outer);
    }
    const filters = commands.map((node) =>
      node.type === "Command" && node.name
        ? [node.name, ...node.args].map((word) => word.type === "Word" ? word.value : "")
        : []
    );
    const last = commands.at(-1), end = redirected(context.output, last?.type === "Command" ? last.redirects : []);
    const stages = commands.map((node, at) => {
      if (commands.length === 1) return this.read(node, context);
      const output = { ...context.output, file: end.file, filters: [...filters.slice(at + 1), ...end.filters] };
      return this.read(node, { ...apart(context), output });
    });
    this.#pipelineHead = commands[0]?.type === "Command" ? this.commands[start] : undefined;
    const step = stages.length === 1
      ? stages[0]
      : checked({ type: "pipeline", stages, hasPipefail: context.shell.hasPipefail }, context);
    return negations % 2 ? { type: "not", step } : step;
  }

  #branches([first, ...rest]: (bash.If | bash.Elif)[], last: bash.CompoundList | undefined, context: Context): Step {
    if (!first) return last ? this.read(last, context) : SUCCESS;
    if (rest.length > MOST_DEPTH) throw new Unreadable();
    const condition = this.read(first.clause, { ...context, isTested: true }), then = this.read(first.then, context);
    return { type: "if", condition, then, otherwise: this.#branches(rest, last, context) };
  }

  /** Two turns show all that a status can say of many: an earlier one, and the last. */
  #loop(node: bash.For, context: Context): Step {
    const isSureToRun = node.wordlist?.length && node.wordlist.every(({ text }) => !/[$`]/.test(text));
    // Nested loops would double the work with each level.
    if (!isSureToRun || context.isIndirect) return checked(this.#opaque(childrenOf(node), context), context);
    const start = this.commands.length, body = this.read(node.body, { ...context, isIndirect: true });
    const commands = this.commands.slice(start);
    const jumps = commands.some(({ words }) => words[0] === "break" || words[0] === "continue");
    return jumps ? checked({ type: "opaque", commands }, context) : { type: "list", steps: [body, body] };
  }

  #opaque(nodes: bash.SyntaxNode[], context: Context): Step {
    const start = this.commands.length;
    for (const node of nodes) this.read(node, { ...context, isIndirect: true });
    return start === this.commands.length ? ANY_STATUS : { type: "opaque", commands: this.commands.slice(start) };
  }
}

function childrenOf(node: bash.SyntaxNode): bash.SyntaxNode[] {
  const children: bash.SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

function apart(context: Context): Context {
  return { ...context, shell: { ...context.shell } };
}

function checked(step: Step, { shell, isTested }: Context): Step {
  return shell.hasErrexit && !isTested ? { type: "errexit", step } : step;
}

function setOptions(shell: Shell, words: string[]): void {
  words.forEach((word, at) => {
    if (!/^[-+][a-zA-Z]+$/.test(word)) return;
    const isOn = word[0] === "-", name = word.endsWith("o") ? words[at + 1] : undefined;
    if (word.includes("e") || name === "errexit") shell.hasErrexit = isOn;
    if (name === "pipefail") shell.hasPipefail = isOn;
  });
}

function fileWrittenBy(redirect: bash.Redirection): string | undefined {
  if (redirect.type !== "Redirect" || redirect.operator.startsWith("<")) return undefined;
  const target = redirect.target?.value ?? "";
  return redirect.operator === ">&" && /^(\d+|-)$/.test(target) ? undefined : target;
}

function redirected(outer: Output, redirects: readonly bash.Redirection[]): Output {
  const output = { ...outer };
  for (const redirect of redirects) {
    const file = fileWrittenBy(redirect), { descriptor } = redirect;
    if (file === undefined) continue;
    if (descriptor?.type === "FileDescriptor" && descriptor.value !== 1) output.losesErrors = true;
    else output.file = file;
  }
  return output;
}
