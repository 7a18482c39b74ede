// The commands that a report prints, spelt so that they work as printed.
import type { Options } from "./options.ts";
import { resolve } from "./paths.ts";
import { shellLine } from "./words.ts";

function defaultLauncher(): string[] {
  const main = new URL("../cli/main.ts", import.meta.url);
  return [Deno.execPath(), "run", "-A", main.protocol === "file:" ? decodeURIComponent(main.pathname) : main.href];
}

/** Carries over the flags on which the result depends. */
export function commandLine(words: string[], options: Options): string {
  const { launcher = defaultLauncher(), work, observe, allowUnverified, shim, timeout } = options;
  return shellLine([
    ...launcher,
    ...words,
    ...work === undefined ? [] : ["--work", resolve(work)],
    ...observe ? ["--observe", observe] : [],
    ...allowUnverified ? ["--allow-unverified"] : [],
    ...shim === undefined ? [] : ["--shim", resolve(shim)],
    ...timeout === undefined ? [] : ["--timeout", String(timeout)],
  ]);
}
