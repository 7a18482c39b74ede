// A define from the command line: --config, or the flags for one, never both.
import { loadConfig } from "../../engine/define/config.ts";
import { type Define, parseDefine } from "../../engine/define/define.ts";
import { type Arguments, UsageError } from "./arguments.ts";
import { DEFINE_FLAGS } from "./grammar.ts";

const FLAG_OF_KEY: Record<string, string> = {
  expected_status: "expect-status",
  "recovery.command": "recovery",
  "recovery.check": "recovery-check",
};

export function hasDefineFlags(args: Arguments): boolean {
  return DEFINE_FLAGS.some(({ name }) => args.has(name));
}

export function defineFrom(args: Arguments): Define {
  const given = DEFINE_FLAGS.find(({ name }) => args.has(name));
  if (!given) return loadConfig(args.one("config") ?? "sideeye.toml");
  if (args.has("config")) {
    throw new UsageError(
      `--config and --${given.name} cannot be used together`,
      "Put the whole define in the file, or give it all as flags.",
    );
  }
  return parseFlagDefine(defineKeysOf(args));
}

export function parseFlagDefine(keys: Record<string, unknown>): Define {
  return parseDefine(
    keys,
    (path) => path[0] === "env" ? `${JSON.stringify(path[1])} in --env` : `--${FLAG_OF_KEY[path.join(".")] ?? path[0]}`,
  );
}

/** Unchecked, under the names that sideeye.toml uses. */
export function defineKeysOf(args: Arguments): Record<string, unknown> {
  const hasRecovery = args.has("recovery") || args.has("recovery-check");
  return {
    ...Object.fromEntries(["state", "operation", "setup", "check", "marker", "cwd"].map((key) => [key, args.one(key)])),
    ...Object.fromEntries(["scratch", "apparatus", "invariant"].map((key) => [key, args.all(key)])),
    env: variablesOf(args.all("env") ?? []),
    expected_status: args.one("expect-status"),
    recovery: hasRecovery ? { command: args.one("recovery"), check: args.one("recovery-check") } : undefined,
  };
}

function variablesOf(assignments: string[]): Record<string, string> {
  const variables = new Map<string, string>();
  for (const assignment of assignments) {
    const at = assignment.indexOf("="), name = assignment.slice(0, at);
    if (at < 0) {
      throw new UsageError(
        `--env takes NAME=VALUE, not "${assignment}"`,
        'Add "=" and the value. To pass on a variable of your own, drop the flag: commands inherit your environment.',
      );
    }
    if (variables.has(name)) throw new UsageError(`--env sets "${name}" twice`, "Give it once.");
    variables.set(name, assignment.slice(at + 1));
  }
  return Object.fromEntries(variables);
}
