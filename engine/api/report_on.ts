// Runs work in a workspace, and turns however it ends into a report.
import { toText } from "../../ffi/bytes.ts";
import { type Define, refuseMissingCheck } from "../define/define.ts";
import type { Finding } from "../faults/model/finding.ts";
import { faultModelsFor } from "../faults/table.ts";
import type { Account, Aftermath } from "../report/account.ts";
import { buildReport, type Conclusion, conclusionOf, withAftermath } from "../report/report.ts";
import type { Report } from "../report/schema.ts";
import { claimOutputPath } from "../support/output_path.ts";
import { Warnings } from "../support/warnings.ts";
import { some } from "../support/words.ts";
import { observeModeOf } from "../workspace/operation_runner.ts";
import { withWorkspace, type Workspace, type WorkspaceListener } from "../workspace/workspace.ts";
import type { Options } from "./options.ts";

export interface Outcome {
  conclusion: Conclusion;
  account?: Pick<Account, "policy" | "checks" | "decisions" | "findings">;
  /** On a FAIL, the world that is reported. */
  finding?: Finding;
  /** Whether that is the one that a replay came for. */
  isReplayed?: boolean;
  /** Writes what must wait until the state is back, and returns the report's fields for it. */
  afterwards?(): Partial<Conclusion>;
}

/** A define, with the options that it is to be run with. */
export interface Loaded {
  define: Define;
  options: Options;
}

/** Rejects only where `given.signal` aborts. */
export async function reportOn(
  load: () => Loaded,
  given: Options,
  work: (workspace: Workspace, options: Options) => Promise<Outcome>,
): Promise<Report> {
  const warnings = new Warnings(given.onWarning), aftermath: Omit<Aftermath, "warnings"> = {};
  const listener: WorkspaceListener = {
    warn: warnings.add,
    onIsolation: (isolation, cause) => aftermath.isolation = { isolation, cause },
    onOutside(restored, made) {
      aftermath.outside = { restored, made };
      // An aborted run has no report to name them.
      if (!given.signal?.aborted) return;
      if (restored.length) warnings.add(`Put back outside the state: ${some(restored.map(toText), 10)}`);
      if (made.length) warnings.add(`New outside the state, and left there: ${some(made.map(toText), 10)}`);
    },
  };
  const refused = (error: unknown): Conclusion => (given.signal?.throwIfAborted(), conclusionOf(error));
  const accountFor = (options: Options, define?: Define): Account => ({
    define,
    models: faultModelsFor(define ?? {}, options),
    observe: observeModeOf(options),
    show: toText,
  });
  let account = accountFor(given), report: Report | undefined;
  try {
    const { define, options } = load();
    refuseMissingCheck(define);
    options.onDefine?.(define);
    account = accountFor(options, define);
    const saveCase = options.saveCase === undefined
      ? undefined
      : claimOutputPath(options.saveCase, (await import("../report/cases/save.ts")).CASE_OUTPUT);
    const afterwards = await withWorkspace(define, { ...options, saveCase }, listener, async (workspace) => {
      const outcome = await work(workspace, options).catch((error): Outcome => ({ conclusion: refused(error) }));
      given.signal?.throwIfAborted();
      const { observe, recording, isReconciled } = workspace.operation;
      account = { ...account, observe, recording, isReconciled };
      // The trees' bytes can be read only while the workspace is open.
      report = buildReport({ ...account, ...outcome.account }, outcome.conclusion);
      return outcome.afterwards;
    });
    report = { ...report!, ...afterwards?.() };
  } catch (error) {
    // Files that could not be put back matter more than any verdict, and more than an interruption.
    const isUnrestored = conclusionOf(error).unknown_reason === "state_rewrite_failed";
    if (report?.verdict === "FAIL") warnings.add(`Before that, the verdict was FAIL, with the case "${report.case}"`);
    report = buildReport(account, isUnrestored ? conclusionOf(error) : refused(error));
  }
  return withAftermath(report, { ...aftermath, warnings: warnings.all });
}
