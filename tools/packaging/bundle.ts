// One script with the native parts inside.
import { dirname } from "../../engine/paths.ts";
import { VERSION } from "../../engine/version.ts";
import { buildParts, PART_FILES, sha256 } from "../../ffi/build.ts";
import { fromArray } from "../../ffi/bytes.ts";
import type { EmbeddedParts } from "../../ffi/native_parts.ts";
import { capture, inTemporaryDirectory, ROOT } from "../task.ts";
import type { Target } from "./targets.ts";
import { crossCompiler } from "./toolchain.ts";

export interface BundleOptions {
  /** Cross-compiles the C with zig. Without this, it is built for this machine with its own compiler. */
  target?: Target;
  /** What `sideeye version` says besides the version. */
  remark?: string;
}

/** `release` looks for this in an executable's bytes. */
export const BUILD_MARK = `sideeye-build-${VERSION};`;

export function bundle(output: string, { target, remark }: BundleOptions = {}): Promise<void> {
  return inTemporaryDirectory(async (staging) => {
    Deno.writeTextFileSync(`${staging}/entry.ts`, entryPoint(await embed(staging, target), remark));
    Deno.mkdirSync(dirname(output), { recursive: true });
    const flags = ["--quiet", "--minify", "--frozen", "--config", `${ROOT}/deno.json`, "--output", output];
    await capture([Deno.execPath(), "bundle", ...flags, `${staging}/entry.ts`], { cwd: ROOT });
  });
}

async function embed(directory: string, target: Target | undefined): Promise<EmbeddedParts> {
  await buildParts(directory, target && { os: target.os, compiler: await crossCompiler(target) });
  const files = Object.fromEntries(
    await Promise.all(
      Object.entries(PART_FILES).map(async ([part, file]) => {
        const bytes = Deno.readFileSync(`${directory}/${file}`);
        return [part, { sha256: await sha256(bytes), base64: btoa(fromArray(bytes)) }];
      }),
    ),
  );
  return {
    target: target?.triple ?? Deno.build.target,
    hash: await sha256(new TextEncoder().encode(JSON.stringify(files))),
    files,
  };
}

function entryPoint(parts: EmbeddedParts, remark: string | undefined): string {
  const module = (path: string): string => JSON.stringify(`${ROOT}/${path}`);
  return `import { useEmbeddedParts } from ${module("ffi/native_parts.ts")};
import { build } from ${module("engine/version.ts")};
import { dispatch } from ${module("cli/dispatch.ts")};
build.mark = ${JSON.stringify(BUILD_MARK)};
useEmbeddedParts(${JSON.stringify(parts)});
build.remark = ${JSON.stringify(remark)};
Deno.exit(await dispatch(Deno.args));
`;
}
