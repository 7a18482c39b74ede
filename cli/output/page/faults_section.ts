// A table of the faults that were tried.
import { mergedRanges } from "../../../engine/report/excerpt/marks.ts";
import type { FaultVerdict, Report } from "../../../engine/report/schema.ts";
import { some } from "../../../engine/support/words.ts";
import { hasNothingToActOn, listedFaults, windowsOf } from "../text/by_fault.ts";
import { faultGist, idlePhrase, storyOf } from "../text/fault_phrases.ts";
import { VERDICT_LOOKS } from "../text/report.ts";
import { html, type Markup, type Piece } from "./markup.ts";

const HEADINGS = ["Fault", "Verdict", "Points", "Runs", "Fails at", "Finding"];

export function faultsSection(report: Report): Piece {
  const faults = listedFaults(report);
  return faults.length > 0 && html`
    <section id="faults">
      <h2>Each fault</h2>
      <div class="sheet" tabindex="0">
        <table>
          <thead>
            <tr>${HEADINGS.map((text) => html`<th scope="col">${text}</th>`)}</tr>
          </thead>
          <tbody>${faults.map((one) => html`<tr><th scope="row">${one.fault}</th>${cellsOf(one, report)}</tr>`)}</tbody>
        </table>
      </div>
    </section>
  `;
}

function cellsOf(one: FaultVerdict, report: Report): Markup[] {
  if (hasNothingToActOn(one)) return [html`<td class="quiet" colspan="5">${idlePhrase(one)}</td>`];
  const [word, colour] = VERDICT_LOOKS[one.verdict];
  const ranges = mergedRanges(windowsOf(report, one.fault))
    .map(({ first, last }) => first === last ? `${first}` : `${first}-${last}`);
  const detail = detailOf(one, report);
  return [
    html`<span class="verdict ${colour}">${word}</span>`,
    one.points,
    one.runs,
    one.windows_omitted ? `${ranges.slice(0, 3).join(", ")} and others` : some(ranges),
    [faultGist(one, report), detail && html`<div class="quiet">${detail}</div>`],
  ].map((piece) => html`<td>${piece}</td>`);
}

/** What the top of the page has already said is left out. */
function detailOf({ fault, finding, next_step }: FaultVerdict, report: Report): string | undefined {
  if (!finding) return next_step === report.next_step ? undefined : next_step;
  if (fault === report.earliest?.fault) return undefined;
  return [...storyOf(finding, report.state), finding.advice].join(" ");
}
