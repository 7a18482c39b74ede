import { nearest, shellWord } from "../../engine/support/words.ts";
import { type Arguments, UsageError } from "../arguments/arguments.ts";
import { COMMANDS, LEAF_COMMANDS, SHELLS } from "../arguments/grammar.ts";
import { type CommandSpec, type Flag, lastWord, takesMany } from "../arguments/spec.ts";
import { ALL_PATTERNS } from "../support/recipes.ts";
import { stdout } from "../support/terminal.ts";
import { slugOf } from "../support/words.ts";

const NAMES = COMMANDS.map(({ name }) => name);
const GROUPS = COMMANDS.filter(({ subcommands }) => subcommands);
const takesPath = ({ value }: Flag): boolean =>
  value === "FILE" || value === "DIR" || value === "PATH" || value === "CMD";

/** The fixed words that a command's operand may be. */
function operandChoices({ name, operands: [first] = [], subcommands }: CommandSpec): readonly string[] | undefined {
  // Not in the grammar, which every command loads.
  if (name === "explain") return ALL_PATTERNS.map(slugOf);
  return name === "help" ? NAMES : subcommands?.map(lastWord) ?? first?.choices ?? first?.suggestions;
}

function bash(): string {
  const choiceFlags = new Map(LEAF_COMMANDS.flatMap(({ flags }) => flags).map(({ name, choices }) => [name, choices]));
  const ofValues = [...choiceFlags].flatMap(([name, choices]) =>
    choices ? `    --${name}) words="${choices.join(" ")}" ;;` : []
  );
  const ofCommands = [...GROUPS, ...LEAF_COMMANDS].map((command) => {
    const flags = [...command.flags.map(({ name }) => `--${name}`), "--help"].join(" ");
    return `    ${shellWord(command.name)}) [[ $current == -* ]] && words="${flags}" || words="${
      operandChoices(command)?.join(" ") ?? ""
    }" ;;`;
  });
  return `_sideeye() {
  local current=\${COMP_WORDS[COMP_CWORD]} words="${NAMES.join(" ")}"
  if ((COMP_CWORD > 1)); then
    [[ " \${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]] && return
    local command=\${COMP_WORDS[1]}
    case $command in
    ${GROUPS.map(({ name }) => name).join("|")}|help) ((COMP_CWORD > 2)) && command+=" \${COMP_WORDS[2]}" ;;
    esac
    case $command in
${ofCommands.join("\n")}
${GROUPS.map((group) => `    'help ${group.name}') words="${operandChoices(group)!.join(" ")}" ;;`).join("\n")}
    *) words="" ;;
    esac
    case \${COMP_WORDS[COMP_CWORD-1]} in
${ofValues.join("\n")}
    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _sideeye sideeye
`;
}

function zsh(): string {
  const flagSpec = (flag: Flag): string => {
    const action = flag.choices
      ? `(${flag.choices.join(" ")})`
      : flag.value === "DIR"
      ? "_files -/"
      : takesPath(flag)
      ? "_files"
      : " ";
    return `${flag.isRepeatable ? "*" : ""}--${flag.name}[${flag.help.replace(/[[\]:\\]/g, "\\$&")}]${
      flag.value ? `:${flag.value}:${action}` : ""
    }`;
  };
  const ofCommands = LEAF_COMMANDS.map((command) => {
    const choices = operandChoices(command), { operands = [] } = command;
    const operandSpec = choices
      ? `1:name:(${choices.join(" ")})`
      : operands[0]?.isCommandLine
      ? "*::command:_normal"
      : operands.length
      ? `${operands.length > 1 || takesMany(operands[0]) ? "*" : "1"}:file:_files`
      : [];
    return `    ${shellWord(command.name)}) _arguments -S ${
      ["--help", ...command.flags.map(flagSpec), operandSpec].flat().map(shellWord).join(" \\\n      ")
    } ;;`;
  });
  const described = (commands: CommandSpec[]): string =>
    commands.map((command) => `\n      ${shellWord(`${lastWord(command)}:${command.summary}`)}`).join("");
  const ofGroups = GROUPS.map(({ name, subcommands }) =>
    `    ${name}|'help ${name}') subcommands=(${described(subcommands!)}) ;;`
  );
  return `#compdef sideeye
_sideeye() {
  local -a subcommands
  case "\${words[2,CURRENT-1]}" in
    '') subcommands=(${described(COMMANDS)}) ;;
${ofGroups.join("\n")}
  esac
  if (($#subcommands)); then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  local command=$words[1]
  case $command in
    ${GROUPS.map(({ name }) => name).join("|")}) shift words; ((CURRENT--)); command+=" $words[1]" ;;
  esac
  case $command in
${ofCommands.join("\n")}
  esac
}
if [[ $funcstack[1] == _sideeye ]]; then _sideeye "$@"; else compdef _sideeye sideeye; fi
`;
}

function fish(): string {
  const quote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  // By position, since one word can be both a command and a subcommand.
  const helpers = `function __sideeye_after
    set -l words (commandline -opc)
    test "$words[2..-1]" = "$argv"
end
function __sideeye_in
    set -l words (commandline -opc)
    string match -q -- "$argv *" "$words[2..-1] "
end`;
  const offer = (command: CommandSpec, condition: string): string =>
    `complete -c sideeye -n ${quote(condition)} -f -a ${lastWord(command)} -d ${quote(command.summary)}`;
  const names = COMMANDS.flatMap((command) => [
    offer(command, "__fish_use_subcommand"),
    ...(command.subcommands ?? []).map((subcommand) =>
      offer(subcommand, `__sideeye_after ${command.name}; or __sideeye_after help ${command.name}`)
    ),
  ]);
  const lines = LEAF_COMMANDS.flatMap((command) => {
    const inCommand = `complete -c sideeye -n '__sideeye_in ${command.name}'`, choices = operandChoices(command);
    const where = command.name === "help" ? "complete -c sideeye -n '__sideeye_after help'" : inCommand;
    return [
      ...choices ? [`${where} -f -a ${quote(choices.join(" "))}`] : [],
      ...command.flags.map((flag) => {
        const value = flag.choices
          ? ` -x -a ${quote(flag.choices.join(" "))}`
          : takesPath(flag)
          ? " -r"
          : flag.value
          ? " -x"
          : "";
        return `${inCommand} -l ${flag.name}${value} -d ${quote(flag.help)}`;
      }),
    ];
  });
  return `${[helpers, ...names, ...lines].join("\n")}\n`;
}

export const COMPLETION_SCRIPTS = { bash, zsh, fish };

export function main({ operands: [wanted] }: Arguments): number {
  const shell = SHELLS.find((name) => name === wanted);
  if (!shell) {
    throw new UsageError(
      `There are completions for ${SHELLS.join(", ")}, not "${wanted}"`,
      `Did you mean "${nearest(wanted, SHELLS)}"?`,
    );
  }
  stdout.write(COMPLETION_SCRIPTS[shell]());
  return 0;
}
