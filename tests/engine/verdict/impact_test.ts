import assert from "node:assert/strict";
import { replay } from "../../../mod.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const GIT = "git -c user.name=t -c user.email=t@example.invalid";
const COMMIT = `git add -A; ${GIT} commit -qm 1`, EDIT = "cat f; echo new > f", needs = ["git"];

/** Setup and the operation both run in the state, where f holds "old". */
const CASES = {
  disposable: [
    ["a tagged cache, read or not", "mkdir c; mv f c; : > c/CACHEDIR.TAG", `cd c; ${EDIT}`],
    ["a known cache folder", "mkdir __pycache__; mv f __pycache__", `cd __pycache__; ${EDIT}`],
    ["an unread pid file", "mv f app.pid", "echo 2 > app.pid"],
    ["a pid file that is opened for reading too", "mv f app.pid", "exec 3<> app.pid; : > app.pid; echo 2 >&3"],
    [
      "an ignored list of dependencies",
      "git init -q; echo 'f.*' > .gitignore; mv f f.d",
      "cat f.d; echo new > f.d; : > f.o",
    ],
    ["an unread, ignored file", "git init -q; echo f > .gitignore", "echo new > f"],
    ["a file in .git that is only read back", "git init -q; mv f .git", "cd .git; echo new > f; cat f"],
  ],
  recoverable: [
    ["a backup", ":", "cp f f.bak; echo new > f"],
    ["a staged new version", ":", "cat f; echo new > t; cp t f; rm t"],
    ["an append that is then rewritten safely", ":", "echo more >> f; sort f > t; mv t f"],
    ["a committed file", `git init -q; ${COMMIT}`, EDIT],
    ["a file in the index", "git init -q; git add f", EDIT],
    ["a whole intermediate version", ":", "sed -i s/old/mid/ f; sed -i s/mid/new/ f"],
  ],
  regenerable: [
    ["an unread output", ":", "echo new > f"],
    ["an unread file that is removed first", ":", "rm f; echo new > f"],
    ["an ignore rule for the whole state", "git init -q ..; echo state > ../.gitignore", "echo new > f"],
    ["a lock file that records something", "seq 200 > yarn.lock", "echo new > yarn.lock"],
  ],
  data_loss: [
    ["a file that is read and rewritten", ":", EDIT],
    ["an ignored one", "git init -q; echo f > .gitignore", EDIT],
    ["changes that are not committed", `git init -q; ${COMMIT}; echo mine >> f`, EDIT],
    ["changes that are committed only afterwards", "git init -q", `${EDIT}; ${COMMIT}`],
    ["a log that is rewritten", "mv f app.log", "cat app.log; printf 'old\\nmore' > app.log"],
  ],
};

for (const [impact, cases] of Object.entries(CASES)) {
  for (const [what, setup, operation] of cases) {
    scratchTest(`${what} is ${impact}`, async (s) => {
      s.write({ "state/f": "old\n" });
      const define = { setup: `cd state; ${setup}`, operation: `cd state; ${operation}` };
      const report = await s.explore(define), ofData = await s.explore({ ...define, judge: "data" });
      assert.deepEqual([report.earliest.impact, report.windows[0].impact, report.worst], [impact, impact, undefined]);
      const isNote = impact === "disposable" || what.includes("intermediate");
      assertVerdict(ofData, isNote ? "PASS" : "FAIL");
      if (isNote) assert.match(ofData.warnings[0], /^Disposable|whole intermediate version/);
    }, { needs });
  }
}

scratchTest("a file that the check accepts damaged is recoverable, and judge = check lets it pass", async (s) => {
  s.write({ "state/f": "old\n", "state/data": "good\n" });
  const define = { operation: `cd state; ${EDIT}`, check: "grep -q good state/data" };
  assert.equal((await s.explore(define)).earliest.impact, "recoverable");
  assertVerdict(await s.explore({ ...define, judge: "check" }), "PASS");
});

scratchTest("a claim about a cache is never disposable", async (s) => {
  s.write({ "state/.cache/f": "old\n" });
  const operation = "cd state/.cache; cat f; echo Saved; echo new > t; mv t f";
  const { earliest } = await s.explore({ operation, marker: "Saved", judge: "data" });
  assert.deepEqual([earliest.violation, earliest.impact], ["not_durable", "data_loss"]);
});

for (const options of [{}, { strategy: "rerun" }, { powerLoss: "ext4" }]) {
  scratchTest(
    `a worse failure than the earliest is shown and saved too, with ${JSON.stringify(options)}`,
    async (s) => {
      s.write({ "state/out": "old output\n", "state/f": "old\n" });
      const { earliest, worst } = await s.explore({ operation: `cd state; echo 2 > out; sync; ${EDIT}` }, options);
      assert.deepEqual([earliest.subject, earliest.impact, worst.subject, worst.impact], [
        "out",
        "regenerable",
        "f",
        "data_loss",
      ]);
      assertVerdict(await replay(worst.case, { work: s.work }), "FAIL");
    },
  );
}

scratchTest("a window is cut where its last copy goes", async (s) => {
  s.write({ "state/f": "old\n" });
  const { windows, worst } = await s.explore({ operation: "cd state; cp f bak; : > f; rm bak; echo new >> f" });
  assert.deepEqual(windows.map(({ impact }) => impact), ["recoverable", "data_loss"]);
  assert.equal(worst.after.op, "unlink");
});

scratchTest("old bytes that are still there make up for no acknowledged ones, and are not called a copy", async (s) => {
  s.write({ "state/f": "old\n" });
  const spoil = "printf XX | dd of=f bs=1 seek=4 conv=notrunc", finish = "echo new > t; mv t f";
  const operation = `cd state; cat f; echo more >> f; echo ACK; ${spoil}; ${finish}; echo ACK`;
  const { earliest, worst = earliest } = await s.explore({ operation, marker: "ACK" });
  assert.equal(worst.impact, "data_loss");
  const mixed = await s.explore({ operation: `cd state; cp f f.bak; echo more >> f; rm f.bak; ${finish}` });
  assert.match(mixed.earliest.impact_reason, /^each of these worlds keeps/);
});
