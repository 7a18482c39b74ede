// A script may rightly replace one file twice. The version in between is neither old nor new, but it is whole.
import type { Bytes } from "../../ffi/bytes.ts";
import { sortWindows, type Window } from "../judge/windows.ts";
import { join } from "../paths.ts";
import type { Call, Journal } from "../record/journal.ts";

/** Takes out of `windows` the worlds in which the subject is a complete version that arrived by rename. */
export function withoutIntermediateVersions(
  journal: Journal,
  windows: Window[],
): { windows: Window[]; paths: Bytes[] } {
  const callsByPath = new Map<Bytes, number[]>();
  journal.calls.forEach(({ path, to, failed }, index) => {
    for (const end of failed ? [] : new Set([path, to ?? path])) {
      (callsByPath.get(end) ?? callsByPath.set(end, []).get(end)!).push(index);
    }
  });
  const paths = new Set<Bytes>();
  const remaining = windows.flatMap((window) => {
    if (window.rule !== "hybrid" && window.rule !== "rewritten") return [window];
    const path = join(journal.root, window.subject!), pieces: Window[] = [];
    let from = window.first;
    for (const [first, last] of wholeRanges(journal, path, callsByPath.get(path) ?? [])) {
      if (last < from || first > window.last) continue;
      paths.add(window.subject!);
      if (first > from) pieces.push({ ...window, first: from, last: first - 1 });
      from = last + 1;
    }
    return from <= window.last ? [...pieces, { ...window, first: from }] : pieces;
  });
  return { windows: sortWindows(remaining), paths: [...paths] };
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
