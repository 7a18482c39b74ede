// Secrets that no vendor's rule knows. A patch with a match is refused, so ordinary source must not match.

export interface Secret {
  rule: string;
  start: number;
  end: number;
}

interface Pattern {
  rule: string;
  /** Its group `value` is what is taken out. */
  shape: RegExp;
  accepts?(value: string, name: string): boolean;
}

const PASSWORD_NAME = "pass(?:word|wd|phrase)|[_-]pwd|_pass";
const NAME = `(?<name>${PASSWORD_NAME}|secret|token|credentials?|(?:api|access|private|secret|auth)[_-]?key)`;
const IS = `\\\\?["']?[ \\t]{0,40}(?::=|=>|[:=])[ \\t]{0,40}`;
const BARE = `(?<value>[^\\s"'\`\\\\&,;()<>[\\]{}]{4,})`;

const isPassword = (name: string): boolean => new RegExp(PASSWORD_NAME, "i").test(name);
const isPlaceholder = (value: string): boolean =>
  /^[$%<[{*=]|\$[{(]|^(null|none|nil|true|false|undefined)$/i.test(value);
const isMixed = (value: string): boolean => /\d/.test(value) && /[a-z]/i.test(value);
/** Such as `self.utf8_name`, `Uint8Array` or `newPassword`. */
const isCode = (value: string): boolean =>
  /^[a-z_]+\d{0,2}([._][a-z_]+\d{0,2})+$|^[a-z]+\d{1,2}(Array|String)$/i.test(value) ||
  new RegExp(`^[a-z_]*${NAME}[a-z_]*\\d?:?$`, "i").test(value);
/** A lexer has tokens too, so only a password may be a plain word. */
const isLiteral = (value: string, name: string): boolean =>
  !isPlaceholder(value) &&
  (isPassword(name) || (value.length >= 8 && isMixed(value)) || /^(?=.*[a-z])(?=.*[A-Z])[\w+/=-]{24,}$/.test(value));

const LOGIN_FLAG = "-[uU]|--(?:proxy-)?user|--auth|--login";
/** Its password is no path, and its user no number, as they are for `rsync -u` and `docker run -u`. */
const LOGIN = /^(?!\d+:)[\w.@+-]*:(?![$%<{/]|\d+$|\S*\.\w{1,4}$)(?<password>.{4,})$/s;

const PATTERNS: Pattern[] = [
  {
    rule: "login",
    shape:
      /\bcurl\b[^\n]{0,500}?\s(?:-[a-zA-Z]{0,8}[uU]|--(?:proxy-)?user)[ =]?(?:\\?["'])?(?<value>(?<=["'])[^\n"'\\]{4,500}|[^\s"'\\]{4,500})/dg,
    accepts: (value) => value.includes(":") && !isPlaceholder(value.replace(/^[^:]*:(?!$)/, "")),
  },
  {
    // To other programs the flag may mean anything, so only what looks like a password counts.
    rule: "login",
    shape: new RegExp(`(?<![\\w-])(?:${LOGIN_FLAG})[ =]?["']?(?<value>[^\\s"'\\\\]{5,500})`, "dg"),
    accepts: (value) => isMixed(LOGIN.exec(value)?.groups?.password ?? ""),
  },
  {
    rule: "private-key",
    // One that was cut short runs to the end of the text.
    shape: /(?<value>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[^]*?(?:-----END [A-Z0-9 ]{1,40}-----|$))/dg,
    accepts: (value) => /[A-Za-z0-9+/]{20}/.test(value.slice(0, 300)),
  },
  {
    rule: "url-credentials",
    shape: /:\/\/[^\s/:@"']{0,200}:(?<value>[^\s/"']{1,500})@/dg,
    accepts: (value) => !isPlaceholder(value),
  },
  { rule: "url-credentials", shape: /:\/\/(?<value>[\w-]{20,500})@/dg },
  {
    rule: "bearer-token",
    shape: /\b(?:bearer|authorization["']?: *["']?(?:basic|token)) +(?<value>[\w.~+/-]{8,}=*)/dgi,
    accepts: (value) => !isCode(value) && (/[\d=]/.test(value) || value.length >= 20),
  },
  { rule: "bearer-token", shape: /(?<![\w-])(?<value>eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)/dg },
  {
    rule: "assignment",
    shape: new RegExp(`${NAME}${IS}\\\\?(?<quote>["'])(?<value>[^\\s),;][^\\n]{3,500}?)\\\\?\\k<quote>`, "dgi"),
    accepts: (value, name) => isLiteral(value, name) && !/["']|^password\W*$/i.test(value),
  },
  {
    // As in a shell line or a query. Before a bracket or a comma, a plain word is an argument of a call.
    rule: "assignment",
    shape: new RegExp(`${NAME}=${BARE}(?=[\\s"'\`\\\\&]|$)`, "dgi"),
    accepts: (value, name) => isLiteral(value, name) && !isCode(value),
  },
  {
    // As in YAML, an INI file or a sentence.
    rule: "assignment",
    shape: new RegExp(`(?:${NAME}(?:${IS}|(?<=--[\\w-]{1,40}) +))${BARE}(?=[\\s"'\`\\\\&,;)]|$)`, "dgi"),
    accepts: (value, name) => isLiteral(value, name) && value.length >= 6 && isMixed(value) && !isCode(value),
  },
];

export function secretsByPattern(text: string): Secret[] {
  return PATTERNS.flatMap(({ rule, shape, accepts }) =>
    [...text.matchAll(shape)].filter(({ groups }) => accepts?.(groups!.value, groups!.name) ?? true)
      .map(({ indices }) => ({ rule, start: indices!.groups!.value![0], end: indices!.groups!.value![1] }))
  );
}

/** The rule that finds a secret in a name and a value that are apart, as a flag and the next argument are. */
export function ruleOfPair(name: string, value: string): string | undefined {
  if (new RegExp(`^(?:${LOGIN_FLAG})$`).test(name) && LOGIN.test(value)) return "login";
  const isNamed = new RegExp(`${NAME}$`, "i").test(name);
  return isNamed && value.length >= 4 && value[0] !== "-" && isLiteral(value, name) ? "assignment" : undefined;
}
