import { toText } from "../../ffi/bytes.ts";
import { type Additions, withAdditions } from "../define/additions.ts";
import { loadConfig } from "../define/config.ts";
import { type Define, parseDefine } from "../define/define.ts";
import type { InjectedFault } from "../define/faults.ts";
import type { DefineInput } from "../define/schema.ts";
import type { Exploration, FaultModel } from "../faults/model/fault_model.ts";
import { faultModelsFor, storeModel, surveyFor } from "../faults/table.ts";
import type { Recording } from "../journal/journal.ts";
import { CheckRunner } from "../judge/checks/check_runner.ts";
import { policyFor } from "../judge/context/policy_for.ts";
import type { Policy } from "../judge/rules/policy.ts";
import { conclusionOf } from "../report/report.ts";
import type { Report, Saved } from "../report/schema.ts";
import { storagePathOf } from "../state/private_copy.ts";
import { variableOf } from "../support/environment.ts";
import { below, isWithin } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { some } from "../support/words.ts";
import { decideEach, type Failure, overallOf } from "../verdict/overall.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Options } from "./options.ts";
import { type Outcome, reportOn } from "./report_on.ts";

/**
 * Runs an operation once, and judges every state in which a kill could have left its files. With `faults`, it also
 * runs it again with a full disk, an error, a signal or a rival at each point.
 *
 * Every outcome is a report, bad input included; the promise rejects only when `options.signal` aborts. The state
 * directory is left as it was found. Needs `deno run -A`.
 *
 * @param define The path of a sideeye.toml, or its keys in one object, with paths relative to the current directory.
 *
 * @example
 * ```ts ignore
 * const report = await explore({ state: "./state", operation: ["./tool", "save"] });
 * assert.equal(report.verdict, "PASS", report.earliest?.observed ?? report.message);
 * ```
 */
export function explore(define: string | DefineInput, options: Options & Additions = {}): Promise<Report> {
  return exploreDefine(() => loadDefine(define, options), options);
}

export function loadDefine(define: string | DefineInput, additions: Additions): Define {
  return withAdditions(typeof define === "string" ? loadConfig(define) : parseDefine(define), additions);
}

/** A refusal from `load` becomes a report like any other. */
export function exploreDefine(load: () => Define, options: Options): Promise<Report> {
  return reportOn(
    () => ({ define: load(), options }),
    options,
    async (workspace, options) => await exploreRecording(workspace, await recordForFaults(workspace), options),
  );
}

/** The first run, with the models that have seen it. */
export interface Recorded {
  recording: Recording;
  models: FaultModel[];
}

export async function recordForFaults(workspace: Workspace): Promise<Recorded> {
  const { define, settings, warn } = workspace, models = faultModelsFor(define, settings);
  if (define.rival && !define.faults) {
    warn("The rival runs only under the fault race: add --fault race, or --fault all");
  }
  return { models, recording: await workspace.operation.recordFirst(await surveyFor(models, workspace)) };
}

/** A replay names its fault and its point, and the case that it came from. */
export interface Replayed {
  /** Undefined for a kill or a power cut. */
  fault?: InjectedFault;
  point: number;
  saved: Saved;
}

export async function exploreRecording(
  workspace: Workspace,
  { recording, models }: Recorded,
  options: Options,
  replayed?: Replayed,
): Promise<Outcome> {
  const { define, settings, slicer, state, work, warn } = workspace;
  const policyOf = (recording: Recording): Promise<Policy> =>
    policyFor(recording, define, {
      onDisk: (path) => storagePathOf(state.directory, path),
      chosen: [recording.root],
      state: recording.root,
      cacheHome: variableOf(workspace.environment, "XDG_CACHE_HOME"),
      losesWrites: settings.powerLoss !== undefined,
      ...{ work, slicer },
    });
  const policy = await policyOf(recording), checks = new CheckRunner(workspace, recording, policy.touched);
  const exploration = {
    recording,
    policy,
    settings,
    slicer,
    cwd: define.cwd,
    show: toText,
    workspace,
    checks,
    policyOf,
  };
  const focusOf = (model: FaultModel): number | undefined =>
    storeModel(model).fault === replayed?.fault ? replayed?.point : undefined;
  const decisions = await decideEach(models, exploration, (model) => ({ focus: focusOf(model), nothingJudged }));

  if (decisions.some(({ judgement }) => judgement && !judgement.cutShort)) {
    if (options.onWorlds) {
      const { mapWorlds } = await import("../report/world_map.ts");
      options.onWorlds(await slicer.run(mapWorlds(recording, policy.rulebook, toText)));
    }
    if (options.onExcerpt) {
      const { excerptOf } = await import("../report/excerpt/excerpt.ts");
      options.onExcerpt(await slicer.run(excerptOf(exploration, decisions)));
    }
    if (recording.survivors.length) {
      warn(`The operation left processes running, which were killed: ${some(recording.survivors)}`);
    }
  }
  for (const warning of new Set(decisions.flatMap(({ warnings }) => warnings))) warn(warning);
  const account = { policy: recording.calls.length ? policy : undefined, checks, decisions },
    overall = overallOf(decisions);
  if (overall.verdict === "PASS") return { account, conclusion: { verdict: "PASS" } };
  if (overall.verdict === "UNKNOWN") return { account, conclusion: conclusionOf(overall.refusal) };
  const isReplayed = ({ model, earliest, judgement }: Failure): boolean =>
    // A model that never narrows its worlds to a focus has judged the case's point with the rest.
    focusOf(model) !== undefined &&
    (judgement!.ignoresFocus || (earliest.finding.point === focusOf(model) && (judgement!.isFocused ?? true)));
  const { describeFailures } = await import("./failures.ts");
  const { findings, ...outcome } = await describeFailures(
    workspace,
    decisions,
    overall,
    (failure) => isReplayed(failure) ? replayed!.saved : undefined,
  );
  return { ...outcome, account: { ...account, findings }, isReplayed: isReplayed(overall) };
}

function nothingJudged({ recording, policy: { rulebook, touched } }: Exploration): Refusal {
  const { root, calls } = recording;
  if (!calls.length) return nothingCouldFail(recording);
  const createsFiles = [...touched].some((path) =>
    rulebook.isCreated(path) && rulebook.after.lookup(path)!.kind === "file"
  );
  const written = new Set(
    calls.map(({ path, to }) => toText(below(root, to && isWithin(to, root) ? to : path)) || "."),
  );
  return nothingCouldFail(
    recording,
    "The operation changed no file that exists both before and after it and is not scratch, and there is no check",
    `In the state it touched only ${some([...written])}. ` +
      (createsFiles
        ? 'Have setup create that first, add invariant = ["created"], or add a check.'
        : "Add a check, or give it a file to change."),
  );
}

export function nothingCouldFail(
  { outsideWrites }: Recording,
  cause = "The operation made no call that changes the state",
  nextStep?: string,
): Refusal {
  return new Refusal(
    "nothing_could_fail",
    `${cause}, so nothing could fail`,
    outsideWrites.length
      ? `It wrote to ${some(outsideWrites.map(toText), 5)}. ${
        nextStep ?? "Set the state to the directory that holds what matters."
      }`
      : nextStep ?? "It wrote no file anywhere. Check that, after setup, the operation has something to change.",
  );
}
