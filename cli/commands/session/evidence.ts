import type { Platform } from "../../../engine/session/model/entry.ts";
import { readEvidence } from "../../../engine/session/evidence.ts";
import type { Arguments } from "../../arguments/arguments.ts";
import { harmlessJson } from "../../output/session/json.ts";
import { stdout } from "../../support/terminal.ts";

export async function main(args: Arguments): Promise<number> {
  const evidence = await readEvidence(args.operands[0], {
    sha256: args.one("sha256")!,
    line: args.number("line")!,
    platform: args.one("platform") as Platform | undefined,
    offset: args.number("offset"),
    maxBytes: args.number("max-bytes"),
  });
  stdout.write(`${harmlessJson(evidence)}\n`);
  return 0;
}
