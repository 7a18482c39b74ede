// Which files the page has a row for, and what each holds in each column.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { callBefore, type Journal } from "../../journal/journal.ts";
import type { Policy } from "../../judge/rules/policy.ts";
import type { Window } from "../../judge/rules/windows.ts";
import { groupBy } from "../../support/maps.ts";
import { below, parentOf } from "../../support/paths.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import type { ShowPath } from "../../support/words.ts";
import { FileTracker } from "../world_map.ts";
import type { ExcerptFile, Mark } from "./types.ts";

const MOST_FILES = 3000;
/** Of spans and marks, in all rows together. One rename of a directory adds a span to every row below it. */
const MOST_CHANGES = 40_000;

export interface FilePlan {
  journal: Journal;
  policy: Policy;
  show: ShowPath;
  columns: number[];
  /** All those of the kill or the power cut. */
  windows: Window[];
  /** The paths that most need a row, in that order. */
  wanted: Bytes[];
  marksOf(windows: Window[]): Mark[];
}

export function* excerptFiles(plan: FilePlan): Interruptible<{ files: ExcerptFile[]; filesOmitted: number }> {
  const { journal, policy, columns, windows } = plan, tracker = new FileTracker(journal, policy.rulebook, plan.show);
  const paths = chosenPaths(plan), windowsOf = windowFinder(plan, new Set(paths));
  const rows = new Map<Bytes, ExcerptFile>(),
    costOf = ({ spans, marks }: ExcerptFile): number => spans.length + marks.length;
  let changes = 0;
  for (const path of paths) {
    if (changes > MOST_CHANGES) break;
    rows.set(path, { ...tracker.rowOf(path), marks: plan.marksOf(windowsOf(path)) });
    changes += costOf(rows.get(path)!);
  }

  const cursor = new WorldCursor(journal), changed = new Set<Bytes>(), kept = [...rows.keys()];
  for (let change, column = 0; (change = cursor.advance());) {
    tracker.note(change);
    for (const path of change.paths) if (rows.has(path)) changed.add(path);
    if (cursor.point % 256 === 0) yield;
    if (cursor.point !== columns[column]) continue;
    column++;
    for (const path of changed) {
      const row = rows.get(path)!;
      changes -= costOf(row);
      tracker.update(row, path, cursor);
      changes += costOf(row);
    }
    changed.clear();
    while (changes > MOST_CHANGES && kept.length > 1) {
      const path = kept.pop()!;
      changes -= costOf(rows.get(path)!);
      rows.delete(path);
    }
  }

  const broken = new Set(windows.flatMap(({ subject }) => subject ?? [])), files = [];
  let all = broken.size;
  for (const path of broken) if (rows.has(path)) files.push(rows.get(path)!);
  for (const path of policy.touched) {
    if (broken.has(path)) continue;
    all++;
    if (rows.has(path)) files.push(rows.get(path)!);
  }
  return { files, filesOmitted: all - files.length };
}

/** After the wanted ones come those that the columns' calls name, and then any other that changes. */
function chosenPaths({ journal, policy: { touched }, columns, wanted }: FilePlan): Bytes[] {
  const chosen = new Set(wanted);
  const named = columns.flatMap((point) => callBefore(journal, point) ?? [])
    .flatMap(({ path, to }) => [path, to ?? path]).map((path) => below(journal.root, path));
  for (const paths of [named, touched]) {
    for (const path of paths) {
      if (chosen.size >= MOST_FILES) break;
      if (touched.has(path)) chosen.add(path);
    }
  }
  return [...chosen];
}

/** A file that is missing with its whole directory has no window of its own, so it takes the directory's. */
function windowFinder({ journal, policy, windows }: FilePlan, paths: Set<Bytes>): (path: Bytes) => Window[] {
  const own = groupBy(windows.filter(({ subject }) => paths.has(subject!)), ({ subject }) => subject);
  const ofDirectories = groupBy(
    windows.filter(({ rule, subject }) => rule === "missing" && journal.start.lookup(subject!)?.kind === "directory"),
    ({ subject }) => subject,
  );
  return (path) => {
    let found = own.get(path) ?? [];
    if (!ofDirectories.size || !policy.rulebook.isJudged(path)) return found;
    for (let parent = parentOf(path); parent; parent = parentOf(parent)) {
      found = found.concat(ofDirectories.get(parent) ?? []);
    }
    return found.toSorted((a, b) => a.first - b.first);
  };
}
