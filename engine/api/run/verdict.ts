// From a watched command to a verdict: the policy of `run`, over the same `decide` as any exploration.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import { commandLine } from "../../define/command_line.ts";
import { KILL } from "../../faults/kill/kill.ts";
import { faultModelFor } from "../../faults/table.ts";
import type { Recording } from "../../journal/journal.ts";
import { judgeJournal } from "../../judge/rules/built_in.ts";
import { type Policy, policyOfRun } from "../../judge/rules/policy.ts";
import type { Rulebook } from "../../judge/rules/rulebook.ts";
import { describeEnding } from "../../process/ending.ts";
import type { Watched } from "../../record/watch/watch.ts";
import { exhibitOf } from "../../report/exhibit.ts";
import { conclusionOf } from "../../report/report.ts";
import type { Report } from "../../report/schema.ts";
import { mapWorlds } from "../../report/world_map.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import { TimeSlicer } from "../../support/time_slicer.ts";
import { listing, type ShowPath, some } from "../../support/words.ts";
import { decide } from "../../verdict/decide.ts";
import type { Options } from "../options.ts";
import type { Outcome } from "../report_on.ts";
import { saveCommittedDefine } from "./committed/save.ts";
import { type Origin, saveDefine } from "./saving/saved_define.ts";

export interface WatchedRun {
  options: Options;
  origin: Omit<Origin, "touched">;
  /** Subjects are spelt from here. */
  top: string;
  show: ShowPath;
  warn(warning: string): void;
}

export async function judgeWatched(watched: Watched, run: WatchedRun): Promise<Outcome> {
  const { recording } = watched, { options, origin, show, warn } = run, slicer = new TimeSlicer();
  const policy = await slicer.run(policyOfRun(recording, origin.scratch)), model = faultModelFor(options);
  const exploration = { recording, policy, settings: options, slicer, cwd: origin.cwd, show };
  const decision = await decide(model, exploration, { nothingJudged: () => nothingJudged(recording, policy, run) });
  const { judgement } = decision, account = { policy, judgement };

  const ofKills = model === KILL && judgement?.excused || (await slicer.run(judgeJournal(recording, policy))).excused;
  const note = (what: string, paths: Iterable<Bytes>): void => listing(what, paths, show).forEach((line) => warn(line));
  note("New and not written atomically, so a kill can leave it incomplete", ofKills.incomplete);
  note(
    "Replaced more than once, each time by rename, so a kill can leave a whole intermediate version",
    ofKills["whole version"],
  );
  if (recording.ending.code !== 0) {
    note(`The command ${describeEnding(recording.ending)}, and left empty`, emptied(policy));
  }
  if (recording.survivors.length) warn(`Left running, detached and no longer watched: ${some(recording.survivors)}`);
  if (model !== KILL) note("New, and a power cut can leave it incomplete", judgement?.excused?.incomplete ?? []);
  decision.warnings.forEach((warning) => warn(warning));
  options.onWorlds?.({ ...await slicer.run(mapWorlds(recording, policy.rulebook, show)), root: run.top });

  const offer = offerDefine(watched, run, policy, decision.verdict === "FAIL");
  if (decision.verdict === "PASS") return { account, conclusion: { verdict: "PASS", ...offer } };
  if (decision.verdict === "UNKNOWN") return { account, conclusion: { ...conclusionOf(decision.refusal), ...offer } };
  const earliest = await exhibitOf(decision.earliest.finding, decision.earliest.own, show);
  return { account, conclusion: { verdict: "FAIL", earliest, ...offer } };
}

function emptied({ rulebook, touched }: Policy): Bytes[] {
  const sizeIn = (tree: Rulebook["before"], path: Bytes): number => tree.lookup(path)!.content.size;
  return [...touched].filter((path) =>
    rulebook.isJudged(path) && sizeIn(rulebook.before, path) && !sizeIn(rulebook.after, path)
  );
}

/** A define to commit is written whatever the verdict, and one in the work directory only for a failure. */
function offerDefine(
  watched: Watched,
  { options, origin, warn }: WatchedRun,
  { touched }: Policy,
  hasFailed: boolean,
): Partial<Report> {
  const { defineDirectory } = origin;
  if (!hasFailed && defineDirectory === undefined) return {};
  try {
    const saved = defineDirectory === undefined
      ? saveDefine(watched, { ...origin, touched })
      : saveCommittedDefine(watched, { ...origin, touched }, defineDirectory, warn);
    if ("path" in saved) {
      return { saved_define: saved.path, explore: commandLine(["explore", "--config", saved.path], options) };
    }
    warn(`No define was saved, since ${saved.obstacle}. To write one: sideeye init --state DIR -- CMD`);
  } catch (error) {
    warn(`No define could be saved: ${messageOf(error)}`);
  }
  return {};
}

function nothingJudged({ outsideWrites }: Recording, policy: Policy, { show, origin }: WatchedRun): Refusal {
  const { rulebook } = policy,
    touched = [...policy.touched],
    isLasting = (path: Bytes): boolean => !!rulebook.before.lookup(path) && !!rulebook.after.lookup(path);
  const naming = (paths: Bytes[], sentence: (names: string) => string): string[] =>
    paths.length ? [sentence(some(paths.map(show)))] : [];
  const where = origin.isNarrowed ? "outside --state" : "in temporary or cache directories";
  const steps = [
    ...naming(touched.filter(isLasting), (names) => `It changed ${names}, which --scratch leaves out.`),
    ...naming(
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
