import type { Bytes } from "../../ffi/bytes.ts";
import type { Define } from "../define/define.ts";
import type { ReportedFault } from "../define/faults.ts";
import type { Observe } from "../define/settings.ts";
import type { FaultModel } from "../faults/model/fault_model.ts";
import type { Recording } from "../journal/journal.ts";
import type { CheckRunner } from "../judge/checks/check_runner.ts";
import type { Policy } from "../judge/rules/policy.ts";
import type { Isolation } from "../state/state_directory.ts";
import type { ShowPath } from "../support/words.ts";
import type { ModelDecision } from "../verdict/overall.ts";
import type { FaultVerdict } from "./schema.ts";

/** What a run had established when it ended, however far it came. A report is made from this alone. */
export interface Account {
  /** At least one. The first is the crash model, where there is one. */
  models: FaultModel[];
  observe: Observe;
  define?: Define;
  recording?: Recording;
  isReconciled?: boolean;
  /** Only once the recording has been accepted. */
  policy?: Policy;
  checks?: Pick<CheckRunner, "runs" | "isProved" | "proof" | "notTested">;
  /** For each model that has had its turn. */
  decisions?: ModelDecision[];
  /** Those of each fault that failed. */
  findings?: Map<ReportedFault, Pick<FaultVerdict, "finding" | "earliest">>;
  show: ShowPath;
}

/** What is known only once everything has been put back. */
export interface Aftermath {
  warnings: string[];
  /** `cause` is why there was no private copy. */
  isolation?: { isolation: Isolation; cause?: string };
  /** Absolute paths outside the state. */
  outside?: { restored: Bytes[]; made: Bytes[] };
}
