// Which directory `init` takes for the state.
import { toText } from "../../ffi/bytes.ts";
import { gitListing } from "../support/git_listing.ts";
import { baseName, dirname, isWithin, resolve } from "../support/paths.ts";
import { lstatIfPresent } from "../support/places.ts";

const INTERPRETED = /^(sh|bash|dash|zsh|python[\d.]*|node|deno|ruby|perl|php)$/;
const BUILD_TREE =
  /^(node_modules|target|_?build|dist|out|bin|obj|vendor|\.?venv|\.next|\.gradle|\.tox|cmake-build-.*)$/;

export interface StateGuess {
  state: string;
  /** The ignored build trees that it holds all the same. */
  buildTrees: string[];
}

/** The nearest directory that holds every file that the arguments name outside build trees, or else where it runs. */
export function guessState([program, ...args]: string[], cwd: string): StateGuess {
  const script = INTERPRETED.test(baseName(program))
    ? args.find((word) => !word.startsWith("-") && word !== "run")
    : undefined;
  const trees = buildTreesIn(cwd);
  const directories = args.filter((word) => word !== script && word.length < 256).flatMap((word) => {
    const path = resolve(cwd, word.replace(/^--?[\w-]+=/, ""));
    const isData = word !== "" && isWithin(path, cwd) && !trees.some((tree) => isWithin(path, tree));
    const status = isData ? lstatIfPresent(path) : undefined;
    return !status ? [] : status.isDirectory ? path : dirname(path);
  });
  let state = directories[0] ?? cwd;
  while (!directories.every((directory) => isWithin(directory, state))) state = dirname(state);
  return { state, buildTrees: trees.filter((tree) => isWithin(tree, state)) };
}

/** To be ignored is not enough, since a program's own data often is. */
function buildTreesIn(directory: string): string[] {
  const ignored = gitListing(directory, [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ]);
  return (ignored ?? []).filter((path) => path.endsWith("/") && path !== "./")
    .map((path) => resolve(directory, toText(path)))
    .filter((path) => BUILD_TREE.test(baseName(path)) || lstatIfPresent(`${path}/CACHEDIR.TAG`));
}
