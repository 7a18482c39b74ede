import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../support/scratch.ts";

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
