// An audit for a terminal: a block for each finding, and then the verdict with all else that the tests reached.
import { describeEnding } from "../../../engine/process/ending.ts";
import type { Audit, AuditFinding, BaselineEntry, SafeSite } from "../../../engine/report/audit_schema.ts";
import { baseName, dirname } from "../../../engine/support/paths.ts";
import { count } from "../../../engine/support/words.ts";
import { explainCommand, impactPhrase, lossPhrases, shortPath } from "../text/phrases.ts";
import { VERDICT_LOOKS, warningRows } from "../text/report.ts";
import { type Line, literal, type Look, messageLines, renderRows, type Row } from "../text/rows.ts";
import { sourceLine } from "../text/site_lines.ts";
import { timelineLines } from "../text/timeline.ts";
import { findingPhrase, gistOf, placePhrase } from "./phrases.ts";

const MOST_BLOCKS = 10, MOST_FINDINGS = 40, MOST_LISTED = 10, MOST_CALLERS = 3;

/** The verdict comes last, where the eye is once a long run of tests has scrolled by. */
export function renderAudit(audit: Audit, look: Look): string {
  const hasRun = audit.command_exit_code !== undefined || audit.command_signal !== undefined;
  return [...hasRun ? [""] : [], ...renderBlocks(audit, look, { showsSource: true }), renderVerdict(audit, look)].join(
    "\n",
  );
}

export function renderBlocks({ findings, project }: Audit, look: Look, { showsSource = false } = {}): string[] {
  return findings.slice(0, MOST_BLOCKS).map((finding) => renderFinding(finding, project, look, { showsSource }));
}

/** `showsSource` quotes the line, which output that is sent elsewhere must not. */
export function renderFinding(
  finding: AuditFinding,
  project: string,
  look: Look,
  { showsSource = false } = {},
): string {
  const { call_site: site, example, pattern } = finding, source = showsSource && sourceLine(site, project);
  // Without the test runner's own frames.
  const callers = (site.stack ?? []).slice(1).filter(({ owner }) => !owner).slice(0, MOST_CALLERS);
  // The directory is a test's own, and means nothing to a reader.
  const paths = example.timeline.flatMap(({ path, to }) => [to ?? path, path]);
  const base = dirname(paths.find((path) => baseName(path) === example.subject) ?? "/");
  return renderRows([placePhrase(site, project), "bold", ""], [
    ["source", source && literal(source)],
    ["call", !site.line && `${site.call} in the process ${site.process}`],
    ["called by", ...callers.map((frame) => literal(placePhrase(frame, project)))],
    ["pattern", `${pattern}, ${count(finding.count, "time")}`],
    ["impact", impactPhrase(example)],
    ["example", example.observed, ...timelineLines(example, base)],
    ["lost", ...lossPhrases(example, base)],
    ["fix", finding.advice],
    ["recipe", literal(explainCommand(pattern, site))],
  ], look);
}

export function renderVerdict(audit: Audit, look: Look): string {
  const { project, findings, accepted = [], not_followed = [], message } = audit;
  const ofFinding = (finding: AuditFinding): Line =>
    literal(`${placePhrase(finding.call_site, project)}: ${findingPhrase(finding)}`);
  const ofSafeSite = (site: SafeSite): Line =>
    literal(`${placePhrase(site.call_site, project)}: ${count(site.count, "time")}`);
  return renderRows([...VERDICT_LOOKS[audit.verdict], gistOf(audit)], [
    ["cause", ...message ? messageLines(message) : []],
    ["next step", audit.next_step],
    ["unsafe", ...bounded(findings.map(ofFinding), MOST_FINDINGS)],
    ["accepted", ...bounded(accepted.map(ofFinding))],
    ["safe", ...bounded(audit.safe_sites.map(ofSafeSite))],
    ...baselineRows(audit),
    ["dropped", droppedPhrase(audit)],
    ["unfollowed", ...bounded(not_followed.map(({ process, cause }) => ({ text: `${process}: ${cause}` })))],
    ["model", audit.persistence_model && `power loss under the ${audit.persistence_model} model`],
    ["command", commandLine(audit)],
    ["not tested", ...audit.not_tested],
    ...warningRows(audit),
  ], look);
}

function baselineRows({ baseline, project, verdict }: Audit): Row[] {
  if (!baseline) {
    return [[
      "to adopt",
      verdict === "FAIL" && "--baseline FILE --update-baseline accepts these, so that only new ones fail",
    ]];
  }
  const { stale, added, removed = [] } = baseline, path = shortPath(baseline.path, project);
  const ofEntry = (entry: BaselineEntry): Line => literal(`${placePhrase(entry, project)}: ${entry.pattern}`);
  const change = added &&
    (added.length || removed.length
      ? `${count(added.length, "entry", "entries")} added, ${removed.length} removed`
      : "up to date");
  return [
    ["baseline", change ? `${path}: ${change}` : path],
    ["removed", ...bounded(removed.map(ofEntry))],
    [
      "stale",
      ...bounded(stale.map(ofEntry)),
      stale.length > 0 && !added &&
      "Not found in this run: mended, renamed or not reached. --update-baseline removes such entries.",
    ],
  ];
}

function bounded(lines: Line[], most = MOST_LISTED): Line[] {
  return lines.length > most
    ? [...lines.slice(0, most), { text: `and ${lines.length - most} more: see --json` }]
    : lines;
}

function droppedPhrase({ dropped: { in_tests, outside_project } }: Audit): string {
  return [
    in_tests && `${count(in_tests, "unsafe replacement")} by the tests themselves`,
    outside_project && `${count(outside_project, "unsafe replacement")} by code outside the project`,
  ].filter(Boolean).join(", and ");
}

function commandLine({ command_exit_code: code, command_signal: signal }: Audit): Line | undefined {
  if (signal !== undefined) return { text: describeEnding({ signal }), style: "yellow" };
  if (code === undefined) return undefined;
  const text = describeEnding({ code });
  return code ? { text: `${text}, which is no verdict; tests that fail may reach less`, style: "yellow" } : { text };
}
