// The built-in invariants over every world of a journal. Each world costs only what its call changed.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { baselinePoint, type Journal } from "../../journal/journal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { Comparisons } from "./comparisons.ts";
import type { Rulebook } from "./rulebook.ts";
import { type Violation, type Window, WindowLog } from "./windows.ts";

/** Every path that a run changed at some point. */
export function* touchedPaths(journal: Journal): Interruptible<Set<Bytes>> {
  const touched = new Set<Bytes>(), cursor = new WorldCursor(journal);
  for (let change; (change = cursor.advance());) {
    for (const path of change.paths) touched.add(path);
    if (cursor.point % 256 === 0) yield;
  }
  return touched;
}

export function* judgeJournal(
  journal: Journal,
  rulebook: Rulebook,
  touched: ReadonlySet<Bytes>,
): Interruptible<Window[]> {
  const cursor = new WorldCursor(journal), comparisons = new Comparisons(), log = new WindowLog();
  const markerPoint = journal.markerPoint ?? Infinity;
  for (let change; (change = cursor.advance());) {
    const { point, world } = cursor;
    comparisons.note(change);
    const judge = (subject: Bytes): void => {
      const rule = rulebook.judge(subject, world, point >= markerPoint, comparisons);
      log.set(subject, point, rule && { rule, subject });
    };
    // The marker changes the rule for every path that the run changes, then or later.
    for (const path of point === markerPoint ? touched : change.paths) {
      judge(path);
      const dependent = rulebook.dependentOf(path);
      if (dependent !== undefined) judge(dependent);
    }
    if (point % 256 === 0) yield;
  }
  return log.close(baselinePoint(journal));
}

/** Judges what a real kill left. */
export function judgeTree(world: Tree, rulebook: Rulebook, hasMarker: boolean): Violation[] {
  const differences = [...diffTrees(rulebook.before, world), ...hasMarker ? diffTrees(rulebook.after, world) : []];
  const comparisons = new Comparisons();
  return [...new Set(differences.map(({ path }) => path))].flatMap((subject) => {
    const rule = rulebook.judge(subject, world, hasMarker, comparisons);
    return rule ? [{ rule, subject }] : [];
  });
}
