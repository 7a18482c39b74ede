import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { isWithin } from "../support/paths.ts";

/** Returns a test of whether a path, relative to the state, is scratch or lies in a directory that is. */
export function scratchTest(patterns: readonly string[]): (path: Bytes) => boolean {
  const tops = patterns.map(fromText);
  return (path) => tops.some((top) => isWithin(path, top));
}
