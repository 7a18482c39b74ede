// Which rules and adapters made a report: the version alone stays the same while they change.
import { hashOfJson } from "../support/hashes.ts";

export interface EngineHashes {
  rulesSha256: string;
  adaptersSha256: string;
}

let known: EngineHashes | undefined;

/** A bundle has no source files, so its entry point hands over what they hashed to. */
export function useEmbeddedHashes(hashes: EngineHashes): void {
  known = hashes;
}

export async function engineHashes(): Promise<EngineHashes> {
  return known ??= {
    rulesSha256: await hashOfSources(new URL("./rules/", import.meta.url)),
    adaptersSha256: await hashOfSources(new URL("./adapters/", import.meta.url)),
  };
}

export function hashOfSources(directory: URL): Promise<string> {
  return hashOfJson(sourcesUnder(directory));
}

function sourcesUnder(directory: URL, prefix = ""): [name: string, text: string][] {
  return [...Deno.readDirSync(directory)].sort((a, b) => a.name < b.name ? -1 : 1).flatMap(({ name, isDirectory }) => {
    if (isDirectory) return sourcesUnder(new URL(`${name}/`, directory), `${prefix}${name}/`);
    return /^\w.*\.ts$/.test(name) ? [[prefix + name, Deno.readTextFileSync(new URL(name, directory))]] : [];
  });
}
