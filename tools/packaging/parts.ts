// The native parts as a bundle carries them.
import { buildParts, PART_FILES, sha256 } from "../../ffi/build.ts";
import type { EmbeddedParts } from "../../ffi/native_parts.ts";
import { pack } from "../../ffi/packed.ts";
import { inTemporaryDirectory } from "../task.ts";
import type { Target } from "./targets.ts";
import { crossCompiler } from "./toolchain.ts";

/** Without `target`, they are built for this machine with its own compiler. */
export function embeddedPartsFor(target?: Target): Promise<EmbeddedParts> {
  return inTemporaryDirectory(async (directory) => {
    await buildParts(directory, target && { os: target.os, compiler: await crossCompiler(target) });
    const files = Object.fromEntries(
      await Promise.all(
        Object.entries(PART_FILES).map(async ([part, file]) => {
          const bytes = Deno.readFileSync(`${directory}/${file}`);
          return [part, { sha256: await sha256(bytes), packed: await pack(bytes) }];
        }),
      ),
    );
    return {
      target: target?.triple ?? Deno.build.target,
      hash: await sha256(new TextEncoder().encode(JSON.stringify(files))),
      files,
    };
  });
}
