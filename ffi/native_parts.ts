// Finds the native parts in a per-user cache, and puts them there on first use.
import { buildParts, NativePartsError, PART_FILES, type PartName, sourceHash } from "./build.ts";

/** Absolute paths. */
export type NativeParts = Record<PartName, string>;

/** The parts as a bundle carries them. */
export interface EmbeddedParts {
  hash: string;
  /** The `Deno.build.target` that they were built for. */
  target: string;
  base64: Record<PartName, string>;
}

let embedded: EmbeddedParts | undefined;
let found: Promise<NativeParts> | undefined;

/** Called by the bundle's entry point, so that no compiler is needed. */
export function useEmbeddedParts(parts: EmbeddedParts): void {
  embedded = parts;
}

export async function nativeParts(): Promise<NativeParts> {
  try {
    return await (found ??= findOrInstall());
  } catch (error) {
    found = undefined;
    throw error;
  }
}

async function findOrInstall(): Promise<NativeParts> {
  if (embedded && embedded.target !== Deno.build.target) {
    throw new NativePartsError(`This bundle is for ${embedded.target}: run "deno task bundle" on ${Deno.build.target}`);
  }
  const hash = (embedded?.hash ?? await sourceHash()).slice(0, 24);
  const complaints: string[] = [];
  for (const cache of cacheCandidates()) {
    try {
      return await installIn(cache, hash);
    } catch (error) {
      if (error instanceof NativePartsError || !(error instanceof Error)) throw error;
      complaints.push(`${cache}: ${error.message}`);
    }
  }
  throw new NativePartsError(
    "Found no place for Sideeye's native parts: set XDG_CACHE_HOME to a directory of your own, with no space in its " +
      `path, that allows programs to run\n  | ${complaints.join("\n  | ")}`,
  );
}

function cacheCandidates(): string[] {
  const home = Deno.env.get("HOME");
  const cache = Deno.env.get("XDG_CACHE_HOME") || (home && `${home}/.cache`);
  const shared = [Deno.env.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"];
  return [cache && `${cache}/sideeye`, ...shared.map((parent) => parent && `${parent}/sideeye-cache-${Deno.uid()}`)]
    // LD_PRELOAD splits its value at spaces and colons.
    .filter((path): path is string => path !== undefined && /^\/[^\s:]*$/.test(path));
}

async function installIn(cache: string, hash: string): Promise<NativeParts> {
  Deno.mkdirSync(cache, { recursive: true, mode: 0o700 });
  const status = Deno.lstatSync(cache);
  if (!status.isDirectory || status.uid !== Deno.uid() || status.mode! & 0o022) {
    throw new Error("another user could write there");
  }
  const directory = `${cache}/${hash}`;
  const parts = Object.fromEntries(
    Object.entries(PART_FILES).map(([part, file]) => [part, `${directory}/${file}`]),
  ) as NativeParts;
  if (!Object.values(parts).every(isNonEmptyFile)) await install(directory);
  // Fails on a file system mounted noexec.
  Deno.dlopen(parts.helper, {}).close();
  return parts;
}

/** Each part arrives by rename, so concurrent starts only ever see whole files. */
async function install(directory: string): Promise<void> {
  Deno.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const staging = Deno.makeTempDirSync({ dir: directory, prefix: "staging-" });
  try {
    if (embedded) unpack(embedded, staging);
    else await buildParts(staging);
    for (const file of Object.values(PART_FILES)) Deno.renameSync(`${staging}/${file}`, `${directory}/${file}`);
  } finally {
    Deno.removeSync(staging, { recursive: true });
  }
}

function unpack(parts: EmbeddedParts, directory: string): void {
  for (const part of Object.keys(PART_FILES) as PartName[]) {
    const bytes = Uint8Array.from(atob(parts.base64[part]), (byte) => byte.charCodeAt(0));
    Deno.writeFileSync(`${directory}/${PART_FILES[part]}`, bytes, { mode: 0o755 });
  }
}

function isNonEmptyFile(path: string): boolean {
  try {
    return Deno.statSync(path).size > 0;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}
