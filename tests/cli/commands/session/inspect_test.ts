import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { LEAF_COMMANDS } from "../../../../cli/arguments/grammar.ts";
import { PLATFORMS } from "../../../../engine/session/model/entry.ts";
import { call, edit, render, result, shell, turn } from "../../../engine/session/logs.ts";
import { scratchTest } from "../../../support/scratch.ts";

const times = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));
const EDIT = edit("e", "/project/a.js", "success"), CHECKED = [turn(), EDIT, shell("t", "npm test", "success")];

function inspect(s, content, ...flags) {
  s.write({ "log.jsonl": content });
  return s.sideeye(["session", "inspect", "log.jsonl", ...flags]);
}

async function reportOn(s, content, ...flags) {
  return JSON.parse((await inspect(s, content, "--json", ...flags)).stdout);
}

function assertError({ code, stdout, stderr }, wanted, message = /./) {
  const { error, ...rest } = JSON.parse(stdout);
  assert.deepEqual([code, rest, error.code], [3, { schemaVersion: 1, kind: "error" }, wanted]);
  assert.match(error.message, message);
  assert.match(stderr, /^ERROR .*\n$/);
  assert.doesNotMatch(stdout + stderr, /hunter2|file:\/\//);
}

Deno.test("the grammar offers the platforms that there are", () => {
  const flags = LEAF_COMMANDS.flatMap(({ flags }) => flags).filter(({ name }) => name === "platform");
  for (const { choices } of flags) assert.deepEqual(choices, PLATFORMS);
});

for (const platform of PLATFORMS) {
  scratchTest(`a report on a log of ${platform} has its source and counts, the same each time`, async (s) => {
    const log = render(platform, [turn(), shell("a", "./job", "failure"), CHECKED, call("z", "private_tool", {})]);
    const first = await inspect(s, log, "--json"), report = JSON.parse(first.stdout);
    assert.deepEqual(await inspect(s, log, "--json", "--platform", platform), { ...first, code: 0, stderr: "" });
    const sha256 = createHash("sha256").update(log).digest("hex");
    assert.deepEqual(report.source, { platform, bytes: log.length, sha256 });
    assert.deepEqual([report.complete, report.summary.callCount, report.summary.pendingRecords], [true, 4, 1]);
    assert.deepEqual(report.events[0].members[0].result, { line: 4, messageIndex: 3 });
    assert.equal(report.gaps[0].tool, "other");
    assert.equal(report.chronology.modifications[0].latestLater.state, "success");
  });
}

scratchTest("a BOM, CRLF, blank lines and no last LF are read, and -- ends the flags", async (s) => {
  const log = render("omp", [turn(), shell("a", "./job", "failure")]);
  s.write({ "--json": `\ufeff${log.trimEnd().replaceAll("\n", "\r\n\r\n")}` });
  const { code, stdout } = await s.sideeye(["session", "inspect", "--", "--json"]);
  assert.equal(code, 0);
  assert.match(stdout, /^ATTENTION {2}one bash call failed \(line 7\)/);
});

const HEADLINES = [
  [[shell("t", "pytest", "success"), EDIT], "edited after the last passing check (line 4): 1 edit at line 5"],
  [[EDIT, shell("t", "pytest", "failure")], "edited, and the latest check failed (line 6): 1 edit at line 3"],
  [[EDIT, shell("t", "pytest", "cancelled")], "edited, and the latest check was cancelled (line 6)"],
  [[shell("t", "pytest", "failure"), shell("l", "npm run lint", "success")], "the latest pytest failed (line 4)"],
  [[shell("t", "pytest | tail", "success")], "the latest pytest has an unknown outcome (line 4)"],
  [[shell("t", "pytest", "running")], "the latest pytest was still running (line 4)"],
  [
    [shell("j", "./job", "running"), call("p", "write_stdin", { session_id: 1 }), result("p", "failure")],
    "a background job (line 3) failed later, with exit 1 (line 6)",
  ],
  [
    times(6, (n) => edit(`e${n}`, "/a", "failure")),
    "the same apply_patch call failed 6 times (lines 4, …, 10, 12, 14)",
  ],
];

for (const [script, headline] of HEADLINES) {
  scratchTest(`the text leads with: ${headline}`, async (s) => {
    const { stdout } = await inspect(s, render("codex", [turn(), script]));
    assert.ok(stdout.startsWith(`ATTENTION  ${headline}`), stdout);
    assert.match(stdout, /see a line {2}sideeye session evidence FILE --sha256 [0-9a-f]{64} --line \d+\n/);
  });
}

scratchTest("a log with no findings is not called a pass", async (s) => {
  const { stdout } = await inspect(s, render("omp", CHECKED));
  assert.match(stdout, /^NO FINDINGS {2}which does not show that the task succeeded/);
});

scratchTest("on a big log the text and the summary stay short, and the report linear", async (s) => {
  const logOf = (size) =>
    render("omp", [
      turn(),
      times(size, (n) => edit(`f${n}`, "/a", "failure", `f${n}`)),
      times(size, (n) => [shell(`t${n}`, "pytest", "success"), edit(`s${n}`, "/a", "success", `s${n}`)]),
    ]);
  const half = await reportOn(s, logOf(300)), whole = await reportOn(s, logOf(600));
  assert.ok(JSON.stringify(whole).length < 2.1 * JSON.stringify(half).length);
  const { events, events: [{ candidates, candidateCount }] } = whole;
  assert.deepEqual([events.length, candidates.length, candidateCount], [600, 10, 1199]);
  assert.ok((await inspect(s, logOf(600))).stdout.split("\n").length < 25);
  const summary = await reportOn(s, logOf(600), "--summary"), { references, ...counts } = summary.failures;
  assert.deepEqual([summary.kind, summary.summary], ["summary", whole.summary]);
  assert.deepEqual(counts, { total: 600, shown: 5, truncated: true });
  assert.deepEqual(references.map(({ line }) => line), [1202, 1200, 1198, 1196, 1194]);
  for (const part of ["gaps", "processes", "coverage"]) assert.equal(summary[part].truncated, false);
});

scratchTest("--fail-on exits 1 for its own policy alone", async (s) => {
  const codes = async (script) => [
    (await inspect(s, render("omp", [turn(), script]), "--fail-on", "pending-failures")).code,
    (await inspect(s, render("omp", [turn(), script]), "--fail-on", "unchecked-edits")).code,
  ];
  assert.deepEqual(await codes([shell("a", "./job", "failure"), shell("b", "./job", "success"), CHECKED]), [0, 0]);
  assert.deepEqual(await codes([shell("a", "./job", "failure")]), [1, 0]);
  assert.deepEqual(await codes([EDIT]), [0, 1]);
  assert.deepEqual(await codes([EDIT, shell("t", "pytest", "running")]), [0, 1]);
});

scratchTest("a half-written last line gives the report, a diagnostic and exit 2, which wins over 1", async (s) => {
  const log = `${render("omp", [turn(), EDIT])}{"type":"mess`;
  const { code, stdout, stderr } = await inspect(s, log, "--json", "--fail-on", "unchecked-edits");
  assert.deepEqual([code, JSON.parse(stdout).complete], [2, false]);
  assert.match(stderr, /incomplete: the last line is half-written .*line 5/);
  assert.match((await inspect(s, log)).stdout, /^INCOMPLETE /);
});

scratchTest("a result that the adapter loses makes the report incomplete", async (s) => {
  const lost = {
    type: "assistant",
    message: { role: "assistant", content: [{ type: "tool_result", tool_use_id: "a" }] },
  };
  const log = `${render("omp", [turn()])}${JSON.stringify(lost)}\n`;
  const { code, stderr } = await inspect(s, log, "--platform", "omp");
  assert.equal(code, 2);
  assert.match(stderr, /could not be read \(line 3\)/);
});

scratchTest("a file that is no log gets an error that quotes none of it", async (s) => {
  const good = render("omp", [turn()]);
  const files = [
    ["", "NO_MESSAGES"],
    ["hunter2\n", "MALFORMED_LINE", /Line 1 /],
    [`${good}["hunter2"]\n`, "MALFORMED_LINE", /Line 3 /],
    [`${good}{"hunter2\n${good}`, "MALFORMED_LINE", /Line 3 /],
    ['{"hunter2":"hunter2"}\n', "UNSUPPORTED_PLATFORM"],
    [new Uint8Array([0xff, 0, ...new TextEncoder().encode("hunter2\n")]), "INVALID_ENCODING"],
  ];
  for (const [content, ...wanted] of files) assertError(await inspect(s, content, "--json"), ...wanted);
  assertError(await inspect(s, good, "--json", "--platform", "codex"), "NO_MESSAGES");
  await s.sh("mkdir hunter2.d; mkfifo hunter2.fifo; touch hunter2.big");
  Deno.truncateSync(s.path("hunter2.big"), 2 ** 30 + 1);
  const at = (path) => s.sideeye(["session", "inspect", "--json", path]);
  for (const path of ["hunter2.d", "hunter2.fifo", "hunter2", "-"]) assertError(await at(path), "SOURCE_UNREADABLE");
  assertError(await at("hunter2.big"), "SOURCE_TOO_LARGE");
});

const MISTAKES = [
  ["session inspect --json", /needs FILE/],
  ["session inspect --json hunter2 --hunter2", /Unknown flag/],
  ["session inspect --sumary-hunter2 --json hunter2", /Did you mean "--summary"/],
  ["session inspect --json hunter2 --json", /--json is given twice/],
  ["session inspect --json=hunter2 log", /takes no value/],
  ["session inspect --json hunter2 hunter2.toml", /too many operands/],
  ["session inspect log --fail-on hunter2 --json", /one of pending-failures/],
  ["session inspect log --platform --json", /needs a value/],
  ["session inspect --platform hunter2 --json log", /one of claude-code/, "UNSUPPORTED_PLATFORM"],
  ["session inspct --json hunter2", /Did you mean "session inspect"/],
  ["session --json hunter2", /followed by one of/],
  ["sesion inspect --json hunter2", /Did you mean "session"/],
  ["inspect --json hunter2", /Did you mean "session inspect"/],
  ["--json session inspect hunter2", /Put the command first/],
];

for (const [line, message, code = "INVALID_ARGUMENT"] of MISTAKES) {
  scratchTest(`sideeye ${line} gives a JSON error, and writes no file`, async (s) => {
    assertError(await s.sideeye(line.split(" ")), code, message);
    assert.equal(await s.sh("ls"), "state\n");
  });
}

scratchTest("without --json an error is one line on stderr", async (s) => {
  const { code, stdout, stderr } = await s.sideeye(["session", "inspect", "hunter2", "--summary"]);
  assert.deepEqual([code, stdout], [3, ""]);
  assert.match(stderr, /^ERROR {2}INVALID_ARGUMENT: --summary needs --json.*\n$/);
});

scratchTest("--check names a project's own check, and the report does not quote it", async (s) => {
  const steps = [turn(), edit("e", "/project/a"), shell("c", "cd /project && bash scripts/private.sh --all 2>&1")];
  s.write({ "log.jsonl": render("claude-code", steps) });
  const gate = (...flags) => s.sideeye(["session", "inspect", "log.jsonl", "--fail-on", "unchecked-edits", ...flags]);
  assert.equal((await gate()).code, 1);
  const { code, stdout } = await gate("--check", "other", "--check", "./scripts/private.sh");
  assert.equal(code, 0);
  assert.match(stdout, /the latest --check 2 passed \(line 6\)/);
  const refused = await gate("--check", "a && b");
  assert.equal(refused.code, 3);
  assert.match(refused.stderr, /--check takes the first words of one command/);
});
