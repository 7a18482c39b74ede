// The shape of all text output: a headline, then short labelled rows.
import { shortened } from "../../../engine/support/words.ts";
import type { Stream } from "../../support/terminal.ts";
import { escapeControls } from "../../support/escape.ts";

export type Look = Pick<Stream, "hasColour" | "columns">;

const STYLES = { red: "1;31", green: "1;32", yellow: "1;33", bold: "1", dim: "2" };
export type Style = keyof typeof STYLES;

export interface Line {
  text: string;
  style?: Style;
  /** Whether the style is for the first word alone. */
  stylesFirstWord?: boolean;
  /** A command, a path or a table line, which wrapping would spoil. */
  isLiteral?: boolean;
}

/** A row with no lines is left out. */
export type Row = [label: string, ...lines: (string | Line | undefined | false)[]];

/** In characters. A longer line loses its middle, since a path in it can be 128 KiB long. */
export const LONGEST_LINE = 4096;
const LABEL_WIDTH = 12, INDENT = 2;

export function literal(text: string, style?: Style): Line {
  return { text, style, isLiteral: true };
}

export function paint(text: string, style: Style | undefined, look: Look): string {
  return style && look.hasColour ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
}

/** All text is escaped here, so callers pass it as it is. */
export function renderRows(headline: [word: string, style: Style, rest: string], rows: Row[], look: Look): string {
  const width = look.columns ? Math.max(look.columns - LABEL_WIDTH - INDENT - 1, 30) : Infinity;
  const body = rows.flatMap(([label, ...lines]) =>
    lines.map((line) => line && withinBound(line)).flatMap((line) => {
      if (!line) return [];
      const { text, style, stylesFirstWord, isLiteral } = typeof line === "string" ? { text: line } as Line : line;
      return (isLiteral ? [escapeControls(text)] : wrap(escapeControls(text), width)).map((piece, index) =>
        !stylesFirstWord
          ? paint(piece, style, look)
          : index
          ? piece
          : piece.replace(/^\S+/, (word) => paint(word, style, look))
      );
    }).map((text, index) =>
      " ".repeat(INDENT) + (index ? " ".repeat(LABEL_WIDTH) : paint(label.padEnd(LABEL_WIDTH), "dim", look)) + text
    )
  );
  const [word, style, rest] = headline;
  const text = [`${paint(escapeControls(word), style, look)}  ${escapeControls(rest)}`.trimEnd(), ...body].join("\n");
  return `${withoutRunnerCommands(text)}\n`;
}

function withinBound(line: string | Line): string | Line {
  return typeof line === "string"
    ? shortened(line, LONGEST_LINE)
    : { ...line, text: shortened(line.text, LONGEST_LINE) };
}

/** A GitHub Actions runner obeys a line that starts with "::", or holds "##[". */
function withoutRunnerCommands(text: string): string {
  return text.replace(/^([^\S\n]*):(?=:)/gm, "$1\\x3a").replaceAll("##[", "#\\x23[");
}

/** A message's lines: the engine starts each quoted line of output with a bar. */
export function messageLines(message: string): Line[] {
  const [first, ...quoted] = message.split("\n  | ");
  return [{ text: first }, ...quoted.map((line) => literal(`| ${line}`))];
}

export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    if (lines.length && lines.at(-1)!.length + 1 + word.length <= width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}
