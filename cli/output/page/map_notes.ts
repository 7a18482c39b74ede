// The map's heading, and what a reader must know to read it under the faults that were tried.
import type { Excerpt } from "../../../engine/report/excerpt/types.ts";
import type { Report } from "../../../engine/report/schema.ts";
import { count } from "../../../engine/support/words.ts";
import { FAULT_WORDS } from "../text/fault_words.ts";
import type { Crashes } from "./cell_words.ts";

/** Whether it comes from `sideeye run`, which only watches. */
function wasWatched({ command_exit_code, command_signal }: Report): boolean {
  return (command_exit_code ?? command_signal) !== undefined;
}

export function mapHeading(report: Report, { faults }: Excerpt, { fault }: Crashes): string {
  const struck = faults.map(({ fault }) => FAULT_WORDS[fault].event);
  const where = `${struck.length > 1 ? "each fault" : struck[0]} makes a run fail`;
  if (!fault) return struck.length ? `Where ${where}, over the files of a clean run` : "The files of a clean run";
  const crash = fault === "kill"
    ? `What a kill ${wasWatched(report) ? "would leave" : "leaves"}`
    : `What a power cut can leave under the ${report.persistence_model} model`;
  return struck.length ? `${crash}, and where ${where}` : `${crash}, at each crash point`;
}

export function mapNotes(report: Report, excerpt: Excerpt, { fault, areOfCleanRun, unjudged }: Crashes): string[] {
  const hasFailed = (wanted: string): boolean =>
    !!report.faults?.some((one) => one.fault === wanted && one.verdict === "FAIL");
  return [
    fault === "power-loss" &&
    "A power cut can leave many states at one point. A cell is marked broken where one of those that were sampled " +
      "breaks a rule. The other cells show the file with nothing lost.",
    fault === "kill" && !areOfCleanRun &&
    "Each point was judged by a kill of another run. The cells that are not broken show the first run.",
    !!report.stores &&
    `The run made ${count(report.stores, "store")} through mappings. A column stands for a call with the stores that ` +
      "follow it, and is marked broken where a crash before or after any of them breaks a rule.",
    !!report.second_crashes &&
    (excerpt.windows.some(({ needsSecondCrash }) => needsSecondCrash)
      ? "The cells show the first crash. The search for a second crash ended at the first one that failed."
      : "The cells show the first crash. The second crashes, during the check, are not drawn."),
    !!fault && !!unjudged && `The cells with a question mark were not judged ${unjudged.where}.`,
    excerpt.faults.length > 0 &&
    "A fault's row marks the points at which that fault makes a run fail. The files are shown as the clean run had " +
      "them, not as such a run left them.",
    hasFailed("race") && "A race is not on this map, since its points may be those of the rival's calls.",
  ].filter((note) => note !== false);
}

/** Undefined where the page holds the whole run. */
export function foldingNote({ columns, files, filesOmitted, windows, windowsOmitted }: Excerpt): string | undefined {
  const sizes = columns.slice(1).map(({ point }, index) => point - columns[index].point).filter((size) => size > 1);
  const folded = sizes.reduce((sum, size) => sum + size, 0), baseline = columns.at(-1)!.point;
  const sentences = [
    folded > 0 &&
    `Of the run's ${count(baseline, "point")}, ${count(folded, "is", "are")} folded into ${
      count(sizes.length, "column")
    }. Those near the start, the end${windows.length ? " and each listed failure" : " and any marker"} are shown.`,
    windowsOmitted > 0 &&
    `Of its ${count(windows.length + windowsOmitted, "failure")}, ${count(windows.length, "is", "are")} listed: the ` +
      "reported ones, the first of each kind, the last, and then the earliest. The others are still marked, in every " +
      "row that is shown.",
    filesOmitted > 0 &&
    `Of the ${count(files.length + filesOmitted, "path")} that change, ${count(filesOmitted, "has", "have")} no row.`,
  ].filter(Boolean);
  return sentences.length ? sentences.join(" ") : undefined;
}
