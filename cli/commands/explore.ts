import { exploreDefine } from "../../engine/explore.ts";
import type { Arguments } from "../arguments.ts";
import { defineFrom } from "../define_flags.ts";
import { outputsOf, runSession } from "../session.ts";

export function main(args: Arguments): Promise<number> {
  return runSession(args, outputsOf(args), (options) => exploreDefine(() => defineFrom(args), options));
}
