import { CASE_OUTPUT } from "../report/cases/save.ts";
import { conclude, type Outcome, type Replayed } from "../verdict/decide.ts";
import { loadConfig } from "../define/config.ts";
import { type Define, parseDefine } from "../define/define.ts";
import type { DefineInput } from "../define/schema.ts";
import { judgeByKilling, judgeFromJournal, prepareTrial, type Trial } from "../faults/kill/kill.ts";
import { withWorkspace, type Workspace } from "../workspace/workspace.ts";
import type { Options } from "../define/options.ts";
import { claimOutputPath } from "../support/output_path.ts";
import { Facts } from "../report/facts.ts";
import { buildReport, conclusionOf, withWarnings } from "../report/report.ts";
import type { Report } from "../report/schema.ts";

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
export function explore(define: string | DefineInput, options: Options = {}): Promise<Report> {
  return exploreDefine(() => loadDefine(define), options);
}

export function loadDefine(define: string | DefineInput): Define {
  return typeof define === "string" ? loadConfig(define) : parseDefine(define);
}

/** A refusal from `load` becomes a report like any other. */
export function exploreDefine(load: () => Define, options: Options): Promise<Report> {
  return reportOn(
    () => ({ define: load(), options }),
    options,
    async (workspace) => exploreTrial(workspace, await prepareTrial(workspace, await workspace.recordFirst())),
  );
}

/** Under power loss, a replay's own point is preferred to an earlier failure. */
export async function exploreTrial(workspace: Workspace, trial: Trial, replayed?: Replayed): Promise<Outcome> {
  const model = workspace.options.powerLoss;
  if (model) {
    return await (await import("../faults/power/power_loss.ts")).explorePowerLoss(workspace, trial, model, replayed);
  }
  const judge = workspace.facts.strategy === "rerun" ? judgeByKilling : judgeFromJournal;
  return await conclude(workspace, trial, await judge(workspace, trial));
}

/** Runs `work` in a workspace, and turns however it ends into a report. */
export async function reportOn(
  load: () => { define: Define; options: Options },
  given: Options,
  work: (workspace: Workspace) => Promise<Outcome>,
): Promise<Report> {
  let facts = new Facts(given), report: Report | undefined;
  const refused = (error: unknown): Partial<Report> & Pick<Report, "verdict"> => {
    given.signal?.throwIfAborted();
    return conclusionOf(error);
  };
  try {
    const { define, options } = load();
    options.onDefine?.(define);
    facts = new Facts(options);
    const saveCase = options.saveCase === undefined ? undefined : claimOutputPath(options.saveCase, CASE_OUTPUT);
    const afterwards = await withWorkspace(define, { ...options, saveCase }, facts, async (workspace) => {
      const outcome = await work(workspace).catch((error): Outcome => ({ conclusion: refused(error) }));
      report = buildReport(facts, outcome.conclusion);
      return outcome.afterwards;
    });
    return withWarnings({ ...report!, ...afterwards?.() }, facts);
  } catch (error) {
    // A state that could not be put back matters more than any verdict, and more than an interruption.
    const isUnrestored = conclusionOf(error).unknown_reason === "state_rewrite_failed";
    if (report?.verdict === "FAIL") facts.warn(`Before that, the verdict was FAIL, with the case "${report.case}"`);
    facts.rulebook = undefined;
    return withWarnings(buildReport(facts, isUnrestored ? conclusionOf(error) : refused(error)), facts);
  }
}
