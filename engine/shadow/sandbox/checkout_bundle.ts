// A checkout as one script, built once for each version of its sources.
import { cacheCandidates, makePrivate } from "../../../ffi/cache_directory.ts";
import { orAbsent, orUndefined } from "../../support/fallible.ts";
import { hashOfText } from "../../support/hashes.ts";
import { Refusal } from "../../support/refusal.ts";
import { syncPath } from "../store/durable_file.ts";

const SOURCES = ["deno.json", "deno.lock", "cli", "demo", "docs", "engine", "ffi", "schemas", "shim", "tools"];
const KEPT_MS = 24 * 3600 * 1000;

export async function copyBundleOf(checkout: string, deno: string, target: string): Promise<void> {
  const cache = bundleCache(), hash = await hashOf(checkout), cached = `${cache}/${hash}.js`;
  if (cache && orAbsent(() => (Deno.copyFileSync(cached, target), true))) return;
  await build(checkout, deno, target);
  // Sources that changed meanwhile would be cached under the wrong name.
  if (!cache || await hashOf(checkout) !== hash) return;
  prune(cache);
  // It arrives by rename, so concurrent builds only ever see a whole file.
  const staged = Deno.makeTempFileSync({ dir: cache });
  Deno.copyFileSync(target, staged);
  syncPath(staged);
  Deno.renameSync(staged, cached);
}

function bundleCache(): string | undefined {
  for (const candidate of cacheCandidates()) {
    const cache = orUndefined(() => makePrivate(`${makePrivate(candidate)}/bundles`));
    if (cache) return cache;
  }
}

function filesAt(path: string): string[] {
  const status = orAbsent(() => Deno.statSync(path));
  if (!status?.isDirectory) return status ? [path] : [];
  return Array.from(Deno.readDirSync(path), ({ name }) => `${path}/${name}`).sort().flatMap(filesAt);
}

async function hashOf(checkout: string): Promise<string> {
  const files = SOURCES.flatMap((name) => filesAt(`${checkout}/${name}`))
    .map((path) => [path.slice(checkout.length), orAbsent(() => Deno.readTextFileSync(path))]);
  return (await hashOfText(JSON.stringify([Deno.build.target, Deno.version, files]))).slice(0, 24);
}

async function build(checkout: string, deno: string, output: string): Promise<void> {
  const args = ["run", "-A", `${checkout}/tools/bundle.ts`, output];
  const { success, stderr } = await new Deno.Command(deno, { args, cwd: checkout, stdin: "null" }).output();
  if (success) return;
  throw new Refusal(
    "environment",
    `Could not bundle Sideeye for the sandbox: ${new TextDecoder().decode(stderr).trim().slice(-1000)}`,
    `Make "deno task bundle" work in "${checkout}", or use an installed Sideeye.`,
  );
}

function prune(cache: string): void {
  for (const path of filesAt(cache)) {
    orAbsent(() => Date.now() - Deno.statSync(path).mtime!.getTime() > KEPT_MS && Deno.removeSync(path));
  }
}
