import { FAULT_PATTERNS, POWER_PATTERNS } from "../../engine/faults/model/patterns.ts";
import { PATTERNS } from "../../engine/report/advice.ts";
import type { Exhibit } from "../../engine/report/schema.ts";
import { nearest } from "../../engine/support/words.ts";
import { type Arguments, UsageError } from "../arguments/arguments.ts";
import { renderManual } from "../output/text/manual.ts";
import { type Language, languageNamed, LANGUAGES } from "../support/languages.ts";
import { ALL_PATTERNS, recipeFor } from "../support/recipes.ts";
import { stdout } from "../support/terminal.ts";
import { slugOf } from "../support/words.ts";

const GROUPS = {
  "Shown by a kill": PATTERNS,
  "Shown by a full disk, an I/O error, a signal or a race (--fault)": FAULT_PATTERNS,
  "Shown by a power cut (--power-loss)": POWER_PATTERNS,
};
const CHOICES = LANGUAGES.join(", ");

export async function main(args: Arguments): Promise<number> {
  const language = chosenLanguage(args.one("lang"));
  if (!args.operands.length) return stdout.write(listing()), 0;
  const text = renderManual(await recipeFor(patternNamed(args.operands.join(" ")), language), stdout);
  stdout.write(language ? text : `${text}\nFor one language, add --lang with one of ${CHOICES}.\n`);
  return 0;
}

function listing(): string {
  const groups = Object.entries(GROUPS).map(([title, patterns]) => [`${title}:`, ...patterns.map(slugOf)].join("\n  "));
  return `${groups.join("\n\n")}\n\nFor the mistake and its fix: sideeye explain PATTERN [--lang ${
    LANGUAGES.join("|")
  }]\n`;
}

function chosenLanguage(word: string | undefined): Language | undefined {
  const language = word === undefined ? undefined : languageNamed(word);
  if (language || word === undefined) return language;
  throw new UsageError(`There are recipes for ${CHOICES}, not "${word}"`, "Name one of those, or leave --lang out.");
}

function patternNamed(name: string): Exhibit["pattern"] {
  const wanted = slugOf(name.trim().replace(/[\s_-]+/g, " "));
  const pattern = ALL_PATTERNS.find((pattern) => slugOf(pattern) === wanted);
  if (pattern) return pattern;
  const slugs = ALL_PATTERNS.map(slugOf), holding = slugs.filter((slug) => wanted.length > 2 && slug.includes(wanted));
  const near = (holding.length ? holding : [nearest(wanted, slugs)]).map((slug) => `"${slug}"`).join(" or ");
  throw new UsageError(`There is no pattern "${name}"`, `Did you mean ${near}? "sideeye explain" lists them all.`);
}
