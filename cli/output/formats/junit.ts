// JUnit XML. UNKNOWN is an error and never "skipped", which CI systems show as green.
import type { Report } from "../../../engine/report/schema.ts";
import { escapeControls } from "../../support/escape.ts";
import { ledByWorst } from "../text/phrases.ts";
import { renderReport } from "../text/report.ts";
import { gistOf, nameOf } from "../text/suite.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

/** XML cannot hold most control characters, not even as references, so they are spelt out. */
function escapeLine(text: string): string {
  return escapeControls(text).replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values).map(([name, value]) => ` ${name}="${escapeLine(String(value))}"`).join("");
}

function testCase(report: Report, seconds: number): string {
  const text = renderReport(report, { hasColour: false }).split("\n").map(escapeLine).join("\n");
  const element = report.verdict === "PASS" ? "system-out" : report.verdict === "FAIL" ? "failure" : "error";
  const type = ledByWorst(report).earliest?.violation ?? report.unknown_reason ?? report.setup_error_reason;
  const problem = type ? attributes({ message: `${report.verdict} ${gistOf(report)}`, type }) : "";
  return `    <testcase${attributes({ name: nameOf(report), classname: "sideeye", time: seconds.toFixed(3) })}>
      <${element}${problem}>${text}</${element}>
    </testcase>
`;
}

export function renderJunit(reports: Report[], seconds: ReadonlyMap<Report, number>): string {
  const amountOf = (verdict: Report["verdict"]): number => reports.filter((r) => r.verdict === verdict).length;
  const totals = attributes({
    name: "sideeye",
    tests: reports.length,
    failures: amountOf("FAIL"),
    errors: amountOf("UNKNOWN") + amountOf("SETUP_ERROR"),
    time: reports.reduce((sum, report) => sum + (seconds.get(report) ?? 0), 0).toFixed(3),
  });
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites${totals}>
  <testsuite${totals} skipped="0">
${reports.map((report) => testCase(report, seconds.get(report) ?? 0)).join("")}  </testsuite>
</testsuites>
`;
}
