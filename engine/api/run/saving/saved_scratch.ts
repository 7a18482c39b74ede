// The --scratch of a watched command, as a define spells it.
import { type Bytes, fromText, toText } from "../../../../ffi/bytes.ts";
import { globTest } from "../../../define/glob.ts";
import { literalPattern, patternBelow } from "../../../define/scratch.ts";
import { below, isWithin } from "../../../support/paths.ts";

/** `patterns` and `touched` start at the root, and the result at `directory`. */
export function scratchIn(directory: string, patterns: string[], touched: Iterable<Bytes>): string[] {
  const top = fromText(below("/", directory)), isScratch = globTest(patterns);
  const paths = [...touched].filter((path) => path !== top && isWithin(path, top) && isScratch(path))
    .map((path) => below(top, path));
  const moved = patterns.flatMap((pattern) => patternBelow(pattern, directory) ?? []);
  // A glob covers its own spelling, so that need not be listed beside it.
  const kept = moved.filter((pattern) => !moved.some((glob) => glob !== pattern && literalPattern(glob) === pattern));
  // A pattern that starts above the directory cannot move, so what it matched is named.
  const isKept = globTest(kept);
  return [...kept, ...paths.filter((path) => !isKept(path)).map((path) => literalPattern(toText(path)))];
}
