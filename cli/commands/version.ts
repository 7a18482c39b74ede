import { VERSION } from "../../engine/version.ts";
import { stdout } from "../terminal.ts";

export function main(): number {
  stdout.write(`sideeye ${VERSION}\n`);
  return 0;
}
