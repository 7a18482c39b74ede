// Files that their programs make again when they are gone.
import { type Bytes, fromText, toExactText } from "../../ffi/bytes.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { variableOf } from "../support/environment.ts";
import { isWithin } from "../support/paths.ts";
import { realPath } from "../support/places.ts";

export const CACHE_NAME = /\/(\.cache|__pycache__)(\/|$)/;

export function isCache(path: Bytes): boolean {
  return CACHE_NAME.test(path) || path.includes("/.npm/");
}

/** For commands with this environment. A cache that holds the state is their working place, and so no cache. */
export function cacheTest(environment: readonly Bytes[], state: Bytes): (path: Bytes) => boolean {
  const home = IS_MACOS ? variableOf(environment, "HOME") : undefined;
  const directories = ["/var/cache", variableOf(environment, "XDG_CACHE_HOME"), home && `${home}/Library/Caches`]
    .flatMap((path) => path?.startsWith("/") ? fromText(realPath(toExactText(path))) : [])
    .filter((path) => !isWithin(state, path));
  const own = /^.*\/(\.cache|__pycache__|\.npm)\/[^/]+/.exec(state)?.[0];
  return (path) =>
    directories.some((top) => isWithin(path, top)) ||
    isCache(own && isWithin(path, own) ? path.slice(own.length) : path);
}
