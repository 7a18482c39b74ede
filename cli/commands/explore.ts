import { exploreDefine } from "../../engine/api/explore.ts";
import type { Options } from "../../engine/api/options.ts";
import type { Report } from "../../engine/report/schema.ts";
import { CONFIGS } from "../../engine/api/suite/members.ts";
import { type Arguments, strayOperand, UsageError } from "../arguments/arguments.ts";
import { commandAfterDashes } from "../arguments/command_after_dashes.ts";
import { configWithFlags, defineFrom, defineOfCommand, flagOfOwnDefine } from "../arguments/define_flags.ts";
import { observed } from "../support/observing.ts";
import { outputsOf, runAndDeliver } from "./shared/running.ts";
import { runEach } from "./shared/each.ts";

export function main(args: Arguments): Promise<number> {
  const command = commandAfterDashes(args), ownFlag = flagOfOwnDefine(args);
  if (!command && !ownFlag) {
    const configs = [...args.all("config") ?? [], ...args.operands];
    return runEach(
      args,
      configs.length ? configs : ["sideeye.toml"],
      CONFIGS,
      (path, options) => exploreDefine(() => configWithFlags(path, args), options),
    );
  }
  if (args.operands.length > (command?.length ?? 0)) {
    throw strayOperand("explore", args.operands[0], command ? "with a command after --" : `with --${ownFlag}`);
  }
  if (args.has("shard")) throw new UsageError("--shard splits configs, and flags give one define", "Drop --shard.");
  const work = (options: Options): Promise<Report> =>
    exploreDefine(() => command ? defineOfCommand(command, args) : defineFrom(args), options);
  return runAndDeliver(args, outputsOf(args), (options, clearProgress) => observed(work, options, clearProgress));
}
