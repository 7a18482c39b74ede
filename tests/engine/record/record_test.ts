// Which gate a recording gets, and how it ends.
import assert from "node:assert/strict";
import { assertVerdict, exists, ROOT, scratchTest, SIDEEYE } from "../../support/scratch.ts";
import { buildToy, explorerWithoutRoot, exploreToy, MODES } from "./toy.ts";

async function withoutPtrace(s, program, flags) {
  const launcher = await s.compile(`${ROOT}/tests/programs/deny_ptrace.c`), operation = await buildToy(s, program);
  const define = ["--state", s.state, "--operation", operation, "--work", s.work];
  const { stdout, stderr } = await s.run([launcher, ...SIDEEYE, "explore", "--json", "-", ...define, ...flags]);
  assert.ok(stdout.startsWith("{"), stderr);
  return JSON.parse(stdout);
}

scratchTest("record falls back to wrappers where ptrace is denied, and says so", async (s) => {
  const report = await withoutPtrace(s, "rewrite_in_place", []);
  assertVerdict(report, "FAIL");
  assert.deepEqual([report.observe, report.oracle_verified, report.earliest.reproduced.kills], ["wrappers", false, 1]);
  assert.match(report.warnings.join("\n"), /kernel gate is denied here \(ptrace: .*fell back to --observe wrappers/);
});

scratchTest("record gives no PASS after that fall-back unless it is allowed", async (s) => {
  assertVerdict(await withoutPtrace(s, "replace_by_rename", []), "UNKNOWN", "completeness_not_verified");
  assertVerdict(await withoutPtrace(s, "replace_by_rename", ["--allow-unverified"]), "PASS");
});

scratchTest("record does not fall back where the kernel gate was asked for", async (s) => {
  for (const flags of [["--oracle", "/usr/bin/strace"], ["--observe", "syscalls"], ["--observe", "supervised"]]) {
    assertVerdict(await withoutPtrace(s, "replace_by_rename", flags), "SETUP_ERROR", "platform_unsupported");
    assert.equal(s.read("state/a"), "old\n");
  }
});

scratchTest("record preloads the shim in every mode but supervised", async (s) => {
  s.write({ "state/a": "old\n" });
  for (const observe of MODES) {
    const operation = "cat /proc/self/maps > maps; echo new >> state/a";
    const report = await s.explore({ operation }, { observe, allowUnverified: true });
    assertVerdict(report, "PASS");
    assert.equal(report.oracle_verified, observe !== "wrappers");
    assert.equal(s.read("maps").includes("libsideeye-shim"), observe !== "supervised");
    Deno.removeSync(s.path("maps"));
  }
});

scratchTest("record kills a whole pipeline at once", async (s) => {
  s.write({ "state/a": "2\n1\n" });
  for (const observe of MODES) {
    const define = { operation: "(: > state/started; sort state/a) | sponge state/a" };
    const environment = { PATH: Deno.env.get("PATH"), TMPDIR: s.state };
    const report = await s.explore(define, { observe, environment, strategy: "rerun", allowUnverified: true });
    assertVerdict(report, "PASS");
  }
}, { needs: ["sponge"] });

scratchTest("record refuses a daemon that never stops writing, and leaves none behind", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = "setsid sh -c 'echo $$ > pid; while :; do echo more >> state/a; sleep 0.01; done' & " +
    "until [ -s pid ]; do sleep 0.01; done";
  for (const observe of MODES) {
    const report = await s.explore({ setup: "rm -f pid", operation }, { observe, timeout: 2 });
    assertVerdict(report, "UNKNOWN", "state_not_quiescent");
    assert.ok(!exists(`/proc/${s.read("pid").trim()}`));
    assert.equal(s.read("state/a"), "old\n");
  }
});

scratchTest("record refuses a survivor whose descriptors it may not see", async (s) => {
  await buildToy(s, "replace_by_rename");
  await s.sh('cp "$(command -v sleep)" unreadable; chmod 111 unreadable');
  const operation = ["sh", "-ec", "./replace_by_rename; ./unreadable 60 3>> state/a &"];
  const { report } = await exploreToy(
    s,
    operation,
    { observe: "wrappers", inPlace: true },
    await explorerWithoutRoot(s),
  );
  assertVerdict(report, "UNKNOWN", "unresolvable_path");
  assert.match(report.message, /^unreadable \(pid \d+\) outlived the operation/);
});

scratchTest("a child that is still at work a second after the operation's exit is waited for", async (s) => {
  s.write({
    "state/a": "old\n",
    "late.py": "import time\nend = time.time() + 2\nwhile time.time() < end: pass\nopen('state/a', 'w').write('new')",
  });
  assertVerdict(await s.explore({ operation: "python3 late.py &" }), "FAIL");
}, { needs: ["python3"] });
