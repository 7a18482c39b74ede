// The patterns of `scratch`: paths and globs, each with all that lies below it.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { below, isWithin, resolve } from "../support/paths.ts";

/** Braces alone make no glob, since stored defines hold them as parts of names. */
export function isGlob(pattern: string): boolean {
  return /[*?]|\[.+\]/.test(pattern);
}

/** Whether a path, relative to the state, is scratch or lies in a directory that is. */
export type ScratchTest = (path: Bytes) => boolean;

/** The library for globs is slow to load, and few defines have one. */
export async function scratchTest(patterns: readonly string[]): Promise<ScratchTest> {
  return patterns.some(isGlob) ? (await import("./glob.ts")).globTest(patterns) : spellingTest(patterns);
}

/** Takes each pattern as a plain path. */
export function spellingTest(patterns: readonly string[]): ScratchTest {
  const tops = patterns.map(fromText);
  return (path) => tops.some((top) => isWithin(path, top));
}

/** The pattern that matches just this path. */
export function literalPattern(path: string): string {
  return isGlob(path) ? escaped(path) : path;
}

function escaped(path: string): string {
  return path.replace(/[*?[{}]/g, "[$&]");
}

/** Patterns from the root, without its slash, for one that is absolute or starts at `directory`. */
export function patternsFromRoot(pattern: string, directory: string): string[] {
  const own = isWithin(pattern, directory) ? below(directory, pattern) : pattern;
  const glob = isGlob(own) ? [resolve(escaped(directory), own)] : [];
  return [...glob, literalPattern(resolve(directory, own))].map((path) => below("/", path));
}

/** A pattern from the root, as one that starts at `directory`. Undefined where it does not lie below that. */
export function patternBelow(pattern: string, directory: string): string | undefined {
  const top = below("/", isGlob(pattern) ? escaped(directory) : directory);
  return isWithin(pattern, top) && below(top, pattern) || undefined;
}
