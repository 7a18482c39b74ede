// What the manual says of each pattern, for those who have the program and not its docs.
import { FAULT_PATTERNS, POWER_PATTERNS } from "../../engine/faults/model/patterns.ts";
import { PATTERNS } from "../../engine/report/advice.ts";
import type { Exhibit } from "../../engine/report/schema.ts";
import { unpackText } from "../../engine/support/packed_modules.ts";
import { embeddedManual, MANUAL_PAGES } from "./manual_pages.ts";

export const ALL_PATTERNS = [...PATTERNS, ...FAULT_PATTERNS, ...POWER_PATTERNS];

/** As the manual's code blocks name them, each with the endings of its source files. */
const SOURCE_FILES = {
  c: /\.(c|h|cc|cpp|cxx|hpp)$/,
  go: /\.go$/,
  rust: /\.rs$/,
  python: /\.py$/,
  js: /\.[cm]?[jt]sx?$/,
  sh: /\.(ba)?sh$/,
};

export type Language = keyof typeof SOURCE_FILES;
export const LANGUAGES = Object.keys(SOURCE_FILES) as Language[];

export function languageOf(file: string | undefined): Language | undefined {
  return LANGUAGES.find((language) => SOURCE_FILES[language].test(file ?? ""));
}

export function slugOf(heading: string): string {
  return heading.toLowerCase().replaceAll(" ", "-");
}

/** Markdown: the pattern's section, and then each section with code that it leads to. */
export async function recipeFor(pattern: Exhibit["pattern"], language?: Language): Promise<string> {
  const sections = await readSections(), slugs = new Set([slugOf(pattern)]);
  for (const slug of slugs) {
    for (const [, linked] of sections.get(slug)!.matchAll(/\]\((?:\.\.\/patterns\.md)?#([\w-]+)\)/g)) {
      if (sections.get(linked)?.includes("```c\n")) slugs.add(linked);
    }
    // Every recipe is built on its two functions.
    if (sections.get(slug)!.includes("```c\n")) slugs.add("atomic-replace");
  }
  return Array.from(slugs, (slug) => sections.get(slug)!).join("")
    .replace(/^```(\w+)\n[^]*?^```\n\n?/gm, (block, own) => !language || own === language ? block : "");
}

async function readSections(): Promise<Map<string, string>> {
  const pages = await Promise.all(MANUAL_PAGES.map(async (path) => {
    const packed = embeddedManual[path];
    return await (packed ? unpackText(packed) : (await fetch(new URL(`../../${path}`, import.meta.url))).text());
  }));
  const sections = pages.flatMap((page) => `${page}\n`.split(/^(?=## )/m).slice(1));
  return new Map(sections.map((section) => [slugOf(section.slice("## ".length, section.indexOf("\n"))), section]));
}
