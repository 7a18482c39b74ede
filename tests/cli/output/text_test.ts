import assert from "node:assert/strict";
import { progressText } from "../../../cli/output/progress.ts";
import { renderEvidence } from "../../../cli/output/formats/markdown.ts";
import { renderReport } from "../../../cli/output/text/report.ts";
import { evidence } from "../../../mod.ts";
import { shellLine } from "../../../engine/support/words.ts";
import { scratchTest, SIDEEYE } from "../../support/scratch.ts";

const plain = (report) => renderReport(report, { hasColour: false });

scratchTest("the text marks the window, and says whether the old bytes survive", async (s) => {
  s.write({ "state/a": "old bytes\n" });
  const lost = plain(await s.explore({ operation: "cat state/a; { echo one; echo two; } > state/a" }));
  assert.match(lost, /^FAIL {2}2 of 4 explored worlds violated an invariant\n/);
  assert.match(
    lost,
    /1 {2}open +a \(empties it\)\n +>> a kill from here until call 3 .*\n +>> 2 {2}write +a \(4 bytes\)\n +3 {2}write/,
  );
  assert.match(lost, /a: before 10 bytes, after 8 bytes, crashed 0 bytes\n +DATA LOSS/);
  assert.doesNotMatch(lost, /L0/);
  const backedUp = plain(await s.explore({ operation: "cp state/a state/a.bak; echo new > state/a" }));
  assert.match(backedUp, /the old bytes survive in a\.bak/);
  assert.doesNotMatch(backedUp, /DATA LOSS/);
});

scratchTest("the text groups every window, and stays within a screen", async (s) => {
  s.write(Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`state/f${index}`, `old ${index}`])));
  const report = await s.explore({
    operation: "cat state/*; for i in 1 2; do for f in state/*; do echo x > $f; done; done",
  });
  assert.equal(report.windows.length, 80);
  const text = plain(report);
  assert.match(text, /f0 is neither old nor new at crash points 2, 82\n/);
  assert.match(text, /and 35 more/);
  assert.ok(text.split("\n").length <= 24, text);
});

scratchTest("where only the built-in rule fails, the text shows a scratch line that gives a PASS", async (s) => {
  s.write({ "state/data": "good\n", "state/cache": "old\n" });
  const define = { operation: "echo new > state/cache", check: "grep -q good state/data" };
  const [, line] = plain(await s.explore(define)).match(/held in every world.*\n +scratch = (.*)/);
  assert.equal((await s.explore({ ...define, scratch: JSON.parse(line) })).verdict, "PASS");
});

scratchTest("a hostile file name stays text on the terminal and in Markdown", async (s) => {
  const name = "a\x1b[2J\n```\n# <b>|`\u202e.txt";
  s.write({ [`state/${name}`]: "old" });
  const report = await s.explore({ operation: 'for f in state/*; do echo new > "$f"; done' });
  assert.equal(report.earliest.subject, name);
  const markdown = renderEvidence(evidence(report.case));
  for (const text of [plain(report), markdown]) {
    assert.ok(text.includes("a\\x1b[2J\\n```\\n# <b>|`\\u202e.txt"));
    assert.ok(!text.includes("\x1b") && !text.includes("\u202e"));
  }
  const outsideCode = markdown.replace(/^(`{3,})text\n[^]*?\n\1$/gm, "").replace(/(`+).*?\1/g, "");
  assert.doesNotMatch(outsideCode, /<b>/);
  assert.deepEqual(
    markdown.split("\n").filter((line) => line.startsWith("|")).map((line) => line.split(/(?<!\\)\|/).length),
    [7, 7, 7],
  );
});

scratchTest("evidence gives the window, the check's last line and the sizes, and holds no file's bytes", async (s) => {
  s.write({ "state/key": "TOP-SECRET\n" });
  const report = await s.explore({
    operation: "echo NEW-SECRET > state/key",
    check: "grep -q SECRET state/key || { echo no key; exit 1; }",
  });
  const saved = JSON.parse(s.read(report.evidence));
  assert.deepEqual([saved.schema, saved.window, saved.check_last_line], [
    "sideeye/evidence",
    { first: 2, last: 2 },
    "no key",
  ]);
  const file = (size) => ({ kind: "file", size });
  assert.deepEqual(saved.paths, [{
    path: "key",
    damaged: true,
    before: file(11),
    after: file(11),
    crashed: file(0),
    old_bytes_survive: false,
  }]);
  const { code, stdout } = await s.sideeye(["evidence", "1", "--work", s.work]);
  assert.equal(code, 0);
  assert.match(stdout, /\| `key` \(damaged\) \| 11 bytes \| 11 bytes \| 0 bytes \| \*\*nowhere/);
  assert.doesNotMatch(stdout + JSON.stringify(report) + s.read(report.case), /TOP-SECRET/);
});

scratchTest("colour and progress appear only on a terminal", async (s) => {
  s.write({ "state/a": "old\n", "check.sh": "#!/bin/sh\nsleep 0.4; grep -q '^[0-9o]' state/a\n" });
  s.write({ "op.sh": "#!/bin/sh\nfor i in 1 2 3; do echo $i >> state/a; done\n" });
  const argv = [...SIDEEYE, "explore", "--state", "state", "--operation", "./op.sh", "--check", "./check.sh"];
  const onTerminal = async (env) => (await s.run(["script", "-qec", shellLine(argv), "/dev/null"], { env })).stdout;
  const [colour, progress] = ["\x1b[1;32mPASS", /judging worlds: \d of 3, about \d+ s left/];
  const lively = await onTerminal({ TERM: "xterm", NO_COLOR: "" });
  assert.ok(lively.includes(colour));
  assert.match(lively, progress);
  assert.ok(!(await onTerminal({ TERM: "xterm", NO_COLOR: "1" })).includes(colour));
  assert.ok(!(await onTerminal({ TERM: "dumb", NO_COLOR: "" })).includes("\x1b"));
  const piped = await s.run(argv, { env: { TERM: "xterm", NO_COLOR: "" } });
  assert.deepEqual([piped.stderr, piped.stdout.includes("\x1b")], ["", false]);
}, { needs: ["script"] });

Deno.test("progressText estimates the time left from the slicer so far", () => {
  assert.equal(
    progressText({ phase: "judging", done: 10, total: 40 }, 2000),
    "judging worlds: 10 of 40, about 6 s left",
  );
  assert.equal(progressText({ phase: "recording", done: 1200 }, 1500), "recording: 1,200 calls, 2 s so far");
});

scratchTest("a refreshed backup counts as one, and another file's equal new bytes are no rescue", async (s) => {
  s.write({ "state/a": "old a\n", "state/b": "old b\n", "state/a.bak": "older\n" });
  const refreshed = await s.explore({ operation: "cp state/a state/a.bak; echo new > state/a", scratch: ["a.bak"] });
  assert.equal(refreshed.earliest.pattern, "backup then write");
  assert.match(
    plain(await s.explore({ operation: "cd state; cat a; echo new > t; mv t b; echo new > a" })),
    /DATA LOSS/,
  );
});

scratchTest("the text leads with the worst impact, and gives each other a line", async (s) => {
  s.write({ "state/app.pid": "1\n", "state/out": "output\n", "state/data": "old\n" });
  const text = plain(
    await s.explore({ operation: "cd state; echo 2 > app.pid; echo 2 > out; cat data; echo 2 > data" }),
  );
  assert.match(text, /^FAIL.*\n +problem +data is empty/);
  assert.match(text, /also +regenerable: out is neither old nor new\n +disposable: app.pid is neither old nor new\n/);
  assert.equal(text.match(/DATA LOSS/g).length, 1);
});
