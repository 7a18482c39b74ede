import assert from "node:assert/strict";
import { CONFIGS } from "../../../engine/api/suite/members.ts";
import { independentGroups } from "../../../engine/api/suite/side_by_side.ts";
import { configFor } from "../../support/configs.ts";
import { exists, finished, scratchTest, SIDEEYE, until } from "../../support/scratch.ts";

const SAVE = 'cd "$SIDEEYE_STATE_DIR"; echo new > t; mv t a';

/** A define in a folder of its own, whose operation is a script. */
function member(name, script, state = "state") {
  return {
    [`d/${name}/${state}/a`]: "old\n",
    [`d/${name}/sideeye.toml`]: `[world]\nstate = "${state}"\n[define]\noperation = ${
      JSON.stringify(["sh", "-ec", script])
    }\n`,
  };
}

const verdictsOf = ({ reports }) => reports.map(({ verdict }) => verdict);

scratchTest("with --jobs, two defines run at once, and are told in the suite's order", async (s) => {
  const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.05; done`;
  s.write({
    ...member("1", `: > one; ${waitFor("three")}; ${SAVE}`),
    ...member("2", `${waitFor("one")}; ${SAVE}`),
    ...member("3", `: > three; ${SAVE}`),
  });
  const { code, stdout } = await s.sideeye(["explore", "d", "--jobs", "2"]);
  assert.equal(code, 0, stdout);
  assert.deepEqual(stdout.match(/^PASS +d\/\d/gm).map((line) => line.at(-1)), ["1", "2", "3"]);
});

scratchTest("a suite gives the same reports with --jobs as without, for configs and for cases", async (s) => {
  const kinds = ["FAIL", "PASS", "UNKNOWN", "SETUP_ERROR", "FAIL"];
  kinds.forEach((kind, at) => s.write({ [`s${at}/a`]: "old\n", [`d/${at}.toml`]: configFor(kind, s.path(`s${at}`)) }));
  s.write({ "d/broken.toml": "[wrold" });
  const steady = (suite) => JSON.stringify(suite).replace(/"pid":\d+|\d+\.json/g, "");
  const serial = await s.report(["explore", "d", "--work", s.work]);
  assert.deepEqual(verdictsOf(serial), [...kinds, "SETUP_ERROR"]);
  assert.equal(steady(await s.report(["explore", "d", "--work", s.work, "--jobs", "3"])), steady(serial));
  const replayed = await s.report(["replay", `${s.work}/cases`, "--work", s.work, "--jobs", "2"]);
  assert.deepEqual(verdictsOf(replayed), ["FAIL", "FAIL", "FAIL", "FAIL"]);
});

scratchTest("defines with one state, or with one inside another's, take turns", async (s) => {
  const slow = `sleep 0.3; ${SAVE}`;
  s.write({
    ...member("1", slow, "../../shared"),
    ...member("2", slow, "../../shared/inner"),
    ...member("3", slow, "../../shared"),
    ...member("4", slow),
  });
  assert.deepEqual(verdictsOf(await s.report(["explore", "d", "--jobs", "4"])), ["PASS", "PASS", "PASS", "PASS"]);
});

scratchTest("defines that change one old file outside their states run alone, and it is put back", async (s) => {
  const script = (name) => `mkdir made-${name}; grep -qx mine outside; echo ${name} > outside; sleep 0.3; ${SAVE}`;
  s.write({ outside: "mine\n", ...member("1", script("1")), ...member("2", script("2")), ...member("3", SAVE) });
  const suite = await s.report(["explore", "d", "--jobs", "3"]);
  assert.deepEqual([verdictsOf(suite), s.read("outside")], [["PASS", "PASS", "PASS"], "mine\n"]);
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  scratchTest(`on ${signal}, every worker puts its state back`, async (s) => {
    const script = (name) => `echo broken > "$SIDEEYE_STATE_DIR/a"; : > started-${name}; sleep 600`;
    s.write({ ...member("1", script("1")), ...member("2", script("2")), ...member("3", SAVE) });
    const child = s.spawn([...SIDEEYE, "explore", "d", "--jobs", "2", "--in-place", "--json", "out.json"]);
    await until(() => exists(s.path("started-1")) && exists(s.path("started-2")));
    child.kill(signal);
    // The workers hold its stderr open until they have ended.
    const { code } = await finished(child);
    assert.deepEqual([1, 2].map((name) => s.read(`d/${name}/state/a`)), ["old\n", "old\n"]);
    if (signal === "SIGTERM") assert.deepEqual([code, JSON.parse(s.read("out.json")).verdict], [143, "SETUP_ERROR"]);
  });
}

scratchTest("a worker that dies costs one define its verdict, and the rest still run", async (s) => {
  s.write({
    ...member("1", "grep TracerPid /proc/$$/status | cut -f2 > pid.new; mv pid.new pid; sleep 600"),
    ...member("2", `until [ -e killed ]; do sleep 0.05; done; ${SAVE}`),
    ...member("3", SAVE),
  });
  const pending = s.report(["explore", "d", "--jobs", "2"]);
  await until(() => exists(s.path("pid")));
  Deno.kill(Number(s.read("pid")), "SIGKILL");
  s.write({ killed: "" });
  const suite = await pending;
  assert.deepEqual(verdictsOf(suite), ["SETUP_ERROR", "PASS", "PASS"], suite.reports[0].message);
  assert.match(suite.reports[0].message, /was killed by SIGKILL/);
});

scratchTest("the commands of a worker get NODE_OPTIONS, and the worker does not run it", async (s) => {
  s.write({
    "preload.cjs": 'require("fs").writeFileSync("preloaded", "")',
    ...member("1", `echo "$NODE_OPTIONS" | grep -q preload.cjs; ${SAVE}`),
    ...member("2", SAVE),
  });
  const env = { SIDEEYE_NODE_OPTIONS: `--require ${s.path("preload.cjs")}` };
  assert.deepEqual(verdictsOf(await s.report(["explore", "d", "--jobs", "2"], { env })), ["PASS", "PASS"]);
  assert.equal(exists(s.path("preloaded")), false);
});

scratchTest("a define that fails to run beside another gets its verdict alone", async (s) => {
  s.write({
    ...member("1", `mkdir busy; until [ -e tried ]; do sleep 0.05; done; rmdir busy; ${SAVE}`),
    ...member("2", `if [ ! -e tried ]; then until [ -e busy ]; do sleep 0.05; done; : > tried; exit 1; fi; ${SAVE}`),
  });
  assert.deepEqual(verdictsOf(await s.report(["explore", "d", "--jobs", "2"])), ["PASS", "PASS"]);
});

scratchTest(
  "independentGroups() joins states below one missing directory, and servers with no port of their own",
  (s) => {
    const define = (state, port) =>
      `[world]\nstate = "${state}"\n[define]\noperation = "true"\n` +
      (port ? `[server]\ncommand = ["sh", "-c", "serve ${port}"]\nready = "true"\n` : "");
    const files = {
      a: define("missing/a"),
      b: define("b", "8080"),
      c: define("missing/c"),
      d: define("d", "$SIDEEYE_PORT"),
      e: define("e", "8080"),
      f: define("f"),
    };
    s.write(files);
    const groups = independentGroups(Object.keys(files).map((name) => s.path(name)), CONFIGS);
    assert.deepEqual(groups.map((group) => group.map((path) => path.at(-1)).join("")), ["ac", "be", "d", "f"]);
  },
);

scratchTest("a define that runs again alone keeps the warnings of its first try", async (s) => {
  s.write({ ...member("1", `[ -e second ]; ${SAVE}`), ...member("2", SAVE) });
  const setup = ["sh", "-c", "if [ -e first ]; then : > second; else : > first; sleep 600 & fi"];
  s.write({ "d/1/sideeye.toml": `${s.read("d/1/sideeye.toml")}setup = ${JSON.stringify(setup)}\n` });
  const suite = await s.report(["explore", "d", "--jobs", "2"]);
  assert.deepEqual(verdictsOf(suite), ["PASS", "PASS"]);
  assert.match(suite.reports[0].warnings.join(), /The setup left processes running/);
});
