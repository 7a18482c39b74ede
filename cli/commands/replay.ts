import { replay } from "../../engine/replay.ts";
import type { Arguments } from "../arguments.ts";
import { outputsOf, runSession } from "../session.ts";

export function main(args: Arguments): Promise<number> {
  const own = { orExplore: args.has("or-explore"), leaveCrashState: args.has("leave-crash-state") };
  return runSession(args, outputsOf(args), (options) => replay(args.operands[0], { ...options, ...own }));
}
