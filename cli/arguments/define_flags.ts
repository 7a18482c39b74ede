// A define from the command line: a config with what flags add to it, or flags alone.
import { withAdditions } from "../../engine/define/additions.ts";
import { loadConfig } from "../../engine/define/config.ts";
import { type Define, parseDefine } from "../../engine/define/define.ts";
import { type Arguments, UsageError } from "./arguments.ts";

const FLAG_OF_KEY: Record<string, string> = {
  expected_status: "expect-status",
  faults: "fault",
  "recovery.command": "recovery",
  "recovery.check": "recovery-check",
};

/** These say what runs, so they cannot be added to a config. */
const OWN_DEFINE_FLAGS = ["state", "operation", "setup", "expect-status", "cwd", "env"];

export function flagOfOwnDefine(args: Arguments): string | undefined {
  return OWN_DEFINE_FLAGS.find((name) => args.has(name));
}

export function defineFrom(args: Arguments): Define {
  const given = flagOfOwnDefine(args);
  if (!given) return configWithFlags(args.one("config") ?? "sideeye.toml", args);
  if (args.has("config")) {
    throw new UsageError(
      `--config and --${given} cannot be used together`,
      "Put that in the file, or give the whole define as flags. Only flags that say how to judge can be added to a config.",
    );
  }
  return parseFlagDefine(defineKeysOf(args));
}

export function configWithFlags(path: string, args: Arguments): Define {
  return withAdditions(loadConfig(path), defineKeysOf(args), flagOfKeys);
}

/** For `explore -- CMD`. */
export function defineOfCommand(operation: string[], args: Arguments): Define {
  const other = ["config", "operation"].find((name) => args.has(name));
  if (other) {
    throw new UsageError(`The command is given twice, after -- and by --${other}`, "Give it once.");
  }
  const keys = defineKeysOf(args);
  return parseFlagDefine({ ...keys, operation, state: keys.state ?? keys.cwd ?? ".", judge: keys.judge ?? "data" });
}

export function parseFlagDefine(keys: Record<string, unknown>): Define {
  return parseDefine(Object.fromEntries(Object.entries(keys).filter(([, value]) => value !== undefined)), flagOfKeys);
}

function flagOfKeys(keys: string[]): string {
  return keys[0] === "env" ? `${JSON.stringify(keys[1])} in --env` : `--${FLAG_OF_KEY[keys.join(".")] ?? keys[0]}`;
}

/** Unchecked, under the names that sideeye.toml uses. */
export function defineKeysOf(args: Arguments): Record<string, unknown> {
  const hasRecovery = args.has("recovery") || args.has("recovery-check");
  return {
    ...Object.fromEntries(
      ["state", "operation", "setup", "check", "rival", "marker", "cwd", "judge"].map((key) => [key, args.one(key)]),
    ),
    ...Object.fromEntries(["scratch", "apparatus", "invariant"].map((key) => [key, args.all(key)])),
    env: variablesOf(args.all("env") ?? []),
    faults: args.all("fault"),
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
