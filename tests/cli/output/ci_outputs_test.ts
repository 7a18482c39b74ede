import assert from "node:assert/strict";
import { sarifLogOf } from "../../../cli/output/formats/sarif.ts";
import { configFor } from "../../support/configs.ts";
import { ROOT, scratchTest, SIDEEYE } from "../../support/scratch.ts";
import { readJunit } from "./support.ts";

const KINDS = ["FAIL", "PASS", "SETUP_ERROR", "UNKNOWN"];
const HOSTILE = "<b>&\"'\x01\x1b[31m]]>|`\n::error::{0}[x](y)\uffff#%";
const SPELT = "<b>&\"'\\x01\\x1b[31m]]>|`\\n::error::{0}[x](y)\\uffff#%";

function writeEachKind(s) {
  s.write({ "state/a": "old\n", ...Object.fromEntries(KINDS.map((kind) => [`${kind}.toml`, configFor(kind)])) });
}

const runOf = (s) => JSON.parse(s.read("out.sarif")).runs[0];
const placeOf = ({ physicalLocation: { artifactLocation, region } }) => `${artifactLocation.uri}:${region?.startLine}`;

scratchTest("no output shows UNKNOWN or a setup error as green", async (s) => {
  writeEachKind(s);
  s.write({ "summary.md": "An earlier step" });
  const env = { GITHUB_STEP_SUMMARY: s.path("summary.md") };
  await s.sideeye(["explore", ".", "--junit", "out.xml", "--sarif", "out.sarif"], { env });

  const junit = await readJunit(s, "out.xml");
  assert.deepEqual([junit.tests, junit.failures, junit.errors], ["4", "1", "2"]);
  assert.deepEqual(junit.cases.map(({ tag }) => tag), ["failure", "system-out", "error", "error"]);
  assert.match(junit.cases[1].text, /not tested +power loss/);
  assert.match(junit.cases[3].text, /it broke/);

  const { results, invocations, tool } = runOf(s);
  assert.deepEqual(results.map((result) => [result.ruleId, result.level, placeOf(result.locations[0])]), [
    ["hybrid", "error", "FAIL.toml:5"],
    ["setup_error", "error", "SETUP_ERROR.toml:5"],
    ["unknown", "error", "UNKNOWN.toml:5"],
  ]);
  for (const { ruleId, ruleIndex } of results) assert.equal(tool.driver.rules[ruleIndex].id, ruleId);
  assert.equal(invocations[0].executionSuccessful, true);
  for (const { shortDescription, fullDescription, help } of tool.driver.rules) {
    for (const { text } of [shortDescription, fullDescription, help]) assert.match(text, /^.{20,1000}$/);
  }

  const summary = s.read("summary.md");
  assert.match(summary, /^An earlier step\n## Sideeye: 🛑 SETUP ERROR/);
  assert.deepEqual(summary.match(/^.*✅.*?toml/gm), ["| ✅ PASS | `PASS.toml"]);
  assert.match(summary, /^\| ⚠️ UNKNOWN \| `UNKNOWN.toml` \| `recording_run_failed/m);
}, { needs: ["python3"] });

scratchTest("a SARIF result is at the call site, from the top of the checkout", async (s) => {
  const source =
    '#include <stdio.h>\nint main(void) {\n  FILE *f = fopen("state/a", "w");\n  return !fputs("new", f);\n}\n';
  s.write({ "state/a": "old", "my src/save.c": source, "../.git/HEAD": "" });
  s.write({ "sideeye.toml": '[world]\nstate = "state"\n[define]\noperation = "./save"\n' });
  await s.compile("my src/save.c", ["-g"]);
  await s.sideeye(["explore", "--sarif", "out.sarif"]);
  const { results: [result], originalUriBaseIds, invocations } = runOf(s);
  assert.equal(placeOf(result.locations[0]), "project/my%20src/save.c:3");
  assert.equal(placeOf(result.relatedLocations[0]), "project/sideeye.toml:4");
  assert.deepEqual(originalUriBaseIds, { "%SRCROOT%": { uri: `file://${s.root}/` } });
  assert.equal(invocations[0].executionSuccessful, true);
  const region = { startLine: 3, startColumn: 1, endLine: 3, endColumn: source.split("\n")[2].length + 1 };
  assert.deepEqual(result.locations[0].physicalLocation.region, region);
  assert.match(result.message.text, /run: sideeye explain truncate-then-write --lang c$/);
});

scratchTest("a SARIF result whose call site is outside the checkout is at the define", async (s) => {
  s.write({ "state/a": "old", "../save.py": 'open("state/a", "w").write("new")', ".git/HEAD": "" });
  s.write({ "sideeye.toml": '[world]\nstate = "state"\n[define]\noperation = "python3 ../save.py"\n' });
  await s.sideeye(["explore", "--sarif", "out.sarif"]);
  const [{ locations, stacks }] = runOf(s).results;
  assert.equal(placeOf(locations[0]), "sideeye.toml:4");
  assert.equal(placeOf(stacks[0].frames[0].location), `file://${s.root}/save.py:1`);
}, { needs: ["python3"] });

scratchTest("SARIF stays within GitHub's limits, keeps failures first, and counts what it leaves out", async (s) => {
  s.write({ "state/a": "old" });
  const failed = await s.explore({ operation: "echo new > state/a" }),
    unknown = await s.explore({ operation: "exit 1" });
  const resultsOf = async (reports) => (await sarifLogOf(reports)).runs[0].results;
  assert.equal((await resultsOf(Array(5000).fill(unknown))).at(-1).ruleId, "unknown");
  const many = await resultsOf([...Array(5000).fill(unknown), failed]);
  assert.deepEqual([many.length, many[0].ruleId, many.at(-1).ruleId], [5000, "hybrid", "results_omitted"]);
  assert.match(many.at(-1).message.text, /2 more results/);

  const long = { ...failed, earliest: { ...failed.earliest, advice: "\u65e5".repeat(9000) } };
  const large = await resultsOf(Array(3000).fill(long));
  assert.match(large[0].message.text, /^.{1900,2000}(?<=\.\.\. For a tested fix, run: sideeye explain .*)$/);
  assert.ok(new Blob([JSON.stringify(large)]).size < 10_000_000);
  assert.equal(large.at(-1).ruleId, "results_omitted");
});

scratchTest("markup and control bytes in names and output stay text in every output", async (s) => {
  const write = `for f in state/*; do printf 'new' > "$f"; done`;
  s.write({
    [`state/${HOSTILE}`]: "old",
    [`${HOSTILE}.toml`]: configFor(write),
    "z.toml": configFor("printf '\\377\\001</error>\\n```\\n::error::x\\n##[error]y'; exit 1"),
  });
  const env = { GITHUB_STEP_SUMMARY: s.path("summary.md") };
  const { stdout } = await s.sideeye(["explore", ".", "--junit", "out.xml", "--sarif", "out.sarif"], { env });
  assert.doesNotMatch(stdout, /^\s*::|##\[/m);

  const { cases } = await readJunit(s, "out.xml");
  assert.equal(cases[0].name, `${SPELT}.toml`);
  assert.ok(cases[0].message.includes(`${SPELT} is empty`));
  assert.ok(cases[1].text.includes("\\x01</error>"));

  const [{ locations, message }] = runOf(s).results;
  assert.equal(decodeURIComponent(locations[0].physicalLocation.artifactLocation.uri), `${HOSTILE}.toml`);
  assert.match(message.text, /\{\{0\}\}\[x\] \(y\)/);

  const summary = s.read("summary.md"), prose = summary.replace(/^(`{3,})text\n[^]*?^\1$/gm, "");
  for (const row of prose.match(/^\|.*/gm)) assert.equal(row.match(/(?<!\\)\|/g).length, 4, row);
  assert.doesNotMatch(prose.replace(/(`+).*?[^`]\1(?!`)/g, ""), /<|\]\(/);
}, { needs: ["python3"] });

scratchTest("a usage error replaces an earlier green file, and nobody else's file is replaced", async (s) => {
  writeEachKind(s);
  const flags = ["--junit", "out.xml", "--sarif=out.sarif"];
  assert.equal((await s.sideeye(["explore", "PASS.toml", ...flags])).code, 0);
  assert.deepEqual(runOf(s).results, []);
  assert.equal((await s.sideeye(["explore", "PASS.toml", "--nope", ...flags])).code, 3);
  assert.match(s.read("out.xml"), /errors="1"/);
  assert.equal(runOf(s).results[0].ruleId, "setup_error");
  const [{ executionSuccessful, toolExecutionNotifications }] = runOf(s).invocations;
  assert.deepEqual([executionSuccessful, /--nope/.test(toolExecutionNotifications[0].message.text)], [false, true]);
  s.write({ "pom.xml": "<project/>" });
  for (const flag of ["--junit", "--sarif"]) {
    assert.equal((await s.sideeye(["explore", "PASS.toml", flag, "pom.xml"])).code, 3);
  }
  assert.equal(s.read("pom.xml"), "<project/>");
});

scratchTest("a step summary that cannot be written is a warning, and run has the same outputs", async (s) => {
  s.write({ "state/a": "old\n" });
  const env = { GITHUB_STEP_SUMMARY: s.path("absent/summary.md") };
  const { code, stderr } = await s.sideeye(["run", "--junit", "out.xml", "--", "sh", "-c", "echo > state/a"], { env });
  assert.equal(code, 1);
  assert.match(stderr, /cannot add to GITHUB_STEP_SUMMARY/);
  assert.match(s.read("out.xml"), /<failure message="FAIL crash point 2: state\/a is empty/);
});

scratchTest("the quickstart's sideeye lines work as written", async (s) => {
  const lines = Deno.readTextFileSync(`${ROOT}/docs/guides/ci.md`).match(
    /(?<=^ *((- )?sideeye|args:) )(explore|replay) .*/gm,
  );
  s.write({ "state/a": "old\n", "tests/crash/a.toml": configFor("FAIL", s.state) });
  await s.sideeye(["explore", "tests/crash/a.toml", "--save-case", "tests/crash-cases/a.json"]);
  assert.equal(lines.length, 4);
  for (const line of lines) {
    const statuses = [];
    for (const shard of ["1", "2"]) {
      const script = `sideeye() { ${SIDEEYE.join(" ")} "$@"; }; sideeye ${line.replace("${{ matrix.shard }}", shard)}`;
      statuses.push((await s.run(["sh", "-c", script], { env: { CI_NODE_INDEX: shard, CI_NODE_TOTAL: "2" } })).code);
    }
    assert.deepEqual(statuses.sort(), line.includes("--shard") ? [0, 1] : [1, 1], line);
  }
});
