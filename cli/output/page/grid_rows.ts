// The grid's rows: for each, the cells of the clean run with the marks of its failures laid over them.
import { columnOf } from "../../../engine/report/excerpt/columns.ts";
import type { Excerpt, ExcerptFile, ExcerptWindow, Mark } from "../../../engine/report/excerpt/types.ts";
import { lastIndexUpTo } from "./browser/cells.ts";
import type { Cell, GridRow, Run } from "./browser/types.ts";
import {
  cleanCell,
  cleanMoment,
  crashedCell,
  type Crashes,
  judgedMoment,
  struckCell,
  unharmedCell,
} from "./cell_words.ts";

/** What a row is made from. */
export interface RowPlan extends Omit<GridRow, "runs"> {
  marks: Mark[];
  /** The points at which its cells may change, besides the edges of its marks. */
  changes: number[];
  /** Without `window`, where nothing fails. */
  cellAt(column: number, window?: ExcerptWindow): Cell;
}

export function markerPlan({ columns }: Excerpt, point: number, crashes: Crashes): RowPlan {
  const moment = cleanMoment(crashes);
  return {
    label: "the marker",
    marks: [],
    changes: [point],
    cellAt: (column) =>
      columns[column].point < point
        ? { state: "unprinted", moment, words: "has not been printed" }
        : { state: "printed", moment, words: "has been printed: success is claimed" },
  };
}

/** For the check or the next run. `holds` completes a sentence about it. */
export function commandPlan(
  { columns }: Excerpt,
  label: string,
  holds: string,
  marks: Mark[],
  crashes: Crashes,
): RowPlan {
  const { unjudged } = crashes;
  return {
    label,
    marks,
    changes: unjudged ? [unjudged.from, unjudged.until] : [],
    cellAt(column, window) {
      const { point } = columns[column];
      if (window) return crashedCell(window, columns[column], crashes);
      return unjudged && unjudged.from <= point && point < unjudged.until
        ? { state: "unjudged", moment: cleanMoment(crashes), words: `was not run ${unjudged.where}` }
        : { state: "holds", moment: judgedMoment(crashes), words: holds };
    },
  };
}

/** Each of its points is a run of its own, whose files the page does not hold, so no file's cell is marked for it. */
export function faultPlan(
  { columns }: Excerpt,
  { fault, marks }: Excerpt["faults"][number],
  nameOf: (path: string) => string,
): RowPlan {
  return {
    label: fault,
    isFault: true,
    marks,
    changes: [],
    cellAt: (column, window) =>
      window ? struckCell({ ...window, subject: nameOf(window.subject) }, columns[column].point) : unharmedCell(fault),
  };
}

export function filePlan(
  { columns }: Excerpt,
  { role, spans, marks }: ExcerptFile,
  name: string,
  crashes: Crashes,
): RowPlan {
  const isDirectory = spans.every(({ kind }) => !kind || kind === "directory") && spans.some(({ kind }) => kind);
  return {
    label: name + (isDirectory ? "/" : ""),
    role,
    marks,
    changes: [...spans.map(({ from }) => from), crashes.unjudged?.from ?? 1],
    cellAt(column, window) {
      const { point } = columns[column], span = spans[lastIndexUpTo(spans, ({ from }) => from, point)];
      return window ? crashedCell(window, columns[column], crashes, span) : cleanCell(role, span, point, crashes);
    },
  };
}

/** `points` are the columns'. Each of the `reported` windows, which are the row's own, has its cell to itself. */
export function rowOf(
  { marks, changes, cellAt, ...row }: RowPlan,
  points: number[],
  reported: ExcerptWindow[],
): GridRow {
  const alone = (point: number): number[] => [columnOf(points, point), columnOf(points, point) + 1];
  // A window's own point has a size, and its first and last may hold only some of their stores.
  const edges = new Set([
    0,
    ...changes.flatMap(alone),
    ...reported.flatMap(({ point }) => alone(point)),
    ...marks.flatMap(({ from, to }) => [from, from + 1, to, to + 1]),
  ]);
  const runs: Run[] = [];
  let last: string | undefined;
  for (const from of [...edges].filter((edge) => edge < points.length).sort((a, b) => a - b)) {
    const mark = marks[lastIndexUpTo(marks, (one) => one.from, from)];
    const marked = mark && mark.from <= from && from <= mark.to ? mark.window : undefined;
    const cell = cellAt(from, reported.find(({ point }) => point === points[from]) ?? marked);
    if (last !== (last = JSON.stringify(cell))) runs.push({ from, ...cell });
  }
  return { ...row, runs };
}
