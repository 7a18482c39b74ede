// What the manual says of each pattern, for those who have the program and not its docs.
import { FAULT_PATTERNS, POWER_PATTERNS } from "../../engine/faults/model/patterns.ts";
import { PATTERNS } from "../../engine/report/advice.ts";
import type { Exhibit } from "../../engine/report/schema.ts";
import { type Language, LANGUAGES, titleOf } from "./languages.ts";
import { MANUAL_PAGES, readPackedFile } from "./packed_files.ts";
import { slugOf } from "./words.ts";

export const ALL_PATTERNS = [...PATTERNS, ...FAULT_PATTERNS, ...POWER_PATTERNS];

const CODE_BLOCK = /^```(\w+)\n[^]*?^```\n\n?/gm;
/** A link to a section of the patterns' page, or a comment that says from which one a function comes. */
const REFERENCE = /\]\((?:\.\.\/patterns\.md)?#([\w-]+)\)|From "([\w -]+)"/g;
const CODE_BLOCK_OR_LINK = /^```[^]*?^```$|\[([^\]]+)\]\(([^)\s]*)\)/gm;

/** Markdown with no links: the pattern's section, and then each section whose code it needs. */
export async function recipeFor(pattern: Exhibit["pattern"], language?: Language): Promise<string> {
  const all = await readSections(), hasCode = (slug: string): boolean => all.get(slug)?.includes("```c\n") ?? false;
  const slugs = new Set([slugOf(pattern)]), sections: string[] = [];
  for (const slug of slugs) {
    const section = language ? onlyIn(language, all.get(slug)!) : all.get(slug)!;
    sections.push(section);
    const named = Array.from(section.matchAll(REFERENCE), ([, linked, quoted]) => linked ?? slugOf(quoted));
    // Every recipe is built on the two functions of the last.
    for (const other of [...named, ...hasCode(slug) ? ["atomic-replace"] : []]) if (hasCode(other)) slugs.add(other);
  }
  return sections.join("").replace(CODE_BLOCK_OR_LINK, (whole, text?: string, target = "") => {
    if (text === undefined) return whole;
    const slug = target.split("#")[1];
    return slugs.has(slug) && text.startsWith("`") ? `${text} (under "${headingOf(all.get(slug)!)}")` : text;
  });
}

/** Without the other languages' code blocks and rows of tables. */
function onlyIn(language: Language, section: string): string {
  const others: Language[] = LANGUAGES.filter((other) => other !== language);
  return section.replace(CODE_BLOCK, (block, own) => others.includes(own) ? "" : block)
    .replace(new RegExp(`^\\| (${others.map(titleOf).join("|")}) \\|.*\\n`, "gm"), "");
}

function headingOf(section: string): string {
  return section.slice("## ".length, section.indexOf("\n"));
}

async function readSections(): Promise<Map<string, string>> {
  const pages = await Promise.all(MANUAL_PAGES.map(readPackedFile));
  const sections = pages.flatMap((page) => `${page}\n`.split(/^(?=## )/m).slice(1));
  return new Map(sections.map((section) => [slugOf(headingOf(section)), section]));
}
