// Globs as regular expressions. Node's `matchesGlob` is slow to load, absent from older runtimes, and hides dot files.

const CLASSES = new Map(Object.entries({
  alnum: "\\p{L}\\p{Nl}\\p{Nd}",
  alpha: "\\p{L}\\p{Nl}",
  ascii: "\\0-\\x7f",
  blank: "\\p{Zs}\\t",
  cntrl: "\\p{Cc}",
  digit: "\\p{Nd}",
  graph: "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}",
  lower: "\\p{Ll}",
  print: "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Zs}",
  punct: "\\p{P}",
  space: "\\p{Z}\\t-\\r",
  upper: "\\p{Lu}",
  word: "\\p{L}\\p{Nl}\\p{Nd}\\p{Pc}",
  xdigit: "A-Fa-f0-9",
}));

/** A set in brackets, whose first member may be `]`; or else one character. */
const TOKEN = /\[(?:[!^]|(?![!^]))(?:\[:[a-z]+:\]|[^/])(?:\[:[a-z]+:\]|[^\]/])*\]|./gsu;

/** Matches whole paths. A backslash is an ordinary character. */
export function regExpOfGlob(glob: string): RegExp {
  return new RegExp(`^(?:${withBracesExpanded(glob.match(TOKEN) ?? []).map(sourceOfPath).join("|")})$`, "su");
}

/** Braces with no partner, or with no comma between them, stand for themselves. */
function withBracesExpanded(tokens: string[]): string[][] {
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
  return [tokens];
}

function sourceOfPath(tokens: string[]): string {
  const names: string[][] = [[]];
  for (const token of tokens) {
    if (token !== "/") names.at(-1)!.push(token);
    else if (names.length === 1 || names.at(-1)!.length) names.push([]);
  }
  return names.map((name, index) => {
    const isLast = index === names.length - 1;
    if (name.join("") === "**") return isLast ? ".+" : "(?:[^/]+/)*";
    return name.filter((token, at) => token !== "*" || name[at - 1] !== "*").map(sourceOfToken).join("") +
      (isLast ? "" : "/");
  }).join("");
}

function sourceOfToken(token: string): string {
  if (token === "*") return "[^/]*";
  if (token === "?") return "[^/]";
  if (token === "[" || token[0] !== "[") return literal(token);
  const isNegated = token[1] === "!" || token[1] === "^";
  const members = token.slice(isNegated ? 2 : 1, -1).replace(
    /\[:([a-z]+):\]|(.)-(.)|./gsu,
    (whole, name?: string, from?: string, to?: string) => {
      if (!from || !to) return CLASSES.get(name ?? "") ?? literal(whole);
      return from.codePointAt(0)! <= to.codePointAt(0)! ? `${literal(from)}-${literal(to)}` : "";
    },
  );
  return members ? `(?!/)[${isNegated ? "^" : ""}${members}]` : "[]";
}

function literal(text: string): string {
  return Array.from(text, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`).join("");
}
