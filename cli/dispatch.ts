import { PROBE_WORD } from "../engine/shadow/repair/probe_word.ts";
import { WATCHDOG_WORD } from "../engine/state/watchdog_word.ts";
import { type Arguments, parseArguments, splitCommand } from "./arguments.ts";
import { helpOn, overview } from "./commands/help.ts";
import { stderr, stdout } from "./terminal.ts";

/** Each is loaded only when it is used, to keep starts fast. */
const LOADERS: Record<string, () => Promise<{ main(args: Arguments, name: string): number | Promise<number> }>> = {
  run: () => import("./commands/run.ts"),
  explore: () => import("./commands/explore.ts"),
  replay: () => import("./commands/replay.ts"),
  evidence: () => import("./commands/evidence.ts"),
  preflight: () => import("./commands/preflight.ts"),
  restore: () => import("./commands/restore.ts"),
  init: () => import("./commands/init.ts"),
  demo: () => import("./commands/demo.ts"),
  "session inspect": () => import("./commands/session_inspect.ts"),
  "session evidence": () => import("./commands/session_evidence.ts"),
  "session review": () => import("./commands/session_review.ts"),
  shadow: () => import("./shadow/dispatch.ts"),
  mcp: () => import("./commands/mcp.ts"),
  schema: () => import("./commands/schema.ts"),
  completions: () => import("./commands/completions.ts"),
  version: () => import("./commands/version.ts"),
  help: () => import("./commands/help.ts"),
};

const ALIASES = new Map([["--version", "version"], ["-V", "version"], ["--help", "help"], ["-h", "help"]]);

/** Returns the exit status. */
export async function dispatch(words: string[]): Promise<number> {
  if (!words.length) return stderr.write(overview()), 3;
  try {
    if (words[0] === PROBE_WORD) return await (await import("./shadow/probe.ts")).main(words[1]);
    if (words[0] === WATCHDOG_WORD) {
      return await (await import("../engine/api/restore.ts")).restoreAfterKill(words[1], words[2]), 0;
    }
    const [command, rest] = splitCommand([ALIASES.get(words[0]) ?? words[0], ...words.slice(1)]);
    const args = parseArguments(command, rest);
    if (args.wantsHelp) return stdout.write(helpOn(command)), 0;
    const load = LOADERS[command.name] ?? LOADERS[command.name.split(" ")[0]];
    return await (await load()).main(args, command.name);
  } catch (error) {
    return (await import("./refuse.ts")).refuse(error, words);
  }
}
