// `deno task bundle [FILE]`: one script with the native parts inside.
import { dirname, resolve } from "../engine/paths.ts";
import { buildParts, NativePartsError, PART_FILES, type PartName, sha256 } from "../ffi/build.ts";
import { fromArray } from "../ffi/bytes.ts";
import type { EmbeddedParts } from "../ffi/native_parts.ts";
import { deno, ROOT } from "./deno.ts";

async function embed(directory: string): Promise<EmbeddedParts> {
  await buildParts(directory);
  const base64 = Object.fromEntries(
    Object.entries(PART_FILES).map((
      [part, file],
    ) => [part, btoa(fromArray(Deno.readFileSync(`${directory}/${file}`)))]),
  ) as Record<PartName, string>;
  return { hash: await sha256(new TextEncoder().encode(JSON.stringify(base64))), target: Deno.build.target, base64 };
}

function entryPoint(parts: EmbeddedParts): string {
  const module = (path: string): string => JSON.stringify(`${ROOT}/${path}`);
  return `import { useEmbeddedParts } from ${module("ffi/native_parts.ts")};
import { dispatch } from ${module("cli/dispatch.ts")};
useEmbeddedParts(${JSON.stringify(parts)});
Deno.exit(await dispatch(Deno.args));
`;
}

const output = resolve(ROOT, Deno.args[0] ?? "dist/sideeye.js"),
  staging = Deno.makeTempDirSync({ prefix: "sideeye-bundle-" });
try {
  Deno.writeTextFileSync(`${staging}/entry.ts`, entryPoint(await embed(staging)));
  Deno.mkdirSync(dirname(output), { recursive: true });
  Deno.exitCode = await deno([
    "bundle",
    "--quiet",
    "--minify",
    "--config",
    "deno.json",
    "--output",
    output,
    `${staging}/entry.ts`,
  ]);
  if (!Deno.exitCode) console.log(`Wrote ${output}`);
} catch (error) {
  if (!(error instanceof NativePartsError)) throw error;
  console.error(error.message);
  Deno.exitCode = 1;
} finally {
  Deno.removeSync(staging, { recursive: true });
}
