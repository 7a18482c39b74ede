import assert from "node:assert/strict";
// deno-lint-ignore no-import-prefix
import { Ajv } from "npm:ajv@8.20.0";
import { auditSchema } from "../../../engine/report/audit_schema.ts";
import { assertVerdict, exists, finished, ROOT, scratchTest, SIDEEYE, until } from "../../support/scratch.ts";
import { readJunit } from "../output/support.ts";

const STORE = `#include <stdio.h>
static void fill(FILE *file) { fputs("new", file); fclose(file); }
void save(const char *path) { fill(fopen(path, "w")); }
void export(const char *path) { fill(fopen(path, "w")); }
void save_safely(const char *path) { fill(fopen("state/new", "w")); rename("state/new", path); }
`;

/** Calls each function that its arguments name, on a file that it has just rewritten itself. */
const SUITE = `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void save(const char *), export(const char *), save_safely(const char *);
int main(int count, char **words) {
  const char *path = getenv("FILE") ? getenv("FILE") : "state/data";
  for (int at = 1; at < count; at++) {
    FILE *file = fopen(path, "w");
    fputs("old content", file), fclose(file), fclose(fopen(path, "r"));
    if (!strcmp(words[at], "save")) save(path);
    if (!strcmp(words[at], "export")) export(path);
    if (!strcmp(words[at], "save_safely")) save_safely(path);
    if (!strcmp(words[at], "fail")) return 1;
  }
}
`;

const FIXTURE = Deno.readTextFileSync(`${ROOT}/tests/fixtures/baseline-v1/baseline.json`);
const SAVE = { file: "src/store.c", function: "save", pattern: "truncate then write" };
const EXPORT = { ...SAVE, function: "export" };
const ACCEPTING = ["--baseline", "base.json"], UPDATING = [...ACCEPTING, "--update-baseline"];

async function build(s, store = STORE) {
  s.write({ "src/store.c": store, "tests/suite.c": SUITE });
  await s.sh("cc -g src/store.c tests/suite.c -o suite");
}

const audit = (s, flags, ...calls) => s.report(["audit", ...flags, "--", "./suite", ...calls]);
const textOf = async (s, flags, ...calls) => (await s.sideeye(["audit", ...flags, "--", "./suite", ...calls])).stderr;
const namesOf = (sites) => sites.map(({ call_site }) => call_site.function);
const entriesOf = (s) => JSON.parse(s.read("base.json")).accepted;
const resultsOf = (s) => JSON.parse(s.read("out.sarif")).runs[0].results;

scratchTest("the text gives each finding's place, callers, example and fix, and then the verdict", async (s) => {
  await build(s);
  const { code, stdout, stderr } = await s.sideeye(["audit", "./suite", "save", "save", "save_safely"]);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(
    stderr,
    /^src\/store.c:3 in save\n +source +3 \| void save.*\n +called by +tests\/suite.c:10 in main\n/m,
  );
  assert.match(
    stderr,
    /truncate then write, 2 times[^]*DATA LOSS[^]*open +data \(empties it\)\n +>> a kill[^]*\n +fix +Write/,
  );
  assert.match(stderr, /^FAIL +1 finding, 1 safe site\n[^]* safe +src\/store.c:5 in save_safely: 1 time\n/m);
  assert.match(stderr, /dropped +2 unsafe replacements by the tests themselves[^]*exited with status 0\n +not tested/);
});

scratchTest("the tests keep their streams and their exact arguments", async (s) => {
  const script = `"$@" audit -- sh -c 'cat; printf %s "$1" | od -An -tx1; echo said >&2' sh "$(printf 'a\\377')"`;
  const { stdout, stderr } = await s.run(["sh", "-c", `echo typed | ${script}`, "sh", ...SIDEEYE]);
  assert.equal(stdout, "typed\n 61 ff\n");
  assert.match(stderr, /^said\n\nUNKNOWN +nothing_could_fail/);
});

scratchTest("failing tests are reported and are no verdict, and every document holds to the schema", async (s) => {
  await build(s);
  const documents = [
    await audit(s, [], "save_safely", "fail"),
    await audit(s, [], "save", "fail"),
    await audit(s, [], "fail"),
    await s.report(["audit", "--", "./absent"]),
    await audit(s, UPDATING, "save"),
  ];
  assert.deepEqual(documents.map((one) => [one.exit_code, one.command_exit_code]), [[0, 1], [1, 1], [2, 1], [
    3,
    undefined,
  ], [0, 0]]);
  const isValid = new Ajv().compile(JSON.parse(s.read(`${ROOT}/schemas/audit.schema.json`)));
  for (const document of documents) {
    assert.deepEqual(auditSchema.parse(document), document);
    assert.ok(isValid(document), JSON.stringify(isValid.errors));
  }
  assert.match(await textOf(s, [], "save_safely", "fail"), /^PASS[^]*exited with status 1, which is no verdict/m);
});

scratchTest("--power-loss with no mode means posix", async (s) => {
  await build(s);
  for (
    const [flags, model] of [[["--power-loss"], "posix"], [["--power-loss", "--no-hooks"], "posix"], [[
      "--power-loss",
      "ext4",
    ], "ext4"]]
  ) {
    assert.equal((await audit(s, flags, "save_safely")).persistence_model, model);
  }
  assert.deepEqual((await audit(s, ["--power-loss"], "save_safely")).findings.map(({ pattern }) => pattern), [
    "missing sync",
  ]);
  assert.match((await s.report(["run", "--power-loss", "--", "true"])).message, /--power-loss needs a value/);
});

scratchTest("a usage error runs nothing, and is written to --json", async (s) => {
  const mistakes = [
    [["--power-loss", "zfs"], /takes one of posix, ext4/],
    [["--update-baseline"], /needs --baseline/],
    [["--baselin", "x"], /Unknown flag/],
    [[...UPDATING, "--sarif", "base.json"], /name one file/],
    [["--baseline", "absent/base.json", "--update-baseline"], /its directory does not exist/],
    [["--baseline", "state", "--update-baseline"], /something other than/],
    [["--baseline", "absent.json"], /There is no baseline/],
  ];
  for (const [flags, message] of mistakes) {
    const report = await s.report(["audit", ...flags, "--", "touch", "ran"]);
    assertVerdict(report, "SETUP_ERROR", "define_invalid");
    assert.match(report.message, message);
  }
  assert.ok(!exists(s.path("ran")));
});

scratchTest("the text of many findings is bounded, and the JSON is whole", async (s) => {
  const names = Array.from({ length: 45 }, (_, index) => `save${index}.sh`);
  s.write({ ...Object.fromEntries(names.map((name) => [name, `echo ${name} > state/a`])), "state/a": "old" });
  const { stderr } = await s.sideeye(["audit", "--json", "r.json", "--", "sh", "-c", "for f in *.sh; do sh $f; done"]);
  assert.equal(JSON.parse(s.read("r.json")).findings.length, 45);
  assert.deepEqual([stderr.match(/^ +fix /gm).length, stderr.match(/\.sh: truncate/g).length], [10, 40]);
  assert.match(stderr, /and 5 more: see --json/);
});

scratchTest("a baseline accepts its findings in another checkout, with the lines moved, and no new one", async (s) => {
  await build(s);
  const first = await audit(s, UPDATING, "save");
  assertVerdict(first, "PASS");
  assert.deepEqual([first.baseline.added, entriesOf(s)], [[SAVE], [SAVE]]);

  Deno.renameSync(s.dir, s.dir = `${s.root}/elsewhere`);
  await build(s, `\n\n${STORE}`);
  const known = await audit(s, ACCEPTING, "save");
  assertVerdict(known, "PASS");
  assert.deepEqual([known.findings, known.safe_sites, known.accepted.map((one) => one.call_site.line)], [[], [], [5]]);

  const worse = await audit(s, ACCEPTING, "save", "export");
  assertVerdict(worse, "FAIL");
  assert.deepEqual([namesOf(worse.findings), namesOf(worse.accepted), entriesOf(s)], [["export"], ["save"], [SAVE]]);
});

scratchTest("a stale entry is named and fails nothing, and only passing tests remove it", async (s) => {
  await build(s);
  await audit(s, UPDATING, "save");
  const mended = await audit(s, ACCEPTING, "save_safely");
  assertVerdict(mended, "PASS");
  assert.deepEqual(mended.baseline.stale, [SAVE]);
  assert.match(await textOf(s, ACCEPTING, "save_safely"), /stale +src\/store.c in save: truncate then write/);

  for (const [flags, calls, why] of [[[], ["fail"], /status 1/], [["--no-hooks"], [], /--no-hooks/]]) {
    const partial = await audit(s, [...UPDATING, ...flags], "export", ...calls);
    assertVerdict(partial, "PASS");
    assert.deepEqual([entriesOf(s), partial.baseline.stale], [[EXPORT, SAVE], [SAVE]]);
    assert.match(partial.warnings[0], why);
  }
  const { baseline } = await audit(s, UPDATING, "export");
  assert.deepEqual([entriesOf(s), baseline.removed, baseline.stale], [[EXPORT], [SAVE], []]);
});

scratchTest("a baseline of version 1 opens, and an update keeps its notes and what it did not look for", async (s) => {
  await build(s);
  s.write({ "base.json": FIXTURE, "bin/reset.sh": "echo reset > state/data" });
  const command = ["--", "sh", "-c", "./suite save save_safely; sh bin/reset.sh"];
  const whole = await s.report(["audit", ...ACCEPTING, "--power-loss", ...command]);
  assertVerdict(whole, "PASS");
  assert.deepEqual([whole.accepted.length, whole.baseline.stale], [3, []]);

  s.write({ "base.json": `\ufeff${FIXTURE.replaceAll("\n", "\r\n")}` });
  const [, noted, unsynced] = JSON.parse(FIXTURE).accepted;
  await audit(s, UPDATING, "save", "export");
  assert.deepEqual(entriesOf(s), [EXPORT, noted, unsynced]);
});

scratchTest("an update writes through a symlink, fills an empty file, and leaves an unchanged one alone", async (s) => {
  await build(s);
  await s.sh(": > real.json; ln -s real.json base.json");
  await audit(s, UPDATING, "save");
  assert.deepEqual(JSON.parse(s.read("real.json")).accepted, [SAVE]);
  const reformatted = JSON.stringify(JSON.parse(s.read("real.json")));
  s.write({ "real.json": reformatted });
  assert.match(await textOf(s, UPDATING, "save"), /real.json: up to date/);
  assert.equal(s.read("base.json"), reformatted);
});

scratchTest("a file that is no sound baseline is refused before the tests run, and is never overwritten", async (s) => {
  const contents = [
    ["my notes", /is not JSON/],
    ["null", /has no "schema"/],
    ['{"schema": "sideeye/audit"}', /is a "sideeye\/audit" file/],
    [FIXTURE.slice(0, 90), /is not JSON/],
    [`<<<<<<< HEAD\n${FIXTURE}`, /merge conflict/],
    [FIXTURE.replace(": 1,", ": 2,"), /has baseline_version 2/],
    [FIXTURE.replace('"function"', '"functon"'), /is damaged in entry 2: "functon" is unknown/],
  ];
  for (const [content, message] of contents) {
    s.write({ "base.json": content });
    for (const flags of [ACCEPTING, UPDATING]) {
      const report = await s.report(["audit", ...flags, "--", "touch", "ran"]);
      assertVerdict(report, "SETUP_ERROR", "define_invalid");
      assert.match(report.message, message);
    }
    assert.deepEqual([s.read("base.json"), exists(s.path("ran"))], [content, false]);
  }

  await build(s);
  Deno.removeSync(s.path("base.json"));
  const late = await s.report(["audit", ...UPDATING, "--", "sh", "-c", "./suite save; echo mine > base.json"]);
  assert.deepEqual([late.verdict, s.read("base.json")], ["SETUP_ERROR", "mine\n"]);
});

scratchTest("an UNKNOWN, a signal or a command that cannot start leaves the baseline as it is", async (s) => {
  await build(s);
  s.write({ "base.json": FIXTURE });
  const runs = [
    [["./suite"], "UNKNOWN"],
    [["./absent"], "SETUP_ERROR"],
    [["sh", "-c", "./suite save; kill -9 $$"], "UNKNOWN"],
    [["sh", "-c", "./suite export; kill -9 $$"], "FAIL"],
  ];
  for (const [command, verdict] of runs) {
    const report = await s.report(["audit", ...UPDATING, "--", ...command]);
    assert.deepEqual([report.verdict, s.read("base.json")], [verdict, FIXTURE]);
  }
});

scratchTest("Ctrl-C reaches the tests, and is no PASS and no update even where they exit 0", async (s) => {
  await build(s);
  const script = "trap 'echo caught; exit 0' INT; ./suite save_safely; : > ready; while :; do sleep 0.05; done";
  const child = s.spawn([...SIDEEYE, "audit", ...UPDATING, "--", "sh", "-c", script]);
  await until(() => exists(s.path("ready")));
  child.kill("SIGINT");
  const { code, stdout, stderr } = await finished(child);
  assert.deepEqual([code, stdout, exists(s.path("base.json"))], [2, "caught\n", false]);
  assert.match(stderr, /interrupted by SIGINT[^]*baseline was not written/);
});

scratchTest("SARIF has each new finding at its line, with a fingerprint of its own that survives a move", async (s) => {
  const twice = STORE.replace(/(void save\(.*) }/, '$1\n  fill(fopen(path, "w")); }').replace(
    'fputs("new", file)',
    'static int n; fprintf(file, "%d", n++)',
  );
  s.write({ "../.git/HEAD": "" });
  const resultsAfter = async (padding) => {
    await build(s, padding + twice);
    await audit(s, [...ACCEPTING, "--sarif", "out.sarif"], "save", "export", "save_safely");
    return resultsOf(s);
  };
  s.write({ "base.json": JSON.stringify({ ...JSON.parse(FIXTURE), accepted: [EXPORT] }) });
  const before = await resultsAfter(""), after = await resultsAfter("\n\n");
  const placeOf = ({ locations: [{ physicalLocation: at }] }) => `${at.artifactLocation.uri}:${at.region.startLine}`;
  assert.deepEqual([...before, ...after].map(placeOf), [3, 4, 5, 6].map((line) => `project/src/store.c:${line}`));
  assert.equal(placeOf({ locations: [before[0].stacks[0].frames[1].location] }), "project/tests/suite.c:10");
  const printsOf = (results) => results.map((result) => result.partialFingerprints["sideeye/v1"]);
  assert.deepEqual(printsOf(after), printsOf(before));
  assert.equal(new Set(printsOf(before)).size, 2);
});

scratchTest("JUnit has a case for each site, and no output shows UNKNOWN as green", async (s) => {
  await build(s);
  s.write({ "base.json": FIXTURE });
  const flags = [...ACCEPTING, "--junit", "out.xml", "--sarif", "out.sarif"],
    env = { GITHUB_STEP_SUMMARY: s.path("summary.md") };
  await s.sideeye(["audit", ...flags, "--", "./suite", "save", "export", "save_safely"], { env });
  assert.deepEqual((await readJunit(s, "out.xml")).cases.map(({ name, tag }) => [name, tag]), [
    ["src/store.c:4 in export [truncate then write]", "failure"],
    ["src/store.c:3 in save [truncate then write]", "system-out"],
    ["src/store.c:5 in save_safely", "system-out"],
  ]);
  await s.sideeye(["audit", ...flags, "--", "./suite"], { env });
  const { errors, cases } = await readJunit(s, "out.xml"),
    [{ invocations, results }] = JSON.parse(s.read("out.sarif")).runs;
  assert.deepEqual([errors, cases.map(({ type }) => type)], ["1", ["nothing_could_fail"]]);
  assert.deepEqual([invocations[0].executionSuccessful, results.map(({ ruleId }) => ruleId)], [true, ["unknown"]]);
  assert.match(
    s.read("summary.md"),
    /^## Sideeye audit: \S+ FAIL[^]*store.c:4 in export[^]*^## Sideeye audit: \S+ UNKNOWN/m,
  );
}, { needs: ["python3"] });

scratchTest("the names of a project's files stay text in every output", async (s) => {
  const name = "::error::<b>&\x1b[31m]]>```\n{0}[x](y)", spelt = "<b>&\\x1b[31m]]>```\\n{0}[x](y)";
  s.write({ [`${name}.sh`]: 'echo new > "$1"', [`state/${name}`]: "old" });
  const flags = ["--junit", "out.xml", "--sarif", "out.sarif"], command = ["--", "sh", `${name}.sh`, `state/${name}`];
  const { stderr } = await s.sideeye(["audit", ...flags, ...command], {
    env: { GITHUB_STEP_SUMMARY: s.path("summary.md") },
  });
  const [failure] = (await readJunit(s, "out.xml")).cases, summary = s.read("summary.md");
  for (const text of [stderr, failure.name, failure.text, summary]) {
    assert.ok(text.includes(spelt) && !text.includes("\x1b"), text);
  }
  assert.doesNotMatch(stderr, /^\s*::/m);
  assert.match(summary, /^````text$/m);
  assert.match(resultsOf(s)[0].message.text, /\\n\{\{0\}\}\[x\] \(y\)/);

  s.write({ [`state/${name}`]: "old" });
  await s.report(["audit", ...UPDATING, ...command]);
  assert.equal(entriesOf(s)[0].file, `${name}.sh`);
}, { needs: ["python3"] });
