// Which npm packages have code in the bundle.
import { PAGES } from "../../cli/web/pages.ts";
import { PACKED_MODULES } from "../../engine/support/packed_modules.ts";
import { capture, ROOT } from "../task.ts";

export interface Package {
  name: string;
  dependencies: string[];
  localPath?: string;
}

interface ModuleGraph {
  modules: { npmPackage?: string }[];
  npmPackages: Record<string, Package>;
}

/** The SDK's build copies libraries into its own files, with no licence and no dependency on them, but with this mark. */
const COPIED_IN = /^\/\/#region .*\/node_modules\/\.pnpm\/(@?[^@/]+@[^_/]+)/gm;

/** The build of secretlint's rules does the same, and names them in its source map. */
const MAPPED = /\/node_modules\/\.pnpm\/(@?[^@/"]+@[^_/]+)/g;

/** Copied into an entry point of the SDK's that is not bundled. */
const UNUSED = /^@cfworker\//;

/** Those imported, those that they depend on, and those copied into any of them. */
export async function bundledPackages(): Promise<Package[]> {
  const packages = new Map<string, Package>();
  for (const entry of ["cli/main.ts", ...PACKED_MODULES, ...Object.values(PAGES).map(({ entry }) => entry)]) {
    const graph = await graphOf(["--frozen", entry]), ids = new Set(importedBy(graph));
    for (const id of ids) {
      packages.set(id, graph.npmPackages[id]);
      for (const dependency of graph.npmPackages[id].dependencies) ids.add(dependency);
    }
  }
  for (const id of new Set([...packages.values()].flatMap(copiedInto))) {
    const graph = await graphOf(["--no-config", "--no-lock", `npm:${id}`]);
    packages.set(id, graph.npmPackages[importedBy(graph)[0]]);
  }
  return [...packages.values()];
}

async function graphOf(words: string[]): Promise<ModuleGraph> {
  return JSON.parse(await capture([Deno.execPath(), "info", "--json", ...words], { cwd: ROOT }));
}

function importedBy({ modules }: ModuleGraph): string[] {
  // Types leave nothing in a bundle.
  return modules.flatMap(({ npmPackage }) => npmPackage ?? []).filter((id) => !id.startsWith("@types/"));
}

function copiedInto({ name, localPath }: Package): string[] {
  if (name === "@secretlint/secretlint-rule-preset-recommend") {
    const map = Deno.readTextFileSync(`${localPath}/module/index.js.map`);
    return [...map.matchAll(MAPPED)].map(([, id]) => id.replace("+", "/"));
  }
  if (!name.startsWith("@modelcontextprotocol/")) return [];
  return [...Deno.readDirSync(`${localPath}/dist`)]
    .filter((file) => file.name.endsWith(".mjs"))
    .flatMap((file) => [...Deno.readTextFileSync(`${localPath}/dist/${file.name}`).matchAll(COPIED_IN)])
    .map(([, id]) => id.replace("+", "/"))
    .filter((id) => !UNUSED.test(id));
}
