import { fromText } from "../../ffi/bytes.ts";
import { loadCase } from "../report/cases/load.ts";
import type { Case } from "../report/cases/schema.ts";
import { restoreDefine } from "../report/cases/stored_define.ts";
import { conclude, type Outcome } from "../verdict/decide.ts";
import { historyOf, pointOf } from "../faults/model/opener.ts";
import { exploreTrial, reportOn } from "./explore.ts";
import { crashedWorldOf } from "../faults/model/finding.ts";
import { judgeFromJournal, prepareTrial } from "../faults/kill/kill.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { commandLine } from "../support/launcher.ts";
import type { Options } from "../define/options.ts";
import { dirname } from "../support/paths.ts";
import { baselinePoint, type Recording } from "../journal/journal.ts";
import { Refusal } from "../support/refusal.ts";
import type { Report } from "../report/schema.ts";
import { lstatIfPresent } from "../support/places.ts";
import { writeTree } from "../state/disk/write_tree.ts";

export interface ReplayOptions extends Options {
  /** Where the case no longer applies, explore its define. */
  orExplore?: boolean;
  /** Also copy the crashed state into the work directory. The report's `crash_state` says where. */
  leaveCrashState?: boolean;
}

/**
 * Records a saved counterexample's operation again, and judges the same point. A PASS means that every world of the
 * new recording holds. Like {@link explore}, it rejects only when `options.signal` aborts.
 *
 * @param reference The path of a case, or its number in the work directory.
 */
export function replay(reference: string | number, options: ReplayOptions = {}): Promise<Report> {
  let loaded: ReturnType<typeof loadCase>;
  const load = (): ReturnType<Parameters<typeof reportOn>[0]> => {
    const { path, saved } = loaded = loadCase(reference, options.work);
    const powerLoss = options.powerLoss ?? saved.power_loss, freshState = options.freshState || saved.fresh_state;
    const strategy = options.strategy ?? (powerLoss ? "journal" : saved.strategy);
    return {
      define: restoreDefine(saved.define, dirname(path)),
      options: { ...options, strategy, freshState, powerLoss },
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
  const recording = await workspace.recordFirst(), point = findPoint(saved, recording);
  if (typeof point === "string" && !options.orExplore) {
    throw new Refusal(
      "case_no_longer_applies",
      `The case no longer applies: ${point}`,
      `Most fixes change those calls. To judge the program as it is now, add --or-explore: ${
        commandLine(["replay", path, "--or-explore"], options)
      }`,
    );
  }
  const trial = await prepareTrial(workspace, recording);
  if (typeof point === "string") {
    workspace.warn(`The case no longer applies (${point}), so its define was explored instead`);
    return await exploreTrial(workspace, trial);
  }
  const evidence = path.replace(/\/cases\/(\d+\.json)$/, "/evidence/$1");
  const files = {
    case: path,
    replay: commandLine(["replay", path], options),
    evidence: evidence !== path && lstatIfPresent(evidence) ? evidence : "-",
  };
  const replayed = { point, saved: files };
  if (!workspace.options.powerLoss) {
    const judgement = await judgeFromJournal(workspace, trial, [...new Set([point, baselinePoint(recording)])]);
    if (judgement.windows.length) return await conclude(workspace, trial, judgement, replayed);
  }
  const outcome = await exploreTrial(workspace, trial, replayed);
  if (outcome.finding && outcome.finding.point !== point) {
    workspace.warn(`The case's own point (now ${point}) holds. This failure is elsewhere, and is saved as a new case.`);
  }
  return outcome;
}

/** Returns the point, or why there is none. */
function findPoint({ opened_by: opener, earlier_calls_on_path: then }: Case, recording: Recording): number | string {
  const point = pointOf(opener, recording);
  if (opener.kind !== "call") return point ?? "the marker is no longer printed";
  const now = historyOf(opener, recording, point ?? baselinePoint(recording));
  if (point !== undefined && now.join() === then.join()) return point;
  return `the calls on "${opener.path}" were ${then.join(", ")}, and are now ${now.join(", ") || "none"}`;
}
