import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { assertFails, REPLACE_A, windowsOf } from "./support.ts";

scratchTest("a file that is removed before it is replaced is missing", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation: "echo new > state/t; rm state/a; mv state/t state/a" });
  assertFails(report, "missing", "a");
  assert.equal(report.earliest.invariant, "built-in atomicity (L0)");
  assert.deepEqual([report.earliest.after.op, report.earliest.before.op], ["unlink", "rename"]);
});

scratchTest("a log may end anywhere, as long as its old bytes stay", async (s) => {
  s.write({ "state/log": "one\n" });
  const report = await s.explore({ operation: "printf tw >> state/log; printf 'o\\n' >> state/log" });
  assertVerdict(report, "PASS");
  assert.match(report.not_tested.join("\n"), /appended tails: log/);
});

scratchTest("a log that is written again from its start is rewritten", async (s) => {
  s.write({ "state/log": "one\n" });
  assertFails(await s.explore({ operation: "printf 'one\\ntwo\\n' > state/log" }), "rewritten", "log");
});

scratchTest("a file that was empty is a log only where it is appended to", async (s) => {
  s.write({ "state/a": "" });
  assertVerdict(await s.explore({ operation: "printf x >> state/a; printf y >> state/a" }), "PASS");
  assertFails(await s.explore({ operation: "printf x > state/a; printf y >> state/a" }), "hybrid", "a");
});

scratchTest("a file that ends as it began is judged in between", async (s) => {
  s.write({ "state/a": "same\n" });
  assertFails(await s.explore({ operation: "echo same > state/a" }), "hybrid", "a");
});

scratchTest("a complete version between the old and the new is a hybrid", async (s) => {
  s.write({ "state/a": "old\n" });
  assertFails(await s.explore({ operation: `echo mid > state/t; mv state/t state/a; ${REPLACE_A}` }), "hybrid", "a");
});

scratchTest("a write through one hard link damages every name, each in a window of its own", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ setup: "ln state/a state/b", operation: "echo new > state/b" });
  assert.deepEqual(windowsOf(report), ["2-2 hybrid a", "2-2 hybrid b"]);
  assert.equal(report.violations, 1);
});

scratchTest("a file may become a symlink in one step", async (s) => {
  s.write({ "state/a": "b", "state/b": "b" });
  assertVerdict(await s.explore({ operation: "ln -s b state/t; mv -T state/t state/a" }), "PASS");
});

scratchTest("a file that becomes a directory is missing in between", async (s) => {
  s.write({ "state/a": "old\n" });
  assertFails(await s.explore({ operation: "rm state/a; mkdir state/a" }), "missing", "a");
});

scratchTest("a symlink to the same bytes is neither the old file nor the new", async (s) => {
  s.write({ "state/a": "old\n", "state/b": "old\n" });
  assertFails(await s.explore({ operation: `ln -s b state/t; mv -T state/t state/a; ${REPLACE_A}` }), "hybrid", "a");
});

scratchTest("a symlink is judged by its target", async (s) => {
  const setup = "ln -s v1 state/current", point = (at) => `ln -s ${at} state/t; mv -T state/t state/current`;
  assertVerdict(await s.explore({ setup, operation: point("v2") }), "PASS");
  assertFails(await s.explore({ setup, operation: `${point("v9")}; ${point("v2")}` }), "hybrid", "current");
  assertFails(await s.explore({ setup, operation: "rm state/current; ln -s v2 state/current" }), "missing", "current");
});

scratchTest("a directory that is moved aside is reported once, not for all that it holds", async (s) => {
  s.write({ "state/d/a": "1", "state/d/e/b": "2" });
  const report = await s.explore({ operation: "mv state/d state/aside; mv state/aside state/d" });
  assert.deepEqual(windowsOf(report), ["2-2 missing d"]);
});

scratchTest("a state that is itself removed and made again loses its files", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = "cp -r state next; echo new > next/a; mv state previous; mv next state; rm -r previous";
  assertFails(await s.explore({ operation }), "missing", "a");
});

scratchTest("created, deleted and temporary paths are not judged", async (s) => {
  s.write({ "state/a": "old\n", "state/gone": "old\n" });
  const operation = `echo x > state/gone; rm state/gone; echo 1 > state/made; echo 2 >> state/made; ${REPLACE_A}`;
  const report = await s.explore({ operation });
  assertVerdict(report, "PASS");
  assert.deepEqual(report.l0_judged_paths, ["a"]);
});

scratchTest("scratch covers its subtree and no longer name, and its writes are still crash points", async (s) => {
  s.write({ "state/a": "old\n", "state/caché/x": "old\n", "state/caché2": "old\n" });
  const scratch = ["caché"], spoil = "echo new > state/caché/x";
  const plain = await s.explore({ operation: REPLACE_A });
  const report = await s.explore({ scratch, operation: `${spoil}; ${REPLACE_A}` });
  assertVerdict(report, "PASS");
  assert.equal(report.crash_points, plain.crash_points + 2);
  assertFails(await s.explore({ scratch, operation: `${spoil}; echo new > state/caché2` }), "hybrid", "caché2");
});

scratchTest("windows holds each range in which a file is broken", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation: "echo old > state/a; echo new > state/a" });
  assert.deepEqual(windowsOf(report), ["2-2 hybrid a", "4-4 hybrid a"]);
  assert.deepEqual([report.explored, report.violations], [5, 2]);
});

scratchTest("created holds a new file to absent or complete", async (s) => {
  const invariant = ["created"], report = await s.explore({ invariant, operation: "echo new > state/a" });
  assertFails(report, "partial", "a");
  assert.equal(report.earliest.invariant, "created files");
  assertVerdict(await s.explore({ invariant, operation: REPLACE_A }), "PASS");
});

scratchTest("created gives no PASS while a survivor still writes the new file", async (s) => {
  const operation = "exec 3> state/t; echo new >&3; mv state/t state/a; sleep 600 &";
  assertVerdict(await s.explore({ invariant: ["created"], operation }), "UNKNOWN", "state_not_quiescent");
});

scratchTest("a run with no crash point could not fail, even with a check", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation: "echo new > elsewhere", check: "grep -q old state/a" });
  assertVerdict(report, "UNKNOWN", "nothing_could_fail");
  assert.ok(report.next_step.includes(s.path("elsewhere")), report.next_step);
});

scratchTest("a run that touches nothing judged could not fail, and is told what it did touch", async (s) => {
  s.write({ "state/a": "old\n", "state/leaves": "x", "state/cache": "old\n" });
  const operation = "echo new > state/made; echo new > state/cache; mv state/leaves moved-out";
  const report = await s.explore({ operation, scratch: ["cache"] });
  assertVerdict(report, "UNKNOWN", "nothing_could_fail");
  assert.match(report.next_step, /only made, cache\b.* leaves\./);
});

const overwrite = (flags) => `dd if=new of=state/a bs=64k conv=notrunc status=none ${flags}`;
const tornWarnings = (report) => (report.warnings ?? []).filter((warning) => warning.startsWith("Torn write"));

scratchTest("one write across a page boundary passes, with a warning of the cut that breaks it", async (s) => {
  s.write({ "state/a": "o".repeat(12288), new: "o".repeat(5000) + "n".repeat(7288) });
  const report = await s.explore({ operation: overwrite("") });
  assertVerdict(report, "PASS");
  assert.equal(tornWarnings(report).length, 1);
  assert.match(tornWarnings(report)[0], /overwrites a .* byte 8192/);
});

for (
  const [name, fresh, flags] of [
    ["stays within a page", "n".repeat(4096), ""],
    ["changes only one of its pages", "o".repeat(8192) + "n", ""],
    ["only appends", "n".repeat(20000), "oflag=append"],
  ]
) {
  scratchTest(`a write that ${name} cannot be torn to any harm`, async (s) => {
    s.write({ "state/a": "o".repeat(12288), new: fresh });
    const report = await s.explore({ operation: overwrite(flags) });
    assertVerdict(report, "PASS");
    assert.deepEqual(tornWarnings(report), []);
  });
}
