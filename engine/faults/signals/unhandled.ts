// The worlds of a signal that ends every process at once are those of a kill at the same points.
import type { Journal } from "../../journal/journal.ts";
import { countWorlds, covers, endOf, startOf, type Violation, type Window } from "../../judge/rules/windows.ts";
import { describeStrike } from "../injected/describe.ts";
import type { Judged, Results } from "../injected/results.ts";
import type { Target } from "../injected/striker.ts";
import type { Injected } from "../model/explanation.ts";

const violationOf = ({ rule, subject, outcome, lastLine, survives }: Window): Violation => ({
  rule,
  subject,
  outcome,
  lastLine,
  survives,
});

/** `targets` are in the order of their points. */
export function addKillWorlds(
  journal: Journal,
  ofKill: Window[],
  signal: Injected["signal"],
  results: Results<Target>,
  targets: Target[],
): void {
  // A signal comes as a call returns, so before any change of mode that follows; or between two stores.
  const windows = ofKill.filter(({ early, span }) => !early || span?.[0].stores), failing: Window[] = [];
  const byPoint = new Map(targets.toReversed().map((target) => [target.point, target])),
    stretches: [number, number][] = [];
  for (const { point } of targets) {
    if (point <= (stretches.at(-1)?.[1] ?? -1) + 1) stretches.at(-1)![1] = point;
    else stretches.push([point, point]);
  }
  for (const window of windows) {
    for (const [from, to] of stretches) {
      const point = Math.max(from, window.first), last = Math.min(to, window.last);
      if (point > last) continue;
      const target = byPoint.get(point)!;
      const judged: Judged = {
        point,
        get violations() {
          const start = point === window.first && window.span && startOf(window);
          return windows.filter((other) =>
            start ? startOf(other) <= start && start <= endOf(other) : covers(other, point)
          ).map(violationOf);
        },
        describe: async () => ({
          ...{ journal, point, damagedFrom: window.first },
          early: (point === window.first ? window.early : undefined) ??
            (window.endsEarly && point === window.last ? 0 : undefined),
          stores: point === window.first ? window.span?.[0].stores : undefined,
          explanation: { injected: await describeStrike({ call: target.call, how: { signal } }) },
        }),
        discard: () => {},
      };
      const size = point === window.first ? window.size : undefined;
      results.addWindow({ target, way: "whole", order: 0 }, judged, { ...violationOf(window), size }, last);
      failing.push({ rule: window.rule, first: point, last });
    }
  }
  results.count += byPoint.size;
  results.failures += countWorlds(failing.sort((a, b) => a.first - b.first));
}
