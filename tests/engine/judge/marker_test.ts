import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { assertFails, REPLACE_A } from "./support.ts";

const marker = "SAVED";

for (
  const [name, rest, subject] of [
    ["a file is still old", REPLACE_A, "a"],
    ["a log is no longer than it was", "echo more >> state/a", "a"],
    ["a created file does not exist", "echo new > state/made", "made"],
    ["a deleted file is still there", "rm state/a", "a"],
  ]
) {
  scratchTest(`success that is claimed while ${name} is not durable`, async (s) => {
    s.write({ "state/a": "old\n" });
    const report = await s.explore({ marker, operation: `mkdir state/x; rmdir state/x; echo SAVED; ${rest}` });
    assertFails(report, "not_durable", subject);
    assert.deepEqual([report.earliest.crash_point, report.earliest.invariant], [3, "the post-success invariant (L1)"]);
  });
}

scratchTest("l1 counts the crash worlds after the marker", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ marker, operation: `${REPLACE_A}; echo SAVED; mkdir state/x; rmdir state/x` });
  assertVerdict(report, "PASS");
  assert.match(report.l1, /^2 crash worlds/);
  assert.doesNotMatch(report.not_tested.join("\n"), /buffered/);
});

scratchTest("after the marker a log need only be longer, and a created file only exist", async (s) => {
  s.write({ "state/log": "1\n" });
  const operation = "echo 2 >> state/log; : > state/made; echo SAVED; echo 3 >> state/log; echo x >> state/made";
  assertVerdict(await s.explore({ marker, operation }), "PASS");
});

scratchTest("a file that goes back to its old bytes after the marker is not durable", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = `${REPLACE_A}; echo SAVED; echo old > state/t; mv state/t state/a; ${REPLACE_A}`;
  assertFails(await s.explore({ marker, operation }), "not_durable", "a");
});

scratchTest("a marker counts from its last byte, and may come from a child", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = `printf SAV; ${REPLACE_A}; env printf ED; mkdir state/x; rmdir state/x`;
  const report = await s.explore({ marker, operation });
  assertVerdict(report, "PASS");
  assert.match(report.l1, /^2 crash worlds/);
});

scratchTest("a marker that waits in a buffer until exit leaves nothing to test, and the report says so", async (s) => {
  s.write({
    "state/a": "old\n",
    "state/b": "new\n",
    "buffered.c": '#include <stdio.h>\nint main(void) { puts("SAVED"); return rename("state/b", "state/a"); }\n',
  });
  const report = await s.explore({ marker, operation: [await s.compile("buffered.c")] });
  assertVerdict(report, "PASS");
  assert.match(report.l1, /^0 crash worlds/);
  assert.match(report.not_tested.join("\n"), /buffered/);
});

scratchTest("a marker that never reaches stdout is refused", async (s) => {
  s.write({ "state/a": "old\n" });
  for (const operation of [REPLACE_A, `${REPLACE_A}; echo SAVED >&2`]) {
    assertVerdict(await s.explore({ marker, operation }), "UNKNOWN", "marker_never_observed");
  }
});

scratchTest("a world that breaks both L1 and the check is named for both", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = `mkdir state/lock; echo SAVED; ${REPLACE_A}; rmdir state/lock`;
  const report = await s.explore({ marker, operation, check: "grep -qE 'old|new' state/a; test ! -d state/lock" });
  assert.equal(report.earliest.invariant, "the post-success invariant, and the checker");
});
