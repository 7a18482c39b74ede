// Several reports as one result, and a suite's share for one machine.
import { sha256 } from "../../../ffi/build.ts";
import { CONTRACT_VERSION, EXIT_CODES } from "../../report/contract.ts";
import type { Report, Suite, Verdict } from "../../report/schema.ts";
import type { Member } from "./members.ts";

export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

export const WORST_FIRST: readonly Verdict[] = ["SETUP_ERROR", "FAIL", "UNKNOWN", "PASS"];

/** A member's shard depends on its key alone, so adding another moves none. */
export async function membersOfShard(members: Member[], { index, count }: Shard): Promise<Member[]> {
  const hashes = await Promise.all(members.map(({ key }) => sha256(new TextEncoder().encode(key))));
  return members.filter((_, at) => parseInt(hashes[at].slice(0, 12), 16) % count === index - 1);
}

export function suiteOf(reports: Report[], selection: Pick<Suite, "shard" | "passed_over"> = {}): Suite {
  const verdict = WORST_FIRST.find((verdict) => reports.some((report) => report.verdict === verdict)) ?? "PASS";
  return {
    schema: "sideeye/suite",
    contract_version: CONTRACT_VERSION,
    verdict,
    exit_code: EXIT_CODES[verdict],
    ...selection,
    reports,
  };
}
