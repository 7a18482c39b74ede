// Finds the native parts in a per-user cache, and puts them there on first use.
import { buildParts, NativePartsError, PART_FILES, type PartName, sha256, sourceHash } from "./build.ts";
import { cacheCandidates, makePrivate } from "./cache_directory.ts";
import { unpack } from "./packed.ts";

/** Absolute paths. */
export type NativeParts = Record<PartName, string>;

/** The parts as a bundle carries them. */
export interface EmbeddedParts {
  /** The `Deno.build.target` that they were built for. */
  target: string;
  /** Of all of them together. */
  hash: string;
  files: Record<PartName, { sha256: string; packed: string }>;
}

const PARTS = Object.keys(PART_FILES) as PartName[];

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
    throw new NativePartsError(`This build is for ${embedded.target}: use one for ${Deno.build.target}`);
  }
  const hash = (embedded?.hash ?? await sourceHash()).slice(0, 24);
  const complaints: string[] = [];
  for (const cache of cacheCandidates()) {
    try {
      return await installIn(`${makePrivate(cache)}/${hash}`);
    } catch (error) {
      if (error instanceof NativePartsError || !(error instanceof Error)) throw error;
      complaints.push(`${cache}: ${error.message.replaceAll("\n", " ")}`);
    }
  }
  throw new NativePartsError(
    "Found no place for Sideeye's native parts: set XDG_CACHE_HOME to a directory of your own, with no space in its " +
      `path, that allows programs to run\n  | ${complaints.join("\n  | ")}`,
  );
}

async function installIn(directory: string): Promise<NativeParts> {
  const parts = Object.fromEntries(PARTS.map((part) => [part, `${directory}/${PART_FILES[part]}`])) as NativeParts;
  if ((await Promise.all(PARTS.map((part) => isIntact(part, parts[part])))).includes(false)) await install(directory);
  // Fails on a file system mounted noexec.
  Deno.dlopen(parts.helper, {}).close();
  return parts;
}

/** Each part arrives by rename, so concurrent starts only ever see whole files. */
async function install(directory: string): Promise<void> {
  Deno.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const staging = Deno.makeTempDirSync({ dir: directory, prefix: "staging-" });
  try {
    if (!embedded) await buildParts(staging);
    for (const part of PARTS) {
      const staged = `${staging}/${PART_FILES[part]}`;
      if (embedded) Deno.writeFileSync(staged, await unpack(embedded.files[part].packed));
      Deno.chmodSync(staged, 0o755);
      if (!embedded) Deno.writeTextFileSync(`${staged}.sha256`, await sha256(Deno.readFileSync(staged)));
    }
    for (const { name } of [...Deno.readDirSync(staging)]) {
      Deno.renameSync(`${staging}/${name}`, `${directory}/${name}`);
    }
  } finally {
    Deno.removeSync(staging, { recursive: true });
  }
}

/** A bundle knows each part's hash. A checkout has only the one that was written beside the part. */
async function isIntact(part: PartName, path: string): Promise<boolean> {
  try {
    const wanted = embedded?.files[part].sha256 ?? Deno.readTextFileSync(`${path}.sha256`);
    return (Deno.statSync(path).mode! & 0o777) === 0o755 && await sha256(Deno.readFileSync(path)) === wanted;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}
