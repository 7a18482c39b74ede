// Which files `sideeye run` judges.
import { type Bytes, fromText } from "../../../ffi/bytes.ts";
import { CACHE_NAME } from "../../state/caches.ts";
import { isWithin } from "../../support/paths.ts";
import { homeDirectory, realPath, temporaryDirectory } from "../../support/places.ts";

export type PathFilter = (path: Bytes) => boolean;

const DEVICE_DIRECTORIES = ["/dev", "/proc", "/sys"];
const PASSING_DIRECTORIES = ["/tmp", "/var/tmp", "/run", "/var/cache"];

/** All paths are real and absolute. */
export function pathFilterFor(cwd: string, state: string | undefined): PathFilter {
  if (state !== undefined) {
    const top = fromText(state);
    return (path) => isWithin(path, top);
  }
  const home = homeDirectory(), variables = ["XDG_CACHE_HOME", "XDG_RUNTIME_DIR"].map((name) => Deno.env.get(name));
  const unjudged = [
    ...DEVICE_DIRECTORIES,
    ...PASSING_DIRECTORIES,
    temporaryDirectory(),
    home && `${home}/.npm`,
    ...variables,
  ]
    .flatMap((path) => path?.startsWith("/") ? fromText(realPath(path)) : []);
  const realHome = home?.startsWith("/") ? fromText(realPath(home)) : "/", here = fromText(cwd);
  // Started from these, a command has no working directory of its own, and its caches are still only caches.
  const isProject = here !== "/" && here !== realHome;
  // Some system accounts have /dev or /proc for a home.
  const hasHome = realHome !== "/" && !DEVICE_DIRECTORIES.includes(realHome);
  const unjudgedAtHome = unjudged.filter((top) => !isWithin(realHome, top));
  return (path) => {
    if (isProject && isWithin(path, here)) return true;
    // What lies above the home directory says nothing of the files in it.
    const isAtHome = hasHome && isWithin(path, realHome);
    if (CACHE_NAME.test(isAtHome ? path.slice(realHome.length) : path)) return false;
    return !(isAtHome ? unjudgedAtHome : unjudged).some((top) => isWithin(path, top));
  };
}
