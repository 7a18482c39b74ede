// These run on macOS too, so they explore no program that the system ships.
import assert from "node:assert/strict";
import { assertVerdict, ROOT, scratchTest } from "../support/scratch.ts";

async function exploreSaver(s, steps, options = { allowUnverified: true }) {
  s.write({ "state/a": "old\n" });
  const saver = await s.compile(`${ROOT}/tests/portable/saver.c`);
  const report = await s.explore({ operation: [saver, ...steps] }, { observe: "wrappers", timeout: 60, ...options });
  assert.deepEqual([s.read("state/a"), [...Deno.readDirSync(s.state)].length], ["old\n", 1]);
  return report;
}

scratchTest("the demo finds its bug through the shim alone", async (s) => {
  const report = await s.report(["demo", "--observe", "wrappers"]);
  assertVerdict(report, "FAIL");
  assert.equal(report.earliest.reproduced.kills, 1);
});

for (const strategy of ["journal", "rerun"]) {
  scratchTest(`a rewrite through stdio fails, and a real kill confirms it (${strategy})`, async (s) => {
    const report = await exploreSaver(s, ["rewrite"], { strategy });
    assertVerdict(report, "FAIL");
    assert.deepEqual([report.crash_points, report.earliest.reproduced.kills], [2, 1]);
    assert.equal(report.earliest.after.call_site.process, "saver");
  });
}

scratchTest("a replacement by rename passes, but only on the shim's word", async (s) => {
  const report = await exploreSaver(s, ["replace"]);
  assertVerdict(report, "PASS");
  assert.equal(report.crash_points, 4);
  assertVerdict(await exploreSaver(s, ["replace"], {}), "UNKNOWN", "completeness_not_verified");
});

scratchTest("a child that drops the shim is never a PASS, even where its change is covered up", async (s) => {
  assertVerdict(await exploreSaver(s, ["unseen"]), "UNKNOWN", "state_changed_without_ops");
  assertVerdict(await exploreSaver(s, ["unseen", "replace"]), "UNKNOWN", "state_changed_unaccounted");
  assertVerdict(await exploreSaver(s, ["replace", "unseen"]), "UNKNOWN", "state_changed_unaccounted");
});

// With System Integrity Protection off, dyld aborts Apple's arm64e shell if it is given the shim.
scratchTest("the system's shell runs as a child, as the setup and as the check", async (s) => {
  assertVerdict(await exploreSaver(s, ["shell", "replace"]), "PASS");
  const define = {
    operation: [s.path("saver"), "replace"],
    setup: "echo old > state/a",
    check: "grep -qx -e old -e new state/a",
  };
  assertVerdict(await s.explore(define, { observe: "wrappers", allowUnverified: true }), "PASS");
});

scratchTest("a daemon in a session of its own is named and killed", async (s) => {
  const report = await exploreSaver(s, ["replace", "daemon"]);
  assertVerdict(report, "PASS");
  assert.match(report.warnings.join("\n"), /left processes running.*saver \(pid/);
  assert.equal((await s.run([s.path("saver"), "is-daemon-dead"])).code, 0);
});

scratchTest("macOS refuses its own shell, and whatever needs the kernel gate", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = ["/bin/sh", "-c", "echo new > state/a"];
  assertVerdict(await s.explore({ operation }), "UNKNOWN", "no_shim_marker");
  assert.equal((await s.explore({ operation }, { observe: "syscalls" })).setup_error_reason, "platform_unsupported");
  assert.equal((await s.report(["run", "--", ...operation])).setup_error_reason, "platform_unsupported");
  assert.equal(s.read("state/a"), "old\n");
}, { ignore: Deno.build.os !== "darwin" });
