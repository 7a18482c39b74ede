import { preflightDefine } from "../../engine/api/preflight.ts";
import type { Arguments } from "../arguments.ts";
import { defineFrom } from "../define_flags.ts";
import { outputsOf, runAndDeliver } from "../running.ts";

export function main(args: Arguments): Promise<number> {
  const twice = args.has("twice");
  return runAndDeliver(
    args,
    outputsOf(args),
    (options) => preflightDefine(() => defineFrom(args), { ...options, twice }),
  );
}
