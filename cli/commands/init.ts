import { refuseMissingCheck } from "../../engine/define/define.ts";
import { starterText } from "../../engine/define/starter.ts";
import { guessState } from "../../engine/define/state_guess.ts";
import { commandLine } from "../../engine/define/command_line.ts";
import { below, dirname, resolve } from "../../engine/support/paths.ts";
import { some } from "../../engine/support/words.ts";
import { messageOf, Refusal } from "../../engine/support/refusal.ts";
import { refuseUnsafeState, surroundings } from "../../engine/state/unsafe_states.ts";
import { realPath, workPath } from "../../engine/support/places.ts";
import { withHelper } from "../../ffi/helper.ts";
import { type Arguments, UsageError } from "../arguments/arguments.ts";
import { defineKeysOf, parseFlagDefine } from "../arguments/define_flags.ts";
import { DEFINE_FLAGS } from "../arguments/grammar.ts";
import { printedLauncher } from "../support/launcher.ts";
import { literal, renderRows } from "../output/text/rows.ts";
import { warningRows } from "../output/text/report.ts";
import { stdout } from "../support/terminal.ts";

const EXAMPLE = {
  state: "./sideeye-state",
  setup: ["sh", "-c", 'echo old > "$SIDEEYE_STATE_DIR/notes.txt"'],
  operation: ["sh", "-c", 'cd "$SIDEEYE_STATE_DIR" && echo new > notes.tmp && mv notes.tmp notes.txt'],
};

export async function main(args: Arguments): Promise<number> {
  if (args.operands.length && args.has("operation")) {
    throw new UsageError("The command is given twice, after -- and as --operation", "Give it once.");
  }
  const keys = { ...defineKeysOf(args), judge: args.one("judge") ?? "data" };
  const operation = args.operands.length ? args.operands : args.one("operation");
  const needsCommand = DEFINE_FLAGS.find(({ name }) => name !== "state" && name !== "judge" && args.has(name));
  if (!operation && needsCommand) {
    throw new UsageError(`--${needsCommand.name} needs a command to go with`, "Add it after --.");
  }
  const define = parseFlagDefine(
    operation
      ? { ...keys, operation, state: args.one("state") ?? "." }
      : { ...keys, ...EXAMPLE, state: args.one("state") ?? EXAMPLE.state },
  );
  refuseMissingCheck(define);
  if (operation && !args.has("state")) {
    const { state, buildTrees } = guessState(define.operation, define.cwd);
    define.state = state;
    if (buildTrees.length) {
      const names = some(buildTrees.map((tree) => below(state, tree)));
      define.warnings.push(
        `The state holds build output (${names}), which each exploration copies. If the data has a directory of its own, make that the state`,
      );
    }
  }
  await withHelper((parts) =>
    refuseUnsafeState(
      realPath(define.state),
      surroundings(workPath(undefined), dirname(dirname(parts.helper)), undefined),
    )
  );

  const path = resolve(args.one("config") ?? "sideeye.toml");
  try {
    Deno.writeTextFileSync(path, starterText(define, dirname(path)), { createNew: true });
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) {
      throw new UsageError(
        `"${path}" already exists, and init overwrites nothing`,
        "Edit it, remove it, or name another file with --config.",
      );
    }
    throw new Refusal("environment", `Cannot write "${path}": ${messageOf(error)}`, "Name another file with --config.");
  }
  const next = commandLine(["explore", ...args.has("config") ? ["--config", path] : []], {
    launcher: printedLauncher(),
  });
  stdout.write(renderRows(["wrote", "green", path], [
    [
      "state",
      literal(define.state),
      !args.has("state") && !!operation && "(a guess: it should hold what the command changes, and little else)",
    ],
    ["operation", !operation && 'an example. For your own command, write "sideeye init -- CMD", or edit the file.'],
    ...warningRows({ warnings: define.warnings }),
    ["next", literal(next)],
  ], stdout));
  return 0;
}
