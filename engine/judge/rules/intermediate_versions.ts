// A script may rightly replace one file twice. The version in between is neither old nor new, but it is whole.
import type { Bytes } from "../../../ffi/bytes.ts";
import { covers, sortWindows, type Window } from "./windows.ts";
import { getOrMake } from "../../support/maps.ts";
import { below, join } from "../../support/paths.ts";
import type { Call, Journal } from "../../journal/journal.ts";
import type { Content } from "../../journal/tree/content.ts";
import { WorldCursor } from "../../journal/cursor.ts";

/** Takes out of `windows` the worlds in which the subject is a complete version that arrived by rename. */
export function withoutIntermediateVersions(
  journal: Journal,
  windows: Window[],
): { windows: Window[]; paths: Bytes[] } {
  const callsByPath = new Map<Bytes, number[]>();
  journal.calls.forEach(({ path, to, failed }, index) => {
    for (const end of failed ? [] : new Set([path, to ?? path])) {
      getOrMake(callsByPath, end, () => []).push(index);
    }
  });
  const paths = new Set<Bytes>(), emptyArrivals = windows.length ? renamesOfEmptyFiles(journal) : new Set<number>();
  const remaining = windows.flatMap((window) => {
    if (window.rule !== "hybrid" && window.rule !== "rewritten") return [window];
    const path = join(journal.root, window.subject!), pieces: Window[] = [];
    let from = window.first;
    for (const [first, last] of wholeRanges(journal, path, callsByPath.get(path) ?? [])) {
      // Old and new are not empty, or this would be no window: an empty file is a placeholder, not a version.
      if (last < from || first > window.last || emptyArrivals.has(first)) continue;
      paths.add(window.subject!);
      if (first > from) pieces.push({ ...window, first: from, last: first - 1 });
      from = last + 1;
    }
    return from <= window.last ? [...pieces, { ...window, first: from }] : pieces;
  });
  return { windows: sortWindows(remaining), paths: [...paths] };
}

/** The complete versions that {@link withoutIntermediateVersions} excuses, for each path. */
export function intermediateVersions(journal: Journal, windows: Window[]): Map<Bytes, Content[]> {
  const { windows: remaining, paths } = withoutIntermediateVersions(journal, windows);
  const versions = new Map<Bytes, Content[]>(), cursor = new WorldCursor(journal), excused = new Set(paths);
  for (let change; excused.size && (change = cursor.advance());) {
    for (const path of change.paths) {
      const found = excused.has(path) && cursor.world.lookup(path);
      if (!found || remaining.some((window) => window.subject === path && covers(window, cursor.point))) continue;
      getOrMake(versions, path, () => []).push(found.content.clone());
    }
  }
  return versions;
}

/** The ranges of points from each rename onto `path` until its bytes or its name next change. */
function wholeRanges({ calls }: Journal, path: Bytes, indexes: number[]): [number, number][] {
  const changes = ({ effects }: Call): boolean => effects.some(({ type }) => type !== "attributes");
  return indexes.flatMap((index, position): [number, number][] => {
    if (calls[index].op !== "rename" || calls[index].to !== path) return [];
    let wasReopened = false;
    for (let later = position + 1; later < indexes.length; later++) {
      const call = calls[indexes[later]];
      wasReopened ||= call.op === "open";
      if (!changes(call) || (call.op === "link" && call.path === path)) continue;
      // Whoever goes on writing through a descriptor from before the rename had not finished.
      return !wasReopened && (call.op === "write" || call.op === "truncate") ? [] : [[index + 2, indexes[later] + 1]];
    }
    return [[index + 2, calls.length + 1]];
  });
}

/** The points just after a rename that put an empty file in place. */
function renamesOfEmptyFiles(journal: Journal): Set<number> {
  const cursor = new WorldCursor(journal), points = new Set<number>();
  while (cursor.advance()) {
    const call: Call | undefined = journal.calls[cursor.point - 2];
    const arrival = call?.op === "rename" ? cursor.world.lookup(below(journal.root, call.to!)) : undefined;
    if (arrival?.kind === "file" && !arrival.content.size) points.add(cursor.point);
  }
  return points;
}
