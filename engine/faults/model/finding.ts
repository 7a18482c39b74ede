import { positionOf } from "../../journal/cursor.ts";
import { isPrinting, type Journal, type Recording, stepsUpTo, worldAt } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { isBuiltIn } from "../../judge/rules/rulebook.ts";
import { covers, endOf, startOf, type Window } from "../../judge/rules/windows.ts";
import type { Explanation } from "./explanation.ts";

/** One failing world, as it is confirmed, saved and reported. */
export interface Finding {
  journal: Journal;
  point: number;
  /** Which of the point's early worlds it is, if any. */
  early?: number;
  /** How many stores had been made since the last call. */
  stores?: number;
  /** What it is reported for. */
  window: Window;
  /** The check's failure in the same world, where there is one. */
  check?: Window;
  /** Every built-in violation in that world. */
  builtIn: Window[];
  /** What the fault left, where that is not the journal's own world at the point. */
  crashed?: Tree;
  /** The same for what had been printed. */
  stdout?: Uint8Array;
  explanation?: Explanation;
  /** Where this world held, and a crash of the check that was run on it did not: that crash. */
  second?: Finding;
  /** Whether a real fault left it, so that it needs no more proof. */
  wasSeen?: boolean;
  /** Where the mistake is one that a kill shows too: the point at which the damage began. */
  damagedFrom?: number;
  /** A run with the same calls up to there, which shows how the program meant to go on. */
  cleanRun?: Journal;
}

export function crashedWorldOf({ journal, point, early, crashed }: Finding): Tree {
  return crashed ?? worldAt(journal, point, early);
}

export function stdoutOf({ journal, point, early, stdout }: Finding, first: Recording): Uint8Array | undefined {
  return stdout ?? first.stdout?.subarray(0, stepsUpTo(journal, point, early).findLast(isPrinting)?.size ?? 0);
}

/** `windows` are sorted. Returns undefined where the world holds. Without `about`, it is about the first that it breaks. */
export function findingAt(
  journal: Journal,
  windows: readonly Window[],
  point: number,
  about?: Window,
  early?: number,
): Finding | undefined {
  const position = positionOf(journal, point, early);
  const here = windows.filter((window) =>
    covers(window, point) && (early !== undefined || window.last > point || !window.endsEarly) &&
    (!window.span || (startOf(window) <= position!.ordinal && position!.ordinal <= endOf(window)))
  );
  const builtIn = here.filter(({ rule }) => isBuiltIn(rule)), check = here.find(({ rule }) => rule === "checker");
  const window = about ?? builtIn[0] ?? check ?? here[0];
  return window && { journal, point, early, stores: position?.stores, window, check, builtIn };
}
