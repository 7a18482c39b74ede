import assert from "node:assert/strict";
import {
  CHECK,
  cutPower,
  explore,
  fillState,
  hang,
  listing,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
} from "../../support/safety.ts";
import { assertVerdict } from "../../support/scratch.ts";

const PRECIOUS = {
  "../precious/a.txt": "mine\n",
  "../precious/deep/inner": "mine\n",
  "../precious/state/a.txt": "mine\n",
};
const BOTH = ["state", "../precious"];

const MISCHIEF = {
  "deletes the state": "rm -rf state",
  "replaces the state with a file": "rm -rf state; echo file > state",
  "swaps the state for a symlink": "rm -rf state; ln -s ../precious state",
  "swaps a subdirectory for a symlink": "rm -rf state/sub; ln -s ../../precious state/sub",
  "swaps a file for a symlink": "ln -sf ../../precious/a.txt state/twin",
  "swaps a file for a hard link": "ln -f ../precious/a.txt state/twin",
  "turns files into directories and back": "rm -rf state/twin state/sub; mkdir state/twin; echo file > state/sub",
  "changes only attributes":
    "chmod -R go= state; touch -h state/* state/sub/*; meddle set-xattr state/twin user.x y || :",
  "joins and parts hard links": "cp -p state/twin twin; mv twin state/twin; ln -f state/sparse state/nothing",
  "moves a subdirectory out and links to it": "rm -rf out; mv state/sub out; ln -s ../out state/sub",
};

for (const [what, mischief] of Object.entries(MISCHIEF)) {
  for (const role of ["setup", "operation", "check"]) {
    safetyTest(`nothing is lost when the ${role} ${what}`, async (s) => {
      await fillState(s);
      s.write(PRECIOUS);
      // Only Sideeye could write through the symlink: the commands keep away from it.
      const define = {
        setup: { setup: mischief, operation: `[ -L state ] || ${UNSAFE_SAVE}`, check: CHECK },
        operation: { operation: `${UNSAFE_SAVE}; ${mischief}`, check: "! grep -qs probe state/a.txt" },
        check: { operation: UNSAFE_SAVE, check: `${CHECK} || failed=1; ${mischief}; exit \${failed-0}` },
      }[role];
      const report = await unharmed(s, () => explore(s, define), BOTH);
      assert.notEqual(report.setup_error_reason, "internal", report.message);
      assert.notEqual(report.unknown_reason, "state_rewrite_failed", report.message);
      if (role === "check") assertVerdict(report, "FAIL");
    });
  }
}

for (const role of ["setup", "operation", "check"]) {
  safetyTest(
    `when the ${role} swaps the state's parent for a symlink, the backup waits until it is gone`,
    async (s) => {
      await s.sh("mkdir parent; mv state parent");
      s.write(PRECIOUS);
      const state = `${s.dir}/parent/state`, sound = { state, operation: "cd parent; " + SAFE_SAVE };
      const swap = "mv parent aside; ln -s ../precious parent", precious = await listing(s, ["../precious"]);
      await unharmed(s, async () => {
        const report = await explore(s, { ...sound, [role]: `echo half > parent/state/a.txt; ${swap}` });
        assertVerdict(report, "UNKNOWN", "state_rewrite_failed");
        assert.match(report.message, /backup is safe.*leads through a symlink/);
        assertVerdict(await explore(s, sound), "UNKNOWN", "state_rewrite_failed");
        assert.deepEqual(await listing(s, ["../precious"]), precious);
        await s.sh("rm parent; mv aside parent");
        assertVerdict(await explore(s, sound), "PASS");
      }, ["parent/state", "../precious"]);
    },
  );
}

safetyTest("a state whose parent was deleted comes back", async (s) => {
  await s.sh("mkdir parent; mv state parent");
  const define = { state: `${s.dir}/parent/state`, operation: "rm -r parent; false" };
  assertVerdict(await unharmed(s, () => explore(s, define), ["parent/state"]), "UNKNOWN", "recording_run_failed");
});

safetyTest("a setup that leaves a symlink in the state's place is refused before the operation runs", async (s) => {
  s.write(PRECIOUS);
  const define = { setup: MISCHIEF["swaps the state for a symlink"], operation: UNSAFE_SAVE };
  assertVerdict(await unharmed(s, () => explore(s, define), BOTH), "SETUP_ERROR", "define_invalid");
});

safetyTest("the run after a power cut does not follow a symlink that was left in the state's place", async (s) => {
  s.write(PRECIOUS);
  const report = await unharmed(s, async () => {
    await cutPower(
      s,
      await startUntilHung(s, { operation: `${MISCHIEF["swaps the state for a symlink"]}; ${hang(s)}` }),
    );
    return await explore(s, { operation: UNSAFE_SAVE });
  }, BOTH);
  assertVerdict(report, "SETUP_ERROR", "environment");
  assert.match(report.message, /left a symlink/);
  assertVerdict(await explore(s, { operation: SAFE_SAVE }), "PASS");
});

safetyTest("directories nested deeper than any stack are removed", async (s) => {
  const report = await unharmed(s, () => explore(s, { setup: "meddle nest state 12000", operation: SAFE_SAVE }));
  assertVerdict(report, "UNKNOWN", "state_tree_too_large");
});
