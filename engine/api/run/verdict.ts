// From a watched command to a verdict: the policy of `run`, over the same `decide` as any exploration.
import { type Bytes, fromText, toText } from "../../../ffi/bytes.ts";
import { commandLine } from "../../define/command_line.ts";
import { crashModelFor } from "../../faults/table.ts";
import type { Recording } from "../../journal/journal.ts";
import { policyFor } from "../../judge/context/policy_for.ts";
import type { Policy } from "../../judge/rules/policy.ts";
import type { Watched } from "../../record/watch/watch.ts";
import { exhibitOf } from "../../report/exhibit.ts";
import { NOT_SAVED } from "../../report/contract.ts";
import { conclusionOf } from "../../report/report.ts";
import type { Report } from "../../report/schema.ts";
import { mapWorlds } from "../../report/world_map.ts";
import { homeDirectory, realPath } from "../../support/places.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import { TimeSlicer } from "../../support/time_slicer.ts";
import { type ShowPath, some } from "../../support/words.ts";
import { decide } from "../../verdict/decide.ts";
import type { Options } from "../options.ts";
import type { Outcome } from "../report_on.ts";
import type { Origin } from "./saving/saved_define.ts";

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
  const cacheHome = Deno.env.get("XDG_CACHE_HOME"), model = crashModelFor(options);
  const policy = await policyFor(recording, { scratch: origin.scratch, judge: "data", isWatched: true }, {
    onDisk: (path) => path,
    chosen: [run.top, homeDirectory()].flatMap((path) => path ? fromText(realPath(path)) : []),
    state: origin.isNarrowed ? fromText(run.top) : undefined,
    cacheHome: cacheHome && fromText(cacheHome),
    losesWrites: options.powerLoss !== undefined,
    ...{ work: origin.work, slicer },
  });
  const exploration = { recording, policy, settings: options, slicer, cwd: origin.cwd, show };
  const decision = await decide(model, exploration, { nothingJudged: () => nothingJudged(recording, policy, run) });
  const account = { policy, decisions: [{ ...decision, model }] };

  if (recording.survivors.length) warn(`Left running, detached and no longer watched: ${some(recording.survivors)}`);
  decision.warnings.forEach((warning) => warn(warning));
  options.onWorlds?.({ ...await slicer.run(mapWorlds(recording, policy.rulebook, show)), root: run.top });
  if (options.onExcerpt) {
    const { excerptOf } = await import("../../report/excerpt/excerpt.ts");
    options.onExcerpt({ ...await slicer.run(excerptOf(exploration, account.decisions)), root: run.top });
  }

  const offer = await offerDefine(watched, run, policy, decision.verdict === "FAIL");
  if (decision.verdict === "PASS") return { account, conclusion: { verdict: "PASS", ...offer } };
  if (decision.verdict === "UNKNOWN") return { account, conclusion: { ...conclusionOf(decision.refusal), ...offer } };
  const { assess } = decision;
  const [earliest, worst] = await Promise.all(
    [decision.earliest, decision.worst].map((one) => one && exhibitOf(model.name, one.finding, one.own, assess, show)),
  );
  const finding = { ...(worst ?? earliest)!, ...NOT_SAVED };
  const findings = new Map([[model.name, { finding, earliest: worst && { ...earliest!, ...NOT_SAVED } }]]);
  return { account: { ...account, findings }, conclusion: { verdict: "FAIL", earliest, worst, ...offer } };
}

/** A define to commit is written whatever the verdict, and one in the work directory only for a failure. */
async function offerDefine(
  watched: Watched,
  { options, origin, warn }: WatchedRun,
  { touched }: Policy,
  hasFailed: boolean,
): Promise<Partial<Report>> {
  const { defineDirectory } = origin;
  if (!hasFailed && defineDirectory === undefined) return {};
  try {
    const saved = defineDirectory === undefined
      ? (await import("./saving/saved_define.ts")).saveDefine(watched, { ...origin, touched })
      : (await import("./committed/save.ts")).saveCommittedDefine(
        watched,
        { ...origin, touched },
        defineDirectory,
        warn,
      );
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
