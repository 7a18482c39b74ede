// Runs inside the sandbox: one exploration, and what a report leaves out but a proof needs.
import { type Bytes, fromArray, toArray } from "../../../ffi/bytes.ts";
import { exploreRecording, recordForFaults } from "../../api/explore.ts";
import type { Options } from "../../api/options.ts";
import { type Loaded, reportOn } from "../../api/report_on.ts";
import { loadConfig } from "../../define/config.ts";
import type { Define } from "../../define/define.ts";
import { crashedWorldOf, type Finding, stdoutOf } from "../../faults/model/finding.ts";
import { restoreModel, storeModel } from "../../faults/table.ts";
import type { Journal, Recording } from "../../journal/journal.ts";
import type { TimelineCall } from "../../journal/timeline_schema.ts";
import { timelineCall } from "../../journal/timeline.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { CheckRunner, ROLES, succeeded } from "../../judge/checks/check_runner.ts";
import { loadCase } from "../../report/cases/load.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import { below, isWithin } from "../../support/paths.ts";
import type { Failures } from "../../verdict/confirmation.ts";
import { failuresIn } from "../observer/failures.ts";
import { changesOf } from "./changes.ts";
import { packTree, unpackTree } from "./packed_tree.ts";
import { takeProgramFrom } from "./patched_crash.ts";
import type { Probe, ProbeRequest } from "./probe_protocol.ts";

const LONGEST_TIMELINE = 200;

/** A damaged state, with what the check was told of the run that left it. */
interface KeptCrash {
  packed: string;
  /** The paths that differ from the start. */
  damaged: Bytes[];
  variables: Record<string, Bytes>;
  stdout: Bytes;
}

export async function probe(request: ProbeRequest): Promise<Probe> {
  const { saved, top, faults, usesConfig, keepCrashAt, crashFrom } = request;
  const options: Options = { ...restoreModel(saved), freshState: saved.fresh_state, launcher: ["sideeye"] };
  const seen: Omit<Probe, "report" | "cases"> = { timeline: [], changes: [] };
  let rival: Define["rival"];
  const load = (): Loaded => {
    const stored = restoreDefine({ ...saved.define, rival: request.rival }, top);
    rival = stored.rival;
    if (!usesConfig || !stored.configPath) return { define: { ...stored, faults }, options };
    // A config without a cwd runs its commands where Sideeye was started.
    Deno.chdir(stored.cwd);
    return { define: { ...loadConfig(stored.configPath), faults, rival }, options };
  };
  const report = await reportOn(load, options, async (workspace) => {
    const recorded = await recordForFaults(workspace), { recording } = recorded;
    seen.changes = await changesOf(recording);
    const outcome = await exploreRecording(workspace, recorded, options),
      checks = new CheckRunner(workspace, recording, new Set());
    const own = outcome.account?.decisions?.find(({ model }) => storeModel(model).fault === saved.fault);
    const failure = own?.verdict === "FAIL" ? own : undefined;
    // As in the report. An injected fault's calls are those of the run that it struck.
    const finding = ((saved.fault && failure?.worst) ?? failure?.earliest)?.finding;
    seen.timeline = timelineOf(saved.fault && finding ? finding.journal : recording, finding?.point ?? 1);
    if (keepCrashAt && failure && checks.hasCheck) {
      seen.crash = await keepCrash(checks, failure, recording, keepCrashAt);
    }
    if (crashFrom) {
      const kept: KeptCrash = JSON.parse(Deno.readTextFileSync(crashFrom));
      const crashed = unpackTree(kept.packed, recording.start.lookup("")!.attributes);
      takeProgramFrom(recording.start, crashed, kept.damaged);
      seen.crash = await checkRejects(checks, crashed, kept) ? "rejected" : "accepted";
    }
    return outcome;
  });
  const cases = failuresIn(report).map(({ casePath }) => loadCase(casePath, undefined).saved);
  return { ...seen, report, cases: cases.map((one) => ({ ...one, define: { ...one.define, rival } })) };
}

async function checkRejects(
  checks: CheckRunner,
  world: Tree,
  { variables, stdout }: Pick<KeptCrash, "variables" | "stdout">,
): Promise<boolean> {
  checks.setting.state.show(world);
  return await checks.check(undefined, { variables, stdout: toArray(stdout) }) !== undefined;
}

async function keepCrash(
  checks: CheckRunner,
  { earliest, ofCheck }: Failures,
  recording: Recording,
  path: string,
): Promise<Probe["crash"]> {
  // The check may first fail later than a built-in rule does.
  for (const { finding } of new Set([earliest, ofCheck ?? earliest])) {
    const world = crashedWorldOf(finding), variables = variablesOf(finding);
    const stdout = fromArray(stdoutOf(finding, recording) ?? new Uint8Array());
    if (!await checkRejects(checks, world, { variables, stdout })) continue;
    const packed = packTree(world);
    if (packed === undefined) return "too large";
    const damaged = Array.from(diffTrees(recording.start, world), ({ path }) => path);
    Deno.writeTextFileSync(path, JSON.stringify({ packed, damaged, variables, stdout } satisfies KeptCrash));
    return "kept";
  }
}

function variablesOf({ explanation: { reaction, rival_reaction: rival } = {} }: Finding): KeptCrash["variables"] {
  if (rival) return succeeded(ROLES.filter((role) => (role === "rival" ? rival : reaction!).claimed_success));
  return reaction ? { SIDEEYE_ACKED: reaction.claimed_success ? "1" : "0" } : {};
}

function timelineOf({ calls, root }: Journal, point: number): TimelineCall[] {
  const first = Math.max(0, Math.min(point - LONGEST_TIMELINE / 2, calls.length - LONGEST_TIMELINE));
  const inState = (path: string): string => isWithin(path, root) ? below(root, path) || "." : path;
  return calls.slice(first, first + LONGEST_TIMELINE).map((call, index) =>
    timelineCall({ ...call, path: inState(call.path), to: call.to && inState(call.to) }, first + index + 1)
  );
}
