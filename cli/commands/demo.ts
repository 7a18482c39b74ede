import { makeDemo } from "../../engine/api/demo.ts";
import { explore } from "../../engine/api/explore.ts";
import type { Arguments } from "../arguments/arguments.ts";
import { outputsOf, runAndDeliver } from "./shared/running.ts";
import { escapeControls } from "../support/escape.ts";

export async function main(args: Arguments): Promise<number> {
  const outputs = outputsOf(args), directory = await makeDemo();
  const status = await runAndDeliver(args, outputs, (options) => explore(`${directory}/sideeye.toml`, options));
  outputs.text.write(
    `\nThe demo's program, its source and its sideeye.toml are kept in ${escapeControls(directory)}\n`,
  );
  return status;
}
