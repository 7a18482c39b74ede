// What the page's script draws: an excerpt of the run, with every text ready to show.
import { columnOf } from "../../../engine/report/excerpt/columns.ts";
import type { Excerpt, ExcerptWindow } from "../../../engine/report/excerpt/types.ts";
import type { Report } from "../../../engine/report/schema.ts";
import { groupBy } from "../../../engine/support/maps.ts";
import { baseName } from "../../../engine/support/paths.ts";
import { escapeControls } from "../../support/escape.ts";
import { isInjected } from "../text/by_fault.ts";
import { FAULT_WORDS, faultOf } from "../text/fault_words.ts";
import { callPhrase, pointsPhrase, shortPath, windowPhrase } from "../text/phrases.ts";
import { fitted, partingsOf } from "./browser/names.ts";
import type { GridColumn, GridData, GridWindow } from "./browser/types.ts";
import type { Crashes } from "./cell_words.ts";
import { commandPlan, faultPlan, filePlan, markerPlan, rowOf, type RowPlan } from "./grid_rows.ts";

/** In characters: of a path, and of what the slanted heading of a column has room for. */
const LONGEST_PATH = 200, LONGEST_HEADING = 22;

export function crashesOf({ faults = [], strategy }: Report, { isFocused, unjudgedFrom, columns }: Excerpt): Crashes {
  const fault = faults.find(({ fault, verdict }) => !isInjected(fault) && verdict !== "UNKNOWN")?.fault;
  const baseline = columns.at(-1)!.point;
  return {
    fault,
    areOfCleanRun: fault === "kill" && strategy === "journal",
    unjudged: !fault || isFocused
      ? { from: 1, until: baseline, where: fault ? "in this replay" : "there" }
      : unjudgedFrom === undefined
      ? undefined
      : { from: unjudgedFrom, until: baseline + 1, where: "within the budget" },
  };
}

export function gridDataOf(report: Report, excerpt: Excerpt): GridData {
  const crashes = crashesOf(report, excerpt),
    nameOf = namer(excerpt),
    points = excerpt.columns.map(({ point }) => point);
  const { markerPoint, check, nextRun } = excerpt, plans = new Map<string, RowPlan>();
  if (markerPoint !== undefined) plans.set("marker", markerPlan(excerpt, markerPoint, crashes));
  if (report.checker !== "none configured" || check.length) {
    plans.set("checker", commandPlan(excerpt, "the check", "passes", check, crashes));
  }
  if (nextRun.length) plans.set("stuck", commandPlan(excerpt, "the next run", "ends as it should", nextRun, crashes));
  for (const one of excerpt.faults) plans.set(one.fault, faultPlan(excerpt, one, nameOf));
  for (const file of excerpt.files) plans.set(`/${file.path}`, filePlan(excerpt, file, nameOf(file.path), crashes));

  const rowIndexes = new Map([...plans.keys()].map((key, index) => [key, index]));
  const gridWindowOf = (window: ExcerptWindow): GridWindow => {
    const { fault, first, last, violation } = window, column = columnOf(points, window.point), key = rowKeyOf(window);
    const phrase = windowPhrase({ violation, subject: nameOf(window.subject) });
    return {
      first: columnOf(points, first),
      last: columnOf(points, last),
      row: rowIndexes.get(key)!,
      column,
      cell: plans.get(key)!.cellAt(column, window),
      words: `${isInjected(fault) ? `under ${fault}, ` : ""}${phrase}${
        window.needsSecondCrash ? " after a second crash" : ""
      } (${pointsPhrase(first, last, window)}${window.first_store ? `, from store ${window.first_store}` : ""})`,
    };
  };
  const windows = excerpt.windows.toSorted((a, b) => a.point - b.point), { earliest } = report;
  const reported = groupBy(windows.filter(({ isReported }) => isReported), rowKeyOf);
  const isLead = ({ isReported, fault, subject, violation, point }: ExcerptWindow): boolean =>
    !!isReported && !!earliest && fault === faultOf(earliest) && subject === earliest.subject &&
    violation === earliest.violation && point === earliest.crash_point;
  return {
    pointName: crashes.fault ? FAULT_WORDS[crashes.fault].point : "point",
    columns: gridColumnsOf(excerpt, nameOf),
    rows: Array.from(plans, ([key, plan]) => rowOf(plan, points, reported.get(key) ?? [])),
    windows: windows.map(gridWindowOf),
    reported: Math.max(0, windows.findIndex(isLead)),
    failing: excerpt.failing,
  };
}

function rowKeyOf({ fault, violation, subject }: ExcerptWindow): string {
  return isInjected(fault)
    ? fault
    : violation === "checker" || violation === "stuck"
    ? violation
    : `/${subject || "."}`;
}

/** Returns what spells a path below the root: escaped, and cut so that it still differs from the other files'. */
function namer({ files }: Excerpt): (path: string) => string {
  const partings = partingsOf(files.map(({ path }) => path).filter(({ length }) => length > LONGEST_PATH));
  return (path) => escapeControls(fitted(path, partings.get(path) ?? path.length, LONGEST_PATH));
}

function gridColumnsOf({ columns, root }: Excerpt, nameOf: (path: string) => string): GridColumn[] {
  const spelt = (path: string): string => nameOf(shortPath(path, root));
  const paths = columns.map(({ call }) => call ? spelt(call.to ?? call.path) : "");
  // A name that files in several directories have says too little without its directory.
  const namesakes = groupBy(new Set(paths), baseName);
  const names = paths.map((path) => namesakes.get(baseName(path))!.length > 1 ? path : baseName(path));
  const partings = partingsOf(names);
  return columns.map(({ point, call, stores }, index) => {
    if (!call) return { point, stores: stores || undefined };
    const { op, path, to, process } = call, name = names[index];
    const room = LONGEST_HEADING - `${op}${stores ? "+stores" : ""} `.length;
    const phrase = callPhrase({ ...call, path: spelt(path), to: to && spelt(to) });
    const words = `${op} ${phrase}, by ${escapeControls(process)}`;
    return { point, call: { op, name: fitted(name, partings.get(name)!, room), words }, stores: stores || undefined };
  });
}
