// Breaks the recorder on purpose: whatever it misses must end in a refusal that names the path.
import assert from "node:assert/strict";
import { parseDefine } from "../../../engine/define/define.ts";
import { baselinePoint, journalOf, worldAt } from "../../../engine/journal/journal.ts";
import { reconcile } from "../../../engine/record/reconcile.ts";
import { withWorkspace } from "../../../engine/workspace/workspace.ts";
import { assertVerdict, finished, ROOT, scratchTest } from "../../support/scratch.ts";
import { MODES } from "./toy.ts";

function assertRefuses(report, path) {
  assertVerdict(report, "UNKNOWN", "state_changed_unaccounted");
  assert.ok(report.message.includes(`/project/${path}"`), report.message);
  assert.equal(report.oracle_verified, false);
}

/** For each call of the operation below: what is dropped from it, and what reconciliation then says. */
const DROPPED_EFFECTS = [
  { op: "write", name: "written", type: "write", says: "holds other bytes" },
  { op: "truncate", name: "cut", type: "resize", says: "holds other bytes" },
  { op: "unlink", name: "removed", type: "name", says: "is gone" },
  { op: "symlink", name: "link", type: "name", says: "appeared" },
  { op: "mkdir", name: "directory", type: "name", says: "appeared" },
  { op: "metadata", name: "private", type: "attributes", says: "has another mode or time" },
];

scratchTest("reconcile names the path whose effect a journal lacks", async (s) => {
  s.write({ "state/written": "old\n", "state/cut": "old\n", "state/removed": "old\n", "state/private": "old\n" });
  const script = "cd state; echo new 1<> written; truncate -s 1 cut; rm removed; ln -s cut link; mkdir directory; " +
    "sync private; chmod 600 private";
  const define = parseDefine({ state: s.state, cwd: s.dir, operation: ["sh", "-ec", script] });
  const options = { work: s.work };
  await withWorkspace(define, options, { warn() {} }, async (workspace) => {
    const whole = await workspace.operation.recordFirst(), onDisk = (await workspace.state.read(whole.final)).tree;
    const replayed = (steps) => {
      const journal = journalOf(whole, steps);
      return { ...whole, ...journal, final: worldAt(journal, baselinePoint(journal)) };
    };
    reconcile(replayed(whole.steps), onDisk);
    for (const { op, name, type, says } of DROPPED_EFFECTS) {
      const steps = whole.steps.map((step) =>
        (step.op ?? step.kind) === op
          ? { ...step, effects: step.effects.filter((effect) => effect.type !== type) }
          : step
      );
      assert.throws(() => reconcile(replayed(steps), onDisk), (refusal) => {
        assert.equal(refusal.reason, "state_changed_unaccounted");
        assert.ok(refusal.message.includes(`/state/${name}" ${says}`), refusal.message);
        return true;
      });
    }
  });
});

/** The wrappers that a shim is built without, an operation that needs them, and the path to be named. */
const DROPPED_WRAPPERS = [
  ["write", "echo new > state/a", "state/a"],
  ["write", "echo ne 1<> state/a; : > state/tmp; mv state/tmp state/a", "state/a"],
  ["ftruncate*", "truncate -s 0 state/a; echo new >> state/a", "state/a"],
  ["rename*", "echo new > state/tmp; mv state/tmp state/a", "state/a"],
  ["rename*", "echo new >> state/a; mv state/a state/b; mv state/b state/a", "state"],
  ["unlink*", "echo new > state/tmp; rm state/a; mv state/tmp state/a", "state/a"],
  ["mkdir*", "echo new >> state/a; mkdir state/directory", "state/directory"],
];

for (const [dropped, rows] of Map.groupBy(DROPPED_WRAPPERS, ([name]) => name)) {
  scratchTest(
    `a shim without ${dropped} gets a refusal under wrappers, and changes nothing under syscalls`,
    async (s) => {
      s.write({ "state/a": "old\n", "hidden.map": `{ local: ${dropped}; };` });
      await s.sh(`cc -shared -fPIC -pthread '${ROOT}'/shim/*.c -ldl -Wl,--version-script=hidden.map -o broken.so`);
      const shim = s.path("broken.so");
      for (const [, operation, path] of rows) {
        assertRefuses(await s.explore({ operation }, { shim, observe: "wrappers", allowUnverified: true }), path);
        const [broken, whole] = [await s.explore({ operation }, { shim }), await s.explore({ operation })];
        assert.notEqual(whole.verdict, "UNKNOWN");
        assert.deepEqual([broken.verdict, broken.crash_points], [whole.verdict, whole.crash_points]);
      }
    },
  );
}

/** What a process that Sideeye did not start does in mid-run, what the operation does next, and the path to be named. */
const INTRUSIONS = [
  ["echo intruder > state/new", "true", "state/new"],
  ["echo OLD 1<> state/a", "true", "state/a"],
  ["rm state/a", "true", "state/a"],
  ["chmod 600 state/a", "true", "state/a"],
  ["echo longer >> state/a", "echo new > state/a", "state/a"],
  ["echo OLD 1<> state/a; touch -d 2001-01-01 state/a", "mv state/log state/a", "state/a"],
  ["echo intruder > state/new", "rm state/new", "state/new"],
];

for (const [intrusion, afterwards, path] of INTRUSIONS) {
  scratchTest(`an outside "${intrusion}" before "${afterwards}" gets a refusal`, async (s) => {
    await s.sh("mkfifo asked done");
    const operation = `echo second >> state/log; echo > asked; read reply < done; ${afterwards}`;
    for (const [observe, inPlace] of [...MODES.map((mode) => [mode, true]), ["syscalls", false]]) {
      await s.sh("rm -rf state; mkdir state; echo old > state/a; echo first > state/log");
      const intruder = s.spawn(["timeout", "60", "sh", "-ec", `read request < asked; ${intrusion}; echo > done`]);
      const report = await s.explore({ operation }, { observe, inPlace, timeout: 30, allowUnverified: true });
      assert.equal((await finished(intruder)).code, 0);
      assertRefuses(report, path);
    }
  });
}

scratchTest("a time that moves on its own is no refusal under the kernel gate", async (s) => {
  s.write({ "state/a": "old\n" });
  await s.sh("mkfifo asked done");
  const toucher = s.spawn([
    "timeout",
    "60",
    "sh",
    "-ec",
    "read request < asked; touch -d 2001-01-01 state/a; echo > done",
  ]);
  const report = await s.explore({ operation: "echo > asked; read reply < done; echo new >> state/a" });
  assert.equal((await finished(toucher)).code, 0);
  assertVerdict(report, "PASS");
});
