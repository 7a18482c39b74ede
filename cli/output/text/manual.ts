// A part of the manual, from Markdown that has no links to text for a terminal.
import { languageNamed, titleOf } from "../../support/languages.ts";
import { type Look, paint, wrap } from "./rows.ts";

const WIDEST = 100;
const BLOCK = /^```(\w*)\n([^]*?)\n```$|(?:^.+\n?)+/gm;

export function renderManual(markdown: string, look: Look): string {
  const width = Math.max(Math.min((look.columns ?? 80) - 1, WIDEST), 30);
  const hanging = (lead: string, text: string): string =>
    wrap(withoutEmphasis(text).trim().replace(/\s+/g, " "), width - lead.length)
      .map((line, index) => (index ? " ".repeat(lead.length) : lead) + line).join("\n");
  const blocks = Array.from(markdown.matchAll(BLOCK), ([block, fence, code]) => {
    if (code !== undefined) {
      const language = languageNamed(fence), label = language ? `${paint(`${titleOf(language)}:`, "dim", look)}\n` : "";
      return label + code.replace(/^(?=.)/gm, "    ");
    }
    if (block.startsWith("#")) {
      const heading = block.replace(/^#+ /, "").trim();
      return `${paint(heading, "bold", look)}\n${"-".repeat(heading.length)}`;
    }
    if (block.startsWith("|")) return listOf(block).map(([lead, text]) => hanging(lead, text)).join("\n");
    if (!/^(-|\d+\.) /.test(block)) return hanging("", block);
    return block.split(/\n(?=(?:-|\d+\.) )/).map((item) => {
      const lead = item.slice(0, item.indexOf(" ") + 1);
      return hanging(lead, item.slice(lead.length));
    }).join("\n");
  });
  return `${blocks.join("\n\n")}\n`;
}

/** A table is too wide for a terminal, so each row becomes an item, with a line for each cell. */
function listOf(table: string): [lead: string, text: string][] {
  const [headers, , ...rows] = table.trim().split("\n").map((row) =>
    row.split(/(?<!\\)\|/).slice(1, -1).map((cell) => cell.trim().replaceAll("\\|", "|"))
  );
  return rows.flatMap((row) =>
    row.map((cell, at): [string, string] => [at ? "  " : "- ", headers[at] ? `${headers[at]}: ${cell}` : cell])
  );
}

function withoutEmphasis(text: string): string {
  return text.replace(/`[^`]*`|\*\*([^*]+)\*\*|\b_([^_]+)_\b/g, (whole, bold, italic) => bold ?? italic ?? whole);
}
