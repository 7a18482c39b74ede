// Which of a fault's points are tried.
import type { Call, Journal } from "../../journal/journal.ts";
import type { Stack } from "../../journal/stack.ts";
import { getOrMake, groupBy } from "../../support/maps.ts";
import { pathShaper, withoutFanOut } from "../model/path_shape.ts";

export const MOST_UNGROUPED = 100;

interface Sampled {
  call: Pick<Call, "stack" | "path" | "to"> & { op: string; home?: string };
  role?: string;
}

/** Calls from one place, of one class and on like paths, differ mostly at the edges of their loop. Keeps the order. */
export function sampleOf<T extends Sampled>(targets: T[], journal: Journal): { sample: T[]; groups?: number } {
  if (targets.length <= MOST_UNGROUPED) return { sample: targets };
  const like = likenessIn(journal), sites = new Map<Stack | undefined, number>();
  const groups = groupBy(
    targets,
    ({ role, call: { stack, op, path, to, home } }) =>
      [getOrMake(sites, stack, () => sites.size), op, like(path), like(to), home, role].join("\0"),
  );
  const chosen = edgesOf(groups.values());
  return { sample: targets.filter((target) => chosen.has(target)), groups: groups.size };
}

/** The first, the second and the last of each. */
export function edgesOf<T>(groups: Iterable<T[]>): Set<T> {
  return new Set([...groups].flatMap((group) => [...group.slice(0, 2), group.at(-1)!]));
}

/** Equal for runs that make like calls, however often. */
export function shapeOfCalls(journal: Journal): string {
  const like = likenessIn(journal);
  return [...new Set(journal.calls.map(({ op, path, to, failed }) => [op, like(path), like(to), failed].join("\0")))]
    .join("\0");
}

function likenessIn({ root, start }: Journal): (path?: string) => string {
  const shape = pathShaper(root, start);
  return (path = "") => withoutFanOut(shape(path)).replace(/\d+/g, "0");
}
