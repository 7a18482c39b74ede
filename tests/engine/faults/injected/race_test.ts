import assert from "node:assert/strict";
import { replay } from "../../../../mod.ts";
import { assertVerdict } from "../../../support/scratch.ts";
import { assertFinds, faultOf, faultTest, python, verdictsOf } from "./support.ts";

const adding = (line, before = "", after = "") =>
  python(`${before}\nsave(open(F, 'rb').read() + ${line}, t='state/t%d' % os.getpid())\n${after}`);
const pair = (before, after, suffix = "") => ({
  operation: adding(`b'first'${suffix}`, before, after),
  rival: adding(`b'second'${suffix}`, before, after),
  faults: "race",
});
const FLOCK =
  "import fcntl; lock = create('state/lock'); fcntl.flock(lock, fcntl.LOCK_EX); os.write(lock, b'%d' % os.getpid())";

faultTest("two commands that read, change and rename lose an update, and the case replays", async (s) => {
  const report = await s.explore({ ...pair(), faults: "all" });
  assert.deepEqual(Object.entries(verdictsOf(report)).filter(([, verdict]) => verdict !== "PASS"), [["race", "FAIL"]]);
  const finding = assertFinds(report, "race", "lost_update");
  assert.equal(finding.observed, "f is as the operation alone leaves it, so the change of the rival is lost.");
  assert.deepEqual([finding.injected.held, finding.reaction.exit_code, finding.rival_reaction.exit_code], [
    "operation",
    0,
    0,
  ]);
  assert.deepEqual([faultOf(report, "race").points, faultOf(report, "race").runs], [8, 8]);
  assert.ok(!report.not_tested.includes("concurrent processes"));
  const again = await replay(report.case, { work: s.work });
  assert.deepEqual([again.verdict, again.case, again.warnings, Object.keys(verdictsOf(again))], [
    "FAIL",
    report.case,
    undefined,
    ["race"],
  ]);
});

faultTest("the rival is the operation itself by default, and all leaves race out without one", async (s) => {
  const operation = adding("b'more'");
  assertFinds(await s.explore({ operation, faults: "race" }), "race", "lost_update");
  const report = await s.explore({ operation, faults: "all" });
  assert.deepEqual([report.verdict, faultOf(report, "race")], ["PASS", undefined]);
  assert.ok(report.not_tested.includes("other faults: race (name a rival, or add --fault race)"));
});

const LOCKS = {
  "waits in flock": [FLOCK, ""],
  "polls for a directory": [
    "while True:\n  try: os.mkdir('state/busy'); break\n  except FileExistsError: time.sleep(0.01)",
    "os.rmdir('state/busy')",
  ],
  "gives up": ["os.mkdir('state/busy')", "os.rmdir('state/busy')"],
};
for (const [how, [take, drop]] of Object.entries(LOCKS)) {
  faultTest(`a lock for which the rival ${how} is a PASS`, async (s) => {
    assertVerdict(await s.explore({ operation: adding("b'more'", take, drop), faults: "race" }), "PASS");
  });
}

faultTest("a rival that is slow is not taken for blocked", async (s) => {
  const define = {
    operation: adding("b'first'"),
    rival: python("time.sleep(0.4); open(F, 'ab').write(b'second')"),
    faults: "race",
  };
  assert.equal(assertFinds(await s.explore(define), "race", "lost_update").injected.held, "operation");
});

faultTest("the roles are swapped", async (s) => {
  const define = {
    operation: python("os.write(os.open(F, os.O_WRONLY | os.O_APPEND), b'first')"),
    rival: adding("b'second'"),
    faults: "race",
  };
  const report = await s.explore(define);
  assertFinds(report, "race", "lost_update");
  assert.deepEqual([faultOf(report, "race").points, report.violations], [6, 5]);
});

faultTest("a rival that gives up and reports success has lost its update", async (s) => {
  const define = pair("try: os.mkdir('state/busy')\nexcept FileExistsError: sys.exit(0)", "os.rmdir('state/busy')");
  assertFinds(await s.explore(define), "race", "lost_update");
});

faultTest("where the orders do not repeat, the check decides, and without one that is UNKNOWN", async (s) => {
  const time = " + b'%d' % time.time_ns()";
  const check = `set -u; grep -q old state/f
    for role in $SIDEEYE_SUCCEEDED; do grep -q "$([ $role = rival ] && echo second || echo first)" state/f; done`;
  assertVerdict(await s.explore(pair(FLOCK, "", time)), "UNKNOWN", "orders_not_repeatable");
  assertVerdict(await s.explore({ ...pair("os.mkdir('state/busy')", "os.rmdir('state/busy')", time), check }), "PASS");
  const report = await s.explore({ ...pair("", "", time), check });
  assert.deepEqual([report.verdict, report.earliest.violation, report.earliest.fault], ["FAIL", "checker", "race"]);
});

faultTest("SQLite is compared by its rows", async (s) => {
  const setup = "sqlite3 state/db 'create table t(n); insert into t values (0)'",
    sql = "sqlite3 -cmd '.timeout 20000' state/db";
  assertVerdict(await s.explore({ setup, operation: `${sql} 'update t set n = n + 1'`, faults: "race" }), "PASS");
  const operation = `n=$(${sql} 'select n from t'); ${sql} "update t set n = $n + 1"`;
  assertFinds(await s.explore({ setup, operation, faults: "race" }), "race", "lost_update", "db");
}, { needs: ["sqlite3"] });

faultTest("two locks taken in opposite orders hang", async (s) => {
  const locking = (a, b) => `exec 8> state/${a}; flock 8; exec 9> state/${b}; flock 9`;
  const define = { operation: locking("a", "b"), rival: ["sh", "-ec", locking("b", "a")], faults: "race" };
  const report = await s.explore(define, { timeout: 3 });
  assert.deepEqual([report.earliest?.violation, report.earliest?.reaction.hung_seconds], ["hang", 3]);
});

faultTest("a rival that never succeeds, and a check that rejects an order, are no PASS", async (s) => {
  assertVerdict(await s.explore({ ...pair(), rival: ["false"] }), "UNKNOWN", "recording_run_failed");
  assertVerdict(
    await s.explore({ ...pair(), check: "grep -q old state/f; ! grep -q second state/f" }),
    "UNKNOWN",
    "baseline_violates_invariant",
  );
  assert.match((await s.explore({ ...pair(), rival: ["./absent"] })).message, /^The rival cannot start/);
});

faultTest("a time in whole seconds always counts as not repeating", async (s) => {
  const operation = "exec 9< state; flock 9; date +%s >> state/f";
  assertVerdict(await s.explore({ operation, faults: "race" }), "UNKNOWN", "orders_not_repeatable");
});

faultTest("a log that nothing reads is not compared, and a small file named like a lock is", async (s) => {
  const adding = (file) => `{ cat state/${file}; echo more; } > state/t$$; mv state/t$$ state/${file}`;
  const operation = `date +%N >> state/app.log; exec 9> state/lock; flock 9; ${
    adding("f")
  }; echo done >> state/app.log`;
  assertVerdict(await s.explore({ operation, faults: "race" }), "PASS");
  s.write({ "state/deps.lock": "a\n" });
  assertFinds(await s.explore({ operation: adding("deps.lock"), faults: "race" }), "race", "lost_update", "deps.lock");
});

faultTest("SIDEEYE_SUCCEEDED is set under every fault", async (s) => {
  const check = 'set -u; grep -q old state/f; [ -z "$SIDEEYE_SUCCEEDED" ]';
  assertVerdict(await s.explore({ operation: adding("b'more'"), check, faults: ["kill", "disk-full"] }), "PASS");
});

faultTest("a check that misses a lost update does not lead to the advice to make the file scratch", async (s) => {
  s.write({ "state/g": "kept\n" });
  const report = await s.explore({ ...pair(), check: "grep -q kept state/g", faults: "race" });
  assertFinds(report, "race", "lost_update");
  assert.equal(report.suggested_scratch, undefined);
});

faultTest("a second sort that reads the emptied file, and ends last, loses it", async (s) => {
  const report = await s.explore({ operation: "sort -o state/f state/f", faults: "race" });
  const { observed, impact, injected, reproduced } = assertFinds(report, "race", "lost_update");
  assert.deepEqual([observed, impact, reproduced.kills], ["f is empty.", "data_loss", 1]);
  assert.deepEqual([injected.op, injected.other_held_at], ["write", { op: "truncate", path: s.path("state/f") }]);
  assert.equal(faultOf(report, "race").runs, faultOf(report, "race").points + 1);
  assert.deepEqual(JSON.parse(s.read(report.case)).exhibit.injected.other_held_at, { op: "truncate", path: "f" });
  const { stdout } = await s.sideeye(["replay", report.case, "--work", s.work]);
  assert.match(
    stdout,
    /before the write to f, while the rival ran until just before the truncate of f\. The rival was held there/,
  );
});

faultTest("a file that is moved aside while it is written is taken for empty by a second instance", async (s) => {
  const operation = python(`
    data = open(F, 'rb').read() if os.path.exists(F) else b''
    if data: os.rename(F, 'state/aside%d' % os.getpid())
    write_all(create(F), data.upper())
    if data: os.unlink('state/aside%d' % os.getpid())`);
  const define = { operation, faults: "race" };
  assert.equal(assertFinds(await s.explore(define), "race", "lost_update").observed, "f is empty.");
});

const SOUND_IN_PLACE = {
  "under a lock": ["exec 9< state; flock 9; sort -o state/f state/f", 0],
  "without reading it": ["exec > state/f; echo one; echo two", 2],
  "with a lock that it takes late": [
    python(`
      import fcntl; fd = os.open(F, os.O_WRONLY); os.pwrite(fd, b'O', 0)
      fcntl.flock(fd, fcntl.LOCK_EX); os.pwrite(fd, b'L', 1); os.pwrite(fd, b'D', 2)`),
    2,
  ],
  // The second is held with the lock, for which the first then waits.
  "with a lock that it drops for a while": [
    python(`
      import fcntl; fd = os.open(F, os.O_WRONLY)
      fcntl.flock(fd, fcntl.LOCK_EX); os.pwrite(fd, b'O', 0); fcntl.flock(fd, fcntl.LOCK_UN)
      os.pwrite(fd, b'L', 1)
      fcntl.flock(fd, fcntl.LOCK_EX); os.pwrite(fd, b'D', 2)`),
    1,
  ],
};
for (const [how, [operation, furtherRuns]] of Object.entries(SOUND_IN_PLACE)) {
  faultTest(`a command that rewrites a file in place ${how} passes a race`, async (s) => {
    const report = await s.explore({ operation, faults: "race" }), { points, runs } = faultOf(report, "race");
    assertVerdict(report, "PASS");
    assert.equal(runs - points, furtherRuns);
  });
}
