// Writes and removals in the store, which a kill or a power cut leaves whole or undone.
import { stageFile } from "../../support/atomic_write.ts";
import { orAbsent } from "../../support/fallible.ts";
import { dirname } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";

const MOST_REMOVALS = 1000;

export function syncPath(path: string): void {
  const file = Deno.openSync(path);
  try {
    file.syncSync();
  } finally {
    file.close();
  }
}

/** Its parent must be there. */
export function makeDurably(path: string): void {
  if (lstatIfPresent(path)) return;
  unlessErased(() => {
    try {
      Deno.mkdirSync(path, { mode: 0o700 });
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    }
    syncPath(dirname(path));
  });
}

/** Its directory must be there. */
export function writeDurably(path: string, content: string | Uint8Array): void {
  unlessErased(() => {
    stageFile(path, content, (staged) => {
      syncPath(staged);
      Deno.renameSync(staged, path);
    });
    syncPath(dirname(path));
  });
}

function unlessErased(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    const next = '"sideeye shadow mode observe" starts a new one.';
    throw new Refusal("environment", "The store was erased while this command was writing to it", next);
  }
}

/** The names are in `directory`, and need not exist. */
export function removeDurably(directory: string, names: Iterable<string>): void {
  if (!lstatIfPresent(directory)) return;
  for (const name of names) removeAll(`${directory}/${name}`);
  orAbsent(() => syncPath(directory));
}

/** Another process may add or rename a file in a directory while it is being emptied. */
function removeAll(path: string): void {
  for (let tries = 1; lstatIfPresent(path); tries++) {
    try {
      orAbsent(() => Deno.removeSync(path, { recursive: true }));
    } catch (error) {
      if ((error as { code?: string }).code !== "ENOTEMPTY" || tries >= MOST_REMOVALS) throw error;
    }
  }
}
