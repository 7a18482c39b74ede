// Named in full, here alone, because a project that imports mod.ts does not see this one's import map.
// deno-lint-ignore no-import-prefix
import { parse, TomlError } from "npm:smol-toml@1.9.1";
import { Refusal } from "../support/refusal.ts";

export function parseToml(text: string, path: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const line = text.split("\n")[error.line - 1] ?? "", key = /^\s*([\w."'-]+)\s*[=:]/.exec(line)?.[1];
    const cause = error.message.split("\n")[0].replace(/^Invalid TOML document: /, "");
    throw new Refusal(
      "define_invalid",
      `${path}:${error.line}: not valid TOML${key ? ` at "${key}"` : ""}: ${cause}`,
      adviceFor(line, cause),
    );
  }
}

function adviceFor(line: string, cause: string): string {
  if (/[\u2018\u2019\u201c\u201d]/.test(line)) return "Replace the curly quotes on that line with straight ones.";
  if (/[\u00a0\u2000-\u200b\u3000]/.test(line)) {
    return "That line holds a no-break or invisible space: retype its spaces.";
  }
  if (line.startsWith("```")) return "Remove the Markdown fence lines.";
  if (/redefine/.test(cause)) return "Give each key and table once.";
  if (/escape/.test(cause)) return "Double each backslash, or put the text in 'single quotes'.";
  return 'Correct that line. A line has the form key = "text", with the quotes.';
}

/** The line that sets `keys`, or else the nearest table above them. The parser keeps no positions, so it is asked. */
export function lineOf(text: string, keys: string[]): number {
  if (!keys.length) return 1;
  const lines = text.split("\n");
  let lastWhole = 0;
  for (let end = 1; end <= lines.length; end++) {
    let value: unknown;
    try {
      value = parse(lines.slice(0, end).join("\n"));
    } catch {
      continue; // The cut fell inside a value of several lines.
    }
    for (const key of keys) value = (value as Record<string, unknown> | undefined)?.[key];
    if (value !== undefined) return lastWhole + 1;
    lastWhole = end;
  }
  return lineOf(text, keys.slice(0, -1));
}
