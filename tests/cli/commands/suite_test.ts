import assert from "node:assert/strict";
import { suiteSchema } from "../../../engine/report/schema.ts";
import { configFor, SCRIPTS } from "../../support/configs.ts";
import { exists, finished, scratchTest, SIDEEYE, until } from "../../support/scratch.ts";

const namesIn = (suite) => suite.reports.map(({ source }) => source.replace(/.*\/(project|moved)\//, ""));

for (
  const [kinds, status] of [
    [["PASS", "PASS"], 0],
    [["UNKNOWN", "PASS"], 2],
    [["UNKNOWN", "FAIL", "PASS"], 1],
    [["FAIL", "SETUP_ERROR", "UNKNOWN"], 3],
  ]
) {
  scratchTest(`a suite of ${kinds.join(", ")} runs every member and exits ${status}`, async (s) => {
    s.write({ "state/a": "old\n", ...Object.fromEntries(kinds.map((kind, at) => [`${at}.toml`, configFor(kind)])) });
    const { code, stdout } = await s.sideeye(["explore", ...kinds.map((_, at) => `${at}.toml`), "--json", "out.json"]);
    const suite = JSON.parse(s.read("out.json"));
    assert.deepEqual([code, suite.exit_code, suite.reports.map(({ verdict }) => verdict)], [status, status, kinds]);
    assert.deepEqual(suiteSchema.parse(suite), suite);
    kinds.forEach((kind, at) => assert.match(stdout, new RegExp(`^${kind.replace("_", " ")} +${at}.toml `, "m")));
    assert.match(stdout, new RegExp(`^${suite.verdict.replace("_", " ")}  ${kinds.length} run: `, "m"));
    assert.equal(s.read("state/a"), "old\n");
  });
}

scratchTest("a directory stands for its configs, damaged ones too, and for no other tool's files", async (s) => {
  const config = configFor("PASS", s.state);
  s.write({
    "state/a": "old\n",
    "d/b.toml": config,
    "d/broken.toml": "[wrold",
    "d/Cargo.toml": "[package]",
    "d/deep/er/sideeye.toml": config,
    "d/deep/named.toml": config,
    "d/deep/typo.toml": config.replace("define", "defne"),
    "d/deep/utf16.toml": new Uint8Array(Uint16Array.from(`\ufeff${config}`, (c) => c.charCodeAt(0)).buffer),
    "d/owner.toml": configFor("PASS", "owned"),
    "d/owned/a": "old",
    "d/owned/sideeye.toml": config,
    "d/deep/settings.toml": "colour = true",
    "d/.hidden/sideeye.toml": config,
    "d/node_modules/x/sideeye.toml": config,
  });
  await s.sh("ln -s .. d/loop; mkfifo d/pipe.toml");
  const suite = await s.report(["explore", "--config", "d", "--config", "d/b.toml"]);
  assert.deepEqual(
    namesIn(suite),
    ["b", "broken", "deep/er/sideeye", "deep/named", "deep/typo", "deep/utf16", "owner"].map((name) =>
      `d/${name}.toml`
    ),
  );
  assert.deepEqual(
    suite.passed_over,
    ["Cargo", "deep/settings", "owned/sideeye"].map((name) => s.path(`d/${name}.toml`)),
  );
  assert.deepEqual(suite.reports.map(({ exit_code }) => exit_code), [0, 3, 0, 0, 3, 0, 0]);
});

scratchTest("one config gives a report, and a directory of one gives a suite", async (s) => {
  s.write({ "state/a": "old\n", "sideeye.toml": configFor("PASS") });
  assert.equal((await s.report(["explore", "sideeye.toml"])).schema, "sideeye/report");
  assert.equal((await s.report(["explore", "."])).schema, "sideeye/suite");
});

scratchTest("replay takes a directory of cases, or the work directory, and passes once they are fixed", async (s) => {
  s.write({ "state/a": "old\n", "op.sh": SCRIPTS.FAIL });
  for (const name of ["one", "two"]) {
    const define = ["--state", "state", "--operation", "sh op.sh", "--work", s.work];
    await s.report(["explore", ...define, "--save-case", `cases/${name}.json`]);
  }
  const failing = await s.report(["replay", "cases"]);
  assert.deepEqual([failing.exit_code, namesIn(failing)], [1, ["cases/one.json", "cases/two.json"]]);
  assert.deepEqual((await s.report(["replay", s.work])).reports.map(({ verdict }) => verdict), ["FAIL", "FAIL"]);
  s.write({ "op.sh": SCRIPTS.PASS });
  assert.equal((await s.report(["replay", "cases"])).exit_code, 2);
  assert.equal((await s.report(["replay", "cases", "--or-explore"])).exit_code, 0);
  s.write({ "cases/deep/cut.json": s.read("cases/one.json").slice(0, 10) });
  assert.equal((await s.report(["replay", "cases", "--or-explore"])).exit_code, 3);
});

scratchTest("shards cover a suite once, in any checkout and order, and a new member moves none", async (s) => {
  const names = Array.from({ length: 150 }, (_, at) => `d/${at}.toml`);
  s.write(Object.fromEntries(names.map((name) => [name, ""])));
  const shards = (paths, options) =>
    Promise.all([1, 2, 3].map(async (index) => {
      return namesIn(await s.report(["explore", ...paths, "--shard", `${index}/3`], options)).sort();
    }));
  const first = await shards(["d"]);
  assert.deepEqual(first.flat().sort(), names.toSorted());
  assert.ok(first.every((shard) => shard.length >= 35));
  assert.deepEqual(await shards(names.toReversed()), await shards(names));
  await s.sh("mkdir ../moved; mv d ../moved; touch ../moved/d/00.toml");
  const later = await shards([`${s.root}/moved/d`], { cwd: "/" });
  assert.deepEqual(later.map((shard) => shard.filter((name) => name !== "d/00.toml")), first);
});

scratchTest("an empty shard exits 0, and says that nothing was run", async (s) => {
  s.write({ "a.toml": "" });
  const results = await Promise.all(["1/2", "2/2"].map((shard) => s.sideeye(["explore", ".", "--shard", shard])));
  assert.deepEqual(results.map(({ code }) => code).sort(), [0, 3]);
  assert.match(results.find(({ code }) => !code).stdout, /nothing was run, in shard \d\/2 of 1 member/);
});

scratchTest("a signal stops a suite with the state as it was, and starts no later member", async (s) => {
  s.write({
    "state/a": "old\n",
    "0.toml": configFor("FAIL"),
    "1.toml": configFor("echo new > $SIDEEYE_STATE_DIR/a; touch started; sleep 60"),
    "2.toml": configFor("touch second"),
  });
  const child = s.spawn([...SIDEEYE, "explore", ".", "--json", "out.json"]);
  await until(() => exists(s.path("started")));
  child.kill("SIGTERM");
  assert.equal((await finished(child)).code, 143);
  assert.deepEqual([s.read("state/a"), exists(s.path("second"))], ["old\n", false]);
  const suite = JSON.parse(s.read("out.json"));
  assert.deepEqual([namesIn(suite), suite.reports.map(({ exit_code }) => exit_code)], [["0.toml", "1.toml"], [1, 3]]);
});
