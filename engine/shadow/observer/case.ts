// A case as the store keeps it: fit for the top of any copy of the repository, and with nothing that a program printed.
import type { Define } from "../../define/define.ts";
import { caseVersionOf } from "../../report/cases/versions.ts";
import { type Case, caseSchema, type StoredDefine } from "../../report/cases/schema.ts";
import { spellDefine } from "../../report/cases/stored_define.ts";
import type { Exhibit } from "../../report/schema.ts";
import { baseName, below, dirname, isWithin, join, relative, resolve } from "../../support/paths.ts";
import { realPath } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Card } from "../store/cards.ts";
import type { Store } from "../store/store.ts";

/** Relative to `top` where it is inside, also by way of a symlink to the checkout. */
export function placeIn(top: string, path: string): string {
  const spelling = isWithin(path, top) ? path : join(realPath(dirname(path)), baseName(path));
  if (isWithin(spelling, top)) return `./${below(top, spelling)}`;
  return realPath(path) === top ? "./" : path;
}

/** Replaces `path` wherever it is a whole path, or the start of one, in `text`. */
export function replacePath(text: string, path: string, replacement: string): string {
  const literal = path.replace(/[^\w/]/g, "\\$&");
  return text.replace(new RegExp(`(?<![\\w.-])${literal}(?![\\w.-])`, "g"), () => replacement);
}

export function portableDefine(define: Define, top: string): StoredDefine {
  const place = (path: string): string => placeIn(top, path);
  const cwd = place(define.cwd), wayToTop = cwd.startsWith("/") ? top : relative(resolve(top, cwd), top) || ".";
  const argvOf = (argv: string[]): StoredDefine["operation"] =>
    argv.map((word, index) => {
      // Within an argument there is no telling a path from the rest, so it is spelt from where the command runs.
      if (!word.startsWith("/") || resolve(word) !== word) return replacePath(word, top, wayToTop);
      const path = place(word);
      return index && path !== word ? { path } : path;
    });
  const env = Object.entries(define.env)
    .map(([name, value]) => [name, replacePath(replacePath(value, define.state, "{state}"), top, wayToTop)]);
  return spellDefine({ ...define, env: Object.fromEntries(env) }, place, argvOf);
}

export function portableCase(saved: Case, define: Define, top: string): Case {
  const withoutCheckout = (key: string, value: unknown): unknown =>
    typeof value === "string" && /^(path|to|file|module|process)$/.test(key) && isWithin(value, top)
      ? `./${below(top, value)}`
      : value;
  const quiet: Case = JSON.parse(JSON.stringify({ ...saved, exhibit: withoutOutput(saved.exhibit) }, withoutCheckout));
  const portable = portableDefine(saved.fault === "race" ? define : { ...define, rival: undefined }, top);
  return { ...quiet, case_version: caseVersionOf(portable, saved, saved.violation), define: portable };
}

function withoutOutput(exhibit: Exhibit): Exhibit {
  const { violation, observed, recovery, reaction, rival_reaction } = exhibit;
  return {
    ...exhibit,
    observed: ["checker", "stuck", "hang"].includes(violation) ? observed.replace(/: [^]*/, ".") : observed,
    check_last_line: undefined,
    reaction: reaction && { ...reaction, last_line: undefined },
    rival_reaction: rival_reaction && { ...rival_reaction, last_line: undefined },
    recovery: recovery && { ...recovery, detail: "" },
  };
}

/** Its paths are relative to the top of the repository. Throws where the card has none. */
export async function caseOfCard(store: Store, { id, basis }: Card): Promise<Case> {
  const text = await store.blob(basis.blobs?.case), saved = text && caseSchema.safeParse(JSON.parse(text)).data;
  // --depth 2 may have found what the first crash already shows, and the card is for that alone.
  if (saved) return { ...saved, depth: saved.exhibit.second_crash && 2 };
  const fault = basis.blobs?.case
    ? `The case of card ${id} is missing or has been changed`
    : `Card ${id} has no case, so there is nothing to reproduce`;
  const nextStep = 'Explore again in mode observe, or give a saved case to "sideeye shadow capture --case FILE".';
  throw new Refusal("define_invalid", fault, nextStep);
}
