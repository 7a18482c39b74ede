// From a watched command to a verdict.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import { describeEnding } from "../../process/ending.ts";
import { judgeJournal, touchedPaths } from "../../judge/rules/built_in.ts";
import { refuseBlindSpots } from "../../verdict/doubts.ts";
import { findingAt } from "../../faults/model/finding.ts";
import { Rulebook } from "../../judge/rules/rulebook.ts";
import { tornWriteWarnings } from "../../judge/rules/torn_writes.ts";
import { countWorlds } from "../../judge/rules/windows.ts";
import { commandLine } from "../../support/launcher.ts";
import type { Options } from "../../define/options.ts";
import { TimeSlicer } from "../../support/time_slicer.ts";
import { baselinePoint, type Recording } from "../../journal/journal.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import { exhibitOf, type ShowPath } from "../../report/exhibit.ts";
import type { Facts } from "../../report/facts.ts";
import type { Conclusion } from "../../report/report.ts";
import type { Report } from "../../report/schema.ts";
import { mapWorlds } from "../../report/world_map.ts";
import { some } from "../../support/words.ts";
import { withoutIntermediateVersions } from "../../judge/rules/intermediate_versions.ts";
import { type Origin, saveDefine } from "./saved_define.ts";
import type { Watched } from "../../record/watch/watch.ts";

export interface Run {
  facts: Facts;
  options: Pick<Options, "work" | "launcher" | "onWorlds" | "powerLoss" | "maxStates">;
  origin: Omit<Origin, "touched">;
  /** Subjects are spelt from here. */
  top: string;
  show: ShowPath;
}

/** The directories above a changed file are in the trees only to hold it. */
class TouchedRulebook extends Rulebook {
  constructor({ start, final }: Recording, scratch: string[], readonly touched: ReadonlySet<Bytes>) {
    super(start, final, { scratch, judgesCreated: true });
  }

  override isJudged(path: Bytes): boolean {
    return this.touched.has(path) && super.isJudged(path);
  }
}

export async function judgeWatched(watched: Watched, run: Run): Promise<Conclusion> {
  const { recording } = watched, { facts, show } = run, slicer = new TimeSlicer();
  const touched = await slicer.run(touchedPaths(recording));
  const rulebook = new TouchedRulebook(recording, run.origin.scratch, touched);
  const all = await slicer.run(judgeJournal(recording, rulebook, touched));
  const unfinished = all.flatMap(({ rule, subject }) => rule === "partial" ? subject! : []);
  const broken = all.filter(({ rule }) => rule !== "partial");
  const { windows, paths: replacedTwice } = withoutIntermediateVersions(recording, broken);
  Object.assign(facts, { recording, isReconciled: true, rulebook, touched, windows } satisfies Partial<Facts>);
  facts.explored = recording.calls.length ? baselinePoint(recording) : 0;
  facts.violations = countWorlds(windows);

  const note = (what: string, paths: Bytes[]): void => {
    if (paths.length) facts.warn(`${what}: ${some([...new Set(paths)].map(show))}`);
  };
  note("New and not written atomically, so a kill can leave it incomplete", unfinished);
  note("Replaced more than once, each time by rename, so a kill can leave a whole intermediate version", replacedTwice);
  if (recording.ending.code !== 0) {
    note(`The command ${describeEnding(recording.ending)}, and left empty`, emptied(rulebook));
  }
  if (recording.survivors.length) {
    facts.warn(`Left running, detached and no longer watched: ${some(recording.survivors)}`);
  }
  const model = recording.calls.length ? run.options.powerLoss : undefined;
  const survey = model && await (await import("./power_loss.ts")).surveyWatched(broken, note, {
    model,
    mostStates: run.options.maxStates,
    cwd: run.origin.cwd,
    recording,
    rulebook,
    touched,
    facts,
    slicer,
  });
  const tears = survey ? [] : await slicer.run(tornWriteWarnings(recording, rulebook, windows, show));
  for (const warning of tears) facts.warn(warning);
  run.options.onWorlds?.({ ...await slicer.run(mapWorlds(recording, rulebook, show)), root: run.top });

  if (survey ? survey.hasFailure : windows.length) {
    if (watched.blindSpot) facts.warn(watched.blindSpot.message);
    const finding = await survey?.earliest() ?? findingAt(recording, windows, windows[0].first)!;
    const earliest = await exhibitOf(finding, { kills: 0, attempts: 0 }, show);
    const excused = replacedTwice.filter((path) => !facts.windows.some(({ subject }) => subject === path));
    return { verdict: "FAIL", earliest, ...offerDefine(watched, run, excused) };
  }
  if (watched.blindSpot) throw watched.blindSpot;
  refuseBlindSpots(recording, rulebook, show);
  if (![...touched].some((path) => rulebook.isJudged(path))) throw nothingJudged(recording, rulebook, run);
  if (recording.ending.signal !== undefined) throw cutShort(recording);
  await survey?.vouchForPass();
  return { verdict: "PASS" };
}

function emptied(rulebook: TouchedRulebook): Bytes[] {
  const sizeIn = (tree: Rulebook["before"], path: Bytes): number => tree.lookup(path)!.content.size;
  return [...rulebook.touched].filter((path) =>
    rulebook.isJudged(path) && sizeIn(rulebook.before, path) && !sizeIn(rulebook.after, path)
  );
}

/** `explore` would fail the `excused` paths, which were only replaced twice, so its define leaves them out. */
function offerDefine(watched: Watched, { facts, options, origin }: Run, excused: Bytes[]): Partial<Report> {
  try {
    const scratch = [...origin.scratch, ...excused.map(toText)];
    const saved = saveDefine(watched, { ...origin, scratch, touched: facts.touched });
    if ("path" in saved) {
      return { saved_define: saved.path, explore: commandLine(["explore", "--config", saved.path], options) };
    }
    facts.warn(`No define was saved, since ${saved.obstacle}. To write one: sideeye init --state DIR -- CMD`);
  } catch (error) {
    facts.warn(`No define could be saved: ${messageOf(error)}`);
  }
  return {};
}

function cutShort({ ending }: Recording): Refusal {
  return new Refusal(
    "recording_run_failed",
    `The command ${describeEnding(ending)}, so what it left cannot be taken for the new content`,
    "Look at the files that it changed, and then let it run to its end.",
  );
}

function nothingJudged({ outsideWrites }: Recording, rulebook: TouchedRulebook, { show, origin }: Run): Refusal {
  const touched = [...rulebook.touched],
    isLasting = (path: Bytes): boolean => !!rulebook.before.lookup(path) && !!rulebook.after.lookup(path);
  const listing = (paths: Bytes[], sentence: (names: string) => string): string[] =>
    paths.length ? [sentence(some(paths.map(show)))] : [];
  const where = origin.isNarrowed ? "outside --state" : "in temporary or cache directories";
  const steps = [
    ...listing(touched.filter(isLasting), (names) => `It changed ${names}, which --scratch leaves out.`),
    ...listing(
      touched.filter((path) => !isLasting(path)),
      (names) => `It created or removed ${names}. Run it where the file already exists, to see how it replaces one.`,
    ),
    ...outsideWrites.length
      ? [`It wrote to ${some(outsideWrites.map(toText))}, ${where}: to judge that, name its directory with --state.`]
      : [],
  ];
  return new Refusal(
    "nothing_could_fail",
    "The command changed no judged file that exists both before and after it, so nothing could fail",
    steps.join(" ") || "It wrote no file. Give it something to change.",
  );
}
