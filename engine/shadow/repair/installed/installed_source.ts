// The project's own source, where it was installed as a copy and not as a link. A patch would never reach that.
import { orUndefined, parseJson } from "../../../support/fallible.ts";
import { baseName, below, dirname, isWithin, resolve } from "../../../support/paths.ts";
import { z } from "../../../support/zod.ts";
import { namesIn } from "./dependencies.ts";

/** Both are absolute: a file or directory among the dependencies, and the one in the checkout that it is a copy of. */
export interface InstalledSource {
  installed: string;
  source: string;
}

const ranges = z.optional(z.record(z.string(), z.string()));
const manifestSchema = z.object({ dependencies: ranges, devDependencies: ranges });
const originSchema = z.object({ url: z.string(), dir_info: z.object({ editable: z.optional(z.boolean()) }) });

const textAt = (path: string): string => orUndefined(() => Deno.readTextFileSync(path)) ?? "";

/** As `pip install .` leaves it. `tracked` is absolute. */
export function installedByPip(environment: string, top: string, tracked: string[]): InstalledSource[] {
  const sites = namesIn(`${environment}/lib`).map((python) => `${environment}/lib/${python}/site-packages`);
  return sites.flatMap((site) =>
    namesIn(site).filter((name) => name.endsWith(".dist-info")).flatMap((name) => {
      const origin = originSchema.safeParse(parseJson(textAt(`${site}/${name}/direct_url.json`))).data;
      const project = origin && orUndefined(() => Deno.realPathSync(new URL(origin.url)));
      if (!project || origin.dir_info.editable || !isWithin(project, top)) return [];
      const files = textAt(`${site}/${name}/RECORD`).split("\n").map((line) => line.split(",")[0])
        .filter((path) => path && !path.startsWith("../") && !path.startsWith(name) && !path.endsWith(".pyc"));
      return sourcesOf(files, site, tracked.filter((path) => isWithin(path, project)));
    })
  );
}

/** A whole package where all of it is source, so that a patch can add a module. Otherwise file by file. */
function sourcesOf(files: string[], site: string, tracked: string[]): InstalledSource[] {
  return [...Map.groupBy(files, (path) => path.split("/")[0])].flatMap(([name, members]) => {
    const found = members.flatMap((path) => {
      const source = moduleAmong(tracked, path);
      return source ? { installed: `${site}/${path}`, source, root: source.slice(0, -path.length) } : [];
    });
    const isWhole = found.length === members.length && found.every(({ root }) => root === found[0].root);
    return isWhole ? [{ installed: `${site}/${name}`, source: found[0].root + name }] : found;
  });
}

/** The file nearest to the top whose path ends with `path`. */
export function moduleAmong(tracked: string[], path: string): string | undefined {
  return tracked.filter((each) => each.endsWith(`/${path}`)).sort((a, b) => a.length - b.length)[0];
}

/** The module that a Python console script starts, as the paths that it may have. */
export function entryPointOf(script: string): string[] {
  const isShort = orUndefined(() => Deno.statSync(script).size < 4096), text = isShort ? textAt(script) : "";
  const module = text.startsWith("#!") && /^from ([\w.]+) import \w+\n+if __name__/m.exec(text)?.[1];
  return module ? [".py", "/__init__.py"].map((ending) => module.replaceAll(".", "/") + ending) : [];
}

/** As Yarn, pnpm and `npm --install-links` leave a `file:` dependency. */
export function installedByNpm(top: string, tracked: string[]): InstalledSource[] {
  return tracked.filter((path) => baseName(path) === "package.json").flatMap((manifest) => {
    const { dependencies, devDependencies } = manifestSchema.safeParse(parseJson(textAt(manifest))).data ?? {};
    return Object.entries({ ...dependencies, ...devDependencies }).flatMap(([name, range]) => {
      const source = range.startsWith("file:") && resolve(dirname(manifest), range.slice("file:".length));
      if (!source || !tracked.includes(`${source}/package.json`)) return [];
      const installed = [dirname(manifest), top]
        .map((directory) => orUndefined(() => Deno.realPathSync(`${directory}/node_modules/${name}`))).find(Boolean);
      return installed && below(top, installed).split("/").includes("node_modules") ? { installed, source } : [];
    });
  });
}
