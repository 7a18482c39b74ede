// The ways in which the selection moves.
import { cellAt, columnAt, isFailing, runIndexAt } from "./cells.ts";
import { byId, clamp } from "./dom.ts";
import { measure } from "./grid.ts";
import type { View } from "./main.ts";
import type { GridWindow } from "./types.ts";

/** Returns whether the key means anything. */
export function moveByKey(view: View, key: string): boolean {
  const { row, rows, column } = view, end = view.data.columns.length - 1;
  if (!row) return false;
  const page = measure(view).rows, run = runIndexAt(row, column), runStart = row.runs[run].from;
  const columns: Record<string, number> = {
    ArrowLeft: column - 1,
    ArrowRight: column + 1,
    Home: 0,
    End: end,
    "[": runStart < column ? runStart : row.runs[run - 1]?.from ?? 0,
    "]": row.runs[run + 1]?.from ?? end,
  };
  const rowSteps: Record<string, number> = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page };
  view.column = clamp(columns[key] ?? column, 0, end);
  view.row = rows[clamp(rows.indexOf(row) + (rowSteps[key] ?? 0), 0, rows.length - 1)];
  return key in columns || key in rowSteps;
}

/** Selects the file that changed last by then: among thousands, any other would show nothing happening. */
export function goToPoint(view: View, point: number): void {
  view.column = columnAt(view.data, Math.round(point));
  let latest = 0;
  for (const row of view.rows) {
    // Of two that changed together, one that breaks comes first.
    const since = row.runs[runIndexAt(row, view.column)].from + (isFailing(cellAt(row, view.column)) ? 0.5 : 0);
    if (row.role && since > latest) [view.row, latest] = [row, since];
  }
}

export function goToWindow(view: View, index: number): void {
  const { rows, windows } = view.data, { row, column } = windows[index];
  if (!view.rows.includes(rows[row])) {
    byId<HTMLInputElement>("filter").value = "";
    view.rows = rows;
  }
  view.window = index;
  view.row = rows[row];
  view.column = column;
}

/** Keeps `view.window` to one that holds the selected cell, however the selection came there. */
export function followSelection(view: View): void {
  const { rows, windows } = view.data;
  const holdsSelection = ({ row, first, last }: GridWindow): boolean =>
    rows[row] === view.row && first <= view.column && view.column <= last;
  if (view.window !== undefined && holdsSelection(windows[view.window])) return;
  const index = windows.findIndex(holdsSelection);
  view.window = index < 0 ? undefined : index;
}

/** Goes on from the selected failure, or else from the selected column, and around at the ends. */
export function stepWindow(view: View, direction: 1 | -1): void {
  const { windows } = view.data;
  if (!windows.length) return;
  const index = view.window !== undefined
    ? view.window + direction
    : windows.filter(({ column }) => column < view.column).length - (direction > 0 ? 0 : 1);
  goToWindow(view, (index + windows.length) % windows.length);
}

export function applyFilter(view: View, text: string): void {
  const wanted = text.toLowerCase();
  view.rows = view.data.rows.filter(({ role, label }) => !role || label.toLowerCase().includes(wanted));
  if (!view.row || !view.rows.includes(view.row)) view.row = view.rows.find(({ role }) => role) ?? view.rows[0];
}
