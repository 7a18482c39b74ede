// The ways in which the selection moves.
import { byId, clamp } from "./dom.ts";
import { measure, runIndexAt } from "./grid.ts";
import type { View } from "./main.ts";

/** Returns whether the key means anything. */
export function moveByKey(view: View, key: string): boolean {
  const { row, rows, point, baseline } = view;
  if (!row) return false;
  const page = measure(view).rows, run = runIndexAt(row, point), runStart = row.runs[run].from;
  const points: Record<string, number> = {
    ArrowLeft: point - 1,
    ArrowRight: point + 1,
    Home: 1,
    End: baseline,
    "[": runStart < point ? runStart : row.runs[run - 1]?.from ?? 1,
    "]": row.runs[run + 1]?.from ?? baseline,
  };
  const rowSteps: Record<string, number> = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page };
  view.point = clamp(points[key] ?? point, 1, baseline);
  view.row = rows[clamp(rows.indexOf(row) + (rowSteps[key] ?? 0), 0, rows.length - 1)];
  return key in points || key in rowSteps;
}

/** Selects the file that changed last by then: among thousands, any other would show nothing happening. */
export function goToPoint(view: View, wanted: number): void {
  view.point = clamp(Math.round(wanted), 1, view.baseline);
  let latest = 1;
  for (const row of view.rows) {
    const { from } = row.runs[runIndexAt(row, view.point)];
    if (row.role && from > latest) [view.row, latest] = [row, from];
  }
}

export function goToWindow(view: View, index: number): void {
  const { rows, windows } = view.data, { row, first } = windows[index];
  if (!view.rows.includes(rows[row])) {
    byId<HTMLInputElement>("filter").value = "";
    view.rows = rows;
  }
  view.window = index;
  view.row = rows[row];
  view.point = first;
  byId("position").textContent = `${(index + 1).toLocaleString("en-US")} of ${windows.length.toLocaleString("en-US")}`;
}

/** Goes on from the selected point, and around at the ends. Windows that start together are taken in turn. */
export function stepWindow(view: View, direction: 1 | -1): void {
  const { windows } = view.data;
  if (!windows.length) return;
  const index = windows[view.window].first === view.point
    ? view.window + direction
    : direction > 0
    ? windows.filter(({ first }) => first <= view.point).length
    : windows.filter(({ first }) => first < view.point).length - 1;
  goToWindow(view, (index + windows.length) % windows.length);
}

export function applyFilter(view: View, text: string): void {
  const wanted = text.toLowerCase();
  view.rows = view.data.rows.filter(({ role, label }) => !role || label.toLowerCase().includes(wanted));
  if (!view.row || !view.rows.includes(view.row)) view.row = view.rows.find(({ role }) => role) ?? view.rows[0];
}
