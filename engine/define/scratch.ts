// The patterns of `scratch`: paths and globs, each with all that lies below it.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { below, isWithin, parentOf, resolve } from "../support/paths.ts";

/** Braces alone make no glob, since stored defines hold them as parts of names. */
export function isGlob(pattern: string): boolean {
  return /[*?]|\[.+\]/.test(pattern);
}

/** Returns a test of whether a path, relative to the state, is scratch or lies in a directory that is. */
export function scratchTest(patterns: readonly string[]): (path: Bytes) => boolean {
  // A glob also stands for its own spelling, as `pages/[id].js` is meant to.
  const tops = patterns.map(fromText), isNamed = (path: Bytes): boolean => tops.some((top) => isWithin(path, top));
  const globs = patterns.filter(isGlob).map((glob) =>
    glob.replace(/[.\\()]|\[([{}])\]/g, (whole, brace) => masked(brace ?? whole))
  );
  if (!globs.length) return isNamed;
  // Not imported, since it is slow to load and few defines have a glob.
  const { matchesGlob } = globalThis.process.getBuiltinModule("node:path");
  const known = new Map<Bytes, boolean>([["", false]]);
  const isMatched = (path: Bytes): boolean => {
    if (!known.has(path)) {
      const name = toText(path).replace(/[.\\(){}]/g, masked);
      known.set(path, isMatched(parentOf(path)) || globs.some((glob) => matchesGlob(name, glob)));
    }
    return known.get(path)!;
  };
  return (path) => isNamed(path) || isMatched(path);
}

/**
 * A private-use character in place of one that `matchesGlob` gives a meaning, and has no option for: it hides names
 * that start with a dot, takes a backslash for a slash, and expands braces even between brackets.
 */
function masked(character: string): string {
  return String.fromCharCode(0xf700 + character.charCodeAt(0));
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
