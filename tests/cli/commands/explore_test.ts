import assert from "node:assert/strict";
import { explore } from "../../../mod.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const CONFIG =
  '[world]\nstate = "state"\n[define]\noperation = ["sh", "-c", "echo new > state/made; sed -i s/o/O/ state/a"]\n';
const caseOf = (s, report) => JSON.parse(s.read(report.case));

scratchTest("explore takes a command after --, on the current directory and with other flags", async (s) => {
  s.write({ "my names": "b\na\n", "sort/x": "", "state/a": "b\na\n" });
  const found = await s.report(["explore", "--", "sort", "-o", "my names", "my names"]);
  assertVerdict(found, "FAIL");
  const { case_version, define } = caseOf(s, found);
  assert.deepEqual([found.state, case_version, define.judge, s.read("my names")], [s.dir, 3, "data", "b\na\n"]);
  assertVerdict(await s.report(["replay", found.case]), "FAIL");
  const narrow = await s.report(["explore", "--judge", "all", "--cwd", "state", "--", "sort", "-o", "a", "a"]);
  assert.deepEqual([narrow.state, caseOf(s, narrow).case_version], [s.state, 1]);
  assertVerdict(await s.report(["explore", "--", "sed", "-i", "s/a/c/", "my names"]), "PASS");
  assertVerdict(await s.report(["explore", "--", "true"], { cwd: s.env.HOME }), "SETUP_ERROR", "define_invalid");
});

scratchTest("configs may still follow --", async (s) => {
  s.write({ "state/a": "old\n", "-a.toml": CONFIG, plain: CONFIG });
  for (const name of ["-a.toml", "plain"]) assertVerdict(await s.report(["explore", "--", name]), "PASS");
  assert.equal((await s.report(["explore", "--", "."])).schema, "sideeye/suite");
});

scratchTest("flags that say how to judge are added to a config, and kept in its case", async (s) => {
  s.write({ "state/a": "old\n", "sideeye.toml": `${CONFIG}scratch = ["x"]\n`, "b.toml": CONFIG });
  const flags = ["--invariant", "created", "--scratch", "y"], found = await s.report(["explore", ...flags]);
  assertVerdict(found, "FAIL");
  const { define } = caseOf(s, found);
  assert.deepEqual([define.invariant, define.scratch, define.config], [["created"], ["x", "y"], undefined]);
  assertVerdict(await s.report(["replay", found.case]), "FAIL");
  assert.equal((await s.sideeye(["explore", "b.toml", "sideeye.toml", ...flags])).code, 1);
  assert.equal((await s.run(["sh", "-c", (await s.report(["preflight", ...flags])).explore])).code, 1);
});

scratchTest("the library's options are added to a define", async (s) => {
  s.write({ "state/a": "old\n", "sideeye.toml": `${CONFIG}cwd = "."\n` });
  const found = await explore(s.path("sideeye.toml"), { work: s.work, invariant: "created", judge: "data" });
  assert.equal(caseOf(s, found).define.judge, "data");
  assert.match((await explore(s.path("sideeye.toml"), { judge: "some" })).message, /"judge" must be one of/);
});

scratchTest('judge = "check" is refused until there is a check', async (s) => {
  s.write({ "state/a": "old\n", "sideeye.toml": `${CONFIG}judge = "check"\n` });
  const refused = await s.report(["explore"]);
  assertVerdict(refused, "SETUP_ERROR", "define_invalid");
  assert.match(refused.message, /sideeye.toml: judge = "check".*has none/);
  assertVerdict(await s.report(["explore", "--check", "grep -qix old state/a"]), "PASS");
});
