import assert from "node:assert/strict";
import { evidence, replay } from "../../../mod.ts";
import { assertVerdict, exists, ROOT, scratchTest } from "../../support/scratch.ts";

const BROKEN = "#!/bin/sh\ncd state\necho new > tmp.$$\nrm a\nmv tmp.$$ a\n";
const FIXED = BROKEN.replace("rm a\n", "");

async function savedFailure(s, define = {}, options = {}) {
  s.write({ "state/a": "old\n", "state/b": "old\n", "op.sh": BROKEN });
  const report = await s.explore({ operation: [s.path("op.sh")], ...define }, options);
  assertVerdict(report, "FAIL");
  return report;
}

scratchTest("replay judges the saved point and the baseline, by path or by number", async (s) => {
  const found = await savedFailure(s);
  assert.equal(found.case, `${s.work}/cases/000001.json`);
  for (const reference of [found.case, 1, "000001"]) {
    const report = await replay(reference, { work: s.work });
    assertVerdict(report, "FAIL");
    assert.deepEqual([report.explored, report.violations, report.case, report.evidence], [
      2,
      1,
      found.case,
      found.evidence,
    ]);
    assert.deepEqual(report.earliest.reproduced, { kills: 1, attempts: 1 });
  }
  assert.equal(s.read("state/a"), "old\n");
});

scratchTest("the replay command works as printed, from any directory", async (s) => {
  const { replay: command } = await savedFailure(s);
  assert.equal((await s.run(["sh", "-c", command], { cwd: "/" })).code, 1);
});

scratchTest("replay follows its point when other calls are added before it", async (s) => {
  const found = await savedFailure(s);
  s.write({ "op.sh": BROKEN.replace("cd state\n", "cd state\nmkdir logs\n") });
  const report = await replay(found.case, { work: s.work });
  assert.equal(report.earliest.crash_point, found.earliest.crash_point + 1);
});

scratchTest("replay refuses a case whose calls have changed, and --or-explore proves the fix", async (s) => {
  const found = await savedFailure(s);
  s.write({ "op.sh": FIXED });
  const refused = await replay(found.case, { work: s.work });
  assertVerdict(refused, "UNKNOWN", "case_no_longer_applies");
  assert.match(refused.next_step, /--or-explore/);
  const explored = await replay(found.case, { work: s.work, orExplore: true });
  assertVerdict(explored, "PASS");
  assert.match(explored.warnings[0], /no longer applies/);
});

scratchTest("replay passes only if every world holds, and reports a failure elsewhere as such", async (s) => {
  s.write({ "state/a": "old\n", "state/b": "old\n", "op.sh": "#!/bin/sh\ncd state\n: >> b\necho new > t\nmv t a\n" });
  const check = "grep -qx -e old -e new state/a; test ! -e state/t || test -e allowed";
  const found = await s.explore({ operation: [s.path("op.sh")], check });
  assertVerdict(found, "FAIL");
  s.write({ allowed: "" });
  const passed = await replay(found.case, { work: s.work });
  assertVerdict(passed, "PASS");
  assert.equal(passed.explored, passed.crash_points + 1);
  s.write({ "op.sh": `${s.read("op.sh")}echo new > b\n` });
  const elsewhere = await replay(found.case, { work: s.work });
  assertVerdict(elsewhere, "FAIL");
  assert.deepEqual([elsewhere.earliest.subject, elsewhere.case], ["b", `${s.work}/cases/000002.json`]);
  assert.match(elsewhere.warnings[0], /elsewhere/);
});

scratchTest("--leave-crash-state copies the crashed state, and still restores the real one", async (s) => {
  const report = await replay((await savedFailure(s)).case, { work: s.work, leaveCrashState: true });
  const names = Array.from(Deno.readDirSync(report.crash_state), ({ name }) => name.replace(/\d+/, "N")).sort();
  assert.deepEqual(names, ["b", "tmp.N"]);
  assert.equal(s.read("state/a"), "old\n");
});

scratchTest("--save-case writes a case that replays in a moved checkout, and touches only that one", async (s) => {
  const operation = ["sh", s.path("op.sh")];
  const found = await savedFailure(s, { operation }, { saveCase: s.path("tests/cases/lost.json") });
  assert.equal(found.saved_case, s.path("tests/cases/lost.json"));
  assert.ok(!s.read("tests/cases/lost.json").includes(s.root));
  assert.deepEqual(evidence(found.saved_case).operation, ["sh", "./op.sh"]);
  Deno.renameSync(s.dir, `${s.root}/moved checkout`);
  const report = await replay(`${s.root}/moved checkout/tests/cases/lost.json`, { work: s.work });
  assertVerdict(report, "FAIL");
  assert.equal(report.state, `${s.root}/moved checkout/state`);
  assert.ok(!exists(s.dir));
});

scratchTest("--save-case overwrites nothing but an earlier case", async (s) => {
  s.write({ "notes.json": "{}", "state/a": "old" });
  assertVerdict(
    await s.explore({ operation: "echo new > state/a" }, { saveCase: s.path("notes.json") }),
    "SETUP_ERROR",
    "define_invalid",
  );
  assert.equal(s.read("notes.json"), "{}");
});

scratchTest("runs that share a work directory each get a case of their own", async (s) => {
  const names = ["p", "q", "r", "s"];
  s.write(Object.fromEntries(names.map((name) => [`${name}/${name}.txt`, "old"])));
  const reports = await Promise.all(
    names.map((name) =>
      s.report(["explore", "--state", name, "--operation", `cp /etc/passwd ${name}/${name}.txt`, "--work", s.work])
    ),
  );
  assert.deepEqual(reports.map((report) => evidence(report.case).subject), names.map((name) => `${name}.txt`));
});

const DAMAGE = [
  ["cut short", (text) => text.slice(0, 200), /not JSON/],
  ["another document", () => '{"schema": "sideeye/report"}', /"sideeye\/report" file, not a case/],
  ["null", () => "null", /not a Sideeye case/],
  ["from a later version", (text) => text.replace('"case_version": 1', '"case_version": 99'), /case_version 99/],
  ["without its operation", (text) => text.replace('"operation"', '"other"'), /"define.operation" is missing/],
  ["with a wrong value", (text) => text.replace(/"k": \d+/, '"k": "x"'), /"k" has the wrong value/],
];

for (const [name, damage, message] of DAMAGE) {
  scratchTest(`replay and evidence name the fault in a case that is ${name}`, async (s) => {
    s.write({ "case.json": damage(s.read((await savedFailure(s)).case)) });
    const report = await replay(s.path("case.json"), { work: s.work });
    assertVerdict(report, "SETUP_ERROR", "define_invalid");
    assert.match(report.message, message);
    assert.throws(() => evidence(s.path("case.json")), { message });
  });
}

scratchTest("evidence takes the evidence file of every version, and names what is wrong with one", async (s) => {
  for (const version of ["v1", "v2", "v3", "v4", "v5", "v5-second-crash"]) {
    const folder = `${ROOT}/tests/fixtures/case-${version}`;
    assert.deepEqual(evidence(`${folder}/evidence.json`), evidence(`${folder}/case.json`));
  }
  const found = await savedFailure(s), saved = JSON.parse(s.read(found.evidence));
  const { code, stdout } = await s.sideeye(["evidence", found.evidence]);
  assert.deepEqual([code, stdout], [0, (await s.sideeye(["evidence", found.case])).stdout]);
  for (
    const [change, message] of [[{ evidence_version: 99 }, /evidence_version 99/], [{ window: 1 }, /damaged: "window"/]]
  ) {
    s.write({ "evidence.json": JSON.stringify({ ...saved, ...change }) });
    assert.throws(() => evidence(s.path("evidence.json")), { message });
  }
  assert.match((await replay(found.evidence, { work: s.work })).message, /"sideeye\/evidence" file, not a case/);
});

scratchTest("a version 1 case still replays, and still gives its evidence", async (s) => {
  await s.sh(`cp -R '${ROOT}/tests/fixtures/case-v1/.' .`);
  const report = await replay(s.path("case.json"), { work: s.work });
  assertVerdict(report, "FAIL");
  assert.deepEqual([report.explored, report.earliest.subject, report.earliest.recovery.result], [2, "key", "pass"]);
  assert.deepEqual(JSON.parse(JSON.stringify(evidence(s.path("case.json")))), JSON.parse(s.read("evidence.json")));
});

scratchTest("a case with env has version 3, and replays with it in another checkout", async (s) => {
  s.write({ "state/a": "old\n" });
  const define = { env: { FILE: "{state}/a" }, operation: 'echo new > "$FILE"' };
  const found = await s.explore(define, { saveCase: s.path("case.json") });
  for (const path of [found.case, "case.json"]) {
    const saved = JSON.parse(s.read(path));
    assert.deepEqual([saved.case_version, saved.define.env], [3, define.env]);
  }
  assertVerdict(await replay(found.case, { work: s.work }), "FAIL");
  await s.sh("mkdir ../other; mv state case.json ../other");
  const report = await replay(`${s.root}/other/case.json`, { work: s.work });
  assertVerdict(report, "FAIL");
  assert.equal(report.state, `${s.root}/other/state`);
});

scratchTest("only env raises a case's version, and never that of its evidence", async (s) => {
  const versions = async (env, powerLoss) => {
    const found = await savedFailure(s, { env }, { powerLoss });
    return [JSON.parse(s.read(found.case)).case_version, JSON.parse(s.read(found.evidence)).evidence_version];
  };
  assert.deepEqual(await versions({}), [1, 1]);
  assert.deepEqual(await versions({}, "posix"), [2, 2]);
  assert.deepEqual(await versions({ A: "" }), [3, 1]);
  assert.deepEqual(await versions({ A: "" }, "posix"), [3, 2]);
});

scratchTest("--save-case warns of a variable that holds the state's absolute path", async (s) => {
  const { warnings } = await savedFailure(s, { env: { DATA: `${s.state}/a` } }, { saveCase: s.path("case.json") });
  assert.match(warnings.join("\n"), /DATA in env holds the state's absolute path/);
});

scratchTest("the stored sample of version 3 replays in its own home directory", async (s) => {
  await s.sh(`cp -R '${ROOT}/tests/fixtures/case-v3/.' .`);
  const report = await s.report(["replay", "case.json"]);
  assertVerdict(report, "FAIL");
  assert.deepEqual([report.earliest.subject, exists(`${s.env.HOME}/.notes`)], [".notes", false]);
  assert.deepEqual(JSON.parse(JSON.stringify(evidence(s.path("case.json")))), JSON.parse(s.read("evidence.json")));
});

scratchTest(
  "replay kills for real where the case did, so a check that reads outside the state is judged",
  async (s) => {
    const steps = ["echo new > state/t; mv state/t state/a", "echo new > index"];
    s.write({
      "state/a": "old\n",
      "state/b": "old\n",
      index: "old\n",
      "op.sh": `${steps[0]}; echo x > state/c; ${steps[1]}`,
    });
    const define = { operation: ["sh", "op.sh"], check: "cmp state/a index" };
    const found = await s.explore(define, { strategy: "rerun" });
    assertVerdict(found, "FAIL");
    const again = await replay(found.case, { work: s.work });
    assertVerdict(again, "FAIL");
    assert.deepEqual([again.strategy, again.explored, again.case], ["rerun", 2, found.case]);
    s.write({ "op.sh": `${steps[0]}; ${steps[1]}; echo x > state/c` });
    assertVerdict(await replay(found.case, { work: s.work }), "PASS");
  },
);
