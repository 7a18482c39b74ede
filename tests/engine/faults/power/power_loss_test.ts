import assert from "node:assert/strict";
import { LIMITS } from "../../../../engine/support/limits.ts";
import { reportSchema } from "../../../../engine/report/schema.ts";
import { evidence, replay } from "../../../../mod.ts";
import { assertVerdict, ROOT, scratchTest } from "../../../support/scratch.ts";
import { defineOfSteps, fixOf } from "./support.ts";

const UNSYNCED = "create:t write:new rename:t:f";

const explore = async (s, steps, powerLoss, define, options) =>
  await s.explore(await defineOfSteps(s, steps, define), { powerLoss, ...options });

/** Interruptible, model, the fix that is named, and the steps with that fix made. */
const FIXES = [
  [UNSYNCED, "posix", ["fsync state/t after call 2, before the rename"], "create:t write:new fsync rename:t:f"],
  [
    "create:t write:ne write:w range rename:t:f ack",
    "posix",
    [
      "fsync state/t after call 3, before the rename",
      "fsync the directory state after call 4, before success is claimed",
    ],
    "create:t write:ne write:w fsync rename:t:f fsync:. ack",
  ],
  [
    "mkdir:d create:d/t write:new fsync fsync:d ack",
    "posix",
    ["fsync the directory state after call 1, before success is claimed"],
    "mkdir:d fsync:. create:d/t write:new fsync fsync:d ack",
  ],
  [
    "create:t write:new fsync:. ack",
    "ext4",
    ["fsync state/t after call 2, before success is claimed"],
    "create:t write:new fsync fsync:. ack",
  ],
  [
    "create:../t write:new rename:../t:f",
    "posix",
    ["fsync t once it is written, before the rename"],
    "create:../t write:new fsync rename:../t:f",
  ],
  [
    "create:../t resize:3 write:new rename:../t:f",
    "posix",
    ["fsync t once it is written, before the rename"],
    "create:../t resize:3 write:new fsync rename:../t:f",
  ],
  [
    "create:t write:new rename:t:../t rename:../t:f",
    "posix",
    ["fsync t once it is written, before the rename"],
    "create:t write:new fsync rename:t:../t rename:../t:f",
  ],
  ["mkdir:../n create:../n/t write:new rename:../n:n rename:n/t:f", "posix", [
    "fsync n/t once it is written, before the rename at call 2",
  ], "mkdir:../n create:../n/t write:new fsync rename:../n:n rename:n/t:f"],
  [
    "unnamed write:new name:t rename:t:f",
    "posix",
    ["fsync the unnamed file that becomes state/t once it is written, before the rename at call 3"],
    "unnamed write:new fsync name:t rename:t:f",
  ],
];

for (const [steps, model, fix, fixedSteps] of FIXES) {
  scratchTest(`under ${model}, ${steps} fails, and passes once the named fix is made`, async (s) => {
    const report = await explore(s, steps, model);
    assertVerdict(report, "FAIL");
    assert.deepEqual([fixOf(report), report.earliest.missing_sync_proved], [fix, true]);
    assert.deepEqual(reportSchema.parse(report), report);
    assert.equal(s.read("state/f"), "old");
    assertVerdict(await explore(s, fixedSteps, model), "PASS");
  });
}

scratchTest("O_DSYNC and syncfs pin what they cover, and are no crash points", async (s) => {
  for (const steps of ["create-dsync:t write:new rename:t:f", "create:t write:new syncfs rename:t:f"]) {
    const report = await explore(s, steps, "posix");
    assertVerdict(report, "PASS");
    assert.equal(report.crash_points, 3);
  }
  assertVerdict(await explore(s, "create:t write:new fsync rename:t:f syncfs ack", "posix"), "PASS");
  assertVerdict(await explore(s, "create:t write:new fsync rename:t:f ack syncfs", "posix"), "FAIL");
});

scratchTest("msync pins a mapped file's size, under each gate and outside the state", async (s) => {
  for (const [name, observe] of [["t", "syscalls"], ["t", "wrappers"], ["../t", "syscalls"]]) {
    const verdictWith = async (sync) =>
      (await explore(s, `create:${name} resize:3 store:${name}:new ${sync}rename:${name}:f`, "posix", {}, {
        observe,
        allowUnverified: true,
      })).verdict;
    assert.deepEqual([await verdictWith(""), await verdictWith("msync ")], ["FAIL", "PASS"], `${name}, ${observe}`);
  }
});

scratchTest("an acked commit that can be lost is found", async (s) => {
  await s.sh("sqlite3 state/db 'PRAGMA journal_mode=WAL; CREATE TABLE t(n)'");
  const insert = "INSERT INTO t VALUES (1)";
  const at = (level) =>
    s.explore({
      operation: ["sqlite3", "state/db", `PRAGMA synchronous=${level}`, insert, ".shell echo ACK"],
      marker: "ACK",
    }, { powerLoss: "ext4" });
  assertVerdict(await at("NORMAL"), "FAIL");
  assertVerdict(await at("FULL"), "PASS");
  await s.sh("sqlite3 state/db 'PRAGMA journal_mode=DELETE'");
  assert.match(
    (await s.explore({ operation: ["sqlite3", "state/db", insert, insert] })).earliest.advice,
    /one transaction/,
  );
}, { needs: ["sqlite3"] });

scratchTest("the loss is shrunk to what matters, however much else was unsynced", async (s) => {
  const noise = Array.from({ length: 10 }, (_, n) => `create:n${n} fill:x:2000`).join(" ");
  const { earliest } = await explore(s, `${noise} create:t fill:y:3000000 rename:t:f ${noise}`, "posix");
  assert.deepEqual(earliest.lost.map(({ number, part }) => [number, part]), [[22, "size"]]);
  assert.deepEqual([earliest.crash_point, earliest.after.op], [24, "rename"]);
  assert.deepEqual(earliest.reproduced, { kills: 0, attempts: 1, rebuilds: 1 });
});

scratchTest("a tear, and a bug that a kill shows, are not put down to a sync", async (s) => {
  s.write({ "state/big": "o".repeat(8192) });
  const torn = (await explore(s, "open:big fill:n:8192", "ext4")).earliest;
  assert.deepEqual([torn.pattern, torn.missing_sync, torn.missing_sync_proved], ["torn write", [], false]);
  const killed = (await explore(s, "create:f write:new", "ext4")).earliest;
  assert.deepEqual([killed.pattern, killed.lost, killed.missing_sync], ["truncate then write", [], []]);
  const both = (await explore(s, `${UNSYNCED} create:big write:x`, "posix")).earliest;
  assert.equal(both.missing_sync_proved, false);
  assert.match(both.advice, /^fsync state\/t .* not enough: a plain kill at crash point 5/);
});

scratchTest("durable makes the exit an ack, and only under power loss", async (s) => {
  const steps = "create:t write:new fsync rename:t:f", durable = { invariant: ["durable"] };
  const report = await explore(s, steps, "ext4", durable);
  assert.deepEqual([report.earliest.invariant, report.earliest.before.op], ["durable", "(end)"]);
  assert.deepEqual(fixOf(report), ["fsync the directory state after call 4, before the exit"]);
  assertVerdict(await explore(s, `${steps} fsync:.`, "ext4", durable), "PASS");
  const killed = await explore(s, steps, undefined, durable);
  assertVerdict(killed, "PASS");
  assert.match(killed.not_tested.join("\n"), /"durable".*--power-loss/);
});

scratchTest(
  "a PASS names the model, the count and what is left out, and when it leans on the rename rule",
  async (s) => {
    const leaning = await explore(s, UNSYNCED, "ext4");
    assert.deepEqual([leaning.persistence_model, leaning.relies_on_rename_rule], ["ext4", true]);
    assert.match(leaning.warnings[0], /leans on ext4's rename rule/);
    assert.ok(leaning.persistence.includes(`${leaning.explored} states`));
    assert.match(leaning.not_tested.join("\n"), /ext4 model leaves out/);
    assert.doesNotMatch(leaning.not_tested.join("\n"), /power loss|torn writes/);
    const safe = await explore(s, "create:t write:new fsync rename:t:f", "ext4");
    assert.deepEqual([safe.relies_on_rename_rule, safe.warnings], [false, undefined]);
  },
);

scratchTest("a kill's PASS points to the flag only where a rename was not synced", async (s) => {
  const pointsToIt = async (steps) => /--power-loss/.test((await explore(s, steps)).not_tested.join());
  assert.ok(await pointsToIt(`${UNSYNCED} fsync:.`));
  assert.ok(await pointsToIt("create:t write:new fsync rename:t:f"));
  assert.ok(!await pointsToIt("create:t write:new fsync rename:t:f fsync:."));
});

scratchTest("a budget that runs out is never a PASS, and hides no failure that came first", async (s) => {
  const safe = "create:t fill:x:2000 fsync rename:t:f";
  assertVerdict(await explore(s, safe, "posix", {}, { maxStates: 5 }), "UNKNOWN", "budget_exhausted");
  for (const limit of ["atoms", "sampleSteps"]) {
    const real = LIMITS[limit];
    LIMITS[limit] = 5;
    const report = await explore(s, safe, "posix").finally(() => LIMITS[limit] = real);
    assertVerdict(report, "UNKNOWN", "budget_exhausted");
  }
  const early = await explore(s, `${UNSYNCED}${" create:u write:x".repeat(20)}`, "posix", {}, { maxStates: 30 });
  assertVerdict(early, "FAIL");
  assert.equal(early.earliest.missing_sync_proved, false);
  assert.match(early.warnings[0], /budget ran out/);
});

scratchTest("a check that fails with nothing lost is no finding, and --jobs changes no report", async (s) => {
  const rejectsNew = { check: "grep -q old state/f" };
  assertVerdict(await explore(s, UNSYNCED, "posix", rejectsNew), "UNKNOWN", "baseline_violates_invariant");
  const define = { check: "grep -qx -e old -e new state/f", scratch: ["f"] };
  const [one, two] = [
    await explore(s, UNSYNCED, "posix", define),
    await explore(s, UNSYNCED, "posix", define, { jobs: 2 }),
  ];
  const gist = (
    { explored, violations, windows, earliest },
  ) => [explored, violations, windows, earliest.paths, earliest.advice];
  assert.equal(one.earliest.invariant, "the checker (L2)");
  assert.deepEqual(gist(two), gist(one));
});

scratchTest("a case replays under its own model, leaves its crash state, and passes after the fix", async (s) => {
  const script = (sync) => s.write({ "op.sh": `cd state; printf new > t; ${sync} mv t f` });
  s.write({ "state/f": "old" });
  script("");
  const found = await s.explore({ operation: ["sh", "op.sh"] }, { powerLoss: "posix" }), work = s.work;
  const again = await replay(found.case, { work, leaveCrashState: true });
  assert.deepEqual([again.verdict, again.case, again.persistence_model], ["FAIL", found.case, "posix"]);
  assert.notEqual(s.read(`${again.crash_state}/f`), "new");
  assertVerdict(await replay(found.case, { work, powerLoss: "ext4" }), "PASS");
  script("sync t;");
  assertVerdict(await replay(found.case, { work, orExplore: true }), "PASS");
});

scratchTest("the stored sample of a power cut's case and evidence still opens and replays", async (s) => {
  s.write({ "case.json": s.read(`${ROOT}/tests/fixtures/case-v2/case.json`), "state/f": "old" });
  assert.deepEqual(evidence(s.path("case.json")), JSON.parse(s.read(`${ROOT}/tests/fixtures/case-v2/evidence.json`)));
  assert.deepEqual(fixOf(await replay(s.path("case.json"), { work: s.work })), [
    "fsync state/t after call 2, before the rename at call 4",
  ]);
  assert.match(
    (await s.sideeye(["evidence", "case.json"])).stdout,
    /^# After a power cut[^]*lost +call 2[^]*posix model/,
  );
});

scratchTest("run judges a real command, keeps what it did, and saves a define with the same fix", async (s) => {
  s.write({ "state/f": "old\n" });
  const run = (model, script) => s.report(["run", "--power-loss", model, "--", "sh", "-c", script]);
  const twice = await run("ext4", "sed -i s/old/mid/ state/f; sed -i s/mid/new/ state/f; echo x > state/fresh");
  assertVerdict(twice, "PASS");
  assert.equal(twice.relies_on_rename_rule, true);
  const report = await run("posix", "sed -i s/new/newer/ state/f");
  assert.match(fixOf(report).join(), /^fsync state\/sed\w+ after call 2, before the rename$/);
  assert.equal(s.read("state/f"), "newer\n");
  assert.match((await s.run(["sh", "-c", report.explore])).stdout, /^FAIL[^]*missing sync/);
});

scratchTest("--power-loss refuses real kills as its strategy", async (s) => {
  assertVerdict(await explore(s, UNSYNCED, "ext4", {}, { strategy: "rerun" }), "SETUP_ERROR", "define_invalid");
});
