// HTML in which every string stays text, unless it is wrapped as Markup.
import { shortened } from "../../../engine/support/words.ts";
import { escapeControls } from "../../support/escape.ts";
import { LONGEST_LINE } from "../text/rows.ts";

export class Markup {
  constructor(readonly source: string) {}
}

/** False and undefined stand for nothing, so that a condition can guard a piece. */
export type Piece = Markup | string | number | false | undefined | Piece[];

export function html(literals: TemplateStringsArray, ...pieces: Piece[]): Markup {
  return new Markup(literals.map((literal, index) => literal + sourceOf(pieces[index])).join(""));
}

/** Data for the page's script. With no "<" in it, nothing can end the element or open a comment. */
export function jsonElement(id: string, data: unknown): Markup {
  return new Markup(
    `<script type="application/json" id="${id}">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>`,
  );
}

function sourceOf(piece: Piece): string {
  if (piece === undefined || piece === false) return "";
  if (piece instanceof Markup) return piece.source;
  if (Array.isArray(piece)) return piece.map(sourceOf).join("");
  return escapeControls(shortened(String(piece), LONGEST_LINE)).replace(
    /[&<>"']/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
}
