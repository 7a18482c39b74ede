// The directory of --save-define, which appears whole and replaces nothing.
import { baseName, dirname, isWithin } from "../../../support/paths.ts";
import { lstatIfPresent, realPath } from "../../../support/places.ts";
import { causeOf, Refusal } from "../../../support/refusal.ts";

/** Returns its real path. It is asked before the command runs, since the old bytes are there only once. */
export function claimDefineDirectory(given: string): string {
  const path = realPath(given);
  let fault: string | undefined;
  try {
    fault = faultOf(path);
  } catch (error) {
    fault = `cannot be written: ${causeOf(error)}`;
  }
  if (!fault) return path;
  throw new Refusal(
    "define_invalid",
    `The command was not run: --save-define "${path}" ${fault}`,
    "Name a new or empty directory, such as tests/crash/save.",
  );
}

function faultOf(path: string): string | undefined {
  if (isWithin(Deno.cwd(), path)) return "holds the working directory";
  const status = lstatIfPresent(path);
  if (status && !status.isDirectory) return "is not a directory";
  if (status && Array.from(Deno.readDirSync(path)).length) return "is not empty, and Sideeye overwrites nothing";
  let parent = dirname(path);
  while (!lstatIfPresent(parent)) parent = dirname(parent);
  Deno.removeSync(Deno.makeTempDirSync({ dir: parent, prefix: ".sideeye-" }));
}

/** The rename fails where something has put a file in `path` meanwhile. */
export function fillDefineDirectory(path: string, fill: (staging: string) => void): void {
  const staging = `${dirname(path)}/.${baseName(path).slice(0, 40)}.${crypto.randomUUID()}`;
  Deno.mkdirSync(staging, { recursive: true });
  try {
    fill(staging);
    Deno.renameSync(staging, path);
  } catch (error) {
    Deno.removeSync(staging, { recursive: true });
    throw error;
  }
}
