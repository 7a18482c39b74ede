// One script with the native parts inside.
import { FORMATS } from "../../cli/arguments/grammar.ts";
import { type embeddedFiles, MANUAL_PAGES, schemaFile } from "../../cli/support/packed_files.ts";
import { buildAssets } from "../../cli/web/assets.ts";
import { type PackedPages, type PageName, PAGES } from "../../cli/web/pages.ts";
import { type embeddedModules, PACKED_MODULES } from "../../engine/support/packed_modules.ts";
import { dirname } from "../../engine/support/paths.ts";
import { engineHashes } from "../../engine/session/engine_hashes.ts";
import { VERSION } from "../../engine/support/version.ts";
import { pack } from "../../ffi/packed.ts";
import { capture, inTemporaryDirectory, ROOT } from "../task.ts";
import { deferringUnused } from "./deferred.ts";
import { compilingEagerly } from "./eager.ts";
import { startingModulesDirectly } from "./module_starts.ts";
import { embeddedPartsFor } from "./parts.ts";
import { functionsThatRun } from "./profile.ts";
import type { Target } from "./targets.ts";

export interface BundleOptions {
  /** Cross-compiles the C with zig. Without this, it is built for this machine with its own compiler. */
  target?: Target;
  /** What `sideeye version` says besides the version. */
  remark?: string;
}

/** `release` looks for this in an executable's bytes. */
export const BUILD_MARK = `sideeye-build-${VERSION};`;

const PARTS_PLACEHOLDER = "SIDEEYE_EMBEDDED_PARTS";

export function bundle(output: string, { target, remark }: BundleOptions = {}): Promise<void> {
  return inTemporaryDirectory(async (staging) => {
    const [parts, pages, modules] = await Promise.all([
      embeddedPartsFor(target).then(withGetters),
      packPages(),
      packModules(staging),
    ]);
    Deno.writeTextFileSync(`${staging}/entry.ts`, await entryPoint(pages, modules, remark));
    await minify(`${staging}/entry.ts`, `${staging}/entry.js`);
    // The script is profiled by running it, which takes parts for this machine.
    const ownParts = !target || target.triple === Deno.build.target ? parts : withGetters(await embeddedPartsFor());
    const script = startingModulesDirectly(Deno.readTextFileSync(`${staging}/entry.js`)).replace(
      PARTS_PLACEHOLDER,
      ownParts,
    );
    const deferred = deferringUnused(script, await functionsThatRun(script, `${staging}/profile`));
    const eager = compilingEagerly(deferred, await functionsThatRun(deferred, `${staging}/profile`));
    if (!eager.includes(ownParts)) throw new Error("The rewrite has changed the text of the native parts");
    Deno.mkdirSync(dirname(output), { recursive: true });
    // V8 creates the script's thousands of functions faster inside a function than at the top of a module.
    Deno.writeTextFileSync(output, `await(async function(){${eager.replace(ownParts, parts)}\n})();\n`);
  });
}

async function minify(entry: string, output: string): Promise<void> {
  const flags = ["--quiet", "--minify", "--frozen", "--config", `${ROOT}/deno.json`, "--output", output];
  await capture([Deno.execPath(), "bundle", ...flags, entry], { cwd: ROOT });
}

async function packModules(directory: string): Promise<typeof embeddedModules> {
  const modules: typeof embeddedModules = {};
  for (const path of PACKED_MODULES) {
    await minify(`${ROOT}/${path}`, `${directory}/packed.js`);
    // It is loaded from a data: address, which createRequire refuses. It requires only node: modules, so any file will do.
    const text = Deno.readTextFileSync(`${directory}/packed.js`);
    modules[path] = await pack(text.replaceAll("createRequire(import.meta.url)", 'createRequire("file:///packed.js")'));
  }
  return modules;
}

async function packPages(): Promise<PackedPages> {
  const pages: PackedPages = {};
  for (const name of Object.keys(PAGES) as PageName[]) {
    pages[name] = await pack(JSON.stringify(await buildAssets(name)));
  }
  return pages;
}

async function packFiles(): Promise<typeof embeddedFiles> {
  const files: typeof embeddedFiles = {};
  for (const path of [...MANUAL_PAGES, ...FORMATS.map(schemaFile)]) {
    files[path] = await pack(Deno.readTextFileSync(`${ROOT}/${path}`));
  }
  return files;
}

async function entryPoint(
  pages: PackedPages,
  modules: typeof embeddedModules,
  remark: string | undefined,
): Promise<string> {
  const module = (path: string): string => JSON.stringify(`${ROOT}/${path}`);
  return `import { useEmbeddedParts } from ${module("ffi/native_parts.ts")};
import { embeddedModules } from ${module("engine/support/packed_modules.ts")};
import { useEmbeddedHashes } from ${module("engine/session/engine_hashes.ts")};
import { embeddedPages } from ${module("cli/web/pages.ts")};
import { embeddedFiles } from ${module("cli/support/packed_files.ts")};
import { build } from ${module("engine/support/version.ts")};
import { dispatch } from ${module("cli/commands/dispatch.ts")};
build.mark = ${JSON.stringify(BUILD_MARK)};
const embed = (target, texts) => Object.defineProperties(target, Object.getOwnPropertyDescriptors(texts));
useEmbeddedParts(${PARTS_PLACEHOLDER});
embed(embeddedModules, ${withGetters(modules)});
useEmbeddedHashes(${JSON.stringify(await engineHashes())});
embed(embeddedPages, ${withGetters(pages)});
embed(embeddedFiles, ${withGetters(await packFiles())});
build.remark = ${JSON.stringify(remark)};
Deno.exit(await dispatch(Deno.args));
`;
}

/** As JavaScript. A long text inside a function stays out of V8's code cache, which every start reads whole. */
function withGetters(data: object): string {
  return JSON.stringify(data).replace(/("[^"]+"):("[^"]{1000,}")/g, "get $1() { return $2; }");
}
