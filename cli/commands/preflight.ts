import { preflightDefine } from "../../engine/api/preflight.ts";
import type { Arguments } from "../arguments/arguments.ts";
import { defineFrom } from "../arguments/define_flags.ts";
import { outputsOf, runAndDeliver } from "./shared/running.ts";

export function main(args: Arguments): Promise<number> {
  const twice = args.has("twice");
  return runAndDeliver(
    args,
    outputsOf(args),
    (options) => preflightDefine(() => defineFrom(args), { ...options, twice }),
  );
}
