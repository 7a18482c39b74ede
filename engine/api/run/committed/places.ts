// Where in the state of a committed define each real directory goes.
import { type Bytes, fromText, toText } from "../../../../ffi/bytes.ts";
import { tolerating } from "../../../../ffi/errno.ts";
import { BY_PATH, stat } from "../../../../ffi/files.ts";
import type { Watched } from "../../../record/watch/watch.ts";
import { gitListing } from "../../../support/git_listing.ts";
import { below, dirname, isWithin, join } from "../../../support/paths.ts";
import { homeDirectory, lstatIfPresent, realPath, temporaryDirectory } from "../../../support/places.ts";

export interface Place {
  /** A project is copied as it is at each run. Of the others, the state holds only fixtures. */
  kind: "project" | "home" | "elsewhere";
  real: Bytes;
  /** Empty for the state itself. */
  inState: Bytes;
}

/** Returns the places, the first of which is the state itself, or why there are none. `directory` is the define's. */
export function placesOf(watched: Watched, cwd: string, directory: string, changed: Bytes[]): Place[] | string {
  const given = homeDirectory(), home = given && realPath(given) !== "/" ? fromText(realPath(given)) : undefined;
  const top = projectOf(watched, fromText(cwd), directory, home, changed);
  if (top === "/" || (home && top !== home && isWithin(home, top))) {
    return `it ran in "${cwd}", which is no project's directory`;
  }
  const places: Place[] = [{ kind: top === home ? "home" : "project", real: top, inState: "" }];
  const add = (kind: Place["kind"], real: Bytes): void => {
    let inState: string = kind;
    while (lstatIfPresent(`${toText(top)}/${inState}`)) inState = `sideeye-${inState}`;
    places.push({ kind, real, inState });
  };
  const unplaced = (): Bytes[] => [...changed, fromText(cwd)].filter((path) => !placeOf(places, path));
  if (home && unplaced().some((path) => isWithin(path, home))) add("home", home);
  const rest = unplaced();
  if (!rest.length) return places;
  const shared = sharedDirectory(rest.map((path) => path === fromText(cwd) ? path : dirname(path)));
  if (shared === "/") return "the files that it changed outside the project share no directory";
  add("elsewhere", shared);
  return places;
}

export function placeOf(places: Place[], path: Bytes): Place | undefined {
  return places.find(({ real }) => isWithin(path, real));
}

/** The path in the state of one that lies in a place. */
export function pathInState(places: Place[], path: Bytes): Bytes {
  const { real, inState } = placeOf(places, path)!;
  return join(inState, below(real, path));
}

/**
 * The working directory's repository, or else the define's, where the command ran outside that or reached into the rest
 * of it, and otherwise the working directory. Without git, the directory that holds both stands for the repository.
 */
function projectOf(
  { inputs }: Watched,
  cwd: Bytes,
  directory: string,
  home: Bytes | undefined,
  changed: Bytes[],
): Bytes {
  let parent = directory;
  while (!lstatIfPresent(parent)) parent = dirname(parent);
  const repositoryOf = (path: string): Bytes | undefined =>
    gitListing(path, ["rev-parse", "--show-toplevel"], "\n")?.find((top) => !isWithin(home ?? "/", top));
  const top = repositoryOf(toText(cwd)) ?? repositoryOf(parent) ?? sharedDirectory([cwd, fromText(directory)]);
  if ([home ?? "/", "/tmp", fromText(realPath(temporaryDirectory()))].some((path) => isWithin(path, top))) return cwd;
  const isBeside = (path: Bytes): boolean => isWithin(path, top) && !isWithin(path, cwd) && !isWithin(cwd, path);
  const reaches = !isWithin(cwd, top) || changed.some(isBeside) ||
    [...inputs.paths].some((path) => isBeside(path) && tolerating(() => stat(BY_PATH, path)));
  return reaches ? top : cwd;
}

function sharedDirectory(directories: Bytes[]): Bytes {
  let [shared] = directories;
  while (!directories.every((path) => isWithin(path, shared))) shared = dirname(shared);
  return shared;
}
