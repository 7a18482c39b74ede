// Wires the page's controls to the view.
import type { GridData, GridRow } from "./types.ts";
import { drawDetail } from "./detail.ts";
import { byId } from "./dom.ts";
import { drawGrid, reveal } from "./grid.ts";
import { applyFilter, goToPoint, goToWindow, moveByKey, stepWindow } from "./navigation.ts";
import { drawOverview } from "./overview.ts";

export interface View {
  data: GridData;
  /** The last point, where there was no crash. */
  baseline: number;
  /** The rows that the filter lets through. */
  rows: GridRow[];
  /** With `point`, the selected cell. Undefined where the filter leaves no row. */
  row?: GridRow;
  point: number;
  /** The index of the window that was last jumped to. */
  window: number;
}

export function start(): void {
  const data: GridData = JSON.parse(byId("data").textContent!);
  const view: View = { data, baseline: data.calls.length + 1, rows: data.rows, row: data.rows[0], point: 1, window: 0 };
  const grid = byId("grid"), point = byId<HTMLInputElement>("point"), filter = byId<HTMLInputElement>("filter");
  const show = (isJump: boolean): void => {
    reveal(view, isJump);
    drawGrid(view);
    drawDetail(view);
    if (document.activeElement !== point) point.value = String(view.point);
  };
  const jumpTo = (wanted: number): void => {
    goToPoint(view, wanted);
    show(true);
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
    view.point = Number(indexOf("point") ?? view.point);
    view.row = view.rows[Number(indexOf("row"))] ?? view.row;
    show(false);
  });
  document.addEventListener("keydown", (event) => {
    if (event.target instanceof HTMLInputElement || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "n" || event.key === "p") return step(event.key === "n" ? 1 : -1);
    // Until the grid has the focus, the arrow keys scroll the page.
    if (event.target !== grid || !moveByKey(view, event.key)) return;
    event.preventDefault();
    grid.scrollIntoView({ block: "nearest" });
    show(false);
  });
  byId("overview").addEventListener("click", ({ clientX }) => {
    const { left, width } = byId("overview").getBoundingClientRect();
    const pointAt = (x: number): number => Math.ceil((x - left) / width * view.baseline);
    // A pixel can stand for many points, so a click next to a failure means that failure.
    const near = data.windows.findIndex(({ first }) => first >= pointAt(clientX - 3) && first <= pointAt(clientX + 3));
    if (near < 0) return jumpTo(pointAt(clientX));
    goToWindow(view, near);
    show(true);
  });
  point.addEventListener("input", () => point.value && jumpTo(point.valueAsNumber));
  filter.addEventListener("input", () => {
    applyFilter(view, filter.value);
    show(true);
  });
  if (data.windows.length) {
    byId("previous").addEventListener("click", () => step(-1));
    byId("next").addEventListener("click", () => step(1));
    goToWindow(view, data.reported);
  }
  drawOverview(view);
  show(true);
}
