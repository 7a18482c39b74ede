import { slicerOf } from "../../../engine/session/report_lists.ts";

/** Few enough that a piece is a small string, which is cheap to collect. */
const ITEMS_PER_PIECE = 64;

/** The text of `JSON.stringify`, in pieces, so that a large report is never in memory whole. No field is undefined. */
export function* jsonPieces(value: unknown): Generator<string> {
  if (Array.isArray(value)) yield* listPieces((start, end) => value.slice(start, end));
  else if (value && typeof value === "object" && Object.keys(value).length) {
    for (const [index, key] of Object.keys(value).entries()) {
      yield `${index ? "," : "{"}${JSON.stringify(key)}:`;
      const slice = slicerOf(value, key);
      yield* slice ? listPieces(slice) : jsonPieces((value as Record<string, unknown>)[key]);
    }
    yield "}";
  } else yield JSON.stringify(value);
}

function* listPieces(slice: (start: number, end: number) => unknown[]): Generator<string> {
  yield "[";
  for (let start = 0, items; (items = slice(start, start + ITEMS_PER_PIECE)).length; start += ITEMS_PER_PIECE) {
    if (start) yield ",";
    yield JSON.stringify(items).slice(1, -1);
  }
  yield "]";
}

/** JSON leaves alone some characters that a terminal or a CI runner obeys. Escaped, they parse to the same text. */
export function harmlessJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]|#(?=#\[)/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
