// The Sideeye inside a repair's sandbox.
import { probe } from "../../../engine/shadow/repair/probe.ts";
import { stdout } from "../../support/terminal.ts";

export async function main(requestPath: string): Promise<number> {
  stdout.write(JSON.stringify(await probe(JSON.parse(Deno.readTextFileSync(requestPath)))));
  return 0;
}
