// The report in words. None of it needs the script.
import { signalName } from "../../../engine/process/ending.ts";
import type { AffectedPath, Exhibit, Report, ReportedCall } from "../../../engine/report/schema.ts";
import { count } from "../../../engine/support/words.ts";
import { otherFailures } from "../text/by_fault.ts";
import { firstCheckFailure, onlyBuiltInPhrase, reactionsOf, strikePhrase } from "../text/fault_phrases.ts";
import { capitalised, FAULT_WORDS, wordsOf } from "../text/fault_words.ts";
import {
  callPhrase,
  explainCommand,
  impactPhrase,
  lastPointOf,
  lossPhrases,
  pointsPhrase,
  proofPhrase,
  SECOND_CRASH,
  secondCrashOf,
  siteOf,
  sitePhrase,
  sizePhrase,
  survivalPhrase,
} from "../text/phrases.ts";
import { messageLines } from "../text/rows.ts";
import { callerPhrases, sourceLine } from "../text/site_lines.ts";
import { opWord, reachPhrase } from "../text/timeline.ts";
import { html, type Markup, type Piece } from "./markup.ts";

/** A row with nothing to say is left out. */
type Row = [label: string, ...lines: Piece[]];

export function findingSection(report: Report): Markup {
  const [lead, rows] = findingOf(report);
  for (const warning of [...report.define_warnings ?? [], ...report.warnings ?? []]) {
    rows.push(["Warning", ...linesOf(warning)]);
  }
  return html`<section><p class="lead">${lead}</p>${list(rows)}</section>`;
}

export function damageSection({ earliest }: Report): Piece {
  if (!earliest?.paths.length) return undefined;
  const { paths, paths_omitted, crash_point } = earliest, { event } = wordsOf(earliest);
  const left = earliest.second_crash ? "both crashes" : event.replace(/^an? /, "the ");
  // Without a race, both commands still run, one after the other.
  const clean = earliest.fault === "race" ? "Without the race" : "After a clean run";
  const headings = ["Path", "Before", `After ${left}`, clean, "What is left"];
  const row = (path: AffectedPath): Markup => {
    const fate = [survivalPhrase(path), path.new_bytes_at && `the new bytes are in ${path.new_bytes_at}`];
    const cells = [...[path.before, path.crashed, path.after].map(sizePhrase), fate.filter(Boolean).join("; ")];
    return html`
      <tr>
        <th scope="row">${code(path.path)} ${path.damaged && html`<strong class="alarm">broken</strong>`}</th>
        ${cells.map((text, index) => html`<td data-heading="${headings[index + 1]}">${text}</td>`)}
      </tr>
    `;
  };
  const then = earliest.second_crash && ", and a second one during the check";
  return html`
    <section id="damage">
      <h2>The files after ${event} at ${pointsPhrase(crash_point, crash_point, earliest)}${then}</h2>
      <div class="sheet" tabindex="0">
        <table>
          <thead><tr>${headings.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
          <tbody>${paths.map(row)}</tbody>
        </table>
      </div>
      ${paths_omitted && html`<p class="quiet">And ${count(paths_omitted, "more path")}.</p>`}
    </section>
  `;
}

export function aboutSection(report: Report): Piece {
  const { command_exit_code: status, command_signal: signal } = report;
  const literal = (text: string | undefined): Piece => text && text !== "-" && !text.startsWith("(") && code(text);
  const reached = (text: string): Piece => text !== "not reached" && text;
  const rows: Row[] = [
    ["Replay", literal(report.replay)],
    ["Other cases", ...otherFailures(report).map(({ fault, finding }) => html`${fault}: ${code(finding!.replay)}`)],
    ["Case", literal(report.case), literal(report.saved_case)],
    ["Crash state", literal(report.crash_state)],
    ["Define", literal(report.saved_define)],
    ["Explore", literal(report.explore)],
    ["State", report.state !== "/" && literal(report.state)],
    [
      "Command",
      signal ? `was killed by ${signalName(signal)}` : status !== undefined && `exited with status ${status}`,
    ],
    ["Model", report.persistence && reached(report.persistence)],
    ["Depth 2", report.second_crashes],
    ["Files", reached(report.l0)],
    ["Marker", report.l1 !== "no marker configured" && reached(report.l1)],
    ["Check", report.checker !== "none configured" && reached(report.checker)],
    ["Witness", reached(report.oracle)],
    ["Processes", reached(report.processes)],
    ["Assumed", ...report.apparatus ?? []],
  ];
  return rows.some(([, ...lines]) => lines.some(Boolean)) && html`<section><h2>This run</h2>${list(rows)}</section>`;
}

function findingOf(report: Report): [lead: Piece, rows: Row[]] {
  const { earliest, not_tested: limits } = report;
  if (earliest) return [earliest.observed, failureRows(report, earliest)];
  if (report.verdict === "PASS") {
    const hasDetail = (limit: string): boolean => limit.includes(":");
    const general = limits.filter((limit) => !hasDetail(limit)).join(", ");
    const untested: Row = ["Not tested", general, ...limits.filter(hasDetail)];
    return [survivedSentence(report), [untested]];
  }
  const [cause, ...output] = linesOf(report.message ?? "");
  return [cause, [["Output", ...output], ["Next step", report.next_step]]];
}

function survivedSentence({ faults = [], stores }: Report): string {
  const held = faults.filter(({ verdict }) => verdict === "PASS").map(({ fault }) => FAULT_WORDS[fault]);
  if (held.length === 1) return stores && held[0].survivedStores || held[0].survived;
  const events = held.map(({ event }) => event);
  return `At the points that were tried, no rule is broken by ${events.slice(0, -1).join(", ")} or ${events.at(-1)}.`;
}

function linesOf(message: string): Piece[] {
  return messageLines(message).map(({ text, isLiteral }) => isLiteral ? code(text.replace(/^\| /, "")) : text);
}

function failureRows(report: Report, exhibit: Exhibit): Row[] {
  const { checker_earliest: ofCheck, suggested_scratch: scratch } = report, { recovery, violation } = exhibit;
  const site = siteOf(exhibit), base = report.command_cwd, source = site && sourceLine(site, base);
  const { impact, impact_reason } = exhibit, second = secondCrashOf(exhibit);
  const isGone = exhibit.paths.some(({ path, old_bytes_survive }) =>
    path === exhibit.subject && old_bytes_survive === false
  );
  const loss = isGone ? `the old bytes of ${exhibit.subject} survive nowhere in the state` : impact_reason;
  const checkSaid = ofCheck?.check_last_line ? `: ${ofCheck.check_last_line}` : "";
  return [
    ["Fault", strikePhrase(exhibit, report.state)],
    ...reactionsOf(exhibit).map(([who, ...lines]): Row => [capitalised(who), ...lines]),
    ["Expected", violation !== "checker" && exhibit.expected],
    ["When", !exhibit.injected && whenLine(exhibit, report.state)],
    ["Lost", ...lossPhrases(exhibit, report.state)],
    ["Then lost", ...second ? lossPhrases(second, report.state) : []],
    ["Where", site && sitePhrase(site, base), source && code(source), ...site ? callerPhrases(site, base) : []],
    [
      "Damage",
      impact === "data_loss" ? html`<strong class="alarm">Data loss:</strong> ${loss}` : impactPhrase(exhibit),
    ],
    [
      "Check",
      ofCheck && violation !== "checker" && firstCheckFailure(ofCheck, exhibit) + checkSaid,
      scratch && `${onlyBuiltInPhrase(report)}. If the program copes by design, add:`,
      scratch && code(`scratch = [${scratch.map((path) => JSON.stringify(path)).join(", ")}]`),
    ],
    ["Pattern", html`<strong>${exhibit.pattern}</strong> (recipe: ${code(explainCommand(exhibit.pattern, site))})`],
    ["Fix", exhibit.advice],
    ["Proof", proofPhrase(exhibit)],
    ["Recovery", recovery && `${recovery.result}, in ${recovery.seconds} s. ${recovery.detail}`],
  ];
}

function whenLine(exhibit: Exhibit, base: string | undefined): Markup {
  const { after, before, crash_point } = exhibit, last_crash_point = lastPointOf(exhibit);
  const named = (call: ReportedCall): Piece =>
    call.op === "(start)"
      ? "the start"
      : call.op === "(end)"
      ? "the end"
      : code(`${opWord(call)} ${callPhrase(call, base)}`);
  const reach = reachPhrase(exhibit), rest = reach !== "here" && reach.replace("from here", ", and");
  const points = pointsPhrase(crash_point, last_crash_point, exhibit);
  const second = secondCrashOf(exhibit), then = second && html`; then ${SECOND_CRASH} ${whenLine(second, base)}`;
  return html`${wordsOf(exhibit).event} between ${named(after)} and ${named(before)}${rest} (${points})${then}`;
}

function code(text: string): Markup {
  return html`<code>${text}</code>`;
}

function list(rows: Row[]): Markup {
  const entries = rows.map(([label, ...lines]) =>
    lines.some(Boolean) && html`<dt>${label}</dt>${lines.filter(Boolean).map((line) => html`<dd>${line}</dd>`)}`
  );
  return html`<dl>${entries}</dl>`;
}
