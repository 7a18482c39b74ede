import { toText } from "../../../ffi/bytes.ts";
import { withOwnConfig } from "../../define/additions.ts";
import { commandLine } from "../../define/command_line.ts";
import type { Define } from "../../define/define.ts";
import type { FaultModel } from "../../faults/model/fault_model.ts";
import type { Finding } from "../../faults/model/finding.ts";
import { historyOf, openerOf } from "../../faults/model/opener.ts";
import { type StoredModel, storeModel } from "../../faults/table.ts";
import { jsonText, stageFile, writeAtomically } from "../../support/atomic_write.ts";
import type { OutputKind } from "../../support/output_path.ts";
import { below, dirname, isWithin } from "../../support/paths.ts";
import { messageOf } from "../../support/refusal.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { CONTRACT_VERSION, NOT_SAVED } from "../contract.ts";
import type { Exhibit, Saved, SecondCrash } from "../schema.ts";
import { evidenceOf } from "./evidence.ts";
import { numberedPath } from "./numbering.ts";
import { withSiteFrom } from "./portable_site.ts";
import { caseVersionOf, hasLaterSteps } from "./versions.ts";
import type { Case } from "./schema.ts";
import { storeDefine, unportableVariable, unportableWord } from "./stored_define.ts";
import { changedPathsOf } from "./subject.ts";

export const CASE_OUTPUT: OutputKind = {
  flag: "--save-case",
  what: "case",
  signature: /"schema"\s*:\s*"sideeye\/case"/,
  makesParents: true,
};

export function caseOf(workspace: Workspace, model: FaultModel, finding: Finding, exhibit: Exhibit): Case {
  const { journal, point } = finding, opener = openerOf(finding), root = toText(journal.root);
  const inState = (path: string): string => isWithin(path, root) ? below(root, path) || "." : path;
  const relative = <T extends { path: string; to?: string }>(call: T): T => ({
    ...call,
    path: inState(call.path),
    to: call.to && inState(call.to),
  });
  const withRelativePaths = <T extends SecondCrash>(crash: T): T => ({
    ...crash,
    after: relative(crash.after),
    before: relative(crash.before),
    timeline: crash.timeline.map(relative),
    lost: crash.lost?.map(relative),
    missing_sync: crash.missing_sync?.map(relative),
  });
  const { injected, second_crash: second } = exhibit, other = injected?.other_held_at;
  const stored = storeModel(model), define = storeDefine(defineFor(workspace, stored));
  const needsDatabaseSupport = hasLaterSteps(exhibit) || !!stored.depth || journal.acknowledgements.length > 1 ||
    (exhibit.violation === "checker" && workspace.commands.hasUsedOutput);
  return {
    schema: "sideeye/case",
    case_version: caseVersionOf(define, stored, exhibit.violation, needsDatabaseSupport),
    contract_version: CONTRACT_VERSION,
    define,
    ...stored,
    exhaustive: (stored.fault ?? stored.depth) && workspace.settings.exhaustive || undefined,
    fresh_state: workspace.settings.freshState ?? false,
    k: point,
    ops_total: journal.calls.length,
    opened_by: opener,
    earlier_calls_on_path: historyOf(opener, journal, point),
    calls: exhibit.timeline.map(relative),
    violation: exhibit.violation,
    subject: exhibit.subject,
    changed_paths: changedPathsOf(journal, exhibit),
    exhibit: {
      ...withRelativePaths(exhibit),
      injected: injected && { ...relative(injected), other_held_at: other && relative(other) },
      second_crash: second && withRelativePaths(second),
    },
  };
}

/** A rival means nothing to any fault but a race. */
function defineFor({ define }: Workspace, { fault }: StoredModel): Define {
  return { ...withOwnConfig(define), rival: fault === "race" ? define.rival : undefined };
}

/** Saves under the next free number. A failure to save is a warning: the finding stands. */
export function saveCase(workspace: Workspace, saved: Case): Saved {
  const { work } = workspace;
  try {
    for (const folder of ["cases", "evidence"]) Deno.mkdirSync(`${work}/${folder}`, { recursive: true });
    const taken = Array.from(Deno.readDirSync(`${work}/cases`), ({ name }) => +(/^(\d+)\.json$/.exec(name)?.[1] ?? 0));
    const number = stageFile(`${work}/cases/case`, jsonText(saved), (staged) => {
      // A link fails where the name exists, so runs that share the directory never take one number.
      for (let number = taken.reduce((a, b) => Math.max(a, b), 0) + 1;; number++) {
        try {
          return Deno.linkSync(staged, numberedPath(work, "cases", number)), number;
        } catch (error) {
          if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
        }
      }
    });
    const path = numberedPath(work, "cases", number), evidence = numberedPath(work, "evidence", number);
    writeAtomically(evidence, jsonText(evidenceOf(saved)));
    const settings = {
      ...workspace.settings,
      ...saved.fault && { powerLoss: undefined, maxStates: undefined, depth: undefined },
    };
    return { case: path, replay: commandLine(["replay", path], settings), evidence };
  } catch (error) {
    workspace.warn(`The case could not be saved in "${work}": ${messageOf(error)}`);
    return NOT_SAVED;
  }
}

/** Returns the function that writes the case at `path`, to be called once the state is back: it may lie inside. */
export function portableCaseWriter(workspace: Workspace, saved: Case, path: string): () => string | undefined {
  const word = unportableWord(workspace.define), directory = dirname(path);
  if (word) {
    workspace.warn(
      `The saved case will not move to another checkout, since an argument holds the state's absolute path: ${word}`,
    );
  }
  const variable = unportableVariable(workspace.define);
  if (variable) {
    workspace.warn(
      `The saved case will not move to another checkout, since ${variable} in env holds the state's absolute path. Write {state} in its place.`,
    );
  }
  if (isWithin(workspace.state.path, workspace.work)) {
    workspace.warn(
      `The saved case depends on a define in the work directory, which does not last. To commit a case, write a define with "sideeye init".`,
    );
  }
  const { injected, second_crash: second } = saved.exhibit, { cwd } = workspace.define;
  const withPortableSites = <T extends SecondCrash>(crash: T): T => ({
    ...crash,
    after: withSiteFrom(cwd, crash.after),
    before: withSiteFrom(cwd, crash.before),
    lost: crash.lost?.map((call) => withSiteFrom(cwd, call)),
  });
  const exhibit = {
    ...withPortableSites(saved.exhibit),
    injected: injected && withSiteFrom(cwd, injected),
    second_crash: second && withPortableSites(second),
  };
  const text = jsonText({ ...saved, define: storeDefine(defineFor(workspace, saved), directory), exhibit });
  return () => {
    try {
      Deno.mkdirSync(directory, { recursive: true });
      writeAtomically(path, text);
      return path;
    } catch (error) {
      workspace.warn(`The case could not be saved as "${path}": ${messageOf(error)}`);
    }
  };
}
