// Takes secrets out of whatever is about to be stored, or shown to a command.
import { loadPacked } from "../../support/packed_modules.ts";
import { REDACTED } from "../../support/redacted.ts";
import { ruleOfPair, type Secret, secretsByPattern } from "./secret_patterns.ts";

type Secretlint = typeof import("./secretlint.ts");

const SECRET_NAME = /PASS(WORD|WD|PHRASE)|SECRET|CREDENTIAL|(TOKEN|APIKEY)(_|$)|(^|_)(KEY|PASS|AUTH|PAT|DSN)$|_PWD$/i;
/** It says where a secret is. */
const POINTER_NAME = /_(FILE|PATH|DIR|SOCK)$/i;
/** Handed to agents as a matter of course, and their values are in every path. */
const PLAIN_NAME = /^(PATH|HOME|PWD|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+)$/;
const SHORTEST_VALUE = 6;

let secretlint: Promise<Secretlint> | undefined;

/**
 * Redacts every string at any depth, in a copy. `found` names the rules that matched, and never a secret.
 *
 * @param secretNames Variables whose values are secrets, whatever they are called.
 * @param env A define's variables, whose values are secrets by the same rule as this process's own.
 */
export async function redactJson<T>(
  value: T,
  secretNames: string[],
  env: Record<string, string> = {},
): Promise<{ value: T; found: string[] }> {
  const literals = secretValues(secretNames, env), found = new Set<string>(), known = new Map<string, string>();
  const cleanText = async (text: string): Promise<string> => {
    if (text.length < SHORTEST_VALUE) return text;
    if (!known.has(text)) {
      const secrets = await secretsIn(text, literals);
      for (const { rule } of secrets) found.add(rule);
      known.set(text, without(secrets, text));
    }
    return known.get(text)!;
  };
  const clean = async (inner: unknown, name = ""): Promise<unknown> => {
    if (typeof inner === "string") {
      // A made-up password may well be "sideeye", and the document must still open.
      if (name === "schema" && /^sideeye\/[a-z-]+$/.test(inner)) return inner;
      const rule = name && ruleOfPair(name, inner);
      return rule ? (found.add(rule), REDACTED) : await cleanText(inner);
    }
    if (!inner || typeof inner !== "object") return inner;
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(inner)) {
      entries.push([await cleanText(key), await clean(item, Array.isArray(inner) ? flagIn(inner[+key - 1]) : key)]);
    }
    return Array.isArray(inner) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  };
  return { value: await clean(value) as T, found: [...found].sort() };
}

function flagIn(word: unknown): string {
  return typeof word === "string" && /^--?[\w-]+$/.test(word) ? word : "";
}

function secretValues(secretNames: string[], env: Record<string, string>): string[] {
  const isSecret = (name: string): boolean =>
    !PLAIN_NAME.test(name) && (secretNames.includes(name) || (SECRET_NAME.test(name) && !POINTER_NAME.test(name)));
  // A path in the state says where a secret is.
  const ofDefine = Object.entries(env).filter(([, value]) => !value.startsWith("{state}"));
  const values = [...Object.entries(Deno.env.toObject()), ...ofDefine].flatMap(([name, value]) =>
    isSecret(name) ? value.trim() : []
  );
  return [...new Set(values.filter(({ length }) => length >= SHORTEST_VALUE).flatMap(spellingsOf))];
}

function spellingsOf(value: string): string[] {
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)];
}

async function secretsIn(text: string, literals: string[]): Promise<Secret[]> {
  const { lint } = await (secretlint ??= loadPacked<Secretlint>("engine/shadow/redact/secretlint.ts"));
  const secrets = [...await lint(text), ...secretsByPattern(text)];
  for (const literal of literals) {
    for (let start = text.indexOf(literal); start >= 0; start = text.indexOf(literal, start + 1)) {
      secrets.push({ rule: "environment", start, end: start + literal.length });
    }
  }
  return secrets;
}

/** Secrets that overlap become one. */
function without(secrets: Secret[], text: string): string {
  let clean = "", done = 0;
  for (const { start, end } of secrets.toSorted((a, b) => a.start - b.start)) {
    if (start >= done) clean += text.slice(done, start) + REDACTED;
    done = Math.max(done, end);
  }
  return clean + text.slice(done);
}
