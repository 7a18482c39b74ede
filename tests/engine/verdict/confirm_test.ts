import assert from "node:assert/strict";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";
import { A_IS_WHOLE, assertFails, PAIR, REPLACE_A } from "../judge/support.ts";

const COUNT_RUNS = "echo >> runs; run=$(wc -l < runs)";
/** Fails on the probe, and once more: in the first world that it meets with a temporary file. */
const FLAKY = `${A_IS_WHOLE}; test ! -e state/t || test -e flaked || { : > flaked; exit 1; }`;

function assertKills(report, kills, attempts) {
  assertVerdict(report, "FAIL");
  assert.deepEqual(report.earliest.reproduced, { kills, attempts });
}

for (const strategy of ["journal", "rerun"]) {
  scratchTest(`under the ${strategy} strategy, confirm makes exactly that many kills`, async (s) => {
    s.write(PAIR);
    for (const confirm of [0, 7]) {
      assertKills(await s.explore({ operation: "echo new > state/a" }, { confirm, strategy }), confirm, confirm);
    }
  });
}

scratchTest("a confirming run is killed at the point, and nothing after it happens", async (s) => {
  s.write(PAIR);
  const operation = "echo start >> runs; echo new > state/a; echo end >> runs";
  assertKills(await s.explore({ operation }, { confirm: 2 }), 2, 2);
  assert.equal(s.read("runs"), "start\nend\nstart\nstart\n");
});

scratchTest("a point is found again when its number differs", async (s) => {
  s.write(PAIR);
  const operation = `${COUNT_RUNS}; for i in $(seq $run); do echo x >> state/b; done; echo new > state/a`;
  assertKills(await s.explore({ operation }, { confirm: 3 }), 3, 3);
});

scratchTest("a point is found again by its occurrence on the path", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = "for i in 1 2; do : >> state/a; done; echo new > state/a";
  assertKills(await s.explore({ operation }, { confirm: 2 }), 2, 2);
});

for (const name of ["$(mktemp -u state/.a.XXXXXXXX)", "state/a.$$.tmp", "state/$(cat /proc/sys/kernel/random/uuid)"]) {
  scratchTest(`a point is found again through the temporary name ${name}`, async (s) => {
    s.write(PAIR);
    const operation = `t=${name}; mv state/a $t; ${REPLACE_A}; rm $t`;
    assertKills(await s.explore({ operation }, { confirm: 3 }), 3, 3);
  });
}

scratchTest("a temporary name that looks like a chosen one costs one attempt", async (s) => {
  s.write(PAIR);
  const operation = `${COUNT_RUNS}; t=state/x$(echo $run | tr 1-9 p-x); mv state/a $t; ${REPLACE_A}; rm $t`;
  assertKills(await s.explore({ operation }), 1, 2);
});

scratchTest("chosen names that look temporary are told apart, in whatever order they come", async (s) => {
  const operation = `${COUNT_RUNS}; for n in $(test $run = 1 && echo 1 2 || echo 2 1); do echo x > state/part$n; done`;
  assertFails(await s.explore({ operation, invariant: ["created"] }), "partial", "part1");
});

scratchTest("a new file with a random name is confirmed as partial under its next name", async (s) => {
  const report = await s.explore({ operation: "echo x > state/mail.$$", invariant: ["created"] }, { confirm: 2 });
  assertKills(report, 2, 2);
});

for (const observe of ["syscalls", "wrappers"]) {
  scratchTest(`under ${observe}, every kill reproduces one thread's mistake among busy threads`, async (s) => {
    s.write(Object.fromEntries([0, 1, 2, 3].map((n) => [`state/file${n}`, "old\n"])));
    const operation = [await s.compile(`${ROOT}/tests/engine/verdict/one_careless_thread.c`)];
    const report = await s.explore({ operation }, { confirm: 8, observe });
    assertKills(report, 8, 8);
    assert.equal(report.earliest.subject, "file3");
  });
}

scratchTest("a built-in violation stands though no kill reproduces it", async (s) => {
  s.write(PAIR);
  const operation = `${COUNT_RUNS}; if test $run = 1; then echo new > state/a; else ${REPLACE_A}; fi`;
  assertKills(await s.explore({ operation }), 0, 5);
});

scratchTest("a kill that breaks another subject reproduces nothing", async (s) => {
  s.write(PAIR);
  const operation = `${COUNT_RUNS}; test $run = 1 && f=a || f=b; mv state/$f state/x.tmp; mv state/x.tmp state/$f`;
  assertKills(await s.explore({ operation }), 0, 5);
});

scratchTest("a check's failure that stands alone and that no kill reproduces is no FAIL", async (s) => {
  s.write(PAIR);
  assertVerdict(await s.explore({ operation: REPLACE_A, check: FLAKY }), "UNKNOWN", "kill_did_not_land");
});

scratchTest("a flaky check does not hide a later failure of its own that is real", async (s) => {
  s.write(PAIR);
  const report = await s.explore({
    operation: `${REPLACE_A}; mkdir state/lock; rmdir state/lock`,
    check: `${FLAKY}; test ! -e state/lock`,
  });
  assertVerdict(report, "FAIL");
  assert.deepEqual([report.earliest.after.op, report.checker_earliest.after.op], ["mkdir", "mkdir"]);
  assert.match(report.warnings[0], /held after each kill/);
});

scratchTest("a flaky check does not hide a later built-in violation", async (s) => {
  s.write(PAIR);
  assertFails(await s.explore({ operation: `${REPLACE_A}; echo new > state/b`, check: FLAKY }), "hybrid", "b");
});
