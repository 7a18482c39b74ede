import assert from "node:assert/strict";
import { replay } from "../../../../mod.ts";
import { assertVerdict, scratchTest } from "../../../support/scratch.ts";
import {
  A_IS_WHOLE,
  assertFails,
  PAIR,
  PAIR_AGREES,
  replace,
  REPLACE_A,
  REPLACE_BOTH,
  windowsOf,
} from "../../judge/support.ts";

const RERUN = { strategy: "rerun" };
/** A number that rises with each run, kept outside the state. */
const COUNT_RUNS = "echo >> runs; run=$(wc -l < runs)";

for (
  const [name, verdict, define] of [
    ["a safe replacement", "PASS", { operation: REPLACE_A, check: A_IS_WHOLE }],
    ["truncation", "FAIL", { operation: "echo new > state/a; echo new > state/b" }],
    ["a missing file", "FAIL", { operation: `rm state/a; ${REPLACE_A}` }],
    ["a rewritten log", "FAIL", { operation: "printf 'old\\nmore\\n' > state/a" }],
    ["an early marker", "FAIL", { operation: `${REPLACE_A}; echo SAVED; ${replace("b")}`, marker: "SAVED" }],
    ["a check", "FAIL", { operation: `echo old > state/b; ${REPLACE_BOTH}`, check: PAIR_AGREES }],
    ["a partial new file", "FAIL", { operation: "echo new > state/c", invariant: ["created"] }],
    ["a stale lock", "FAIL", { operation: "mkdir state/lock; rmdir state/lock", invariant: ["rerun"] }],
    ["temporary names", "FAIL", { operation: "t=$(mktemp -p state); rm state/a; echo new > $t; mv $t state/a" }],
    ["a check that rejects the end", "UNKNOWN", { operation: REPLACE_A, check: "grep -q old state/a" }],
  ]
) {
  scratchTest(`both strategies say the same of ${name}`, async (s) => {
    s.write(PAIR);
    const gist = (report) => {
      const { verdict, unknown_reason, crash_points, explored, violations, earliest, checker_earliest } = report;
      const exhibits = [earliest, checker_earliest].map((it) => it && [it.crash_point, it.invariant, it.observed]);
      return { verdict, unknown_reason, crash_points, explored, violations, exhibits, windows: windowsOf(report) };
    };
    const byJournal = gist(await s.explore(define));
    assert.equal(byJournal.verdict, verdict);
    assert.deepEqual(gist(await s.explore(define, RERUN)), byJournal);
  });
}

scratchTest("output that differs between runs must still be whole", async (s) => {
  s.write(PAIR);
  const operation = `${COUNT_RUNS}; echo $run > state/a`;
  assertFails(await s.explore({ operation }), "hybrid", "a");
  // A count that was there before an exploration would be put back before each run.
  await s.sh("rm runs");
  assertFails(await s.explore({ operation }, RERUN), "hybrid", "a");
  const random = "head -c 8 /dev/urandom", replace = `${random} > state/t; mv state/t state/a`;
  assertFails(await s.explore({ operation: `${replace}; ${random} >> state/a` }, RERUN), "hybrid", "a");
  const report = await s.explore({ operation: `${replace}; echo > state/t` }, RERUN);
  assertVerdict(report, "PASS");
  assert.match(report.not_tested.join("\n"), /differs from run to run: a/);
  await s.sh("rm runs");
  assertFails(await s.explore({ operation: `rm state/a; ${operation}` }, RERUN), "missing", "a");
  await s.sh("rm runs");
  assertFails(
    await s.explore({ operation: `${COUNT_RUNS}; printf 'old\\n%s' $run > state/a` }, RERUN),
    "rewritten",
    "a",
  );
});

for (
  const [name, differsIn] of [
    ["a clock", () => "run > 2"],
    ["chance", (lastKill) => `run == ${lastKill} || run == ${lastKill + 4}`],
  ]
) {
  scratchTest(`rerun does not take for damage what ${name} changes after two runs that agree`, async (s) => {
    s.write(PAIR);
    const save = (text) => `${replace("a", text)}; mkdir state/x`;
    const lastKill = 2 + (await s.explore({ operation: save("new") })).crash_points;
    const report = await s.explore({ operation: `${COUNT_RUNS}; ${save(`$((${differsIn(lastKill)}))`)}` }, RERUN);
    assertVerdict(report, "PASS");
    assert.match(report.not_tested.join("\n"), /differs from run to run: a/);
  });
}

scratchTest("rerun keeps damage that the first run shows too, though later output varies", async (s) => {
  s.write(PAIR);
  assertFails(await s.explore({ operation: `${COUNT_RUNS}; echo $((run > 2)) > state/a` }, RERUN), "hybrid", "a");
});

scratchTest("rerun shows a check the files outside as each kill left them", async (s) => {
  s.write(PAIR);
  const check = `${A_IS_WHOLE}; test ! -e claim || grep -q new state/a`;
  const claimsLast = `rm -f claim; ${REPLACE_A}; : > claim; mkdir state/x`;
  assertVerdict(await s.explore({ operation: claimsLast, check }), "UNKNOWN", "checker_rejects_initial_state");
  assertVerdict(await s.explore({ operation: claimsLast, check }, RERUN), "PASS");
  const claimsEarly = `rm -f claim; mkdir state/x; : > claim; ${REPLACE_A}`;
  assertFails(await s.explore({ operation: claimsEarly, check }, RERUN), "checker");
});

scratchTest("rerun finds what a file outside shows only while the operation runs", async (s) => {
  s.write(PAIR);
  const define = {
    operation: `mkdir state/x; : > busy; ${REPLACE_A}; rm busy`,
    check: `${A_IS_WHOLE}; test ! -e busy`,
  };
  assertVerdict(await s.explore(define), "PASS");
  assertFails(await s.explore(define, RERUN), "checker");
});

scratchTest("rerun refuses an operation that fails, or stops short, the next time", async (s) => {
  s.write(PAIR);
  assertVerdict(await s.explore({ operation: `mkdir once; ${REPLACE_A}` }, RERUN), "UNKNOWN", "baseline_run_failed");
  const operation = `${COUNT_RUNS}; ${REPLACE_A}; test $run -gt 2 || { mkdir state/x; rmdir state/x; }`;
  assertVerdict(await s.explore({ operation }, RERUN), "UNKNOWN", "kill_did_not_land");
});

scratchTest("rerun's timeline says what the call at the kill would have done", async (s) => {
  s.write(PAIR);
  const operation = "rm state/a; mkdir state/b 2> /dev/null || :; echo new > state/a";
  const [ofJournal, ofKills] = [await s.explore({ operation }), await s.explore({ operation }, RERUN)];
  assert.equal(ofKills.earliest.timeline[1].effect, "fails");
  assert.deepEqual(ofKills.earliest.timeline, ofJournal.earliest.timeline);
});

scratchTest("a replay of a rerun case reports the whole window", async (s) => {
  s.write(PAIR);
  const found = await s.explore({ operation: ": > state/a; echo 1 > state/t; echo new >> state/a" }, RERUN);
  const { earliest } = await replay(found.case, { work: s.work });
  assert.deepEqual([earliest.crash_point, earliest.last_crash_point], [2, 5]);
});
