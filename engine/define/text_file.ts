// Named in full, for the reason that toml.ts gives.
// deno-lint-ignore no-import-prefix
import { getBOMEncoding } from "npm:@exodus/bytes@1.16.0/encoding-lite.js";
import { causeOf, Refusal } from "../support/refusal.ts";

/** Reads text as editors save it: UTF-8 with or without a BOM, or UTF-16 with one, and any line ending. */
export function readUserFile(path: string, what: string, ifAbsent: string): string {
  let bytes: Uint8Array;
  try {
    bytes = Deno.readFileSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) {
      throw new Refusal("define_invalid", `There is no ${what} at "${path}"`, ifAbsent);
    }
    const cause = causeOf(error);
    throw new Refusal(
      "define_invalid",
      `Cannot read the ${what} "${path}": ${cause}`,
      "Name a file that you may read.",
    );
  }
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split("\ufffd")[0].split("\n").length;
    throw new Refusal("define_invalid", `${path}:${line}: this line is not UTF-8`, `Save the ${what} as UTF-8.`);
  }
}

/** For telling what kind of file it is. Empty for anything but a readable, regular file of a sensible size. */
export function textIfReadable(path: string): string {
  try {
    const { isFile, size } = Deno.statSync(path);
    return isFile && size < 16 * 2 ** 20 ? readUserFile(path, "file", "") : "";
  } catch {
    return "";
  }
}
