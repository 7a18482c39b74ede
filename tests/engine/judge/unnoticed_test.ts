import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { A_IS_WHOLE, PAIR, replace, REPLACE_BOTH } from "./support.ts";

const linesOf = ({ not_tested }) => not_tested.filter((line) => /the check (does not )?notice/.test(line));

scratchTest("a check that judges alone is told which touched files it does not notice", async (s) => {
  s.write({ ...PAIR, "state/gone": "old\n", "state/untouched": "old\n" });
  const define = { operation: `${REPLACE_BOTH}; ${replace("made")}; rm state/gone`, check: A_IS_WHOLE };
  const report = await s.explore({ ...define, judge: "check" });
  assertVerdict(report, "PASS");
  assert.deepEqual(linesOf(report), ["files whose corruption the check does not notice: b, made, gone"]);
  assert.deepEqual(linesOf(await s.explore(define)), []);
  assert.equal(s.read("state/b"), "old\n");
});

scratchTest("a check that fails or hangs on each corrupted file has noticed them all", async (s) => {
  s.write(PAIR);
  const check = `${A_IS_WHOLE}; grep -qxE 'old|new' state/b || sleep 600`;
  const report = await s.explore({ operation: REPLACE_BOTH, check, judge: "check" }, { timeout: 3 });
  assertVerdict(report, "PASS");
  assert.deepEqual(linesOf(report), []);
});

scratchTest("only 20 files are corrupted alone, and the report says so", async (s) => {
  s.write(PAIR);
  const operation = `for n in $(seq 10 30); do echo x > state/$n; done; ${REPLACE_BOTH}`;
  const report = await s.explore({ operation, check: A_IS_WHOLE, judge: "check" });
  assertVerdict(report, "PASS");
  const [unnoticed, rest] = linesOf(report);
  assert.match(unnoticed, /: b, 10, 11, .*, 27$/);
  assert.match(rest, /only 20 of the 23 touched files.*: 28, 29, 30$/);
});
