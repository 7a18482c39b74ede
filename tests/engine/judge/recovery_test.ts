import assert from "node:assert/strict";
import { assertVerdict, exists, scratchTest } from "../../support/scratch.ts";
import { A_IS_WHOLE, assertFails, PAIR, PAIR_AGREES, REPLACE_A, REPLACE_BOTH } from "./support.ts";

const operation = "cp state/a state/backup; echo new > state/a; rm state/backup";

for (
  const [name, command, check, result] of [
    ["mends the crashed state", "mv state/backup state/a", A_IS_WHOLE, "pass"],
    ["mends nothing", "true", A_IS_WHOLE, "fail"],
    ["itself fails", "false", A_IS_WHOLE, "fail"],
    ["has a check that cannot fail", "true", "true", "unknown"],
    ["names a command that is not found", "no-such-program", A_IS_WHOLE, "unknown"],
    ["cannot start", ["./no-such-program"], A_IS_WHOLE, "unknown"],
  ]
) {
  scratchTest(`a recovery that ${name} is "${result}", and the verdict stays`, async (s) => {
    s.write(PAIR);
    const report = await s.explore({ operation, recovery: { command, check } });
    assertFails(report, "hybrid", "a");
    assert.equal(report.earliest.recovery.result, result, report.earliest.recovery.detail);
    assert.equal(typeof report.earliest.recovery.seconds, "number");
    assert.equal(await s.sh("ls state; cat state/a"), "a\nb\nold\n");
  });
}

scratchTest("a recovery that hangs is unknown", async (s) => {
  s.write(PAIR);
  const report = await s.explore({ operation, recovery: { command: "sleep 600", check: A_IS_WHOLE } }, { timeout: 3 });
  assertFails(report, "hybrid", "a");
  assert.equal(report.earliest.recovery.result, "unknown");
});

scratchTest("no recovery runs after a PASS", async (s) => {
  s.write(PAIR);
  assertVerdict(await s.explore({ operation: REPLACE_A, recovery: { command: ": > ran", check: ": > ran" } }), "PASS");
  assert.ok(!exists(s.path("ran")));
});

scratchTest("each exhibit is recovered from its own crashed state", async (s) => {
  s.write({ ...PAIR, "state/c": "old\n" });
  const recovery = { command: "cp state/a state/b", check: `${PAIR_AGREES}; test -s state/c` };
  const report = await s.explore({ operation: `echo new > state/c; ${REPLACE_BOTH}`, check: PAIR_AGREES, recovery });
  assert.deepEqual([report.earliest.recovery.result, report.checker_earliest.recovery.result], ["fail", "pass"]);
});

scratchTest("the recovery's check is given the variables that the define's check is", async (s) => {
  s.write(PAIR);
  const check = `set -u; : "$SIDEEYE_SUCCEEDED" "$SIDEEYE_OUTPUT"; ${PAIR_AGREES}`;
  const recovery = { command: "cp state/a state/b", check };
  const { earliest } = await s.explore({ operation: REPLACE_BOTH, check, recovery });
  assert.equal(earliest.recovery.result, "pass", earliest.recovery.detail);
});
