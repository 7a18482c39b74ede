import assert from "node:assert/strict";
import { assertVerdict } from "../../support/scratch.ts";

export const replace = (name, text = "new") => `echo ${text} > state/t; mv state/t state/${name}`;
export const REPLACE_A = replace("a");
/** Each file is replaced safely, but between the two they disagree. */
export const REPLACE_BOTH = `${replace("a")}; ${replace("b")}`;
export const PAIR = { "state/a": "old\n", "state/b": "old\n" };
export const A_IS_WHOLE = "grep -qxE 'old|new' state/a";
export const PAIR_AGREES = `${A_IS_WHOLE}; cmp state/a state/b`;

/** Asserts a FAIL of one rule, which the first real kill reproduced. */
export function assertFails(report, violation, subject = "(named by the checker, not by path)") {
  assertVerdict(report, "FAIL");
  const { earliest } = report;
  assert.deepEqual([earliest.violation, earliest.subject], [violation, subject]);
  assert.deepEqual(earliest.reproduced, { kills: 1, attempts: 1 });
}

export function windowsOf(report) {
  return (report.windows ?? []).map(({ first, last, violation, subject }) =>
    `${first}-${last} ${violation}${subject.startsWith("(") ? "" : ` ${subject}`}`
  );
}
