import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

scratchTest("explore finds a file that is emptied before it is written, and confirms it", async (s) => {
  s.write({ "state/a.txt": "old\n" });
  const report = await s.explore({ operation: "echo new > state/a.txt" });
  assertVerdict(report, "FAIL");
  assert.deepEqual([report.crash_points, report.explored, report.violations], [2, 3, 1]);
  const { crash_point, after, before, subject, violation, reproduced } = report.earliest;
  assert.deepEqual([crash_point, after.op, before.op, subject, violation], [2, "open", "write", "a.txt", "hybrid"]);
  assert.equal(after.path, `${s.state}/a.txt`);
  assert.deepEqual(reproduced, { kills: 1, attempts: 1 });
  assert.equal(s.read("state/a.txt"), "old\n");
});

scratchTest("explore passes a file that is replaced by rename", async (s) => {
  s.write({ "state/a.txt": "old\n" });
  const report = await s.explore({ operation: "echo new > state/tmp; mv state/tmp state/a.txt" });
  assertVerdict(report, "PASS");
  assert.equal(report.oracle_verified, true);
  assert.deepEqual(report.l0_judged_paths, ["a.txt"]);
  assert.deepEqual(report.not_tested, [
    "power loss",
    "torn writes",
    "concurrent processes",
    ...report.not_tested.slice(3),
  ]);
  assert.equal(s.read("state/a.txt"), "old\n");
});

scratchTest(
  "a check that hangs in one world is refused by that world, with what the built-in rule found",
  async (s) => {
    s.write({ "state/a": "old\n" });
    const check = "test -s state/a || sleep 100; grep -qx -e old -e new state/a";
    const report = await s.explore({ operation: "echo new > state/a", check }, { timeout: 3 });
    assertVerdict(report, "UNKNOWN", "child_timed_out");
    assert.match(report.message, /world of point 2/);
    assert.match(report.warnings[0], /FAIL: at crash point 2, "a" is hybrid/);
  },
);
