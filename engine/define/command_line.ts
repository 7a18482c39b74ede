// The commands that a report prints, spelt so that they work as printed.
import { scriptOf } from "../support/launcher.ts";
import { resolve } from "../support/paths.ts";
import { shellLine } from "../support/words.ts";
import type { Settings } from "./settings.ts";

function defaultLauncher(): string[] {
  return [Deno.execPath(), "run", "-A", scriptOf(new URL("../../cli/main.ts", import.meta.url))];
}

/** Carries over the flags on which the result depends. */
export function commandLine(words: string[], options: Settings): string {
  const { launcher = defaultLauncher, work, observe, allowUnverified, shim, timeout, powerLoss, maxStates } = options;
  return shellLine([
    ...typeof launcher === "function" ? launcher() : launcher,
    ...words,
    ...work === undefined ? [] : ["--work", resolve(work)],
    ...powerLoss ? ["--power-loss", powerLoss] : [],
    ...maxStates === undefined ? [] : ["--max-states", String(maxStates)],
    ...options.depth === 2 ? ["--depth", "2"] : [],
    ...options.exhaustive ? ["--exhaustive"] : [],
    ...observe ? ["--observe", observe] : [],
    ...options.privateCopy ? ["--private-copy"] : [],
    ...options.inPlace ? ["--in-place"] : [],
    ...options.noHooks ? ["--no-hooks"] : [],
    ...allowUnverified ? ["--allow-unverified"] : [],
    ...shim === undefined ? [] : ["--shim", resolve(shim)],
    ...timeout === undefined ? [] : ["--timeout", String(timeout)],
  ]);
}
