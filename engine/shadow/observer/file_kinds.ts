// What a file is for, as far as its name and its first bytes tell.
import { orUndefined } from "../../support/fallible.ts";
import { baseName } from "../../support/paths.ts";
import { firstBytes } from "../../support/places.ts";

const SOURCE_ENDINGS = new Set(
  ("sh bash zsh fish awk inc py pyi pyx js cjs mjs jsx ts cts mts tsx rb pl pm php lua tcl r jl c h cc cpp cxx hh hpp m " +
    "s go rs zig nim d java kt kts scala groovy clj cs fs swift dart ex exs erl hs ml mli mk cmake gradle").split(" "),
);
const BUILD_FILE =
  /^((GNUm|M|m)akefile|CMakeLists\.txt|meson\.build|(package|tsconfig|composer)\.json|(Cargo|pyproject)\.toml|go\.mod|pom\.xml)$/;

export function hasCodeName(path: string): boolean {
  const name = baseName(path);
  return BUILD_FILE.test(name) || name.includes(".") && SOURCE_ENDINGS.has(name.split(".").at(-1)!.toLowerCase());
}

/** Source, a script or a build's rules, as opposed to data. */
export function isCode(path: string): boolean {
  const hasShebang = (): boolean => Deno.statSync(path).isFile && String.fromCharCode(...firstBytes(path, 2)) === "#!";
  return hasCodeName(path) || orUndefined(hasShebang) === true;
}
