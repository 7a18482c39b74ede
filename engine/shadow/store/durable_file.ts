// Writes and removals that a kill or a power cut leaves whole or undone.
import { stageFile } from "../../support/atomic_write.ts";
import { orAbsent } from "../../support/fallible.ts";
import { dirname } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";

export function syncPath(path: string): void {
  const file = Deno.openSync(path);
  try {
    file.syncSync();
  } finally {
    file.close();
  }
}

function makeDirectory(path: string): void {
  if (lstatIfPresent(path)) return;
  makeDirectory(dirname(path));
  Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  syncPath(dirname(path));
}

export function writeDurably(path: string, content: string | Uint8Array): void {
  makeDirectory(dirname(path));
  stageFile(path, content, (staged) => {
    syncPath(staged);
    Deno.renameSync(staged, path);
  });
  syncPath(dirname(path));
}

/** The names are in `directory`, and need not exist. */
export function removeDurably(directory: string, names: Iterable<string>): void {
  if (!lstatIfPresent(directory)) return;
  for (const name of names) orAbsent(() => Deno.removeSync(`${directory}/${name}`, { recursive: true }));
  syncPath(directory);
}
