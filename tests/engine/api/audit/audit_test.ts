import assert from "node:assert/strict";
import { assertVerdict, isInstalled, ROOT, scratchTest } from "../../../support/scratch.ts";

const STORE = Deno.readTextFileSync(`${ROOT}/tests/engine/api/audit/store.c`);
const lineOf = (name) => STORE.split("\n").findIndex((line) => line.endsWith(`// ${name}`)) + 1;
const WITH_LINES = { ignore: Deno.build.os !== "linux" || !isInstalled("addr2line") };

/** Audits a test program that writes `path` twice itself, and then calls these functions of the store on it. */
async function auditCalls(s, names, { path = "data", flags = [], first = "the first version", status = 0 } = {}) {
  s.write({
    "store.c": STORE,
    "store_test.c": `#include <stdio.h>
      #include <stdlib.h>
      #include <unistd.h>
      ${[...new Set(names)].map((name) => `void ${name}(const char *);`).join("\n")}
      int main(void) {
        if (chdir(getenv("TMPDIR")) || system("rm -rf ./* .cache; mkdir .cache folder")) return 9;
        for (int i = 0; i < 2; i++) { FILE *f = fopen("${path}", "w"); fwrite("${first}", 1, sizeof "${first}", f); fclose(f); }
        ${names.map((name) => `${name}("${path}");`).join("\n")}
        return ${status};
      }`,
  });
  return await s.report(["audit", ...flags, "--", await s.compile("store_test.c", ["-g", "store.c"])]);
}

const placesOf = (sites) => sites.map(({ call_site, count }) => [call_site.function, call_site.line, count]);

const UNSAFE = {
  truncating: "truncate then write",
  cutting: "truncate then write",
  emptying_first: "truncate then write",
  overwriting: "overwrite in place",
  recreating: "replaced in several steps",
  unlinking_first: "unlink then rename",
  setting_aside: "backup then write",
  renaming_early: "replaced in several steps",
};

scratchTest("each unsafe way to replace a file is a finding at its line, and the test's own is dropped", async (s) => {
  const report = await auditCalls(s, [...Object.keys(UNSAFE), "load", "truncating", "renaming", "overwriting_once"]);
  assertVerdict(report, "FAIL");
  const found = report.findings.map((
    { call_site, pattern, count },
  ) => [call_site.function, call_site.line, pattern, count]);
  const wanted = Object.entries(UNSAFE).map((
    [name, pattern],
  ) => [name, lineOf(name), pattern, name === "truncating" ? 2 : 1]);
  assert.deepEqual(found.toSorted(), wanted.toSorted());
  assert.deepEqual(
    placesOf(report.safe_sites),
    ["overwriting_once", "renaming"].map((name) => [name, lineOf(name), 1]),
  );
  const impactOf = (name) => report.findings.find(({ call_site }) => call_site.function === name).impact;
  assert.deepEqual(["truncating", "recreating", "setting_aside", "unlinking_first"].map(impactOf), [
    "data_loss",
    "regenerable",
    "recoverable",
    "recoverable",
  ]);
  assert.deepEqual(report.dropped, { in_tests: 1, outside_project: 0 });
  const { timeline } = report.findings.find(({ call_site }) => call_site.function === "truncating").example;
  assert.deepEqual(timeline.map(({ effect }) => effect), ["empties it", "2 bytes", "7 bytes"]);
}, WITH_LINES);

scratchTest(
  "appends, scratch files, a file still being written, and a clear before an add replace nothing",
  async (s) => {
    const report = await auditCalls(s, ["appending", "using_scratch", "rewriting_own", "clearing", "adding"]);
    assertVerdict(report, "UNKNOWN", "nothing_could_fail");
  },
  WITH_LINES,
);

scratchTest("caches, locks, logs and SQLite databases are no findings", async (s) => {
  for (const options of [{ path: ".cache/a" }, { path: "a.lock" }, { path: "a.log" }, { first: "SQLite format 3" }]) {
    assertVerdict(await auditCalls(s, ["truncating"], options), "UNKNOWN", "nothing_could_fail");
  }
}, WITH_LINES);

scratchTest("failing tests are reported and are no verdict, and with --power-loss a rename needs a sync", async (s) => {
  const report = await auditCalls(s, ["renaming", "syncing"], { status: 4 });
  assert.deepEqual([report.verdict, report.command_exit_code, report.safe_sites.length], ["PASS", 4, 2]);
  const { findings, safe_sites } = await auditCalls(s, ["syncing", "renaming"], { flags: ["--power-loss", "posix"] });
  assert.deepEqual([findings[0].pattern, placesOf(findings)], ["missing sync", [["renaming", lineOf("renaming"), 1]]]);
  assert.deepEqual(placesOf(safe_sites), [["syncing", lineOf("syncing"), 1]]);
}, WITH_LINES);

scratchTest("a shell script is named by its file, also for the tools that it starts", async (s) => {
  s.write({
    "save.sh": '#!/bin/sh\necho "$2" > "$1.new"; cp "$1.new" "$1"; true',
    "tests/run.sh":
      '#!/bin/sh\nfor n in 1 2; do echo $n > "$TMPDIR/f"; done; for n in 3 4 5; do ./save.sh "$TMPDIR/f" $n & wait; done',
  });
  const { findings, dropped } = await s.report(["audit", "--", "tests/run.sh"]);
  assert.deepEqual(findings.map(({ call_site: { file, line }, count }) => [file, line, count]), [[
    s.path("save.sh"),
    undefined,
    3,
  ]]);
  assert.equal(dropped.in_tests, 1);
}, WITH_LINES);

scratchTest("a process that cannot be followed is named, and costs only its own part", async (s) => {
  s.write({
    "foreign.c": 'int main(void) { long pid; __asm__ volatile("int $0x80" : "=a"(pid) : "a"(20)); return pid < 0; }',
    "save.sh": '#!/bin/sh\n./foreign; for n in 1 2; do echo $n > "$TMPDIR/f"; done; sleep 600 > /dev/null 2>&1 &',
  });
  await s.compile("foreign.c");
  const report = await s.report(["audit", "--", "./save.sh"]);
  assert.deepEqual([report.verdict, report.not_followed], ["FAIL", [{
    process: "foreign",
    cause: "it is a 32-bit program",
  }]]);
  assert.match(report.warnings.join(), /left processes running, which were killed: sleep/);
}, { ignore: Deno.build.os !== "linux" || Deno.build.arch !== "x86_64" });

scratchTest("a file far larger than the sample is judged too", async (s) => {
  s.write({ "save.sh": '#!/bin/sh\nfor n in 400000 500000; do seq $n | sort -r > "$TMPDIR/f"; done' });
  const [{ example }] = (await s.report(["audit", "--", "./save.sh"])).findings;
  assert.deepEqual([example.paths[0].before.size, example.paths[0].after.size], [2688895, 3388895]);
}, WITH_LINES);

scratchTest(
  "removing a directory replaces none of its files, and an overwrite that only happened to grow is not safe",
  async (s) => {
    assertVerdict(await auditCalls(s, ["wiping"], { path: "folder/data" }), "UNKNOWN", "nothing_could_fail");
    const report = await auditCalls(s, ["cutting_after"]);
    assert.deepEqual([report.verdict, report.safe_sites], ["UNKNOWN", []]);
    assert.match(report.not_tested.at(-1), new RegExp(`is shorter: store.c:${lineOf("cutting_after")} `));
  },
  WITH_LINES,
);

scratchTest("a stale temporary file that a safe save writes over is no finding", async (s) => {
  const { findings, safe_sites } = await auditCalls(s, ["leaving_temporary", "reusing_temporary"]);
  assert.deepEqual([findings, placesOf(safe_sites)], [[], [["reusing_temporary", lineOf("reusing_temporary"), 1]]]);
}, WITH_LINES);

scratchTest("a file that is removed and written anew is found, however many removals come between", async (s) => {
  s.write({
    data: "old\n",
    ...Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`old${at}`, "old\n"])),
    "app.py": `import os
os.remove("data")
for at in range(600): os.remove(f"old{at}")
with open("data", "w") as file: file.write("new")
`,
  });
  const report = await s.report(["audit", "--", "python3", "app.py"]);
  assertVerdict(report, "FAIL");
  assert.deepEqual(report.findings.map(({ call_site }) => call_site.line), [2]);
}, { needs: ["python3"] });
