// The rules by which a patch is judged, without a sandbox.
import assert from "node:assert/strict";
import { restoreDefine } from "../../engine/report/cases/stored_define.ts";
import { guardedFiles } from "../../engine/shadow/observer/guards.ts";
import { testFilesAmong } from "../../engine/shadow/repair/own_tests.ts";
import { compareChanges } from "../../engine/shadow/repair/same_change.ts";
import { scratchTest } from "../support/scratch.ts";

scratchTest("guardedFiles follows scripts, and leaves out the program and the state", (s) => {
  s.write({
    "tool": "#!/bin/sh\n. ./shared.sh\necho see check.sh\n",
    "check.sh": '#!/bin/sh\n# not README\n. "$here/lib/a.sh"\n. ./shared.sh\n./tool state/data > log\n',
    "lib/a.sh": 'diff "b c.txt" /etc/passwd\n',
    ...Object.fromEntries(
      ["lib/b c.txt", "shared.sh", "README", "log", "state/data", "s.toml"].map((name) => [name, ""]),
    ),
  });
  const stored = { state: "state", cwd: ".", operation: ["./tool"], check: ["sh", "check.sh"], config: "s.toml" };
  assert.deepEqual(guardedFiles(restoreDefine(stored, s.dir), s.dir), [
    "check.sh",
    "lib/a.sh",
    "lib/b c.txt",
    "s.toml",
  ]);
});

scratchTest("guardedFiles follows the define's variables and its PATH", (s) => {
  s.write({ "bin/tool": "", "bin/verify": '#!/bin/sh\n. "$RULES"\ntool\n', "lib/rules.sh": "" });
  const env = { PATH: "bin:/usr/bin", RULES: "lib/rules.sh" };
  const stored = { state: "state", cwd: ".", env, operation: ["tool"], check: ["verify"] };
  assert.deepEqual(guardedFiles(restoreDefine(stored, s.dir), s.dir), ["bin/verify", "lib/rules.sh"]);
});

scratchTest("guardedFiles knows which file Python's -m runs", (s) => {
  s.write({ "notes.py": "", "judge/rules.py": "" });
  const stored = {
    state: "state",
    cwd: ".",
    setup: ["python3", "notes.py", "init"],
    operation: ["python3", "-m", "notes", "add"],
    check: ["sh", "-c", "python3 -m judge.rules"],
  };
  assert.deepEqual(guardedFiles(restoreDefine(stored, s.dir), s.dir), ["judge/rules.py"]);
});

Deno.test("testFilesAmong knows tests by their names, and a runner's rules by the command", () => {
  const tests = ["tests/a.sh", "a/test_b.py", "b_test.go", "c.spec.ts", "src/DTest.java", "conftest.py", "t/1.t"];
  const others = ["latest.py", "src/contest/a.c", "inspect.ts", "Makefile", "package.json"];
  assert.deepEqual(testFilesAmong([...tests, ...others], ["./run"]), { tests, rules: [] });
  assert.deepEqual(testFilesAmong(others, ["sh", "-c", "make check"]).rules, ["Makefile"]);
  assert.deepEqual(testFilesAmong(others, ["npm", "test"]).rules, ["package.json"]);
});

const binary = (hash, size = 100) => ({ kind: "file", mode: 0o644, size, hash });
const text = (text) => ({ ...binary(text, text.length), text });
const wrote = (after, before = binary("old"), path = "a") => ({ path, before, after });
const made = (path, after) => ({ path, after });

Deno.test("compareChanges allows a new file, and no other change", () => {
  const original = [wrote(binary("1"))];
  assert.equal(compareChanges(original, [...original, made("lock", text(""))]).difference, undefined);
  assert.match(compareChanges(original, [...original, wrote(undefined, text(""), "b")]).difference, /also changes "b"/);
  assert.match(compareChanges(original, [wrote({ ...binary("1"), mode: 0o600 })]).difference, /mode 0600, not 0644/);
});

Deno.test("compareChanges says where it had only sizes to go by", () => {
  const compare = (patched) => compareChanges([wrote(binary("1"))], [wrote(patched)], [wrote(binary("2"))]);
  assert.deepEqual(compare(binary("3", 104)), { sizedOnly: "a" });
  assert.match(compare(binary("3", 50)).difference, /something else/);
});

Deno.test("compareChanges holds a text to the words that two runs agree on", () => {
  // The first and last run agree on the seconds, by chance.
  const isAllowed = (before, wanted, found) => {
    const run = (words, time) => [wrote(text(`${words} at ${time}`), text(before))];
    const { difference, sizedOnly } = compareChanges(
      run(wanted, "9:01:05"),
      run(found, "9:01:30"),
      run(wanted, "9:02:05"),
    );
    return !difference && !sizedOnly;
  };
  assert.ok(isAllowed("a b", "a b c", "a b c"));
  assert.ok(!isAllowed("a b", "a b c", "a b"), "nothing added");
  assert.ok(!isAllowed("a b", "a b c", "a b d"), "something else added");
  assert.ok(!isAllowed("a b", "a", "a b"), "nothing removed");
  assert.ok(!isAllowed("b a", "a b", "b a"), "not sorted");
  assert.ok(!isAllowed("[a]", "[a, b]", "[a, b"), "cut short");
  assert.ok(!isAllowed("0", "-12.5", "12.5"), "another sign");
  const unordered = (found) => compareChanges([wrote(text("a b c"))], [wrote(text(found))], [wrote(text("c b a"))]);
  assert.equal(unordered("b a c").difference, undefined);
  assert.match(unordered("b a a").difference, /something else/);
});

Deno.test("compareChanges lets ids differ between runs, and not within one", () => {
  const record = (_, number) => ({ id: crypto.randomUUID(), token: btoa(crypto.randomUUID()), number });
  const run = (keep = (records) => records) => {
    const records = Array.from({ length: 200 }, record);
    return [wrote(text(JSON.stringify([...keep(records), record(0, 200)])), text(JSON.stringify(records)))];
  };
  for (let round = 0; round < 50; round++) assert.equal(compareChanges(run(), run(), run()).difference, undefined);
  assert.match(compareChanges(run(), run((records) => records.map(record)), run()).difference, /something else/);
});

Deno.test("compareChanges matches files whose names differ from run to run", () => {
  const run = (id, ...words) => words.map((word, index) => made(`${id}-${index}`, text(`${word} ${id}`)));
  const compare = (...words) =>
    compareChanges(run("x1", "milk", "eggs"), run("x3", ...words), run("x2", "milk", "eggs"));
  assert.deepEqual(compare("eggs", "milk"), { sizedOnly: undefined });
  assert.match(compare("milk").difference, /no longer changes "x1-1"/);
  assert.match(compare("milk", "junk").difference, /no longer changes "x1-1"/);
});
