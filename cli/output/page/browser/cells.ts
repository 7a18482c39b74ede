// Finds the cell at a row and a column, and puts it into words.
import type { Cell, GridData, GridRow } from "./types.ts";

/** The index of the last of `items` whose key is at most `wanted`, or else 0. They are sorted by it. */
export function lastIndexUpTo<Item>(items: Item[], keyOf: (item: Item) => number, wanted: number): number {
  let low = 0, high = items.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (keyOf(items[middle]) <= wanted) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function runIndexAt({ runs }: GridRow, column: number): number {
  return lastIndexUpTo(runs, ({ from }) => from, column);
}

export function cellAt(row: GridRow, column: number): Cell {
  return row.runs[runIndexAt(row, column)];
}

export function columnAt({ columns }: GridData, point: number): number {
  return lastIndexUpTo(columns, (column) => column.point, point);
}

export function lastPointIn({ columns }: GridData, column: number): number {
  return columns[column + 1] ? columns[column + 1].point - 1 : columns[column].point;
}

export function isFold(data: GridData, column: number): boolean {
  return lastPointIn(data, column) > data.columns[column].point;
}

export function isFailing({ state }: Cell): boolean {
  return state === "broken" || state === "struck";
}

export function figure(amount: number): string {
  return amount.toLocaleString("en-US");
}

/** A sentence in three parts, of which the second is the row's label or nothing. */
export function sentenceOf(data: GridData, row: GridRow, column: number, cell: Cell): [string, string, string] {
  const { point } = data.columns[column];
  if (isFold(data, column)) {
    const points = `The ${data.pointName}s from ${point} to ${lastPointIn(data, column)} are folded. Among them, `;
    return [points, row.label, isFailing(cell) ? " has at least one failure." : " has no failure on record."];
  }
  const moment = column === data.columns.length - 1 ? cell.moment[1] : cell.moment[0].replace("#", String(point));
  return row.isFault ? [`${moment}, `, "", `${cell.words}.`] : [`${moment}, `, row.label, ` ${cell.words}.`];
}
