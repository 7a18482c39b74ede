// Which files a tool's argument may name.
import { numberedPath } from "../../engine/report/cases/numbering.ts";
import { isWithin, resolve } from "../../engine/support/paths.ts";
import { Refusal } from "../../engine/support/refusal.ts";
import { lstatIfPresent, realPath, workPath } from "../../engine/support/places.ts";
import type { Settings } from "./settings.ts";

export function configPath(given: string, { root }: Settings): string {
  const path = resolve(root, given);
  return confined("config", path, [root], `SIDEEYE_MCP_ROOT ("${root}")`, "Name a sideeye.toml inside the root.");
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
  if (!status.isFile) throw refusal(`The ${what} "${path}" is not a regular file`);
  return path;
}
