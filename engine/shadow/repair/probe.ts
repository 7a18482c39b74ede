// Runs inside the sandbox: one exploration, and what a report leaves out but a proof needs.
import { loadCase } from "../../report/cases/load.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import type { Outcome } from "../../verdict/decide.ts";
import { loadConfig } from "../../define/config.ts";
import { exploreTrial, reportOn } from "../../api/explore.ts";
import { crashedWorldOf } from "../../faults/model/finding.ts";
import { prepareTrial, type Trial } from "../../faults/kill/kill.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Options } from "../../define/options.ts";
import { below, isWithin } from "../../support/paths.ts";
import { type Recording, worldAt } from "../../journal/journal.ts";
import { timelineCall } from "../../report/exhibit.ts";
import type { TimelineCall } from "../../report/schema.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { changesOf } from "./changes.ts";
import { packTree, unpackTree } from "./packed_tree.ts";
import type { Probe, ProbeRequest } from "./probe_protocol.ts";

const LONGEST_TIMELINE = 200;

export async function probe({ saved, top, usesConfig, keepCrashAt, crashFrom }: ProbeRequest): Promise<Probe> {
  const { strategy, power_loss: powerLoss, fresh_state: freshState } = saved;
  const options: Options = { strategy, powerLoss, freshState, launcher: ["sideeye"] };
  const seen: Omit<Probe, "report"> = { timeline: [], changes: [] };
  const load = (): ReturnType<Parameters<typeof reportOn>[0]> => {
    const stored = restoreDefine(saved.define, top);
    if (!usesConfig || !stored.configPath) return { define: stored, options };
    // A config without a cwd runs its commands where Sideeye was started.
    Deno.chdir(stored.cwd);
    return { define: loadConfig(stored.configPath), options };
  };
  const report = await reportOn(load, options, async (workspace) => {
    const recording = await workspace.recordFirst(), trial = await prepareTrial(workspace, recording);
    seen.changes = await changesOf(recording);
    const outcome = await exploreTrial(workspace, trial);
    seen.timeline = timelineOf(recording, outcome.finding?.point ?? 1);
    if (keepCrashAt) seen.crash = await keepCrash(workspace, trial, outcome, keepCrashAt);
    if (crashFrom) {
      const crashed = unpackTree(Deno.readTextFileSync(crashFrom), recording.start.lookup("")!.attributes);
      seen.crash = await checkRejects(workspace, trial, crashed) ? "rejected" : "accepted";
    }
    return outcome;
  });
  return { ...seen, report, saved: report.verdict === "FAIL" ? loadCase(report.case, undefined).saved : undefined };
}

async function checkRejects({ state }: Workspace, { checks }: Trial, world: Tree): Promise<boolean> {
  state.show(world);
  return await checks.check() !== undefined;
}

async function keepCrash(
  workspace: Workspace,
  trial: Trial,
  { finding, conclusion }: Outcome,
  path: string,
): Promise<Probe["crash"]> {
  if (!finding || !trial.checks.hasCheck) return undefined;
  // The check may first fail later than a built-in rule does.
  const points = [conclusion.checker_earliest?.crash_point ?? []].flat()
    .filter((point) => point <= trial.recording.calls.length);
  for (const world of [crashedWorldOf(finding), ...points.map((point) => worldAt(trial.recording, point))]) {
    if (!await checkRejects(workspace, trial, world)) continue;
    const packed = packTree(world);
    if (packed === undefined) return "too large";
    Deno.writeTextFileSync(path, packed);
    return "kept";
  }
}

function timelineOf({ calls, root }: Recording, point: number): TimelineCall[] {
  const first = Math.max(0, Math.min(point - LONGEST_TIMELINE / 2, calls.length - LONGEST_TIMELINE));
  const inState = (path: string): string => isWithin(path, root) ? below(root, path) || "." : path;
  return calls.slice(first, first + LONGEST_TIMELINE).map((call, index) =>
    timelineCall({ ...call, path: inState(call.path), to: call.to && inState(call.to) }, first + index + 1)
  );
}
