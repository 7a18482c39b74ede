// What must be known of a state and of this machine before a back end is chosen.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, list } from "../../ffi/files.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { GateDenied, Keeper, MountDenied } from "../process/keeper.ts";
import { dirname } from "../support/paths.ts";
import { lstatIfPresent, symlinkOnTheWay } from "../support/places.ts";
import { messageOf, Refusal } from "../support/refusal.ts";
import { Visit } from "./disk/access.ts";

export function holdsAnything(root: Bytes): boolean {
  const visit = tolerating(() => new Visit(BY_PATH, root, 0o500));
  try {
    return visit !== undefined && list(visit.fd).length > 0;
  } finally {
    visit?.leave();
  }
}

let hasMounted = false;

/**
 * Why no command here can have a copy mounted for it, and be watched in it. `directory` is any that exists. The caller
 * closes the keeper that `started` gets, and later, since the kernel takes milliseconds to take a namespace down.
 */
export function mountObstacle(
  keeperPath: string,
  directory: string,
  started: (probe: Keeper) => void,
): string | undefined {
  if (IS_MACOS) return "macOS has no private mounts";
  if (hasMounted) return undefined;
  const mount = { copy: fromText(directory), place: fromText(directory) };
  // With no request to read, the keeper is a program that exits at once.
  const launch = { role: "probe", argv: [keeperPath], environment: [], mount, answer: () => undefined };
  try {
    const probe = new Keeper(keeperPath, launch);
    probe.hangUp();
    started(probe);
    hasMounted = true;
  } catch (error) {
    if (error instanceof MountDenied) return `private mount namespaces are denied here (${error.message})`;
    if (error instanceof GateDenied) return `commands cannot be watched here (${error.message})`;
    throw error;
  }
}

/** The state and the directories above it that do not exist, outermost first. */
export function missingDirectories(state: string): string[] {
  const missing: string[] = [];
  for (let path = state; !lstatIfPresent(path); path = dirname(path)) missing.unshift(path);
  return missing;
}

export function makeStateDirectory(state: string): void {
  try {
    Deno.mkdirSync(state, { recursive: true });
  } catch (error) {
    throw new Refusal(
      "environment",
      `The state "${state}" cannot be created (${messageOf(error)})`,
      "Name a state in a directory that you may write to.",
    );
  }
}

export function refuseNonDirectory(state: string): void {
  // The guards go by the real path, so a state without one cannot be judged safe.
  const symlink = symlinkOnTheWay(state);
  if (symlink) {
    throw new Refusal(
      "define_invalid",
      `The state "${state}" has no usable real path: "${symlink}" leads in a circle, or to a name that is not UTF-8`,
      "Correct that symlink, or rename the directory that it leads to.",
    );
  }
  if (lstatIfPresent(state)?.isDirectory !== false) return;
  throw new Refusal(
    "define_invalid",
    `The state "${state}" is not a directory`,
    "Name the directory that holds the files under test.",
  );
}
