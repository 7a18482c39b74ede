// The part of the page that the script fills: its controls, its legend and its data.
import type { Excerpt } from "../../../engine/report/excerpt/types.ts";
import type { Report } from "../../../engine/report/schema.ts";
import { isFold } from "./browser/cells.ts";
import type { CellState } from "./browser/types.ts";
import { crashesOf, gridDataOf } from "./grid_data.ts";
import { foldingNote, mapHeading, mapNotes } from "./map_notes.ts";
import { html, jsonElement, type Markup } from "./markup.ts";

const LEGEND: Record<CellState | "folded", string> = {
  old: "old",
  new: "new",
  broken: "broken",
  between: "in between, allowed",
  absent: "absent",
  holds: "passes",
  unprinted: "no marker yet",
  printed: "success claimed",
  unjudged: "not judged",
  struck: "the fault makes a run fail",
  unharmed: "no failure found",
  folded: "folded points",
};

/** Undefined where there is nothing to draw. */
export function mapSection(report: Report, excerpt: Excerpt): Markup | undefined {
  const data = gridDataOf(report, excerpt), crashes = crashesOf(report, excerpt), folding = foldingNote(excerpt);
  if (!data.rows.length) return undefined;
  const used = new Set<string>(data.rows.flatMap(({ runs }) => runs.map(({ state }) => state)));
  if (data.columns.some((_, column) => isFold(data, column))) used.add("folded");
  const legend = Object.entries(LEGEND).filter(([state]) => used.has(state)).map(([state, words]) =>
    html`<li><span class="cell ${state}" aria-hidden="true"></span> ${words}</li>`
  );
  const windowControls = html`
    <button id="previous" type="button" aria-keyshortcuts="p">Previous failure</button>
    <button id="next" type="button" aria-keyshortcuts="n">Next failure</button>
    <span id="position"></span>
  `;
  return html`
    <section id="worlds">
      <h2>${mapHeading(report, excerpt, crashes)}</h2>
      ${mapNotes(report, excerpt, crashes).map((note) => html`<p class="quiet">${note}</p>`)}
      ${folding && html`<p id="folding"><strong>This map is shortened.</strong> ${folding}</p>`}
      <noscript><p>This map needs JavaScript.</p></noscript>
      <ul class="legend">${legend}</ul>
      <div id="board">
        <div id="controls">
          ${data.windows.length > 0 && windowControls}
          <span class="finders">
            <label>Point <input id="point" type="number" min="1" max="${data.columns.at(-1)!.point}"></label>
            <input id="filter" type="search" placeholder="Filter files" aria-label="Filter files">
          </span>
        </div>
        <div id="overview" title="The whole run. Marked parts fail; click to go there." aria-hidden="true"></div>
        <div id="grid" role="grid" tabindex="0" aria-label="Files by ${data.pointName}" aria-describedby="keys">
          <div id="extent" role="presentation"><div id="viewport" role="rowgroup"></div></div>
        </div>
        <div id="detail" aria-live="polite"></div>
      </div>
      <p id="keys" class="quiet">
        Each column is the moment just after the call above it. Click a cell, or use the arrow keys, Page
        Up, Page Down, Home and End. <kbd>[</kbd> and <kbd>]</kbd> go to the row's previous and next
        change${data.windows.length > 0 && html`, <kbd>p</kbd> and <kbd>n</kbd> to the previous and next failure`}.
      </p>
      ${jsonElement("data", data)}
    </section>
  `;
}
