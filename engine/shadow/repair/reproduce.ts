// Builds and explores the commit as it is, and keeps what a patched one will be held to.
import type { Case } from "../../report/cases/schema.ts";
import type { Exhibit, FaultVerdict, Report } from "../../report/schema.ts";
import { REDACTED } from "../../support/redacted.ts";
import { count } from "../../support/words.ts";
import { failuresIn, faultOf, resultUnder } from "../observer/failures.ts";
import type { ProvedPatch } from "../store/proved_patch.ts";
import { argvOf } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { faultsToTry, modelOfCase } from "./fault_proof.ts";
import { type Guarded, type GuardedHashes, guardedIn, hashGuarded } from "./guarded_hashes.ts";
import type { Probe, Trying } from "./probe_protocol.ts";
import { passed, type ReceiptDraft, resultOfBuild } from "./receipt_draft.ts";
import type { Source } from "./source.ts";
import type { StepRunner } from "./step_runner.ts";
import { Stop } from "./stop.ts";

/** What the steps of one attempt at a repair work with. */
export interface Attempt {
  store: Store;
  runner: StepRunner;
  source: Source;
  receiptDraft: ReceiptDraft;
  /** A patch that was verified at another commit. */
  earlier?: ProvedPatch;
  /** False where the commit is a later one than the finding's. */
  isAtFinding: boolean;
}

export interface Original {
  /** Built and explored. */
  copy: string;
  probe: Probe;
  /** The failure under the finding's own fault. */
  exhibit: Exhibit;
  trying: Trying;
  guarded: Guarded;
  /** In the commit itself, and those of an uncommitted define. */
  guardedPaths: string[];
  built: GuardedHashes;
  explored: GuardedHashes;
}

export async function reproduce({ runner, source, receiptDraft, isAtFinding }: Attempt): Promise<Original> {
  const { saved, settings: { "repair.test": test } } = runner, copy = await source.copy();
  const overlay = await runner.prepare(copy);
  overlay.refuseOtherDefine();
  const trying = faultsToTry(copy, saved);
  const guarded = {
    define: { ...saved.define, rival: trying.rival },
    test: test ? argvOf(test) : undefined,
    lookupIn: overlay.lookupIn,
  };
  const guardedPaths = [...new Set([...guardedIn(copy, guarded), ...overlay.uncommitted])];
  await receiptDraft.check("build", async () => {
    const { result, detail } = resultOfBuild(await runner.build("build", copy, "error"));
    return { result, detail: [detail, ...overlay.summary].join(". ") };
  });
  const built = await hashGuarded(copy, guarded);
  let probe!: Probe, exhibit!: Exhibit;
  await receiptDraft.check("reproduce", async () => {
    const { report, timeline } = probe = await runner.probe("reproduction", copy, "error", {
      ...trying,
      crash: "keep",
    });
    receiptDraft.timelines.before = timeline;
    receiptDraft.faults = report.faults?.map(({ verdict }) => ({ ...modelOfCase(saved), before: verdict })) ?? [];
    const result = resultUnder(report, faultOf(saved));
    if (!showsFinding(report, saved)) {
      const found = result?.verdict === "FAIL" ? "another FAIL" : verdictOf(report, result);
      const advice = isAtFinding ? adviceOnCopy(saved) : "The bug may have been fixed since it was found";
      const message = `In the sandbox the commit gives ${found}. ${advice}`;
      throw new Stop("not-reproduced", message, explanationOf(report, result));
    }
    ({ exhibit } = failuresIn(report).find(({ fault }) => fault === faultOf(saved))!);
    const point = receiptDraft.timelines.failing_point = exhibit.crash_point;
    const where = saved.fault ? `under ${saved.fault} at point` : "at crash point";
    return passed(`FAIL ${where} ${point}, in ${count(result!.violations, "world")}`);
  });
  const explored = await hashGuarded(copy, guarded);
  // What the define's own commands write is no part of the judge.
  for (const [path, hash] of explored.hashes) if (built.hashes.get(path) !== hash) explored.hashes.delete(path);
  return { copy, probe, exhibit, trying, guarded, guardedPaths, built, explored };
}

/** For a finding that a copy does not show. */
export function adviceOnCopy({ define }: Case): string {
  return JSON.stringify(define).includes(REDACTED)
    ? `Its commands run with ${REDACTED} in place of what looked like a secret: move that out of the define`
    : "A copy has only what is committed, the define and the installed dependencies: have the define's setup make the " +
      "state, repair.build make the program, and repair.mounts show other tools";
}

export function showsFinding(report: Report, saved: Case): boolean {
  const { earliest, checker_earliest, windows = [] } = report, fault = faultOf(saved);
  return failuresIn(report).some((failure) => failure.fault === fault) &&
    [earliest, checker_earliest, ...windows].some((one) =>
      one?.violation === saved.violation && faultOf(one) === fault
    );
}

/** Of one fault, or else of the report. In Sideeye's own fixed words, since a message may quote a command. */
export function verdictOf(report: Report, result?: FaultVerdict): string {
  const { verdict, unknown_reason } = result ?? report;
  const reason = unknown_reason ?? report.setup_error_reason ?? (result ? result.finding : report.earliest)?.invariant;
  return verdict + (result && result.fault !== "kill" ? ` under ${result.fault}` : "") + (reason ? `: ${reason}` : "");
}

/** For the terminal alone. */
export function explanationOf(report: Report, result?: FaultVerdict): string {
  return (result ?? report).message ?? (result ? result.finding : report.earliest)?.observed ?? "";
}
