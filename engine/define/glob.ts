// Globs as a shell reads them, except that a backslash is an ordinary character and a dot hides nothing.
// deno-lint-ignore-file no-import-prefix -- A project that imports mod.ts does not see this one's import map.
// @ts-types="npm:@types/picomatch@4.0.3/posix.d.ts"
import picomatch from "npm:picomatch@4.0.7/posix.js";

/** One escaped character, a set, or what the library would read as more than a shell does. */
const SPECIAL = /\[([{}*?[])\]|\[[^/][^\]/]*\]|[\\().|+"]|\*+(?=\{)/g;

/** Matches whole paths. */
export function regExpOfGlob(glob: string): RegExp {
  const plain = glob.replace(SPECIAL, (whole, escaped?: string) => {
    if (whole === "\\") return "[\\\\]";
    if (whole[0] === "*") return "*";
    if (whole === ".") return "[.]";
    return whole[0] === "[" && !escaped ? whole : `\\${escaped ?? whole}`;
  });
  return picomatch.makeRe(plain, {
    ...{ dot: true, nonegate: true, posix: true, literalBrackets: false },
    ...{ strictSlashes: true, fastpaths: false, flags: "s" },
  });
}
