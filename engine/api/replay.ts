import { fromText } from "../../ffi/bytes.ts";
import { type Additions, withAdditions } from "../define/additions.ts";
import { commandLine } from "../define/command_line.ts";
import { crashedWorldOf } from "../faults/model/finding.ts";
import { historyOf, MOST_HISTORY, pointOf } from "../faults/model/opener.ts";
import { restoreModel } from "../faults/table.ts";
import { baselinePoint, type Recording } from "../journal/journal.ts";
import { changesOf } from "../judge/rules/changes.ts";
import { loadCase } from "../report/cases/load.ts";
import type { Case } from "../report/cases/schema.ts";
import { restoreDefine } from "../report/cases/stored_define.ts";
import { abandonedSubjects } from "../report/cases/subject.ts";
import { conclusionOf } from "../report/report.ts";
import type { Report } from "../report/schema.ts";
import { writeTree } from "../state/disk/write_tree.ts";
import { dirname } from "../support/paths.ts";
import { lstatIfPresent } from "../support/places.ts";
import { Refusal } from "../support/refusal.ts";
import { some } from "../support/words.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { exploreRecording, type Recorded, recordForFaults, type Replayed } from "./explore.ts";
import type { Options } from "./options.ts";
import { type Loaded, type Outcome, reportOn } from "./report_on.ts";

/** `faults` are tried in place of the case's own. */
export interface ReplayOptions extends Options, Pick<Additions, "faults"> {
  /** Where the case no longer applies, explore its define. */
  orExplore?: boolean;
  /** Also copy the crashed state into the work directory. The report's `crash_state` says where. */
  leaveCrashState?: boolean;
}

/**
 * Records a saved counterexample's operation again, and judges the same point. A PASS means that every world of the
 * new recording holds, and that it still changes the case's subject. Like {@link explore}, it rejects only
 * when `options.signal` aborts.
 *
 * @param reference The path of a case, or its number in the work directory.
 */
export function replay(reference: string | number, options: ReplayOptions = {}): Promise<Report> {
  let loaded: ReturnType<typeof loadCase>;
  const load = (): Loaded => {
    const { path, saved } = loaded = loadCase(reference, options.work);
    const freshState = options.freshState || saved.fresh_state;
    const stored = restoreDefine(saved.define, dirname(path));
    return {
      define: { ...stored, faults: withAdditions(stored, { faults: options.faults ?? saved.fault }).faults },
      options: { ...options, ...restoreModel(saved, options), freshState },
    };
  };
  return reportOn(load, options, async (workspace) => {
    const outcome = await replayIn(workspace, loaded.saved, loaded.path, options);
    if (!options.leaveCrashState || !outcome.finding) return outcome;
    const copy = Deno.makeTempDirSync({ dir: workspace.work, prefix: "crash-state-" });
    writeTree(fromText(copy), crashedWorldOf(outcome.finding));
    return { ...outcome, conclusion: { ...outcome.conclusion, crash_state: copy } };
  });
}

async function replayIn(workspace: Workspace, saved: Case, path: string, options: ReplayOptions): Promise<Outcome> {
  const recorded = await recordForFaults(workspace), { recording } = recorded, point = findPoint(saved, recording);
  const abandoned = abandonedSubjects(saved, recording, (await workspace.slicer.run(changesOf(recording))).touched);
  const doubt = abandoned.length ? noLongerChanges(abandoned) : undefined;
  if (typeof point === "string" && !options.orExplore) {
    throw doubt ?? new Refusal(
      "case_no_longer_applies",
      `The case no longer applies: ${point}`,
      `Most fixes change those calls. To judge the program as it is now, add --or-explore: ${
        commandLine(["replay", path, "--or-explore"], options)
      }`,
    );
  }
  if (typeof point === "string") {
    workspace.warn(`The case no longer applies (${point}), so its define was explored instead`);
  }
  const outcome = typeof point === "string"
    ? await exploreRecording(workspace, recorded, options)
    : await judgePoint(workspace, recorded, { point, fault: saved.fault }, path, options);
  const { verdict, unknown_reason } = outcome.conclusion;
  if (!doubt) return outcome;
  if (verdict === "PASS" || unknown_reason === "nothing_could_fail") {
    return { ...outcome, conclusion: conclusionOf(doubt) };
  }
  workspace.warn(doubt.message);
  return outcome;
}

function noLongerChanges(subjects: string[]): Refusal {
  const names = some(subjects.map((subject) => `"${subject}"`));
  return new Refusal(
    "case_no_longer_applies",
    `The operation no longer changes ${
      subjects.length > 1 ? "any of " : ""
    }${names}, which the case is about, so nothing shows that it is fixed`,
    'Make the operation save that again. If it is meant not to, judge it with "sideeye explore" and delete the case.',
  );
}

async function judgePoint(
  workspace: Workspace,
  recorded: Recorded,
  { point, fault }: Omit<Replayed, "saved">,
  path: string,
  options: ReplayOptions,
): Promise<Outcome> {
  const evidence = path.replace(/\/cases\/(\d+\.json)$/, "/evidence/$1");
  const files = {
    case: path,
    replay: commandLine(["replay", path], options),
    evidence: evidence !== path && lstatIfPresent(evidence) ? evidence : "-",
  };
  const outcome = await exploreRecording(workspace, recorded, options, { point, fault, saved: files });
  if (outcome.finding && !outcome.isReplayed && outcome.finding.point !== point) {
    workspace.warn(`The case's own point (now ${point}) holds. This failure is elsewhere, and is saved as a new case.`);
  }
  return outcome;
}

/** Returns the point, or why there is none. */
function findPoint({ opened_by: opener, earlier_calls_on_path }: Case, recording: Recording): number | string {
  // An earlier release stored the whole history.
  const then = earlier_calls_on_path.slice(-MOST_HISTORY);
  const point = pointOf(opener, recording);
  if (opener.kind !== "call") return point ?? "the marker is no longer printed";
  const now = historyOf(opener, recording, point ?? baselinePoint(recording));
  if (point !== undefined && now.join() === then.join()) return point;
  return `the calls on "${opener.path}" were ${then.join(", ")}, and are now ${now.join(", ") || "none"}`;
}
