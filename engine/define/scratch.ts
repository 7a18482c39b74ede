// The patterns of `scratch`: paths and globs, each with all that lies below it.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { below, isWithin, parentOf, resolve } from "../support/paths.ts";
import { regExpsOfGlob } from "./glob.ts";

/** Braces alone make no glob, since stored defines hold them as parts of names. */
export function isGlob(pattern: string): boolean {
  return /[*?]|\[.+\]/.test(pattern);
}

/** Returns a test of whether a path, relative to the state, is scratch or lies in a directory that is. */
export function scratchTest(patterns: readonly string[]): (path: Bytes) => boolean {
  // A glob also stands for its own spelling, as `pages/[id].js` is meant to.
  const tops = patterns.map(fromText), isNamed = (path: Bytes): boolean => tops.some((top) => isWithin(path, top));
  const globs = patterns.filter(isGlob).flatMap(regExpsOfGlob);
  if (!globs.length) return isNamed;
  const known = new Map<Bytes, boolean>([["", false]]);
  const isMatched = (path: Bytes): boolean => {
    if (!known.has(path)) {
      const name = toText(path);
      known.set(path, isMatched(parentOf(path)) || globs.some((glob) => glob.test(name)));
    }
    return known.get(path)!;
  };
  return (path) => isNamed(path) || isMatched(path);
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
