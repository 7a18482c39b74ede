// Where windows lie among the page's columns, and on its line of the whole run.
import type { Window } from "../../judge/rules/windows.ts";
import { columnOf } from "./columns.ts";
import type { ExcerptWindow, Mark, Range } from "./types.ts";

/** Ranges that are closer than this part of the run cannot be told apart on a screen. */
const LEAST_GAP = 1 / 400;

/** `windows` are sorted. A column that several of them share goes to the first. */
export function marksOf(windows: Window[], columns: number[], describe: (window: Window) => ExcerptWindow): Mark[] {
  const marks: Mark[] = [];
  for (const window of windows) {
    const from = Math.max(columnOf(columns, window.first), (marks.at(-1)?.to ?? -1) + 1);
    const to = columnOf(columns, window.last);
    if (from <= to) marks.push({ from, to, window: describe(window) });
  }
  return marks;
}

export function failingRanges(windows: Range[], baseline: number): Range[] {
  return mergedRanges(windows, Math.max(1, baseline * LEAST_GAP))
    .map(({ first, last }) => ({ first, last: Math.min(last, baseline) }));
}

/** Sorted, with those that overlap or start within `gap` of another's end as one. */
export function mergedRanges(ranges: Range[], gap = 1): Range[] {
  const merged: Range[] = [];
  for (const { first, last } of ranges.toSorted((a, b) => a.first - b.first)) {
    const previous = merged.at(-1);
    if (previous && first <= previous.last + gap) previous.last = Math.max(previous.last, last);
    else merged.push({ first, last });
  }
  return merged;
}
