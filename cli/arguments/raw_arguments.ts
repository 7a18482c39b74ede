import { fromArray, toExactText } from "../../ffi/bytes.ts";

/** Deno replaces bytes that are not UTF-8. A real command must get its last `words` exactly as they were typed. */
export function exactly(words: string[]): string[] {
  if (!words.some((word) => word.includes("\ufffd"))) return words;
  return fromArray(Deno.readFileSync("/proc/self/cmdline")).split("\0").slice(-1 - words.length, -1).map(toExactText);
}
