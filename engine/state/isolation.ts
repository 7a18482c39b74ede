// What must be known of a state before a back end is chosen.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, list } from "../../ffi/files.ts";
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
