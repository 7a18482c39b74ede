import { type Journal, worldAt } from "../../journal/journal.ts";
import type { Exhibit } from "../../report/schema.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { isBuiltIn } from "../../judge/rules/rulebook.ts";
import { covers, type Window } from "../../judge/rules/windows.ts";

/** One failing world, as it is confirmed, saved and reported. */
export interface Finding {
  journal: Journal;
  point: number;
  /** What it is reported for. */
  window: Window;
  /** The check's failure in the same world, where there is one. */
  check?: Window;
  /** Every built-in violation in that world. */
  builtIn: Window[];
  /** For a power cut: what it left, and how the exhibit differs from a kill's. */
  loss?: { crashed: Tree; described: Partial<Exhibit> };
}

export interface Kills {
  kills: number;
  attempts: number;
  /** For a power cut, the attempts in which the state was built again and failed again. */
  rebuilds?: number;
}

export function crashedWorldOf({ journal, point, loss }: Finding): Tree {
  return loss?.crashed ?? worldAt(journal, point);
}

/** `windows` are sorted. Returns undefined where the world holds. */
export function findingAt(journal: Journal, windows: readonly Window[], point: number): Finding | undefined {
  const here = windows.filter((window) => covers(window, point));
  const builtIn = here.filter(({ rule }) => isBuiltIn(rule)), check = here.find(({ rule }) => rule === "checker");
  const window = builtIn[0] ?? check ?? here[0];
  return window && { journal, point, window, check, builtIn };
}
