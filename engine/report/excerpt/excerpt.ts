// Keeps the surroundings of a run's failures for the page, and folds the rest. docs/reference/limits.md has the bounds.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import { INJECTED_FAULTS } from "../../define/faults.ts";
import type { Exploration } from "../../faults/model/fault_model.ts";
import { baselinePoint, callBefore, type Journal, stepsInto, storesAmong } from "../../journal/journal.ts";
import { timelineCall } from "../../journal/timeline.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import type { Window } from "../../judge/rules/windows.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import type { ShowPath } from "../../support/words.ts";
import type { Failure, ModelDecision } from "../../verdict/overall.ts";
import { placeOfWindow } from "../reported_window.ts";
import { chosenWindows, findingsByWindow } from "../listed.ts";
import { columnsAround } from "./columns.ts";
import { excerptFiles } from "./files.ts";
import { failingRanges, marksOf } from "./marks.ts";
import type { Excerpt, ExcerptColumn, ExcerptWindow, Mark } from "./types.ts";

/** The failing faults share these equally. */
const MOST_WINDOWS = 1000;

interface FailingFault {
  decision: ModelDecision;
  windows: Window[];
  kept: Window[];
  describe(window: Window): ExcerptWindow;
}

export function* excerptOf(
  { recording: journal, policy, show: showAnew }: Exploration,
  decisions: ModelDecision[],
): Interruptible<Excerpt> {
  const names = new Map<Bytes, string>(), show: ShowPath = (path) => getOrMake(names, path, () => showAnew(path));
  const baseline = baselinePoint(journal), faults = failingFaults(decisions, journal, show);
  const ofCrash = decisions.find(({ model }) => !INJECTED_FAULTS.some((fault) => fault === model.name));
  const crash = faults.find(({ decision }) => decision === ofCrash), struck = faults.filter((one) => one !== crash);
  const windows = faults.flatMap(({ kept, describe }) => kept.map(describe)).sort((a, b) => a.first - b.first);
  const markerPoint = journal.acknowledgements.at(0)?.point;
  const columns = columnsAround(
    [...windows.flatMap(({ first, point, last }) => [first, point, last]), markerPoint ?? 1],
    baseline,
  );
  const crashed = crash?.windows ?? [];
  const crashMarks = (windows: Window[]): Mark[] => crash ? marksOf(windows, columns, crash.describe) : [];
  const reported = crash?.kept.filter((window) => crash.describe(window).isReported) ?? [];
  const wanted = [...reported, ...crash?.kept ?? []].flatMap(({ subject }) => subject ?? []);
  const { files, filesOmitted } = yield* excerptFiles(
    { journal, policy, show, columns, windows: crashed, wanted, marksOf: crashMarks },
  );
  const rows = new Set(files.map(({ path }) => path));
  const shown = windows.filter(({ fault, violation, subject }) =>
    fault !== ofCrash?.model.name || violation === "checker" || violation === "stuck" || rows.has(subject || ".")
  );
  return {
    root: toText(journal.root),
    columns: columns.map((point) => columnAt(journal, point)),
    markerPoint,
    ...{ files, filesOmitted },
    check: crashMarks(crashed.filter(({ rule }) => rule === "checker")),
    nextRun: crashMarks(crashed.filter(({ rule }) => rule === "stuck")),
    faults: struck.map(({ decision, windows, describe }) => ({
      fault: decision.model.name,
      marks: marksOf(windows, columns, describe),
    })),
    windows: shown,
    windowsOmitted: faults.reduce((sum, { windows }) => sum + windows.length, -shown.length),
    failing: {
      crashed: failingRanges(crashed, baseline),
      struck: failingRanges(struck.flatMap(({ windows }) => windows), baseline),
    },
    isFocused: ofCrash?.judgement?.isFocused ?? false,
    unjudgedFrom: ofCrash?.judgement?.unjudgedFrom,
  };
}

/** With the windows that have a place among the clean run's points. */
function failingFaults(decisions: ModelDecision[], journal: Journal, show: ShowPath): FailingFault[] {
  const placed = decisions.filter((one): one is Failure => one.verdict === "FAIL" && one.model.name !== "race")
    .map((decision) => ({
      decision,
      windows: decision.judgement!.windows.filter(({ first }) => first <= baselinePoint(journal)),
    }))
    .filter(({ windows }) => windows.length);
  const total = placed.reduce((sum, { windows }) => sum + windows.length, 0);
  const share = total <= MOST_WINDOWS ? total : Math.floor(MOST_WINDOWS / placed.length);
  return placed.map(({ decision, windows }) => ({
    ...{ decision, windows },
    kept: chosenWindows(decision, windows, share),
    describe: describer(decision, windows, journal, show),
  }));
}

function describer(failure: Failure, windows: Window[], journal: Journal, show: ShowPath): FailingFault["describe"] {
  const findings = findingsByWindow(failure, windows), baseline = baselinePoint(journal);
  return (window) => {
    const finding = findings.get(window), point = Math.min(finding?.point ?? window.first, baseline);
    const sizeIn = (tree: Tree): number | undefined => {
      const inode = window.subject === undefined ? undefined : tree.lookup(window.subject);
      return inode?.kind === "file" ? inode.content.size : undefined;
    };
    return {
      ...placeOfWindow(window, show),
      fault: failure.model.name,
      last: Math.min(window.last, baseline),
      point,
      size: finding?.crashed ? sizeIn(finding.crashed) : point === window.first ? window.size : undefined,
      finalSize: sizeIn(journal.final),
      endsEarly: window.endsEarly,
      isReported: finding !== undefined,
      needsSecondCrash: finding?.second !== undefined,
    };
  };
}

function columnAt(journal: Journal, point: number): ExcerptColumn {
  const call = callBefore(journal, point);
  return {
    point,
    call: call && { ...timelineCall(call, point - 1), process: call.process.name },
    stores: storesAmong(stepsInto(journal, point)).length,
  };
}
