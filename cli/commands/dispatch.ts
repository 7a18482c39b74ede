import { PROBE_WORD } from "../../engine/support/probe_word.ts";
import { WATCHDOG_WORD } from "../../engine/state/watchdog_word.ts";
import type { Arguments } from "../arguments/arguments.ts";
import { parseArguments, splitCommand } from "../arguments/parse.ts";
import { helpOn, overview } from "./help.ts";
import { SUITE_WORKER_WORD } from "../support/suite_worker_word.ts";
import { stderr, stdout } from "../support/terminal.ts";
import { restoreNodeOptions } from "../support/launcher.ts";

/** Each is loaded only when it is used, to keep starts fast. */
const LOADERS: Record<string, () => Promise<{ main(args: Arguments, name: string): number | Promise<number> }>> = {
  run: () => import("./run.ts"),
  audit: () => import("./audit.ts"),
  explore: () => import("./explore.ts"),
  replay: () => import("./replay.ts"),
  evidence: () => import("./evidence.ts"),
  explain: () => import("./explain.ts"),
  preflight: () => import("./preflight.ts"),
  restore: () => import("./restore.ts"),
  init: () => import("./init.ts"),
  demo: () => import("./demo.ts"),
  "session inspect": () => import("./session/inspect.ts"),
  "session evidence": () => import("./session/evidence.ts"),
  "session review": () => import("./session/review.ts"),
  shadow: () => import("./shadow/dispatch.ts"),
  mcp: () => import("./mcp.ts"),
  schema: () => import("./schema.ts"),
  completions: () => import("./completions.ts"),
  version: () => import("./version.ts"),
  help: () => import("./help.ts"),
};

const ALIASES = new Map([["--version", "version"], ["-V", "version"], ["--help", "help"], ["-h", "help"]]);

/** Returns the exit status. */
export async function dispatch(words: string[]): Promise<number> {
  restoreNodeOptions();
  if (!words.length) return stderr.write(overview()), 3;
  try {
    if (words[0] === PROBE_WORD) return await (await import("./shadow/probe.ts")).main(words[1]);
    if (words[0] === WATCHDOG_WORD) {
      return await (await import("../../engine/api/restore.ts")).restoreAfterKill(words[1], words[2]), 0;
    }
    const isForSuiteWorker = words[0] === SUITE_WORKER_WORD, [name = "", ...more] = words.slice(+isForSuiteWorker);
    const [command, rest] = splitCommand([ALIASES.get(name) ?? name, ...more]);
    const args = Object.assign(parseArguments(command, rest), { isForSuiteWorker });
    if (args.wantsHelp) return stdout.write(helpOn(command)), 0;
    const load = LOADERS[command.name] ?? LOADERS[command.name.split(" ")[0]];
    return await (await load()).main(args, command.name);
  } catch (error) {
    return (await import("./refuse.ts")).refuse(error, words);
  }
}
