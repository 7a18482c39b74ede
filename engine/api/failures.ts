// Makes exhibits of what failed, and saves their cases.
import { toText } from "../../ffi/bytes.ts";
import { literalPattern } from "../define/scratch.ts";
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import type { Account } from "../report/account.ts";
import { caseOf, portableCaseWriter, saveCase } from "../report/cases/save.ts";
import type { Case } from "../report/cases/schema.ts";
import { exhibitOf } from "../report/exhibit.ts";
import { listedPaths } from "../report/listed.ts";
import type { Conclusion } from "../report/report.ts";
import type { Exhibit, Saved } from "../report/schema.ts";
import type { Confirmed, Reproduced } from "../verdict/confirmation.ts";
import type { Failure, ModelDecision } from "../verdict/overall.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Outcome } from "./report_on.ts";

/** The report's own fields are those of `lead`. A failure that a replay finds again has its files already. */
export async function describeFailures(
  workspace: Workspace,
  decisions: ModelDecision[],
  lead: Failure,
  filesOf: (failure: Failure) => Saved | undefined,
): Promise<Omit<Outcome, "account"> & Pick<Account, "findings">> {
  const { define, settings: { saveCase: portablePath } } = workspace, findings: Account["findings"] = new Map();
  const failures = decisions.filter((one): one is Failure => one.verdict === "FAIL" && one !== lead);
  const { conclusion, saved } = await describeAndSave(workspace, lead, filesOf(lead));
  for (const failure of [lead, ...failures]) {
    const own = failure === lead
      ? conclusion
      : (await describeAndSave(workspace, failure, filesOf(failure))).conclusion;
    const files = { case: own.case!, replay: own.replay!, evidence: own.evidence! };
    const earliest = { ...own.earliest!, ...files };
    findings.set(
      failure.model.name,
      own.worst ? { finding: { ...files, ...own.worst }, earliest } : { finding: earliest },
    );
    conclusion.checker_earliest ??= own.checker_earliest;
  }
  const windows = [lead, ...failures].flatMap(({ judgement }) => judgement!.windows);
  // A check that passes after a lost update has not looked for that update, so it is no reason to stop judging the file.
  if (define.check && !filesOf(lead) && windows.every(({ rule }) => isBuiltIn(rule) && rule !== "lost_update")) {
    const subjects = new Set(windows.map(({ subject }) => subject!)), listed = listedPaths(subjects);
    // With only some of them as scratch, the rest would still fail.
    if (listed.length === subjects.size) {
      conclusion.suggested_scratch = [...new Set([...define.scratch, ...listed.map(toText).map(literalPattern)])];
    }
  }
  const write = portablePath === undefined ? undefined : portableCaseWriter(workspace, saved, portablePath);
  return { conclusion, findings, finding: lead.earliest.finding, afterwards: () => ({ saved_case: write?.() }) };
}

async function describeAndSave(
  workspace: Workspace,
  { model, earliest, ofCheck, worst, assess }: Failure,
  files?: Saved,
): Promise<{ conclusion: Conclusion; saved: Case }> {
  const describe = async ({ finding, recovery }: Confirmed, tally: Reproduced): Promise<[Exhibit, Case]> => {
    const exhibit = { ...await exhibitOf(model.name, finding, tally, assess, toText), recovery };
    const { server, check } = workspace.define;
    if (server && exhibit.violation === "checker") {
      exhibit.expected = `The server becomes ready${check ? ", and the check passes" : ""}.`;
    }
    return [exhibit, caseOf(workspace, model, finding, exhibit)];
  };
  const [exhibit, saved] = await describe(earliest, earliest.own), ownFiles = files ?? saveCase(workspace, saved);
  const conclusion: Conclusion = { verdict: "FAIL", earliest: exhibit, ...ownFiles };
  if (ofCheck === earliest) conclusion.checker_earliest = { ...exhibit, reproduced: ofCheck.check, ...ownFiles };
  else if (ofCheck) {
    const [exhibit, saved] = await describe(ofCheck, ofCheck.check);
    conclusion.checker_earliest = { ...exhibit, ...saveCase(workspace, saved) };
  }
  if (worst) {
    const [exhibit, saved] = await describe(worst, worst.own), { checker_earliest: known } = conclusion;
    // One point of an injected fault can have several runs.
    const { case: path, replay, evidence } =
      known?.crash_point === exhibit.crash_point && (!known.injected || known.violation === exhibit.violation)
        ? known
        : files ?? saveCase(workspace, saved);
    conclusion.worst = { ...exhibit, case: path, replay, evidence };
  }
  return { conclusion, saved };
}
