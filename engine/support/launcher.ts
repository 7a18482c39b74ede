// The commands that a report prints, spelt so that they work as printed.
import type { Options } from "../define/options.ts";
import { resolve } from "./paths.ts";
import { shellLine } from "./words.ts";

/** A module's address as `deno run` takes it. */
export function scriptOf(url: URL): string {
  return url.protocol === "file:" ? decodeURIComponent(url.pathname) : url.href;
}

function defaultLauncher(): string[] {
  return [Deno.execPath(), "run", "-A", scriptOf(new URL("../../cli/main.ts", import.meta.url))];
}

/** Carries over the flags on which the result depends. */
export function commandLine(words: string[], options: Options): string {
  const { launcher = defaultLauncher(), work, observe, allowUnverified, shim, timeout, powerLoss, maxStates } = options;
  return shellLine([
    ...launcher,
    ...words,
    ...work === undefined ? [] : ["--work", resolve(work)],
    ...powerLoss ? ["--power-loss", powerLoss] : [],
    ...maxStates === undefined ? [] : ["--max-states", String(maxStates)],
    ...observe ? ["--observe", observe] : [],
    ...options.privateCopy ? ["--private-copy"] : [],
    ...options.inPlace ? ["--in-place"] : [],
    ...allowUnverified ? ["--allow-unverified"] : [],
    ...shim === undefined ? [] : ["--shim", resolve(shim)],
    ...timeout === undefined ? [] : ["--timeout", String(timeout)],
  ]);
}
