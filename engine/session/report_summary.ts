// A report cut to a fixed size, for a reader with little room, such as a model.
import type { Reference } from "./model/entry.ts";
import type { SessionReport } from "./report_types.ts";

const SHOWN = 5;

export interface Latest<Item> {
  total: number;
  shown: number;
  truncated: boolean;
  /** The latest first. */
  references: Item[];
}

export interface SessionSummary
  extends Pick<SessionReport, "schemaVersion" | "complete" | "engine" | "source" | "limits" | "summary"> {
  kind: "summary";
  failures: Latest<Reference & { tool: string; reason: string }>;
  gaps: Latest<Reference & { tool: string; state: string }>;
  processes: Latest<Reference & { state: string }>;
  chronology: Latest<Reference & { tool: string; isUnchecked: boolean; changedAfterLastPassedCheck: boolean }>;
  coverage: Omit<SessionReport["coverage"], "losses"> & Latest<SessionReport["coverage"]["losses"][number]>;
}

function latest<Item extends { line: number; messageIndex?: number }>(items: Item[]): Latest<Item> {
  const references = [...items].sort((a, b) => b.line - a.line || (b.messageIndex ?? 0) - (a.messageIndex ?? 0))
    .slice(0, SHOWN);
  return { total: items.length, shown: references.length, truncated: items.length > SHOWN, references };
}

export function summaryOf(report: SessionReport): SessionSummary {
  const { schemaVersion, complete, engine, source, limits, summary, coverage: { losses, ...counts } } = report;
  return {
    schemaVersion,
    kind: "summary",
    complete,
    engine,
    source,
    limits,
    summary,
    failures: latest(
      report.events.flatMap(({ tool, reason, members }) => members.map(({ result }) => ({ ...result, tool, reason }))),
    ),
    gaps: latest(report.gaps.map(({ call, result, tool, state }) => ({ ...result ?? call, tool, state }))),
    processes: latest(report.processes.map(({ launch, end, state }) => ({ ...end ?? launch, state }))),
    chronology: latest(
      report.chronology.modifications.map(({ call, tool, isUnchecked, changedAfterLastPassedCheck }) => (
        { ...call, tool, isUnchecked, changedAfterLastPassedCheck }
      )),
    ),
    coverage: { ...counts, ...latest(losses) },
  };
}
