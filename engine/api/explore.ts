import { toText } from "../../ffi/bytes.ts";
import { type Additions, withAdditions } from "../define/additions.ts";
import { loadConfig } from "../define/config.ts";
import { type Define, parseDefine } from "../define/define.ts";
import type { DefineInput } from "../define/schema.ts";
import { literalPattern } from "../define/scratch.ts";
import type { Exploration, FaultModel } from "../faults/model/fault_model.ts";
import { faultModelFor } from "../faults/table.ts";
import type { Recording } from "../journal/journal.ts";
import { CheckRunner } from "../judge/checks/check_runner.ts";
import { policyFor } from "../judge/context/policy_for.ts";
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import { caseOf, portableCaseWriter, saveCase } from "../report/cases/save.ts";
import type { Case } from "../report/cases/schema.ts";
import { exhibitOf } from "../report/exhibit.ts";
import { type Conclusion, conclusionOf } from "../report/report.ts";
import type { Exhibit, Report, Saved } from "../report/schema.ts";
import { mapWorlds } from "../report/world_map.ts";
import { storagePathOf } from "../state/private_copy.ts";
import { variableOf } from "../support/environment.ts";
import { below, isWithin } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { some } from "../support/words.ts";
import type { Confirmed, Reproduced } from "../verdict/confirmation.ts";
import { decide, type Decision } from "../verdict/decide.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Options } from "./options.ts";
import { type Outcome, reportOn } from "./report_on.ts";

/**
 * Runs an operation once, and judges every state in which a kill could have left its files.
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
    async (workspace, options) => await exploreRecording(workspace, await workspace.operation.recordFirst(), options),
  );
}

/** A replay names its point, and the case that it came from. */
export interface Replayed {
  point: number;
  saved: Saved;
}

export async function exploreRecording(
  workspace: Workspace,
  recording: Recording,
  options: Options,
  replayed?: Replayed,
): Promise<Outcome> {
  const { define, settings, slicer, warn } = workspace, model = faultModelFor(settings);
  const { state, work } = workspace;
  const policy = await policyFor(recording, define, {
    onDisk: (path) => storagePathOf(state.directory, path),
    chosen: [recording.root],
    state: recording.root,
    cacheHome: variableOf(workspace.environment, "XDG_CACHE_HOME"),
    ...{ work, slicer },
  });
  const checks = new CheckRunner(workspace, recording, policy.touched);
  const exploration = { recording, policy, settings, slicer, cwd: define.cwd, show: toText, workspace, checks };
  const decision = await decide(model, exploration, { focus: replayed?.point, nothingJudged }),
    { judgement } = decision;

  if (judgement && !judgement.cutShort) {
    options.onWorlds?.(await slicer.run(mapWorlds(recording, policy.rulebook, toText)));
    if (recording.survivors.length) {
      warn(`The operation left processes running, which were killed: ${some(recording.survivors)}`);
    }
  }
  for (const warning of decision.warnings) warn(warning);
  const account = { policy: recording.calls.length ? policy : undefined, checks, judgement };
  if (decision.verdict === "PASS") return { account, conclusion: { verdict: "PASS" } };
  if (decision.verdict === "UNKNOWN") return { account, conclusion: conclusionOf(decision.refusal) };
  // A model that never narrows its worlds to a focus has judged the case's point with the rest.
  const isReplayed = decision.earliest.finding.point === replayed?.point && (judgement!.isFocused ?? true);
  return {
    account: { ...account, assess: decision.assess },
    ...await describeAndSave(workspace, model, decision, isReplayed ? replayed.saved : undefined),
  };
}

/** A failure that a replay finds again has its `files` already. */
async function describeAndSave(
  workspace: Workspace,
  model: FaultModel,
  { earliest, ofCheck, worst, judgement, assess }: Decision & { verdict: "FAIL" },
  files?: Saved,
): Promise<Omit<Outcome, "account">> {
  const { define, settings: { saveCase: portablePath } } = workspace, { windows } = judgement!;
  const describe = async ({ finding, recovery }: Confirmed, tally: Reproduced): Promise<[Exhibit, Case]> => {
    const exhibit = { ...await exhibitOf(finding, tally, assess, toText), recovery };
    return [exhibit, caseOf(workspace, model, finding, exhibit)];
  };
  const [exhibit, saved] = await describe(earliest, earliest.own), ownFiles = files ?? saveCase(workspace, saved);
  const conclusion: Conclusion = { verdict: "FAIL", earliest: exhibit, ...ownFiles };
  if (ofCheck === earliest) conclusion.checker_earliest = { ...exhibit, reproduced: ofCheck.check, ...ownFiles };
  else if (ofCheck) {
    const [exhibit, saved] = await describe(ofCheck, ofCheck.check);
    conclusion.checker_earliest = { ...exhibit, ...saveCase(workspace, saved) };
  } else if (define.check && !files && windows.every(({ rule }) => isBuiltIn(rule))) {
    const subjects = windows.map(({ subject }) => literalPattern(toText(subject!)));
    conclusion.suggested_scratch = [...new Set([...define.scratch, ...subjects])];
  }
  if (worst) {
    const [exhibit, saved] = await describe(worst, worst.own), { checker_earliest: known } = conclusion;
    const { case: path, replay, evidence } = known?.crash_point === exhibit.crash_point
      ? known
      : files ?? saveCase(workspace, saved);
    conclusion.worst = { ...exhibit, case: path, replay, evidence };
  }
  const write = portablePath === undefined ? undefined : portableCaseWriter(workspace, saved, portablePath);
  return { conclusion, finding: earliest.finding, afterwards: () => ({ saved_case: write?.() }) };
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
