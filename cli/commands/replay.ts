import { casePath } from "../../engine/report/cases/load.ts";
import { replay, type ReplayOptions } from "../../engine/api/replay.ts";
import { CASES } from "../../engine/api/suite/case_members.ts";
import type { Arguments } from "../arguments/arguments.ts";
import { runEach } from "./shared/each.ts";

export function main(args: Arguments): Promise<number> {
  const own = {
    faults: args.all("fault") as ReplayOptions["faults"],
    orExplore: args.has("or-explore"),
    leaveCrashState: args.has("leave-crash-state"),
  };
  const paths = args.operands.map((reference) => casePath(reference, args.one("work")));
  return runEach(args, paths, CASES, (path, options) => replay(path, { ...options, ...own }));
}
