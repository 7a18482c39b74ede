// Wires the page's controls to the view.
import type { GridData, GridRow } from "./types.ts";
import { drawDetail, drawPosition } from "./detail.ts";
import { byId } from "./dom.ts";
import { drawGrid, reveal, scrollPageToSelection } from "./grid.ts";
import { partingsOf } from "./names.ts";
import { applyFilter, followSelection, goToPoint, goToWindow, moveByKey, stepWindow } from "./navigation.ts";
import { drawOverview } from "./overview.ts";

export interface View {
  data: GridData;
  /** The last point, which follows the last call. */
  baseline: number;
  /** Where each file's label parts from the others. */
  partings: Map<string, number>;
  /** The rows that the filter lets through. */
  rows: GridRow[];
  /** With `column`, the selected cell. Undefined where the filter leaves no row. */
  row?: GridRow;
  column: number;
  /** The index of the window in which that cell lies, if it lies in one. */
  window?: number;
}

export function start(): void {
  const data: GridData = JSON.parse(byId("data").textContent!), { rows, columns, windows } = data;
  const partings = partingsOf(rows.filter(({ role }) => role).map(({ label }) => label));
  const view: View = { data, baseline: columns.at(-1)!.point, partings, rows, row: rows[0], column: 0 };
  const grid = byId("grid"), point = byId<HTMLInputElement>("point"), filter = byId<HTMLInputElement>("filter");
  const draw = (isJump: boolean): void => {
    followSelection(view);
    drawPosition(view);
    // First, since the grid gets the height that the panel leaves.
    drawDetail(view);
    reveal(view, isJump);
    drawGrid(view);
    if (document.activeElement !== point) point.value = String(columns[view.column].point);
  };
  const show = (isJump: boolean): void => {
    draw(isJump);
    scrollPageToSelection();
  };
  const step = (direction: 1 | -1): void => {
    stepWindow(view, direction);
    show(true);
  };

  grid.addEventListener("scroll", () => drawGrid(view));
  addEventListener("resize", () => drawGrid(view));
  grid.addEventListener("click", ({ target }) => {
    const indexOf = (name: string): string | undefined =>
      (target as Element).closest<HTMLElement>(`[data-${name}]`)?.dataset[name];
    view.column = Number(indexOf("column") ?? view.column);
    view.row = view.rows[Number(indexOf("row"))] ?? view.row;
    show(false);
  });
  document.addEventListener("keydown", (event) => {
    if (event.target instanceof HTMLInputElement || event.altKey || event.ctrlKey || event.metaKey) return;
    if (windows.length && (event.key === "n" || event.key === "p")) return step(event.key === "n" ? 1 : -1);
    // Until the grid has the focus, the arrow keys scroll the page.
    if (event.target !== grid || !moveByKey(view, event.key)) return;
    event.preventDefault();
    show(false);
  });
  byId("overview").addEventListener("click", ({ clientX }) => {
    const { left, width } = byId("overview").getBoundingClientRect();
    const pointAt = (x: number): number => Math.ceil((x - left) / width * view.baseline);
    // A pixel can stand for many points, so a click next to a failure means that failure.
    const near = windows.findIndex(({ column }) =>
      columns[column].point >= pointAt(clientX - 3) && columns[column].point <= pointAt(clientX + 3)
    );
    if (near < 0) goToPoint(view, pointAt(clientX));
    else goToWindow(view, near);
    show(true);
  });
  point.addEventListener("input", () => {
    if (!point.value) return;
    goToPoint(view, point.valueAsNumber);
    show(true);
  });
  point.addEventListener("blur", () => point.value = String(columns[view.column].point));
  filter.addEventListener("input", () => {
    applyFilter(view, filter.value);
    show(true);
  });
  if (windows.length) {
    byId("previous").addEventListener("click", () => step(-1));
    byId("next").addEventListener("click", () => step(1));
    goToWindow(view, data.reported);
  }
  drawOverview(view);
  // Twice, since only the first drawing shows whether the overview takes up room.
  draw(true);
  draw(true);
}
