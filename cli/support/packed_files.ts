// Files of the source that a bundle carries as compressed text. Their paths are from the top of the source.
import { unpackText } from "../../ffi/packed.ts";

export const MANUAL_PAGES = ["docs/patterns.md", "docs/guides/power-loss.md"] as const;

/** Filled by the bundle's entry point, with each file gzipped and in base64. */
export const embeddedFiles: Record<string, string | undefined> = {};

/** `deno task schemas` writes these: generating one in a command would put zod's converter in the bundle. */
export function schemaFile(format: string): string {
  return `schemas/${format}.schema.json`;
}

export async function readPackedFile(path: string): Promise<string> {
  const packed = embeddedFiles[path];
  return await (packed ? unpackText(packed) : (await fetch(new URL(`../../${path}`, import.meta.url))).text());
}
