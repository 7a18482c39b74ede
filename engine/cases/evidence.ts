import { type Case, type Evidence, EVIDENCE_VERSION } from "./schema.ts";

export function evidenceOf({ define, exhibit, ops_total, contract_version }: Case): Evidence {
  return {
    schema: "sideeye/evidence",
    evidence_version: EVIDENCE_VERSION,
    contract_version,
    operation: define.operation.map((word) => typeof word === "string" ? word : word.path),
    crash_points: ops_total,
    window: { first: exhibit.crash_point, last: exhibit.last_crash_point },
    ...exhibit,
  };
}
