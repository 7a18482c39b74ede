// From what a run established to its report.
import { NativePartsError } from "../../ffi/build.ts";
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { KILL } from "../faults/kill/kill.ts";
import { PROOF_SENTENCES } from "../judge/checks/proof.ts";
import { countWorlds } from "../judge/rules/windows.ts";
import { isSetupError, messageOf, Refusal } from "../support/refusal.ts";
import { count } from "../support/words.ts";
import type { Failure, ModelDecision } from "../verdict/overall.ts";
import type { Account, Aftermath } from "./account.ts";
import { listedPaths, listedWindows } from "./listed.ts";
import { notTested } from "./not_tested.ts";
import { CONTRACT_VERSION, EXIT_CODES, MOST_LISTED_PATHS } from "./contract.ts";
import { describeWindow } from "./reported_window.ts";
import type { FaultVerdict, Report, Verdict } from "./schema.ts";

/** The verdict, and the fields that come with it. */
export type Conclusion = Partial<Report> & { verdict: Verdict };

/** Must be called while the trees' bytes can still be read. {@link withAftermath} adds what comes later. */
export function buildReport(account: Account, conclusion: Conclusion): Report {
  const { models: [model], observe, define, recording, policy, decisions = [], findings, show } = account,
    { verdict } = conclusion;
  const rulebook = policy?.rulebook,
    judgement = decisions[0]?.judgement;
  const failures = decisions.filter((one): one is Failure => verdict === "FAIL" && one.verdict === "FAIL");
  const windows = new Map(failures.map((one) => [
    one.model,
    listedWindows(one).map((window) => ({ fault: one.model.name, ...describeWindow(window, one.assess, show) })),
  ]));
  const faults = decisions.map((one) => faultVerdictOf(one, account, windows.get(one.model)?.length));
  const total = (key: "explored" | "violations" | "windows_omitted"): number =>
    faults.reduce((sum, fault) => sum + (fault[key] ?? 0), 0);
  const judged = rulebook?.judgedPaths() ?? [];
  const listedJudged = listedPaths(judged);
  const ifAny = <T>(items: T[] | undefined): T[] | undefined => items?.length ? items : undefined;
  return {
    schema: "sideeye/report",
    schema_status: "frozen",
    contract_version: CONTRACT_VERSION,
    ...{ verdict },
    exit_code: EXIT_CODES[verdict],
    oracle_verified: account.isReconciled === true && observe !== "wrappers",
    crash_points: recording?.calls.length ?? 0,
    stores: recording?.storeCount || undefined,
    explored: total("explored"),
    violations: total("violations"),
    checks: account.checks?.runs ?? 0,
    expected_status: define?.expectedStatus ?? 0,
    crash_model: model.fields.crash_model,
    persistence_model: model.fields.persistence_model,
    persistence: model.describeSample && (judgement?.explored ? model.describeSample(judgement.explored) : NOT_REACHED),
    second_crashes: judgement?.secondCrashes,
    relies_on_rename_rule: judgement?.reliesOnRenameRule,
    strategy: model.fields.strategy,
    observe,
    paths_attributed_to_rename: 0,
    l0: atomicitySentence(account, judged.length),
    l1: markerSentence(account),
    checker: checkSentence(account),
    oracle: witnessSentence(account),
    metadata_writes: !recording
      ? NOT_REACHED
      : `${
        count(recording.metadataCalls, "change")
      } of mode, owner, time or xattr, which are no crash points; the world before each that is not of a time alone is judged with the next point`,
    processes: processSentence(account),
    case: verdict === "FAIL" ? "(not saved)" : "(none)",
    replay: "-",
    evidence: "-",
    not_tested: notTested(account),
    windows: verdict === "FAIL" ? [...windows.values()].flat() : undefined,
    windows_omitted: total("windows_omitted") || undefined,
    state: recording ? toText(recording.root) : define?.state,
    command_cwd: define?.cwd,
    scratch: ifAny(define?.scratch),
    judge: define?.judge,
    apparatus: ifAny(define?.apparatus),
    apparatus_unchecked: ifAny(define?.apparatus.filter((entry) => entry.startsWith("note:"))),
    define_warnings: ifAny(define?.warnings),
    writes_outside_state: ifAny(recording?.outsideWrites.slice(0, MOST_LISTED_PATHS).map(toText)),
    l0_judged_paths: ifAny(listedJudged.map(show)),
    l0_judged_paths_omitted: judged.length - listedJudged.length || undefined,
    ...conclusion,
    faults: ifAny(faults.map((fault) => ({ ...fault, ...findings?.get(fault.fault) }))),
  };
}

function faultVerdictOf(decision: ModelDecision, { recording }: Account, windowsListed?: number): FaultVerdict {
  const { model, verdict, judgement } = decision,
    { unknown_reason, message, next_step } = verdict === "UNKNOWN" ? conclusionOf(decision.refusal) : {} as Conclusion;
  return {
    ...{ fault: model.name, verdict },
    points: judgement?.points ?? (judgement || !model.survey ? recording!.calls.length : 0),
    runs: judgement?.runs ?? 0,
    explored: judgement?.explored ?? 0,
    violations: judgement?.cutShort ? 0 : judgement?.violations ?? 0,
    windows_omitted: windowsListed && judgement!.windows.length - windowsListed || undefined,
    ...{ unknown_reason, message, next_step },
  };
}

/** The finished document: with what is known only once everything is back, and without fields that have no value. */
export function withAftermath(report: Report, { warnings, isolation, outside }: Aftermath): Report {
  const listed = (paths: Bytes[] = []): string[] | undefined =>
    paths.length ? paths.slice(0, MOST_LISTED_PATHS).map(toText) : undefined;
  return JSON.parse(JSON.stringify(
    {
      ...report,
      isolation: isolation?.isolation,
      isolation_reason: isolation?.cause,
      restored_outside_state: listed(outside?.restored),
      created_outside_state: listed(outside?.made),
      warnings: warnings.length ? warnings : undefined,
    } satisfies Report,
  ));
}

/** For an error that came before any run. */
export function refusalReport(error: unknown): Report {
  return withAftermath(buildReport({ models: [KILL], observe: "syscalls", show: toText }, conclusionOf(error)), {
    warnings: [],
  });
}

export function conclusionOf(error: unknown): Conclusion {
  const { reason, message, nextStep, setupEnding } = asRefusal(error);
  if (!isSetupError(reason)) return { verdict: "UNKNOWN", unknown_reason: reason, message, next_step: nextStep };
  return {
    verdict: "SETUP_ERROR",
    setup_error_reason: reason,
    message,
    next_step: nextStep,
    setup_exit_code: setupEnding?.code,
    setup_signal: setupEnding?.signal,
  };
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof NativePartsError) {
    return new Refusal("environment", error.message, "Then run the same command again.");
  }
  const isFromSystem = error instanceof Error &&
    ("errno" in error || "code" in error || /^(NotCapable|PermissionDenied)$/.test(error.name));
  return isFromSystem
    ? new Refusal("environment", messageOf(error), "Remove that cause, and run the same command again.")
    : new Refusal(
      "internal",
      `Sideeye itself failed: ${messageOf(error)}`,
      "Please report this, with the define that led to it.",
    );
}

const NOT_REACHED = "not reached";

function atomicitySentence({ policy }: Account, judged: number): string {
  if (!policy) return NOT_REACHED;
  const { rulebook, touched } = policy;
  const changed = [...touched].filter((path) => rulebook.isJudged(path)).length;
  if (rulebook.leavesAll) return "left to the check";
  const databases = [...touched].filter((path) => rulebook.isJudged(path) && rulebook.isDatabase(path)).length;
  const consumed = policy.successors.subjects.size;
  return `${count(judged, "path")} must be old or new in every world; the operation touched ${changed}` +
    (databases ? `, of which SQLite judged ${databases} by content` : "") +
    (consumed ? `; ${count(consumed, "file")} that it read and removed must have a successor` : "");
}

function markerSentence({ define, recording, decisions, models: [model] }: Account): string {
  if (define?.marker === undefined) return "no marker configured";
  if (!recording) return NOT_REACHED;
  if (recording.markerPoint === undefined) return "the marker was never printed";
  if (define.judge === "check") {
    return `first printed at crash point ${
      recording.acknowledgements[0].point
    }, and left to the check, which can learn of it from SIDEEYE_OUTPUT`;
  }
  return model.describeMarker(recording.acknowledgements[0].point, recording, !!decisions?.[0].judgement?.explored);
}

function checkSentence({ define, checks, decisions = [], models: [model] }: Account): string {
  if (!define?.check && !define?.server) return "none configured";
  if (!checks?.proof) {
    return checks?.runs ? "not proved able to tell a corrupted state from a clean one" : NOT_REACHED;
  }
  const proved = PROOF_SENTENCES[checks.proof];
  const judgements = decisions.flatMap(({ judgement }) => judgement ?? []);
  const states = judgements.reduce((sum, { distinctWorlds }) => sum + distinctWorlds, 0);
  if (!states) return proved;
  const failures = judgements.reduce(
    (sum, { windows }) => sum + countWorlds(windows.filter(({ rule }) => rule === "checker")),
    0,
  );
  return `${proved}; judged ${count(states, "distinct state")} and failed ${model.describeFailures(failures)}`;
}

function witnessSentence({ recording, observe, isReconciled }: Account): string {
  if (!recording) return NOT_REACHED;
  const witness = observe === "wrappers"
    ? "only the shim watched, with no kernel witness"
    : "the kernel gate saw every call";
  return isReconciled ? `${witness}, and the journal matches the disk` : "the journal was not reconciled with the disk";
}

function processSentence({ recording }: Account): string {
  if (!recording) return NOT_REACHED;
  const processes = new Set(recording.calls.map(({ process }) => process.pid)).size;
  const threads = recording.writers > processes ? `, in ${count(recording.writers, "thread")},` : "";
  return `${count(processes, "process", "processes")}${threads} changed the state`;
}
