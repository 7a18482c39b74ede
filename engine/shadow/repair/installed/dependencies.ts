// What package managers have installed in a checkout, and so no commit has. All paths are absolute.
import { orUndefined } from "../../../support/fallible.ts";
import { below, isWithin } from "../../../support/paths.ts";
import { lstatIfPresent } from "../../../support/places.ts";
import { hasSecretName } from "../../../support/secret_names.ts";
import { hasCodeName } from "../../observer/file_kinds.ts";

const INSTALLED =
  /(^|\/)(node_modules|vendor|bower_components|__pypackages__|[^/]+\.egg-info|\.yarn\/(cache|unplugged)|\.pnp\.(cjs|loader\.mjs))(\/|$)/;
/** Tools write to these, and what they hold was made from the source without the patch. */
const CACHES = [".cache", ".tmp", ".vite", ".vite-temp"];
/** Enough for `.tox/py311` and `build/envs/dev`, without a walk through all that a build has made. */
const DEPTH_IN_UNTRACKED = 2;

export function namesIn(directory: string): string[] {
  return orUndefined(() => Array.from(Deno.readDirSync(directory), ({ name }) => name).sort()) ?? [];
}

export function isVirtualEnvironment(path: string): boolean {
  return orUndefined(() => Deno.statSync(`${path}/pyvenv.cfg`).isFile) === true;
}

/** `untracked` is relative to `top`. The nearest to the top come first. */
export function dependenciesIn(top: string, untracked: string[]): string[] {
  const within = (path: string, depth: number): string[] => {
    if (isVirtualEnvironment(path)) return [path];
    if (hasSecretName(path) || path.endsWith("/.git")) return [];
    // What a build has put in `dist` or the like is the build's to make again.
    const isInstalled = INSTALLED.test(below(top, path)) && (depth === DEPTH_IN_UNTRACKED || path.includes("/.yarn/"));
    // In a `vendor` that git tracks, an untracked file may as well be somebody's settings.
    if (isInstalled) return !lstatIfPresent(path)?.isFile || hasCodeName(path) || path.endsWith(".zip") ? [path] : [];
    const entries = depth && lstatIfPresent(path)?.isDirectory ? orUndefined(() => [...Deno.readDirSync(path)]) : [];
    return (entries ?? []).filter(({ isFile }) => !isFile).flatMap(({ name }) => within(`${path}/${name}`, depth - 1));
  };
  const found = untracked.flatMap((path) => within(`${top}/${path}`, DEPTH_IN_UNTRACKED)), all = new Set(found);
  // A link to elsewhere in the checkout would show the live source, or what is ignored there.
  const isSound = (path: string): boolean => {
    const real = orUndefined(() => Deno.realPathSync(path));
    return real !== undefined && !isWithin(top, real) && (!isWithin(real, top) || all.has(real));
  };
  return found.filter(isSound).sort((a, b) => a.split("/").length - b.split("/").length);
}

/** What a dependency's directory holds beside packages: caches, and settings such as `pip.conf` with its tokens. */
export function privatePartsOf(dependency: string): string[] {
  return namesIn(dependency).filter((name) => {
    const status = lstatIfPresent(`${dependency}/${name}`);
    return status?.isDirectory ? CACHES.includes(name) : status?.isFile && hasSecretName(name);
  });
}
