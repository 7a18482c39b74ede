// A report cut to a fixed size, for a reader with little room, such as a model.
import type { SessionReport } from "./report_types.ts";

const SHOWN = 5;

/** Counts the items, and shows the last few, the latest first. */
function latest<Item extends { line: number; messageIndex?: number }>(items: Item[]) {
  const references = [...items].sort((a, b) => b.line - a.line || (b.messageIndex ?? 0) - (a.messageIndex ?? 0))
    .slice(0, SHOWN);
  return { total: items.length, shown: references.length, truncated: items.length > SHOWN, references };
}

export function summaryOf(report: SessionReport) {
  const { schemaVersion, complete, engine, source, limits, summary, coverage: { losses, ...counts } } = report;
  const failures = report.events
    .flatMap(({ tool, reason, members }) => members.map(({ result }) => ({ ...result, tool, reason })));
  const edits = report.chronology.modifications.map(({ call, tool, isUnchecked, changedAfterLastPassedCheck }) => (
    { ...call, tool, isUnchecked, changedAfterLastPassedCheck }
  ));
  return {
    schemaVersion,
    kind: "summary",
    complete,
    engine,
    source,
    limits,
    summary,
    failures: latest(failures),
    gaps: latest(report.gaps.map(({ call, result, tool, state }) => ({ ...result ?? call, tool, state }))),
    processes: latest(report.processes.map(({ launch, end, state }) => ({ ...end ?? launch, state }))),
    chronology: latest(edits),
    coverage: { ...counts, ...latest(losses) },
  };
}
