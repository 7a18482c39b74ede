// The Python of a virtual environment and the user's Node, where pyenv, uv, nvm or the like put them outside /usr.
import { orUndefined } from "../../../support/fallible.ts";
import { baseName, dirname, isWithin, resolve } from "../../../support/paths.ts";
import { homeDirectory, lstatIfPresent, realPath } from "../../../support/places.ts";
import type { Mount } from "../../sandbox/plan.ts";
import { isNativeProgram } from "../../sandbox/programs.ts";
import { isSystemPath } from "../../sandbox/view.ts";

/** Not the installation's top or its `etc`, where conda and npm keep their tokens. */
const PARTS = ["lib", "lib64", "include"];
const MOST_LINKS = 40;

/** What makes `program` run. `newDirectory` makes one that lasts as long as the mounts are used. */
export function interpreterMounts(program: string, newDirectory: () => string): Mount[] {
  const real = orUndefined(() => Deno.realPathSync(program));
  if (!real || !orUndefined(() => isNativeProgram(real))) return [];
  const prefix = prefixOf(real), mounts = isSystemPath(real) ? [] : installationAt(prefix, real);
  for (const link of linksFrom(program).filter((path) => !isSystemPath(path) && prefixOf(path) !== prefix)) {
    // Python looks for its library from the name that it was given.
    if (realPath(prefixOf(link)) === prefix) mounts.push(...installationAt(prefixOf(link), real));
    else {
      // Such as ~/.local/bin, whose other programs stay hidden.
      const host = newDirectory();
      Deno.symlinkSync(real, `${host}/${baseName(link)}`);
      mounts.push({ host, inside: dirname(link) });
    }
  }
  return mounts;
}

const prefixOf = (program: string): string => dirname(dirname(program));

function installationAt(prefix: string, real: string): Mount[] {
  const home = homeDirectory(), isShared = home && isWithin(realPath(`${home}/.local`), realPath(prefix));
  const paths = [isShared ? `bin/${baseName(real)}` : "bin", ...PARTS].map((part) => `${prefix}/${part}`);
  return paths.filter((path) => lstatIfPresent(path)).map((host) => ({ host, inside: host }));
}

/** Each path that a chain of symlinks names, once it has left the directory that it starts in. */
function linksFrom(program: string): string[] {
  const paths = [];
  for (let path = program; lstatIfPresent(path)?.isSymlink && paths.length < MOST_LINKS;) {
    paths.push(path = resolve(dirname(path), Deno.readLinkSync(path)));
  }
  return paths.filter((path) => dirname(path) !== dirname(program));
}

/** The interpreter that an environment was made from, which one made with `--copies` has no link to. */
export function basePythonOf(environment: string): string[] {
  const home = /^home\s*=\s*(\/.*)/m.exec(Deno.readTextFileSync(`${environment}/pyvenv.cfg`))?.[1].trim();
  const own = `${environment}/bin/python`;
  return lstatIfPresent(own)?.isSymlink ? [own] : home ? [`${home}/python3`] : [];
}
