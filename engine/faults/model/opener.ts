// Across runs, a point is known by what opened its window: never by its number, nor by the next call, which may be
// another thread's.
import { toText } from "../../../ffi/bytes.ts";
import { type Call, callsBefore, type Journal, numberedCalls, type Op, pointAfter } from "../../journal/journal.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Finding } from "./finding.ts";
import { pathShaper } from "./path_shape.ts";

/** Paths are state-relative, with temporary names normalised. */
export interface CallShape {
  op: Op;
  path: string;
  to?: string;
}

export type Opener = { kind: "start" | "marker" } | { kind: "call"; occurrence: number } & CallShape;

export function callShaper(
  { root, start }: Pick<Journal, "root" | "start">,
  isCoarse = false,
): (call: Call) => CallShape {
  const shape = pathShaper(root, start, isCoarse), shapes = new Map<string, string>();
  const cached = (path: string): string => getOrMake(shapes, path, () => toText(shape(path)));
  return ({ op, path, to }) => ({ op, path: cached(path), to: to === undefined ? undefined : cached(to) });
}

export function isSameShape(a: CallShape, b: CallShape): boolean {
  return a.op === b.op && a.path === b.path && a.to === b.to;
}

export function openerOf({ journal, point, window, explanation }: Finding): Opener {
  // In a race, the calls before the point may be the rival's.
  if (explanation?.injected?.held) return { kind: "start" };
  if (window.rule === "not_durable" && point === journal.markerPoint) return { kind: "marker" };
  if (point === 1) return { kind: "start" };
  const shapes = callsBefore(journal, point).map(callShaper(journal)), opener = shapes.at(-1)!;
  return { kind: "call", ...opener, occurrence: shapes.filter((shape) => isSameShape(shape, opener)).length };
}

/** Undefined where this run has no such point. */
export function pointOf(opener: Opener, journal: Journal): number | undefined {
  if (opener.kind !== "call") return opener.kind === "start" ? 1 : journal.markerPoint;
  const shapeOf = callShaper(journal);
  let seen = 0;
  for (const [number, call] of numberedCalls(journal)) {
    if (call.op === opener.op && isSameShape(shapeOf(call), opener) && ++seen === opener.occurrence) {
      return pointAfter(number);
    }
  }
}

/** A case holds only the end of a history, which is as long as the run where two kinds of call take turns. */
export const MOST_HISTORY = 100;

/** The classes of the last calls on the opener's path before `point`, with repeats counted, as in "write x3". */
export function historyOf(opener: Opener, journal: Journal, point: number): string[] {
  if (opener.kind !== "call") return [];
  const runs: { op: Op; times: number }[] = [];
  for (const { op, path, to } of callsBefore(journal, point).map(callShaper(journal))) {
    if (path !== opener.path && to !== opener.path) continue;
    if (runs.at(-1)?.op === op) runs.at(-1)!.times++;
    else runs.push({ op, times: 1 });
  }
  return runs.slice(-MOST_HISTORY).map(({ op, times }) => times > 1 ? `${op} x${times}` : op);
}
