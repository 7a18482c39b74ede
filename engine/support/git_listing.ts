// Asks git about a user's project, where there may be neither.
import { type Bytes, fromArray } from "../../ffi/bytes.ts";

/** The records that git prints, each ended by `end`. Undefined where git is missing or fails. */
export function gitListing(directory: string, args: string[], end = "\0"): Bytes[] | undefined {
  try {
    const { success, stdout } = new Deno.Command("git", { args, cwd: directory, stdin: "null" }).outputSync();
    return success ? fromArray(stdout).split(end).filter(Boolean) : undefined;
  } catch {
    return undefined;
  }
}
