// The kernel renames and links only within one mount, and a private copy is a mount of its own. From outside the
// command's namespace the copy is an ordinary directory on the state's mount, so Sideeye makes such a call from there.
import type { Bytes } from "../../ffi/bytes.ts";
import { SystemError, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, link, list, Open, open, readAll, readLink, rename, stat } from "../../ffi/files.ts";
import { type PrivateCopy, storagePathOf } from "../state/private_copy.ts";
import { dirname, isWithin } from "../support/paths.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Caller, Request } from "./request.ts";

/** Returns the call's result, or undefined where the kernel's own is right. */
export function crossMount(
  copy: PrivateCopy,
  caller: Caller,
  request: Request,
  places: Place[],
): number | "impossible" | undefined {
  if (places.length !== 2 || places.some(({ rest }) => rest !== undefined)) return undefined;
  const [fromDevice, toDevice] = places.map(({ parent, status }) => (parent ?? status)?.identity.split(":")[0]);
  const paths = places.map(absolutePathOf),
    [isFromInside, isToInside] = paths.map((path) => path !== copy.root && isWithin(path, copy.root));
  if (fromDevice !== toDevice || (isFromInside === isToInside && paths[0][0] === paths[1][0])) return undefined;
  const [from, to] = paths.map((path, index) => reach(storagePathOf(copy, path), places[index]));
  if (from === undefined || to === undefined || !caller.replaceResult || !hasOwnCredentials(caller)) {
    return "impossible";
  }
  if (isFromInside && places[0].status?.kind === "directory" && holdsAnythingIn(caller, paths[0])) return "impossible";
  try {
    if (request.action === "link") link(BY_PATH, from, BY_PATH, to);
    else rename(BY_PATH, from, BY_PATH, to, request.renameFlags);
    return 0;
  } catch (error) {
    if (error instanceof SystemError) return -error.errno;
    throw error;
  }
}

/** Undefined where the path leads elsewhere for Sideeye, or the file has no name. */
function reach(path: Bytes, { parent, status }: Place): Bytes | undefined {
  const isByName = parent !== undefined && !path.endsWith(" (deleted)");
  const found = tolerating(() => stat(BY_PATH, isByName ? dirname(path) : path));
  return found && found.identity === (isByName ? parent : status)?.identity ? path : undefined;
}

/** A descriptor stays on the copy's mount, where a directory that has left it has no path. */
function holdsAnythingIn({ tid }: Caller, directory: Bytes): boolean {
  const fds = tolerating(() => closing(open(BY_PATH, `/proc/${tid}/fd`, Open.READ), list)) ?? [];
  return ["cwd", ...fds.map((fd) => `fd/${fd}`)]
    .some((name) => isWithin(tolerating(() => readLink(BY_PATH, `/proc/${tid}/${name}`)) ?? "", directory));
}

/** A command that has given up privileges must not get Sideeye's. */
function hasOwnCredentials({ tid }: Caller): boolean {
  const idsOf = (process: number | string): string | undefined =>
    tolerating(() => readAll(`/proc/${process}/status`))?.match(/^(Uid|Gid|Groups|CapEff):.*$/gm)?.join();
  return idsOf(tid) === idsOf("self");
}
