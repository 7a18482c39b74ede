// Reads parsed JSON in which any field may have any type.
import { parseJson } from "../../support/fallible.ts";

export type Fields = Readonly<Record<string, unknown>>;

const NOTHING: Fields = {};

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : NOTHING;
}

/** An empty id or name is as good as none. */
export function nameOf(value: unknown): string | undefined {
  return typeof value === "string" && value ? value : undefined;
}

export function integerOf(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? value as number : undefined;
}

/** Arguments are an object, JSON text, or text that a model failed to make JSON of. */
export function argumentsOf(value: unknown): unknown {
  if (typeof value !== "string") return value ?? undefined;
  return value ? parseJson(value) ?? value : undefined;
}

/** The text of a string, a block, or a list of either. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return textOfBlock(content);
  return content.length === 1 ? textOfBlock(content[0]) : content.map(textOfBlock).filter(Boolean).join("\n");
}

function textOfBlock(block: unknown): string {
  if (typeof block === "string") return block;
  const { type, text } = fieldsOf(block);
  return typeof text === "string" ? text : type === "image" || type === "input_image" ? "[image]" : "";
}
