import { nearest } from "../../engine/support/words.ts";
import { type Arguments, UsageError } from "../arguments/arguments.ts";
import { FORMATS } from "../arguments/grammar.ts";
import { readPackedFile, schemaFile } from "../support/packed_files.ts";
import { stdout } from "../support/terminal.ts";

export async function main({ operands: [wanted] }: Arguments): Promise<number> {
  const format = FORMATS.find((name) => name === wanted);
  if (!format) {
    throw new UsageError(
      `There are schemas for ${FORMATS.join(", ")}, not "${wanted}"`,
      `Did you mean "${nearest(wanted, FORMATS)}"?`,
    );
  }
  stdout.write(await readPackedFile(schemaFile(format)));
  return 0;
}
