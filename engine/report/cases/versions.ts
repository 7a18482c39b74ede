// Which version of its format a case or its evidence has.
import { isGlob } from "../../define/scratch.ts";
import type { Exhibit } from "../schema.ts";
import type { Case, Evidence, StoredDefine } from "./schema.ts";

/**
 * A case has the lowest version that holds it. An earlier Sideeye then refuses just those that it would get wrong: it
 * would replay a power cut or another fault as a kill, drop `env` and run against the real home directory, or judge files that `judge`
 * or a glob leaves out, run a client with no server, or miss what needs stores, a second crash or
 * $SIDEEYE_OUTPUT.
 */
export const VERSIONS = { kill: 1, powerLoss: 2, laterKeys: 3, injected: 4, databases: 5 } as const;
export const NEWEST_VERSION = VERSIONS.databases;

type ModelFields = Pick<Case, "power_loss" | "fault">;

export function caseVersionOf(
  { env, judge = "all", scratch = [], server }: StoredDefine,
  model: ModelFields,
  violation?: Case["violation"],
  needsDatabaseSupport = false,
): Case["case_version"] {
  if (server || needsDatabaseSupport) return VERSIONS.databases;
  const hasLaterKeys = violation === "lost" || violation === "too_open" || env || judge !== "all" ||
    [scratch].flat().some(isGlob);
  return hasLaterKeys && !model.fault ? VERSIONS.laterKeys : evidenceVersionOf(model);
}

/** Evidence holds none of the later keys. */
export function evidenceVersionOf({ power_loss, fault }: ModelFields, exhibit?: Exhibit): Evidence["evidence_version"] {
  if (exhibit && hasLaterSteps(exhibit)) return VERSIONS.databases;
  return fault ? VERSIONS.injected : power_loss ? VERSIONS.powerLoss : VERSIONS.kill;
}

/** Whether it names a store or a second crash, which an earlier Sideeye cannot read. */
export function hasLaterSteps({ after, lost = [], second_crash }: Exhibit): boolean {
  return second_crash !== undefined || [after, ...lost].some(({ op }) => op === "store");
}
