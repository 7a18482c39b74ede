import assert from "node:assert/strict";
import { WITHOUT_PRIVILEGE } from "../../../support/safety.ts";
import { assertVerdict, scratchTest, SIDEEYE } from "../../../support/scratch.ts";

/** Runs a command, explores the define that it saved, and checks that the real file is as the command left it. */
async function assertRepeats(s, argv, file, options) {
  const found = await s.report(["run", "--", ...argv], options);
  assertVerdict(found, "FAIL");
  assert.ok(found.saved_define, found.warnings?.join());
  const left = [s.read(file), Deno.statSync(s.path(file)).ctime];
  const explored = await s.report(["explore", "--config", found.saved_define], options);
  assertVerdict(explored, "FAIL");
  const essence = (
    { earliest: { violation, crash_point, paths } },
  ) => [violation, crash_point, paths[0].before, paths[0].after];
  assert.deepEqual(essence(explored), essence(found));
  assertVerdict(await s.report(["replay", explored.case], options), "FAIL");
  assert.deepEqual([s.read(file), Deno.statSync(s.path(file)).ctime], left);
  return found;
}

const TOOL = '#!/bin/sh\nmkdir made || exit 9\nnew=$(cat prefix "$1")\necho "$new" > "$1"\nexit 2\n';

scratchTest("the saved define repeats the failure in a copy, and then proves a fix", async (s) => {
  s.write({ "tool.sh": TOOL, prefix: "top\n", "my data/it's.txt": "old\n" });
  const found = await assertRepeats(s, ["./tool.sh", "my data/it's.txt"], "my data/it's.txt");
  s.write({ "tool.sh": TOOL.replace('> "$1"', '> t; mv t "$1"') });
  assert.equal((await s.run(["sh", "-c", found.explore])).code, 0);
});

scratchTest("the saved define moves absolute paths in arguments and variables into the copy", async (s) => {
  s.write({ "a.txt": "old\n", "b.txt": "old\n" });
  await assertRepeats(s, ["sh", "-c", `echo new > ${s.dir}/a.txt`], "a.txt");
  await assertRepeats(s, ["sh", "-c", 'echo new > "$DATA"'], "b.txt", { env: { DATA: s.path("b.txt") } });
});

scratchTest("the saved define copies only what the command used from a large project", async (s) => {
  s.write({ "tool.sh": TOOL, prefix: "top\n", "a.txt": "old\n" });
  await s.sh("mkdir many; cd many; seq 2500 | xargs touch");
  const { saved_define } = await assertRepeats(s, ["./tool.sh", "a.txt"], "a.txt");
  const { l0_judged_paths } = await s.report(["explore", "--config", saved_define]);
  assert.deepEqual(l0_judged_paths, ["a.txt", "prefix", "tool.sh"]);
});

scratchTest("the saved define puts back a directory that the command renamed", async (s) => {
  s.write({
    "conf/a": "old\n",
    "swap.sh": "set -e; grep -q old conf/a; mkdir next; echo new > next/a; mv conf last; mv next conf",
  });
  await assertRepeats(s, ["sh", "swap.sh"], "conf/a");
});

scratchTest("no define is saved where a copy would lead back to the real files, or would lack its input", async (s) => {
  s.write({ "a.txt": "old\n", "tool.sh": `echo $$ > ${s.dir}/a.txt` });
  const anchored = await s.report(["run", "--", "sh", "tool.sh"]);
  assert.deepEqual([anchored.verdict, anchored.saved_define], ["FAIL", undefined]);
  assert.match(anchored.warnings.join(), /"tool.sh" holds the absolute path/);
  const { stderr } = await s.run(["sh", "-c", 'echo typed | "$@" run -- tee a.txt', "sh", ...SIDEEYE]);
  assert.match(stderr, /No define was saved, since the command reads its standard input/);
});

scratchTest("a saved define stops an operation that finds the real files anyway", async (s) => {
  s.write({ "a.txt": "old\n", [`${s.root}/tool.sh`]: `echo $$ > ${s.dir}/a.txt` });
  const found = await s.report(["run", "--", "sh", `${s.root}/tool.sh`]), left = s.read("a.txt");
  const explored = await s.report(["explore", "--config", found.saved_define]);
  assertVerdict(explored, "UNKNOWN", "recording_run_failed");
  assert.match(explored.message, /protected/);
  assert.equal(s.read("a.txt"), left);
});

scratchTest("the saved define's setup follows no directory that has become a symlink", async (s) => {
  s.write({ "d/f": "old\n" });
  const found = await s.report(["run", "--", "sh", "-c", "echo new > d/f; mkdir d/made; echo x > d/made/g"]);
  await s.sh('mv d ../real; ln -s "$PWD/../real" d');
  assertVerdict(await s.report(["explore", "--config", found.saved_define]), "FAIL");
  assert.deepEqual([s.read("../real/f"), s.read("../real/made/g")], ["new\n", "x\n"]);
});

scratchTest("the saved define moves only arguments that are paths, and keeps inputs from above", async (s) => {
  s.write({ a: "old\n", "../template": "from above\n" });
  await assertRepeats(s, ["sh", "-c", "echo new > a; : done... ../x"], "a");
  await assertRepeats(s, ["cp", "../template", "a"], "a");
  const hidden = await s.report(["run", "--", "sh", "-c", "sort ../template ../template > a"]);
  assert.match(hidden.warnings.join(), /No define was saved, since it reads .*template/);
});

scratchTest("the saved define works from a directory that a symlink led to", async (s) => {
  s.write({ a: "old\n" });
  Deno.symlinkSync(s.dir, `${s.root}/alias`);
  await assertRepeats(s, ["cp", "/etc/passwd", `${s.root}/alias/a`], "a", { env: { PWD: `${s.root}/alias` } });
});

scratchTest("the saved define copes with closed files and directories, and blames the same file", async (s) => {
  s.write({ a: "old\n", "fixed/b": "old\n", secret: "x" });
  await s.sh("chmod 0 secret; chmod 555 fixed");
  const sideeye = async (...args) =>
    JSON.parse((await s.run([...WITHOUT_PRIVILEGE, ...SIDEEYE, args[0], "--json", "-", ...args.slice(1)])).stdout);
  const found = await sideeye("run", "sh", "-c", "sed -i s/old/mid/ a; sed -i s/mid/new/ a; echo new > fixed/b");
  const explored = await sideeye("explore", "--config", found.saved_define, "--save-case", "case.json");
  assert.deepEqual([found.earliest.subject, explored.earliest?.subject], ["fixed/b", "fixed/b"], explored.message);
  assert.match(explored.warnings.join(), /work directory, which does not last/);
});

scratchTest("no define is saved that would repeat a write outside --state", async (s) => {
  s.write({ "state/a": "old\n", ledger: "1\n" });
  const found = await s.report(["run", "--state", "state", "--", "sh", "-c", "echo new > state/a; echo 2 >> ledger"]);
  assert.match(found.warnings.join(), /No define was saved.*ledger/);
});
