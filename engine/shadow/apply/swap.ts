// Changes several files, or none. Every byte is written beforehand, so that the change and its undoing only rename.
import { orUndefined } from "../../support/fallible.ts";
import { dirname } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";
import { syncPath } from "../store/durable_file.ts";
import type { Change } from "./conflicts.ts";

export interface SwapFailure {
  path: string;
  error: unknown;
  notUndone: string[];
}

type Undo = (action: () => void) => void;

/** The new files are under `stage`/new. No file is ever half-written, even after a kill. */
export function swapIn(top: string, stage: string, changes: Change[]): SwapFailure | undefined {
  const done: { path: string; undo(): void }[] = [];
  // Deletions come first, since a file may give way to a directory, or the other way round.
  for (const [index, { path, after }] of changes.toSorted((a, b) => +!!a.after - +!!b.after).entries()) {
    const target = `${top}/${path}`,
      backup = `${stage}/${index}`,
      onFailure: Undo = (undo) => done.push({ path, undo });
    try {
      if (after) place(`${stage}/new/${path}`, target, backup, onFailure);
      else remove(top, target, backup, onFailure);
    } catch (error) {
      const stuck = done.reverse().filter(({ undo }) => !orUndefined(() => (undo(), true)));
      return { path, error, notUndone: [...new Set(stuck.map(({ path }) => path))] };
    }
  }
}

function remove(top: string, target: string, backup: string, onFailure: Undo): void {
  Deno.renameSync(target, backup);
  onFailure(() => Deno.renameSync(backup, target));
  // As git does, an emptied directory goes too, unless the user is in it.
  for (let directory = dirname(target); directory !== top && directory !== Deno.cwd(); directory = dirname(directory)) {
    const emptied = directory, mode = Deno.statSync(emptied).mode! & 0o7777;
    if (!orUndefined(() => (Deno.removeSync(emptied), true))) break;
    onFailure(() => Deno.mkdirSync(emptied, { mode }));
  }
}

function place(staged: string, target: string, backup: string, onFailure: Undo): void {
  makeDirectory(dirname(target), onFailure);
  const old = lstatIfPresent(target), fresh = Deno.lstatSync(staged);
  if (fresh.isFile) {
    if (old?.isFile) Deno.chmodSync(staged, modeAfter(old.mode!, fresh.mode!));
    syncPath(staged);
  }
  if (old?.isSymlink) Deno.symlinkSync(Deno.readLinkSync(target), backup);
  else if (old && !orUndefined(() => (Deno.linkSync(target, backup), true))) Deno.copyFileSync(target, backup);
  Deno.renameSync(staged, target);
  onFailure(() => old ? Deno.renameSync(backup, target) : Deno.removeSync(target));
}

/** A private file stays private. Git knows only whether a file is executable. */
function modeAfter(old: number, fresh: number): number {
  const kept = old & 0o777;
  if ((old & 0o100) === (fresh & 0o100)) return kept;
  return fresh & 0o100 ? kept | (kept & 0o444) >> 2 : kept & ~0o111;
}

function makeDirectory(path: string, onFailure: Undo): void {
  if (lstatIfPresent(path)) return;
  makeDirectory(dirname(path), onFailure);
  Deno.mkdirSync(path);
  onFailure(() => Deno.removeSync(path));
}
