import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const FLAGS = ["preflight", "--state", "state", "--operation", "./op.sh"];

scratchTest("preflight lists the calls, judges nothing, and prints an explore line that works", async (s) => {
  s.write({ "state/a": "old\n", "op.sh": "#!/bin/sh\necho new > state/a\n" });
  const { code, stdout } = await s.sideeye([...FLAGS, "--scratch", "my cache"]);
  assert.equal(code, 0);
  assert.match(
    stdout,
    /^recording accepted {2}2 crash points\n.*1 {2}open +a \(empties it\)\n.*2 {2}write +a \(4 bytes\)/,
  );
  assert.equal(s.read("state/a"), "old\n");
  assert.equal((await s.run(["sh", "-c", stdout.match(/next +(.*)/)[1]])).code, 1);
});

scratchTest("preflight --twice names each way in which two runs differ", async (s) => {
  const script =
    "if [ -e ../ran ]; then : > second; mkdir kind; echo 2 > a; else : > first; : > kind; echo 1 > a; : > ../ran; fi";
  s.write({ "state/a": "old\n", "op.sh": `#!/bin/sh\ncd state\n${script}\n` });
  const result = await s.report([...FLAGS, "--twice"]);
  assert.deepEqual([result.schema, result.outcome, result.exit_code], ["sideeye/preflight", "runs_differ", 1]);
  assert.deepEqual(result.differences, [
    { path: "a", how: "content_differs" },
    { path: "first", how: "only_in_first" },
    { path: "kind", how: "kind_differs" },
    { path: "second", how: "only_in_second" },
  ]);
  const again = await s.report([...FLAGS, "--twice"]);
  assert.deepEqual([again.outcome, again.exit_code, again.differences], ["recording_accepted", 0, []]);
});

scratchTest("preflight refuses an operation that fails, and one that writes elsewhere", async (s) => {
  s.write({ "op.sh": "#!/bin/sh\nexit 4\n" });
  assertVerdict(await s.report(FLAGS), "UNKNOWN", "recording_run_failed");
  s.write({ "op.sh": "#!/bin/sh\necho x > elsewhere.txt\n" });
  const report = await s.report(FLAGS);
  assertVerdict(report, "UNKNOWN", "nothing_could_fail");
  assert.match(report.next_step, /elsewhere\.txt/);
});
