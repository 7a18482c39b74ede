// A session's report for a person: the worst fact first, and nothing that reads as a verdict on the task.
import type { SessionReport } from "../../../engine/session/report_types.ts";
import { count } from "../../../engine/support/words.ts";
import { literal, type Look, renderRows, type Row, type Style } from "../text/rows.ts";
import {
  checkFindings,
  editFindings,
  failureFindings,
  type Finding,
  gapFindings,
  lossSentence,
  processFindings,
} from "./findings.ts";

/** Nothing is green, since no log shows that a task is done. */
const STYLES: Record<Finding["weight"], Style | undefined> = { bad: "red", open: "yellow", plain: undefined };

export function renderSession(report: SessionReport, look: Look): string {
  const { source, coverage, summary } = report;
  const sections: [label: string, findings: Finding[], otherwise?: string][] = [
    ["edits", [...editFindings(report), ...unreadEdits(summary)], "none confirmed"],
    ["checks", checkFindings(report), "no test, build or lint command was recognised; name your own with --check"],
    ["background", processFindings(report)],
    ["failures", failureFindings(report)],
    ["unsettled", gapFindings(report)],
  ];
  const findings = sections.flatMap(([, findings]) => findings);
  const worst = findings.find(({ weight }) => weight === "bad") ?? findings.find(({ weight }) => weight === "open");
  const headline: [string, Style, string] = !report.complete
    ? ["INCOMPLETE", "yellow", lossSentence(coverage.losses)]
    : worst
    ? ["ATTENTION", STYLES[worst.weight]!, worst.text]
    : ["NO FINDINGS", "bold", "which does not show that the task succeeded"];
  const line = worst?.text.match(/lines? (\d+)/)?.[1] ?? "N";
  return renderRows(headline, [
    ...sections.map(([label, findings, otherwise]): Row => [
      label,
      ...findings.length ? findings.map(({ text, weight }) => ({ text, style: STYLES[weight] })) : [otherwise],
    ]),
    ["calls", callCounts(summary), failureCounts(summary)],
    ["not judged", unjudgedCounts(summary)],
    [
      "log",
      `${source.platform}, ${count(coverage.lines, "line")}; this is what it recorded, not whether the work is right`,
    ],
    [
      "see a line",
      literal(`sideeye session evidence FILE --sha256 ${source.sha256} --line ${line}`),
      literal("sideeye session review FILE"),
    ],
  ], look);
}

type Totals = SessionReport["summary"];

function unreadEdits({ unclassifiedModifications: amount }: Totals): Finding[] {
  const text = `${count(amount, "edit")} could not be read, so whether a check followed is not known`;
  return amount ? [{ text, weight: "open" }] : [];
}

function listed(parts: [amount: number, one: string, many?: string][]): string {
  return parts.filter(([amount]) => amount).map(([amount, one, many = one]) => count(amount, one, many)).join(", ");
}

function callCounts({ callCount, callStates: states }: Totals): string {
  if (!callCount) return "none";
  return `${count(callCount, "call")}: ${
    listed([
      [states.success, "succeeded"],
      [states.failure, "failed"],
      [states.running, "returned while running"],
      [states.cancelled, "cancelled"],
      [states.unknown, "unknown"],
      [states["no-result"], "with no result"],
    ])
  }`;
}

function failureCounts({ failureRecords, pendingRecords, pendingEvents, recoveredRecords }: Totals): string {
  if (!failureRecords) return "no failure is recorded, which is not a pass";
  return `${count(failureRecords, "failure")}: ${
    listed([
      [pendingRecords, `pending in ${count(pendingEvents, "event")}`],
      [recoveredRecords, "recovered by the same call"],
    ])
  }`;
}

function unjudgedCounts(totals: Totals): string {
  return listed([
    [totals.unconfirmedModifications, "edit with no confirmed success", "edits with no confirmed success"],
    [totals.unclassifiedCommands, "command too complex to classify", "commands too complex to classify"],
    [totals.orphanResults + totals.unassignedResults, "result with no clear call", "results with no clear call"],
    [totals.unlinkedPolls, "poll of no known job", "polls of no known job"],
  ]);
}
