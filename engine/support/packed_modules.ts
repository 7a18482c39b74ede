// Libraries that outweigh the rest of Sideeye and import node: modules, which a bundler hoists to every command's
// start. So neither the bundler nor Deno is shown an import of them, and a bundle carries them as compressed text.
import { fromArray } from "../../ffi/bytes.ts";
import { unpack } from "../../ffi/packed.ts";

/** From the top of the source. */
export const PACKED_MODULES = ["cli/mcp/sdk.ts", "engine/shadow/redact/secretlint.ts"] as const;

export type PackedModule = typeof PACKED_MODULES[number];

/** Filled by the bundle's entry point, with each module bundled, gzipped and in base64. */
export const embeddedModules: Partial<Record<PackedModule, string>> = {};

export async function loadPacked<Module>(path: PackedModule): Promise<Module> {
  const packed = embeddedModules[path];
  return await import(packed ? await dataUrlOf(packed) : new URL(`../../${path}`, import.meta.url).href);
}

async function dataUrlOf(packed: string): Promise<string> {
  return `data:text/javascript;base64,${btoa(fromArray(await unpack(packed)))}`;
}
