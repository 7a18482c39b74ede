import { orUndefined } from "./fallible.ts";
import { baseName, dirname } from "./paths.ts";

/** Writes a whole file beside `path`, hands it to `place`, and leaves no temporary file whatever happens. */
export function stageFile<T>(path: string, content: string | Uint8Array, place: (staged: string) => T): T {
  const staged = `${dirname(path)}/.${baseName(path).slice(0, 64)}.${crypto.randomUUID().slice(0, 8)}.tmp`;
  try {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    Deno.writeFileSync(staged, bytes, { createNew: true });
    return place(staged);
  } finally {
    // It may have been renamed into place, or never made.
    orUndefined(() => Deno.removeSync(staged));
  }
}

export function writeAtomically(path: string, text: string): void {
  stageFile(path, text, (staged) => Deno.renameSync(staged, path));
}

export function jsonText(document: unknown): string {
  return `${JSON.stringify(document, null, 2)}\n`;
}
