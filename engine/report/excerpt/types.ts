// What the page draws of a run. Its size has a bound, whatever the run's.
import type { ReportedFault } from "../../define/faults.ts";
import type { TimelineCall } from "../../journal/timeline_schema.ts";
import type { ReportedWindow } from "../schema.ts";
import type { FileRow } from "../world_map.ts";

export type Range = Pick<ReportedWindow, "first" | "last">;

export interface ExcerptWindow extends Omit<ReportedWindow, "fault" | "invariant" | "impact"> {
  fault: ReportedFault;
  /** The point that stands for it: that of its finding, or else its first. */
  point: number;
  /** The subject's size as the fault left it at `point`, and once a clean run is over. */
  size?: number;
  finalSize?: number;
  /** Whether a store or a change of mode ends it before the call of `last`. */
  endsEarly?: boolean;
  /** Whether the report describes it in full. */
  isReported?: boolean;
  /** Whether its own world held, and a crash of the check on that world did not. */
  needsSecondCrash?: boolean;
}

/** The columns in which a window fails, by their indexes. A row's marks are sorted, and do not overlap. */
export interface Mark {
  from: number;
  to: number;
  window: ExcerptWindow;
}

export interface ExcerptColumn {
  /** It is a fold where the next column's is not the next point. */
  point: number;
  /** The call before that point, and how many stores lie between the two. */
  call?: TimelineCall & { process: string };
  stores: number;
}

/** Its spans are those of the columns' points. */
export interface ExcerptFile extends FileRow {
  marks: Mark[];
}

export interface Excerpt {
  root: string;
  columns: ExcerptColumn[];
  /** The first point that comes after a marker. */
  markerPoint?: number;
  /** Those that a crash breaks, and then the others in the order in which they change. */
  files: ExcerptFile[];
  filesOmitted: number;
  /** These rows, and those of the files, have the marks of all windows, kept or not. */
  check: Mark[];
  nextRun: Mark[];
  faults: { fault: ReportedFault; marks: Mark[] }[];
  /** Those whose surroundings are kept, by their first points. A race has none, since its points may be the rival's. */
  windows: ExcerptWindow[];
  windowsOmitted: number;
  /** Where the whole run fails, under a crash and under the other faults. Ranges that lie close are joined. */
  failing: { crashed: Range[]; struck: Range[] };
  /** Whether a replay judged only its own point and the last. */
  isFocused: boolean;
  /** Where a budget ended the judging of crashes, the first point that it did not finish. */
  unjudgedFrom?: number;
}
