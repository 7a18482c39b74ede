import { build, VERSION } from "../../engine/support/version.ts";
import { stdout } from "../support/terminal.ts";

export function main(): number {
  stdout.write(`sideeye ${VERSION}${build.remark ? ` (${build.remark})` : ""}\n`);
  return 0;
}
