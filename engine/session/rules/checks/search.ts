// Whether a `grep` would let a line through. Its pattern is from the log, so it is read and never run.
import { operandsOf, setOf } from "../shell/words.ts";

const VALUED = setOf("-A -B -C");
/** What lies between the bars that are in no group. */
const BRANCH = /(?:\([^()]*\)|[^|])+/g, ONE_GROUP = /^([^()|]*)\(([^()]*)\)([^()|]*)$/;

/** False where there is any doubt. `words` are the search's arguments. */
export function keepsLine(words: string[], line: string): boolean {
  const has = (letter: string): boolean => words.some((word) => /^-[a-zA-Z]+$/.test(word) && word.includes(letter));
  const folded = (text: string): string => has("i") ? text.toUpperCase() : text;
  const alternatives = operandsOf(words, VALUED).flatMap(alternativesIn);
  const isFound = (text: string): boolean =>
    text[0] === "^" ? folded(line).startsWith(folded(text.slice(1))) : folded(line).includes(folded(text));
  if (!has("v")) return !has("w") && alternatives.some(isFound);
  // The line is only a sample, so the pattern must be plain words that have nothing to do with failure.
  return alternatives.every((text) =>
    /^\^\$$|^\^?\??[a-z =:_-]*$/i.test(text) && !/fail|error/i.test(text) && !isFound(text)
  );
}

function alternativesIn(pattern: string): string[] {
  return (pattern.replace(/\\([|()?])/g, "$1").match(BRANCH) ?? [""]).flatMap((branch) => {
    const [, before, inner, after] = ONE_GROUP.exec(branch) ?? [];
    return inner?.split("|").map((text) => before + text + after) ?? branch;
  });
}
