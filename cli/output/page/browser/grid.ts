// Draws the cells in view. The viewport stays put while an empty extent scrolls behind it, a whole cell at a time.
import { cellAt, figure, isFailing, isFold, lastPointIn, sentenceOf } from "./cells.ts";
import { byId, clamp, element } from "./dom.ts";
import type { View } from "./main.ts";
import { fitted } from "./names.ts";
import { drawLens } from "./overview.ts";

export interface Layout {
  /** How many columns fit whole. */
  columns: number;
  /** How many rows fit whole, besides the pinned ones. */
  rows: number;
  /** How many rows stay at the top: the first few that are no files. */
  pinned: number;
  /** In pixels. */
  columnWidth: number;
  rowHeight: number;
  labelWidth: number;
}

/** Also sizes the extent and the viewport to match. */
export function measure(view: View): Layout {
  const grid = byId("grid"), extent = byId("extent").style, viewport = byId("viewport").style;
  const pixels = (name: string): number => parseFloat(getComputedStyle(grid).getPropertyValue(name));
  const rowHeight = pixels("--row"), head = pixels("--head"), labelWidth = pixels("--label");
  const columnWidth = Math.max(32, 7 * String(view.baseline).length + 6), { length } = view.data.columns;
  const height = head + view.rows.length * rowHeight;

  grid.style.setProperty("--column", `${columnWidth}px`);
  const spare = document.documentElement.clientHeight - (byId("board").offsetHeight - grid.offsetHeight) - 8;
  grid.style.maxHeight = `${Math.max(spare, head + 4 * rowHeight)}px`;
  extent.height = `${height}px`;

  const columns = Math.max(1, Math.floor((grid.clientWidth - labelWidth) / columnWidth));
  // Some columns are left spare, for the slanted name of the last call.
  const hiddenColumns = Math.max(0, length + Math.min(3, columns - 1) - columns);
  extent.width = `${grid.clientWidth + hiddenColumns * columnWidth}px`;
  const room = Math.max(1, Math.floor((grid.clientHeight - head) / rowHeight));
  const pinned = view.rows.slice(0, clamp(room - 2, 0, 3)).filter(({ role }) => !role).length;
  // So that the last row can be scrolled into view whole.
  extent.minHeight = view.rows.length > room ? `${grid.clientHeight + (view.rows.length - room) * rowHeight}px` : "";
  viewport.width = `${grid.clientWidth}px`;
  viewport.height = `${grid.clientHeight}px`;
  return { columns, rows: room - pinned, pinned, columnWidth, rowHeight, labelWidth };
}

/** Scrolls the selected cell into view. After a jump it comes to the middle, with what led to it on show. */
export function reveal(view: View, isJump: boolean): void {
  const grid = byId("grid"), { columns, rows, pinned, columnWidth, rowHeight } = measure(view);
  const scrolled = (offset: number, step: number, index: number, shown: number): number => {
    const first = Math.round(offset / step), nearest = clamp(first, index - shown + 1, index);
    return step * (isJump && nearest !== first ? index - Math.floor(shown / 2) : nearest);
  };
  const row = view.row ? view.rows.indexOf(view.row) - pinned : -1;
  grid.scrollLeft = scrolled(grid.scrollLeft, columnWidth, view.column, columns);
  if (row >= 0) grid.scrollTop = scrolled(grid.scrollTop, rowHeight, row, rows);
}

/** Brings the controls, the grid and the panel onto the screen. On a short one, the later of these parts win. */
export function scrollPageToSelection(): void {
  for (const selector of ["#detail", "#controls", "#detail p", '#grid [aria-selected="true"]']) {
    const { top = 0, bottom = 0 } = document.querySelector(selector)?.getBoundingClientRect() ?? {};
    // Not scrollIntoView, which would scroll the grid as well.
    scrollBy(0, Math.min(Math.floor(top), Math.max(0, Math.ceil(bottom - document.documentElement.clientHeight))));
  }
}

export function drawGrid(view: View): void {
  const grid = byId("grid"), layout = measure(view), { pinned } = layout, { length } = view.data.columns;
  // One more of each is drawn than fits whole, to fill the edge.
  const range = (first: number, shown: number, end: number): number[] =>
    Array.from({ length: Math.min(shown + 1, end - first) }, (_, index) => first + index);
  const firstColumn = clamp(Math.round(grid.scrollLeft / layout.columnWidth), 0, length - 1);
  const firstRow = Math.max(0, Math.round(grid.scrollTop / layout.rowHeight)) + pinned;
  const columns = range(firstColumn, layout.columns, length);
  const rows = [...range(0, pinned, pinned), ...range(firstRow, layout.rows, view.rows.length)];
  byId("viewport").replaceChildren(
    headRow(view, columns),
    ...rows.map((index) => bodyRow(view, index, columns, layout.labelWidth)),
  );
  grid.setAttribute("aria-rowcount", String(view.rows.length + 1));
  grid.setAttribute("aria-colcount", String(length + 1));
  grid.setAttribute("aria-activedescendant", grid.querySelector('[aria-selected="true"]')?.id ?? "");
  drawLens(view, columns);
}

export function headRow(view: View, columns: number[]): HTMLElement {
  const { data } = view;
  const headings = columns.map((column) => {
    const { point, call, stores } = data.columns[column], isFolded = isFold(data, column);
    const slanted = isFolded
      ? element("span", { class: "call" }, `${figure(lastPointIn(data, column) - point + 1)} folded`)
      : call && element(
        "span",
        { class: "call", title: call.words },
        element("b", {}, stores ? `${call.op}+stores` : call.op),
        ` ${call.name}`,
      );
    return element(
      "div",
      {
        role: "columnheader",
        class: column === view.column ? "point current" : "point",
        "aria-colindex": String(column + 2),
        "data-column": String(column),
      },
      isFolded ? "\u2026" : point < view.baseline ? String(point) : "end",
      slanted ?? "",
    );
  });
  const corner = element("div", { role: "columnheader", class: "label" }, data.pointName);
  return element("div", { role: "row", class: "row head", "aria-rowindex": "1" }, corner, ...headings);
}

export function bodyRow(view: View, index: number, columns: number[], labelWidth: number): HTMLElement {
  const { data } = view, row = view.rows[index], isCurrent = row === view.row;
  const note = row.role !== "judged" && labelWidth >= 200 && row.role;
  // A path's characters are 7.25 pixels wide, and those of its note about 6.
  const room = Math.floor((labelWidth - 17 - (note ? 8 + 6 * note.length : 0)) / 7.25);
  const name = row.role ? fitted(row.label, view.partings.get(row.label)!, room) : row.label;
  const label = element(
    "div",
    { role: "rowheader", class: isCurrent ? "label current" : "label", title: row.label },
    element("span", { class: row.role ? "name path" : "name" }, element("bdi", { dir: "ltr" }, name)),
    note ? element("small", {}, note) : "",
  );
  const cells = columns.map((column) => {
    const cell = cellAt(row, column), sentence = sentenceOf(data, row, column, cell).join("");
    return element("div", {
      role: "gridcell",
      id: `cell-${index}-${data.columns[column].point}`,
      class: `cell ${!isFold(data, column) ? cell.state : isFailing(cell) ? `${cell.state} folded` : "folded"}`,
      title: sentence,
      "aria-label": sentence,
      "aria-colindex": String(column + 2),
      "aria-selected": String(isCurrent && column === view.column),
      "data-column": String(column),
    });
  });
  const attributes = { role: "row", class: "row", "aria-rowindex": String(index + 2), "data-row": String(index) };
  return element("div", attributes, label, ...cells);
}
