import assert from "node:assert/strict";
import { evidence, replay } from "../../../mod.ts";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";

const DEPTH = { depth: 2 };

/** Commits by renaming a log into place, and then applies it. */
const OPERATION = "echo new > state/t; sync state/t; mv state/t state/log; sync state; " +
  "cat state/log > state/db; sync state/db; rm state/log";
const RECOVERIES = {
  sound: "cat state/log > state/db; sync state/db; rm state/log",
  "removes the log first": 'line=$(cat state/log); rm state/log; echo "$line" > state/db',
  "does not sync": "cat state/log > state/db; rm state/log",
};

function defineWith(s, recovery) {
  s.write({ "state/db": "old\n" });
  const check = `if test -e state/log; then ${RECOVERIES[recovery]}; fi; grep -qx -e old -e new state/db`;
  return { operation: OPERATION, check, judge: "check" };
}

for (const options of [{}, { strategy: "rerun" }, { jobs: 2 }, { inPlace: true }, { exhaustive: true }]) {
  scratchTest(
    `a recovery that removes its log first fails only at depth 2, with ${JSON.stringify(options)}`,
    async (s) => {
      const define = defineWith(s, "removes the log first"), once = await s.explore(define, options);
      assertVerdict(once, "PASS");
      assert.ok(once.not_tested.some((limit) => limit.endsWith("(add --depth 2)")));
      const report = await s.explore(define, { ...DEPTH, ...options });
      assertVerdict(report, "FAIL");
      const { crash_point, after, second_crash: second, reproduced } = report.earliest;
      assert.deepEqual([crash_point, after.op, second.crash_point, second.after.op], [5, "rename", 3, "open"]);
      assert.deepEqual(reproduced, { kills: 1, attempts: 1 });
      assert.equal(s.read("state/db"), "old\n");
    },
  );
}

for (const powerLoss of [undefined, "ext4", "posix"]) {
  scratchTest(
    `a sound recovery passes at depth 2 under ${powerLoss ?? "kills"}, and the report says what was tried`,
    async (s) => {
      const define = defineWith(s, "sound");
      const [once, twice] = [await s.explore(define, { powerLoss }), await s.explore(define, { ...DEPTH, powerLoss })];
      assertVerdict(twice, "PASS");
      const [, more] = twice.second_crashes.match(/crashed in its turn, which left (\d+) more worlds/);
      assert.ok(twice.explored >= once.explored + +more && more > 0);
      assert.deepEqual(twice.not_tested.filter((limit) => limit.includes("second crash")), []);
    },
  );
}

scratchTest("the second crash is a power cut too, and its fix is in the recovery", async (s) => {
  const define = defineWith(s, "does not sync");
  assertVerdict(await s.explore(define, DEPTH), "PASS");
  const report = await s.explore(define, { ...DEPTH, powerLoss: "ext4" });
  assertVerdict(report, "FAIL");
  assert.deepEqual(report.earliest.second_crash.lost.map(({ op }) => op), ["write"]);
  assert.match(report.earliest.advice, /^In the recovery: fsync state\/db after call 2, before the unlink/);
});

scratchTest("a case of a second crash replays, reads as two crashes, and passes once it is mended", async (s) => {
  s.write({ "check.sh": defineWith(s, "removes the log first").check });
  const report = await s.explore({ operation: OPERATION, check: ["sh", "check.sh"], judge: "check" }, DEPTH);
  const { case_version, depth } = JSON.parse(s.read(report.case));
  assert.deepEqual([case_version, depth], [5, 2]);
  const replay = () => s.sideeye(["replay", report.case, "--work", s.work]), { code, stdout } = await replay();
  assert.equal(code, 1);
  assert.match(stdout, />> first, a kill here \(crash point 5\)[^]*crashed in its turn:[^]*>> a kill here leaves this/);
  assert.match((await s.sideeye(["evidence", report.case])).stdout, /first, a kill here[^]*crashed in its turn/);
  s.write({ "check.sh": defineWith(s, "sound").check });
  assert.equal((await replay()).code, 0);
});

scratchTest("the recovery's check is told what the first crash had printed", async (s) => {
  s.write({ "state/db": "old\n" });
  const check = `if test -e state/log; then mv state/log state/held; mv state/held state/db; fi
    if test -s "$SIDEEYE_OUTPUT"; then grep -qx new state/db; else grep -qx -e old -e new state/db; fi`;
  const operation = "echo new > state/t; mv state/t state/log; echo OK; mv state/log state/db";
  assertVerdict(await s.explore({ operation, check }), "PASS");
  assertVerdict(await s.explore({ operation, check }, DEPTH), "FAIL");
  assertVerdict(await s.explore({ operation: `exec >&2; ${operation}`, check }, DEPTH), "PASS");
});

scratchTest("a recovery's stores through a mapping are crash points too", async (s) => {
  s.write({
    "state/db": "00",
    "check.py": `import mmap, os
db = mmap.mmap(os.open("state/db", os.O_RDWR), 0)
assert db[:] in (b"00", b"11")
if os.path.exists("state/log"): db[0] = 49; db[1] = 49; os.unlink("state/log")`,
  });
  const define = { operation: ": > state/log; printf 11 1<> state/db; rm state/log", check: ["python3", "check.py"] };
  const { second_crash: { after }, reproduced } = (await s.explore(define, DEPTH)).earliest;
  assert.deepEqual([after.store, after.call_site.line, reproduced.kills], [1, 4, 1]);
}, { needs: ["python3"] });

scratchTest("many first crashes are sampled, and the report says so", async (s) => {
  s.write({ "state/log": "seed\n" });
  const operation = "exec 3>> state/log; for k in $(seq 120); do echo $k >&3; done";
  const report = await s.explore({ operation, check: "grep -qx seed state/log; : > state/opened" }, DEPTH);
  assertVerdict(report, "PASS");
  assert.ok(report.not_tested.some((limit) => /^a second crash after 1\d\d first ones: .*--exhaustive/.test(limit)));
});

scratchTest("a check that changes nothing, or rejects its own changes, is told apart from a finding", async (s) => {
  const { check, ...define } = defineWith(s, "sound");
  const reader = await s.explore({ ...define, check: "test -e state/log || grep -qx -e old -e new state/db" }, DEPTH);
  assert.match(reader.second_crashes, /changed nothing in any/);
  const spoiler = await s.explore({ ...define, check: `${check}; mkdir state/once` }, DEPTH);
  assertVerdict(spoiler, "UNKNOWN", "baseline_violates_invariant");
  assert.match(spoiler.next_step, /must accept its own changes/);
});

scratchTest("a depth that could do nothing is refused", async (s) => {
  const define = defineWith(s, "sound");
  for (
    const [given, options, message] of [
      [{ operation: OPERATION }, DEPTH, /has no check/],
      [{ ...define, faults: "disk-full" }, DEPTH, /follows a kill or a power cut/],
      [define, { depth: 3 }, /must be 1 or 2/],
    ]
  ) {
    const report = await s.explore(given, options);
    assertVerdict(report, "SETUP_ERROR", "define_invalid");
    assert.match(report.message, message);
  }
});

scratchTest("the state after the last call is recovered, and crashed, like any other", async (s) => {
  const define = { ...defineWith(s, "removes the log first"), operation: "echo new > state/t; mv state/t state/log" };
  const { crash_point, reproduced } = (await s.explore(define, DEPTH)).earliest;
  assert.deepEqual([crash_point, reproduced], [4, { kills: 1, attempts: 1 }]);
});

scratchTest("a stored case of a second crash between two stores opens whole, and replays", async (s) => {
  await s.sh(`cp -R '${ROOT}/tests/fixtures/case-v5-second-crash/.' .`);
  assert.deepEqual(JSON.parse(JSON.stringify(evidence(s.path("case.json")))), JSON.parse(s.read("evidence.json")));
  assert.equal((await replay(s.path("case.json"), { work: s.work })).earliest.second_crash.after.store, 1);
}, { needs: ["python3"] });
