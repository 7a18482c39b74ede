// Globs as a shell reads them, except that a backslash is an ordinary character and a dot hides nothing.
// deno-lint-ignore-file no-import-prefix -- A project that imports mod.ts does not see this one's import map.
// @ts-types="npm:@types/picomatch@4.0.3/posix.d.ts"
import picomatch from "npm:picomatch@4.0.7/posix.js";
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { parentOf } from "../support/paths.ts";
import { isGlob, type ScratchTest, spellingTest } from "./scratch.ts";

/** In brackets, with any named classes such as `[:digit:]`. A `]` at its start is a member. */
const SET = String.raw`\[(?:[!^]\]|\[:[a-z]+:\]|[^/])(?:\[:[a-z]+:\]|[^\]/])*\]`;

/** One escaped character, a set, or what the library would read as more than a shell does. */
const SPECIAL = new RegExp(String.raw`\[([{}*?[])\]|${SET}|[\\().|+"]|\*+(?=\{)`, "g");

/** A set, or else one character. */
const TOKEN = new RegExp(`${SET}|.`, "gs");

export function globTest(patterns: readonly string[]): ScratchTest {
  // A glob also stands for its own spelling, as `pages/[id].js` is meant to.
  const isNamed = spellingTest(patterns), globs = patterns.filter(isGlob).flatMap(regExpsOfGlob);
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

/** A whole path matches where it matches any of them. */
function regExpsOfGlob(glob: string): RegExp[] {
  // Between braces, the library's `**` cannot stand for no directory.
  return (glob.includes("**") ? withBracesExpanded(glob.match(TOKEN)!) : [glob]).filter(Boolean).map(regExpOf);
}

/** Braces with no partner, or with no comma between them, stand for themselves. */
function withBracesExpanded(tokens: string[]): string[] {
  const open: number[][] = [];
  for (const [at, token] of tokens.entries()) {
    if (token === "{") open.push([at]);
    if (token === ",") open.at(-1)?.push(at);
    const marks = token === "}" ? open.pop() ?? [] : [];
    if (marks.length < 2) continue;
    const before = tokens.slice(0, marks[0]), after = tokens.slice(at + 1);
    return marks.flatMap((mark, index) =>
      withBracesExpanded([...before, ...tokens.slice(mark + 1, marks[index + 1] ?? at), ...after])
    );
  }
  return [tokens.join("")];
}

function regExpOf(glob: string): RegExp {
  const plain = glob.replace(SPECIAL, (whole, escaped?: string) => {
    if (whole === "\\") return "[\\\\]";
    if (whole[0] === "*") return "*";
    if (whole === ".") return "[.]";
    // A range or a class may have the slash in it, which no set matches.
    return whole[0] === "[" && !escaped ? `(?!/)${whole.replaceAll("\\", "\\\\")}` : `\\${escaped ?? whole}`;
  });
  return picomatch.makeRe(plain, {
    ...{ dot: true, nonegate: true, noextglob: true, posix: true, literalBrackets: false },
    ...{ strictSlashes: true, fastpaths: false, flags: "s" },
  });
}
