// Builds and explores the commit as it is, and keeps what a patched one will be held to.
import type { Case } from "../../report/cases/schema.ts";
import type { Report } from "../../report/schema.ts";
import { REDACTED } from "../../support/redacted.ts";
import { count } from "../../support/words.ts";
import { argvOf } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { type Guarded, type GuardedHashes, guardedIn, hashGuarded } from "./guarded_hashes.ts";
import type { Probe } from "./probe_protocol.ts";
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
}

export interface Original {
  /** Built and explored. */
  copy: string;
  probe: Probe;
  guarded: Guarded;
  /** In the commit itself. */
  guardedPaths: string[];
  built: GuardedHashes;
  explored: GuardedHashes;
}

export async function reproduce({ runner, source, receiptDraft }: Attempt): Promise<Original> {
  const { saved, settings: { "repair.test": test } } = runner, copy = await source.copy();
  const guarded = { define: saved.define, test: test ? argvOf(test) : undefined };
  const guardedPaths = guardedIn(copy, guarded);
  await receiptDraft.check("build", async () => resultOfBuild(await runner.build("build", copy, "error")));
  const built = await hashGuarded(copy, guarded);
  let probe!: Probe;
  await receiptDraft.check("reproduce", async () => {
    const { report, timeline } = probe = await runner.probe("reproduction", copy, "error", { crash: "keep" });
    receiptDraft.timelines.before = timeline;
    if (!showsFinding(report, saved)) {
      const found = report.verdict === "FAIL" ? "another FAIL" : verdictOf(report);
      const message = `In the sandbox the commit gives ${found}. ${adviceOnCopy(saved)}`;
      throw new Stop("not-reproduced", message, explanationOf(report));
    }
    const point = receiptDraft.timelines.failing_point = report.earliest!.crash_point;
    return passed(`FAIL at crash point ${point}, in ${count(report.violations, "world")}`);
  });
  const explored = await hashGuarded(copy, guarded);
  // What the define's own commands write is no part of the judge.
  for (const [path, hash] of explored.hashes) if (built.hashes.get(path) !== hash) explored.hashes.delete(path);
  return { copy, probe, guarded, guardedPaths, built, explored };
}

/** For a finding that a copy does not show. */
export function adviceOnCopy({ define }: Case): string {
  return JSON.stringify(define).includes(REDACTED)
    ? `Its commands run with ${REDACTED} in place of what looked like a secret: move that out of the define`
    : "A copy has only what is committed: have the define's setup make the state, repair.build make the program, " +
      "and repair.mounts show its tools";
}

export function showsFinding(report: Report, { violation }: Case): boolean {
  const { verdict, earliest, checker_earliest, windows = [] } = report;
  return verdict === "FAIL" && [earliest, checker_earliest, ...windows].some((each) => each?.violation === violation);
}

/** In Sideeye's own fixed words, since a report's message may quote a command. */
export function verdictOf({ verdict, unknown_reason, setup_error_reason, earliest }: Report): string {
  const reason = unknown_reason ?? setup_error_reason ?? earliest?.invariant;
  return reason ? `${verdict}: ${reason}` : verdict;
}

/** For the terminal alone. */
export function explanationOf({ message, earliest }: Report): string {
  return message ?? earliest?.observed ?? "";
}
