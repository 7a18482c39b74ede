import assert from "node:assert/strict";
import { renderEvidence } from "../../../cli/output/formats/markdown.ts";
import { narrowedTo } from "../../../cli/output/text/by_fault.ts";
import { renderReport } from "../../../cli/output/text/report.ts";
import { evidence } from "../../../mod.ts";
import { scratchTest } from "../../support/scratch.ts";
import { SAVERS, sh } from "./support.ts";

const plain = (report) => renderReport(report, { hasColour: false });

/** The text and the evidence, neither of which may speak of a crash that never was. */
async function told(s, script, fault, { options, ...define } = {}) {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation: sh(script), faults: [fault], ...define }, options);
  const both = [plain(report), renderEvidence(evidence(report.faults[0].finding.case))];
  for (const text of both) {
    assert.doesNotMatch(text.replaceAll(s.root, "").replace("it has to be killed", ""), /kill|crash|undefined/i);
  }
  return both;
}

scratchTest("each fault gets a line, the worst is told in full, and the others get their replay", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation: sh(SAVERS.ignoresWrites), faults: ["all"] }), text = plain(report);
  assert.match(text, /^FAIL .* violated an invariant, under disk-full, io-error\n {2}kill +PASS +\d points, 0 runs/);
  assert.match(text, /^ {2}disk-full +FAIL +2 points, 3 runs +a .* \(DATA LOSS\)$/m);
  assert.match(text, /^ {2}read-error +PASS +\d points, \d runs$/m);
  assert.match(text, /fault +The disk was full at the write to t \(call 2\), which failed with ENOSPC/);
  assert.match(text, /program +exited with status 0, claiming success\n +printed: .*I\/O error \| saved\n/);
  assert.match(text, />> the disk is full from here \(point 2\)\n +2 {2}write +t \(made to fail with ENOSPC\)/);
  const [, command] = text.match(/other cases io-error: (.*)/);
  assert.equal(command, report.faults[2].finding.replay);
  assert.match(renderReport(report, { hasColour: true }), /31mFAIL.\[0m {2}2 points/);
});

scratchTest("a PASS lists what held, what had nothing to act on, and what was not tried", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = "echo new > state/t; mv state/t state/a";
  const text = plain(await s.explore({ operation, faults: ["disk-full", "read-error"] }));
  assert.match(text, /^PASS .* held under disk-full\n {2}disk-full +PASS .*\n {2}read-error +nothing to act on\n/);
  assert.match(
    text,
    /other faults: kill, io-error, interrupt, terminate, race \(add --fault all, and for race a rival\)/,
  );
  const ofKill = plain(await s.explore({ operation }));
  assert.match(ofKill, /^PASS .* crash points, and no crash\)\n {2}files /);
  assert.match(ofKill, /other faults: disk-full, .* \(add --fault all, and for race a rival\)/);
});

scratchTest("a fault without a verdict gives its cause once, whatever the report's verdict", async (s) => {
  s.write({ "state/a": "old\n" });
  const stamp = "cat /proc/sys/kernel/random/uuid", faults = ["kill", "race"];
  const unknown = plain(await s.explore({ operation: `${stamp} > state/t$$; mv state/t$$ state/a`, faults }));
  assert.match(
    unknown,
    /^UNKNOWN.*\n {2}kill +PASS .*\n {2}race +UNKNOWN .* orders_not_repeatable\n {2}cause +Run one/,
  );
  const failed = plain(await s.explore({ operation: "echo new > state/a", rival: sh("exit 4"), faults }));
  assert.match(
    failed,
    /^FAIL .* under kill\n.*\n {2}race +UNKNOWN .* recording_run_failed: The rival fails.*\n +Make it/,
  );
  assert.match(failed, /fault +a kill\n/);
});

scratchTest("a short write is told as a count with no error", async (s) => {
  s.write({
    "save.c": `#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
  int fd = open("state/t", O_WRONLY | O_CREAT, 0644);
  if (write(fd, "0123456789", 10) < 0) return 1;
  return rename("state/t", "state/a");
}\n`,
  });
  await s.compile("save.c", ["-g"]);
  for (const text of await told(s, "exec ./save", "disk-full")) {
    assert.match(text, /write to t \(call 2\), which wrote 5 bytes of 10 bytes, and returned that count and no error/);
    assert.match(text, /save\.c:6 in main, calling write/);
    assert.match(text, /exited with status 0, claiming success, and printed nothing/);
  }
});

scratchTest("of several reads of one file, the one that failed is named", async (s) => {
  s.write({
    "state/a": "old line\n".repeat(1000),
    "save.py": `import os
fd = os.open("state/a", os.O_RDONLY)
data = os.read(fd, 1000) + os.read(fd, 4000)
try: data += os.read(fd, 4000)
except OSError: pass
with open("state/t", "wb") as t: t.write(data.upper())
os.rename("state/t", "state/a")`,
  });
  const flags = ["--state", "state", "--operation", "python3 save.py", "--fault", "read-error", "--json", "r.json"];
  const { stdout } = await s.sideeye(["explore", ...flags]);
  assert.match(stdout, /The read of a \(its read number 3, 5,000 bytes in\) failed with EIO\.[^]*one read fails here/);
  assert.deepEqual(JSON.parse(s.read("r.json")).earliest.injected.read, { kind: "read", number: 3, offset: 5000 });
}, { needs: ["python3"] });

scratchTest("a failed read is named, though it has no number", async (s) => {
  const [text, markdown] = await told(s, SAVERS.ignoresReads, "read-error");
  assert.match(
    text,
    /fault +The open of a \(its open number 1\) failed with EIO\.\n.*\n +printed: cat: .*Input\/output error/,
  );
  assert.match(text, /a: before 4 bytes, without the fault 8 bytes, with the fault 4 bytes/);
  assert.match(markdown, /^# After a read error, `a` is neither old nor new/);
  assert.match(markdown, /\| Before \| Without the fault \| With the fault \|/);
});

scratchTest("bytes lost after a failed sync are said to come from a model", async (s) => {
  const [text, markdown] = await told(s, SAVERS.ignoresSyncs, "io-error");
  assert.match(text, /io-error +FAIL .*from a model\)/);
  for (const one of [text, markdown]) {
    assert.match(one, /fsync of t \(call 3\) failed with EIO\. That loses the file's 8 unsynced bytes/);
    assert.match(one, /lost bytes come from a model of the kernel's documented behaviour/);
  }
});

scratchTest("a handled signal shows what the handler did, and an unhandled one no later call", async (s) => {
  const [handled] = await told(s, SAVERS.cleansUpBadly, "interrupt");
  assert.match(handled, /SIGINT was sent to the process group as the open of t \(call 1\) returned/);
  assert.match(handled, /exited with status 9\n +printed: tidied/);
  assert.match(handled, />> SIGINT arrives here \(point 2\)\n +2 {2}rename/);
  for (const text of await told(s, "echo new > state/a", "terminate")) {
    assert.match(text, /does not handle SIGTERM there/);
    assert.match(text, /open +a \(empties it\)\n *>> SIGTERM arrives here.*\n(?! +2 )/);
  }
});

scratchTest("a race says which command was held, and how each ended", async (s) => {
  const add = (word) => `old=$(cat state/a); echo $old ${word} > state/${word}; mv state/${word} state/a; echo ${word}`;
  const [text, markdown] = await told(s, add("one"), "race", { rival: sh(add("two")) });
  assert.match(text, /The operation was held before the open of one, while the rival ran/);
  assert.match(
    text,
    /operation +exited with status 0.*\n +printed: one\n +rival +exited with status 0.*\n +printed: two/,
  );
  assert.match(markdown, /The rival:\n\n```text\nsh -c .*two/);
});

scratchTest("a hang names no file", async (s) => {
  const [text, markdown] = await told(s, SAVERS.retries, "disk-full", { options: { timeout: 2 } });
  assert.match(text, /FAIL .* the program hangs[^]*program +was still running after 2 s/);
  assert.match(markdown, /^# After a full disk, the program hangs\n/);
});

scratchTest("a check that fails only under another fault is not put down to the worst one", async (s) => {
  s.write({ "state/a": "old\n", "state/b": "old\n" });
  const report = await s.explore({
    operation: sh("cat state/b; echo new > state/b || exit; echo new > state/t; mv state/t state/a"),
    check: "grep -qx -e old -e new state/a",
    faults: ["kill", "io-error"],
  });
  const ofKill = narrowedTo(report, report.faults[0]), { checker_earliest } = report;
  assert.equal(checker_earliest.fault, "io-error");
  assert.doesNotMatch(plain(ofKill), /^ {2}check /m);
  assert.match(plain({ ...ofKill, checker_earliest }), /check +first fails under io-error at point 4\./);
});

scratchTest("what a faulted program prints stays text", async (s) => {
  const script = `${SAVERS.ignoresWrites}; printf '\\001\\140\\140\\140 <b> ##[error]\\n'`;
  const [text, markdown] = await told(s, script, "io-error");
  assert.ok(text.includes(" | \\x01``` <b> #\\x23[error]"));
  assert.match(markdown, /^````text\nfault [^]*printed: [^]*\\x01``` <b>[^]*?^````$/m);
});
