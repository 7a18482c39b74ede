// Which files a tool's argument may name.
import { loadCase } from "../../engine/report/cases/load.ts";
import { numberedPath } from "../../engine/report/cases/numbering.ts";
import { dirname, isWithin, resolve } from "../../engine/support/paths.ts";
import { Refusal } from "../../engine/support/refusal.ts";
import { lstatIfPresent, realPath, workPath } from "../../engine/support/places.ts";
import type { Settings } from "./settings.ts";

export function configPath(given: string, settings: Settings): string {
  return inRoot("config", given, settings, "Name a sideeye.toml inside the root.");
}

export function baselinePath(given: string, settings: Settings): string {
  return inRoot("baseline", given, settings, "Name a baseline inside the root.");
}

export function directoryPath(given: string | undefined, settings: Settings): string {
  return inRoot("directory", given ?? ".", settings, "Name a directory inside the root, or leave cwd out.");
}

/**
 * A command with no config usually works on the project itself, so its state may be the very root, and so may that of
 * the case that it saves. A state root that the user has set allows no such thing.
 */
export function stateUnderFor(state: string, { root, hasStateRoot, options }: Settings): string | undefined {
  return !hasStateRoot && realPath(state) === root ? undefined : options.stateUnder;
}

/** The same for a case, where it lies in the work directory. */
export function stateUnderForCase(path: string, settings: Settings): string | undefined {
  const { work, stateUnder } = settings.options;
  if (!isWithin(realPath(path), workPath(work))) return stateUnder;
  return stateUnderFor(resolve(dirname(path), loadCase(path, work).saved.define.state), settings);
}

function inRoot(what: string, given: string, { root }: Settings, nextStep: string): string {
  return confined(what, resolve(root, given), [root], `SIDEEYE_MCP_ROOT ("${root}")`, nextStep);
}

export function casePath(given: string, { root, options }: Settings): string {
  const work = workPath(options.work);
  return confined(
    "case",
    /^\d+$/.test(given) ? numberedPath(work, "cases", Number(given)) : resolve(root, given),
    [root, work],
    `SIDEEYE_MCP_ROOT ("${root}") and the work directory ("${work}")`,
    "Give the `case` of a FAIL, or a saved case inside the root.",
  );
}

/** Returns the path as it was spelt, since the paths in the file are relative to that. */
function confined(what: string, path: string, directories: string[], bounds: string, nextStep: string): string {
  const real = realPath(path);
  const refusal = (message: string): Refusal => new Refusal("define_invalid", message, nextStep);
  // First, so that the answer does not tell what exists outside.
  if (!directories.some((directory) => isWithin(real, directory))) {
    throw refusal(`The ${what} "${path}" resolves outside ${bounds}`);
  }
  const status = lstatIfPresent(real);
  if (!status) throw refusal(`There is no ${what} at "${path}"`);
  // Reading a FIFO would block beyond the reach of a cancellation.
  if (what === "directory" ? !status.isDirectory : !status.isFile) {
    throw refusal(`The ${what} "${path}" is not a ${what === "directory" ? what : "regular file"}`);
  }
  return path;
}
