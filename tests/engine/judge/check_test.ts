import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { A_IS_WHOLE, assertFails, PAIR, PAIR_AGREES, replace, REPLACE_A, REPLACE_BOTH, windowsOf } from "./support.ts";

const linesOf = (text) => text.trimEnd().split("\n");

scratchTest("a check finds files that are each whole but out of step", async (s) => {
  s.write(PAIR);
  assertVerdict(await s.explore({ operation: REPLACE_BOTH }), "PASS");
  const report = await s.explore({ operation: REPLACE_BOTH, check: PAIR_AGREES });
  assertFails(report, "checker");
  assert.equal(report.earliest.invariant, "the checker (L2)");
  assert.equal(report.checker_earliest.case, report.case);
});

scratchTest("a check that dies of a signal has failed", async (s) => {
  s.write(PAIR);
  const report = await s.explore({ operation: REPLACE_BOTH, check: `${A_IS_WHOLE}; cmp state/[ab] || kill -ABRT $$` });
  assertFails(report, "checker");
  assert.match(report.earliest.observed, /SIGABRT/);
});

scratchTest(
  "the check first meets the probe in every file and no symlink's target, then the clean state",
  async (s) => {
    s.write({ "state/a": "old\n", "state/d/b": "deep\n" });
    const check =
      `cd "$SIDEEYE_STATE_DIR"; echo $(cat a d/b) $(test -L l && ! test -e l && echo dangles) >> ../seen; ` +
      "grep -qxE 'old|new' a";
    assertVerdict(await s.explore({ setup: "ln -s a state/l", operation: REPLACE_A, check }), "PASS");
    assert.deepEqual(linesOf(s.read("seen")).slice(0, 2), [
      "sideeye-corruption-probe sideeye-corruption-probe dangles",
      "old deep",
    ]);
  },
);

scratchTest("a check that passes on a corrupted state is refused", async (s) => {
  s.write(PAIR);
  const report = await s.explore({ operation: REPLACE_BOTH, check: "cmp state/a state/b" });
  assertVerdict(report, "UNKNOWN", "checker_not_falsified");
  assert.equal(report.checks, 1);
});

for (const status of [126, 127]) {
  scratchTest(`a check's status ${status} proves neither that it can fail nor that it can pass`, async (s) => {
    s.write(PAIR);
    const explore = (check) => s.explore({ operation: REPLACE_A, check });
    assertVerdict(await explore(`${A_IS_WHOLE} || exit ${status}`), "UNKNOWN", "checker_not_falsified");
    assertVerdict(await explore(`${A_IS_WHOLE}; exit ${status}`), "UNKNOWN", "checker_rejects_initial_state");
  });
}

scratchTest("a check must accept the old state and the new", async (s) => {
  s.write(PAIR);
  const explore = (check) => s.explore({ operation: "echo new > state/a", check });
  assertVerdict(await explore("grep -q new state/a"), "UNKNOWN", "checker_rejects_initial_state");
  assertVerdict(await explore("grep -q old state/a"), "UNKNOWN", "baseline_violates_invariant");
});

for (const [name, files] of [["is empty", {}], ["holds nothing that the check reads", { "state/.keep": "" }]]) {
  scratchTest(`where the starting state ${name}, the final one is corrupted`, async (s) => {
    s.write(files);
    const check = "test ! -e state/a || grep -qx new state/a";
    assertVerdict(await s.explore({ operation: REPLACE_A, check }), "PASS");
    assertFails(await s.explore({ operation: "echo new > state/a", check }), "checker");
    assertVerdict(await s.explore({ operation: REPLACE_A, check: "true" }), "UNKNOWN", "checker_not_falsified");
  });
}

scratchTest("a state that never holds a file cannot prove a check", async (s) => {
  assertVerdict(await s.explore({ operation: "mkdir state/d", check: "false" }), "UNKNOWN", "checker_not_falsified");
});

scratchTest("the config and the commands' scripts are spared inside the state", async (s) => {
  s.write({
    "state/a": "old\n",
    "state/save": "#!/bin/sh\necho new > t; mv t a\n",
    "state/verify": "#!/bin/sh\ngrep -q world sideeye.toml && grep -q mv save || exit 0\ngrep -qxE 'old|new' a\n",
    "state/sideeye.toml": '[world]\nstate = "."\n[define]\ncwd = "."\noperation = "./save"\ncheck = "./verify"\n',
  });
  assertVerdict(await s.report(["explore", "--config", "state/sideeye.toml"]), "PASS");
});

// Corrupted, such a script ends with status 1, which would pass for proof.
for (
  const check of [
    ["sed", "-f", "state/tools/check.sed"],
    "sed -f state/tools/check.sed",
    'cd "$SIDEEYE_STATE_DIR/tools" && env A=b sed -f check.sed',
    "sed -f state/linked/check.sed",
  ]
) {
  scratchTest(`a check that reads nothing is not proved by the damage to its own script: ${check}`, async (s) => {
    s.write({ ...PAIR, "state/tools/check.sed": "p\n" });
    const setup = "ln -s tools state/hop; ln -s hop state/linked";
    assertVerdict(await s.explore({ setup, operation: REPLACE_A, check }), "UNKNOWN", "checker_not_falsified");
  });
}

scratchTest("what a check's script loads from beside it is spared too", async (s) => {
  s.write({
    ...PAIR,
    "state/check.sh": ". state/library.sh; verify",
    "state/library.sh": `verify() { ${A_IS_WHOLE}; }`,
  });
  assertVerdict(await s.explore({ operation: REPLACE_A, check: "sh state/check.sh" }), "PASS");
});

scratchTest("a script that the operation changes is data, though the check runs it", async (s) => {
  s.write({ "state/a.sed": "p\n" });
  const operation = replace("a.sed", "d");
  assertVerdict(await s.explore({ operation, check: ["sed", "-f", "state/a.sed"] }), "PASS");
});

scratchTest("equal worlds are checked once, and checks counts every execution", async (s) => {
  s.write(PAIR);
  const operation = `for i in 1 2 3; do mkdir state/x; rmdir state/x; done; ${replace("a", "old")}; ${REPLACE_A}`;
  const report = await s.explore({ operation, check: `echo $(ls state; cat state/*) >> seen; ${A_IS_WHOLE}` });
  assertVerdict(report, "PASS");
  const seen = linesOf(s.read("seen"));
  // The probe, the start, with x, t empty, t old, t new, and the end.
  assert.deepEqual([seen.length, new Set(seen).size, report.checks], [7, 7, 7]);
  assert.equal(report.explored, report.crash_points + 1);
});

for (
  const [name, spoil, mend, isSound] of [
    ["mode", "chmod 600 state/a", "chmod 644 state/a", 'test "$(stat -c %a state/a)" = 644'],
    ["links", "ln -f state/a state/b", replace("b", "old"), "test ! state/a -ef state/b"],
  ]
) {
  scratchTest(`worlds that differ only in their ${name} are both checked`, async (s) => {
    s.write(PAIR);
    const check = `${A_IS_WHOLE}; test "$(ls state | xargs)" != "a b" || ${isSound}`;
    assertFails(await s.explore({ operation: `${spoil}; mkdir state/x; rmdir state/x; ${mend}`, check }), "checker");
  });
}

for (const [size, bystanders] of [["small", 0], ["large", 60]]) {
  scratchTest(`in a ${size} state, what a check does never reaches the next world`, async (s) => {
    s.write({ ...PAIR, ...Object.fromEntries(Array.from({ length: bystanders }, (_, n) => [`state/d/${n}`, "x"])) });
    const check = `${A_IS_WHOLE}; grep -qx old state/b; test ! -e state/litter; ` +
      "touch -r state/b stamp; echo bad > state/b; touch -r stamp state/b; : > state/litter; rm state/a";
    assertVerdict(await s.explore({ operation: REPLACE_A, check }), "PASS");
  });
}

scratchTest("what a check does through one hard link is undone though the next world drops that link", async (s) => {
  s.write({ "state/a": "old\n", "state/large": "x".repeat(300_000) });
  const check = `${A_IS_WHOLE}; test "$(stat -c %a state/a)" = 644; test ! -e state/b || chmod 600 state/b`;
  assertVerdict(
    await s.explore({ setup: "ln state/a state/b", operation: "mkdir state/x; rm state/b", check }),
    "PASS",
  );
});

scratchTest("checker_earliest is the check's own first failure, with a case of its own", async (s) => {
  s.write({ ...PAIR, "state/c": "old\n" });
  const report = await s.explore({ operation: `echo new > state/c; ${REPLACE_BOTH}`, check: PAIR_AGREES });
  assertFails(report, "hybrid", "c");
  const { crash_point, invariant, reproduced, case: saved } = report.checker_earliest;
  assert.deepEqual([invariant, reproduced], ["the checker (L2)", { kills: 1, attempts: 1 }]);
  assert.match(windowsOf(report)[1], new RegExp(`^${crash_point}-\\d+ checker$`));
  assert.notEqual(saved, report.case);
  assert.equal(JSON.parse(s.read(saved)).k, crash_point);
});

scratchTest(
  "a world that breaks L0 and the check is named for both; one that the check accepts still fails",
  async (s) => {
    s.write(PAIR);
    const both = await s.explore({ operation: "echo new > state/a", check: A_IS_WHOLE });
    assert.deepEqual([both.earliest.invariant, both.violations], ["built-in atomicity, and the checker", 1]);
    const alone = await s.explore({ operation: "echo new > state/b", check: A_IS_WHOLE });
    assertFails(alone, "hybrid", "b");
    assert.equal(alone.checker_earliest, undefined);
  },
);

scratchTest("a PASS with a check lists what the operation changed outside the state", async (s) => {
  s.write(PAIR);
  const report = await s.explore({ operation: `echo new > index; ${REPLACE_A}`, check: A_IS_WHOLE });
  assertVerdict(report, "PASS");
  assert.match(report.not_tested.find((limit) => limit.includes(s.path("index"))), /larger state.*--strategy rerun/);
});

scratchTest("rerun finds a stale lock, whether the next run gives up or waits", async (s) => {
  s.write(PAIR);
  const invariant = ["rerun"], work = `${REPLACE_A}; rmdir state/lock`;
  const report = await s.explore({ invariant, operation: `mkdir state/lock; ${work}` });
  assertFails(report, "stuck");
  assert.deepEqual([report.earliest.invariant, report.earliest.crash_point], ["rerun", 2]);
  const operation = "mkdir state/lock || exec sleep 600; rmdir state/lock";
  assertFails(await s.explore({ invariant, operation }, { timeout: 3 }), "stuck");
});

scratchTest("rerun accepts the status of a clean first run and of a clean second one", async (s) => {
  const operation = `test ! -e state/a || exit 4; ${REPLACE_A}; mkdir -p state/x`;
  assertVerdict(await s.explore({ invariant: ["rerun"], operation }), "PASS");
});

scratchTest("rerun starts from the crashed world, not from what the check repaired", async (s) => {
  s.write(PAIR);
  const define = { invariant: ["rerun"], operation: "mkdir state/lock; rmdir state/lock" };
  assertFails(await s.explore({ ...define, check: `${A_IS_WHOLE}; rm -rf state/lock` }), "stuck");
});
