// What the page hands to its script. Columns and rows are named by their indexes.
import type { Excerpt } from "../../../../engine/report/excerpt/types.ts";
import type { FileRow, FileSpan } from "../../../../engine/report/world_map.ts";

/** `struck` and `unharmed` are for the row of an injected fault. */
export type CellState =
  | FileSpan["state"]
  | "broken"
  | "holds"
  | "unjudged"
  | "unprinted"
  | "printed"
  | "struck"
  | "unharmed";

/** Opens a cell's sentence: at any point but the last, with "#" for its number; and at the last. */
export type Moment = [during: string, atEnd: string];

export interface Cell {
  state: CellState;
  moment: Moment;
  /** They follow the row's label. In a fault's row they stand alone. */
  words: string;
  /** Where the cell tells of a state that the clean run did not have at its point: a sentence on the clean run's. */
  contrast?: string;
}

/** A row's cells from column `from` until the next run. */
export interface Run extends Cell {
  from: number;
}

export interface GridRow {
  label: string;
  /** Left out for the rows of the marker, the check, the next run and the faults. */
  role?: FileRow["role"];
  /** Whether it shows where an injected fault fails. Those are other runs than the one in the other rows. */
  isFault?: boolean;
  runs: Run[];
}

export interface GridCall {
  op: string;
  /** Of the file that it changes, without its directory. */
  name: string;
  words: string;
}

export interface GridColumn {
  /** It is a fold where the next column's is not the next point. */
  point: number;
  /** The call before that point, and how many stores follow that call. */
  call?: GridCall;
  stores?: number;
}

export interface GridWindow {
  first: number;
  last: number;
  row: number;
  /** Where to go for it, and what to say there. Several windows can share a cell. */
  column: number;
  cell: Cell;
  words: string;
}

export interface GridData {
  /** What a column is called. */
  pointName: string;
  columns: GridColumn[];
  /** Those that are no files, then the files that break, then the others. */
  rows: GridRow[];
  /** In the order of their columns. */
  windows: GridWindow[];
  /** The index of the window that the report is about. */
  reported: number;
  failing: Excerpt["failing"];
}
