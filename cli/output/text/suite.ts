// A suite for a terminal: a line for each member as it ends, and then a summary.
import { WORST_FIRST } from "../../../engine/api/suite/suite.ts";
import type { Report, Suite, Verdict } from "../../../engine/report/schema.ts";
import { count, shortened, some } from "../../../engine/support/words.ts";
import { isUntriedFaults, ledByWorst, listedFaults, otherFailures } from "./by_fault.ts";
import { strikePhrase } from "./fault_phrases.ts";
import { faultOf } from "./fault_words.ts";
import { pointsPhrase, shortPath, siteOf } from "./phrases.ts";
import { headlineOf, otherCasesRow, VERDICT_LOOKS } from "./report.ts";
import { literal, LONGEST_LINE, type Look, messageLines, renderRows, type Row } from "./rows.ts";
import { whereRow } from "./site_lines.ts";

const WIDEST_NAME = 40;

/** What a report is called among others. */
export function nameOf({ source, state }: Report): string {
  return source === undefined && state === undefined ? "sideeye" : shortPath(source ?? state!, Deno.cwd());
}

/** One line on a report's worst failure, or on why it has none. */
export function leadGistOf(report: Report): string {
  const [, , rest] = headlineOf(report), { earliest, message } = ledByWorst(report), faults = listedFaults(report);
  if (earliest) {
    const { crash_point: point, observed } = earliest;
    return `${faults.length ? `${faultOf(earliest)} at ` : ""}${pointsPhrase(point, point, earliest)}: ${observed}`;
  }
  if (message === undefined) return rest;
  const [cause, ...output] = messageLines(message), doubted = faults.filter((one) => one.message === message);
  const under = doubted.length === 1 ? ` under ${doubted[0].fault}` : "";
  return [`${rest}${under}: ${cause.text}`, ...output.slice(-1).map(({ text }) => text.slice("| ".length))].join(" ");
}

/** One line on what a report found. */
export function gistOf(report: Report): string {
  const others = otherFailures(report).map(({ fault }) => fault);
  return shortened(leadGistOf(report), LONGEST_LINE) +
    (others.length ? ` (also fails under ${others.join(", ")})` : "");
}

export function tallyOf({ reports, shard }: Suite): string {
  const amounts = WORST_FIRST.flatMap((verdict: Verdict) => {
    const amount = reports.filter((report) => report.verdict === verdict).length;
    return amount ? `${amount} ${VERDICT_LOOKS[verdict][0]}` : [];
  });
  const share = shard ? `, in shard ${shard.index}/${shard.count} of ${count(shard.members_in_all, "member")}` : "";
  return (reports.length ? `${reports.length} run: ${amounts.join(", ")}` : "nothing was run") + share;
}

export function renderMemberLine(report: Report, sources: string[], look: Look): string {
  const [word, style] = VERDICT_LOOKS[report.verdict];
  const width = sources.reduce((most, path) => Math.max(most, shortPath(path, Deno.cwd()).length), 0);
  const name = nameOf(report).padEnd(Math.min(width, WIDEST_NAME));
  return renderRows([word.padEnd("SETUP ERROR".length), style, `${name}  ${gistOf(report)}`], [], look);
}

/** Each member that has more to say than its line did, and last the verdict. */
export function renderSuite(suite: Suite, look: Look, { showsSource = false } = {}): string {
  const details = suite.reports.map(ledByWorst).flatMap((report) => {
    const site = report.earliest && siteOf(report.earliest);
    const rows: Row[] = [
      ["fault", report.earliest && strikePhrase(report.earliest, report.state)],
      whereRow(site, report.command_cwd, showsSource),
      ["fix", report.earliest?.advice],
      ["replay", report.verdict === "FAIL" && report.replay !== "-" && literal(report.replay)],
      otherCasesRow(report),
      ["crash state", report.crash_state && literal(report.crash_state)],
      ["output", ...messageLines(report.message ?? "").slice(1)],
      ["next step", report.next_step],
      ...[...report.define_warnings ?? [], ...report.warnings ?? []].map((
        warning,
      ): Row => ["warning", ...messageLines(warning)]),
    ];
    const hasMore = rows.some(([, ...lines]) => lines.some(Boolean));
    return hasMore ? renderRows(["In", "dim", nameOf(report)], rows, look) : [];
  });
  const [word, style] = VERDICT_LOOKS[suite.verdict], passed = suite.reports.filter((r) => r.verdict === "PASS");
  const limits = passed[0]?.not_tested.filter((item) => passed.every(({ not_tested }) => not_tested.includes(item)));
  const summary = renderRows([word, style, tallyOf(suite)], [
    ["passed over", some(suite.passed_over?.map((path) => shortPath(path, Deno.cwd())) ?? [], 5)],
    [
      "not tested",
      limits && [...limits.filter((item) => !item.includes(":")), "and what each report lists"].join(", "),
      limits?.find(isUntriedFaults),
    ],
  ], look);
  return [...suite.reports.length ? [""] : [], ...details, summary].join("\n");
}
