// Files outside the state that the operation changes.
import assert from "node:assert/strict";
import {
  CHECK,
  configure,
  cutPower,
  explore,
  hang,
  keptIn,
  killHard,
  listing,
  pause,
  reportOf,
  resume,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
  warningOf,
} from "../../support/safety.ts";
import { assertVerdict, exists, SIDEEYE } from "../../support/scratch.ts";

const FILES = { "out/notes": "mine\n", "out/deep/inner": "inner\n", "out/other": "other\n" };

/** Without the times of directories, which a new file moves. */
async function outside(s) {
  return (await listing(s, ["out"])).map((line) => / mode=40/.test(line) ? line.replace(/ mtime=\S+/, "") : line);
}

const CHANGES = {
  "appends to a file": "echo more >> out/notes",
  "empties a file": ": > out/notes",
  "replaces a file": "sed -i s/mine/theirs/ out/notes",
  "removes a file": "rm out/notes",
  "removes a tree": "rm -r out",
  "renames one file over another": "mv out/notes out/other",
  "changes a mode": "chmod 600 out/notes; chmod 700 out/deep",
  "replaces a symlink": "ln -sfn other out/link",
  "changes a file and then moves its directory away": "echo more >> out/deep/inner; mv out/deep gone; rm -r gone",
  "replaces a directory with a file": "rm -r out/deep; echo file > out/deep",
  "writes to a file with two names": "echo more >> out/twin",
};

for (const [what, change] of Object.entries(CHANGES)) {
  safetyTest(`where the operation ${what}, that is undone before each further run and at the end`, async (s) => {
    s.write(FILES);
    await s.sh("ln -s notes out/link; ln out/other out/twin");
    const before = await outside(s),
      operation = `cat out/notes out/deep/inner out/twin >> seen; ${change}; ${UNSAFE_SAVE}`;
    const report = await unharmed(s, () => explore(s, { operation }, { flags: ["--confirm", "2"] }));
    assertVerdict(report, "FAIL");
    assert.deepEqual(await outside(s), before);
    assert.equal(s.read("seen"), "mine\ninner\nother\n".repeat(3));
    assert.ok(report.restored_outside_state.every((path) => path.startsWith(`${s.dir}/out`)));
    assert.deepEqual([report.created_outside_state, report.warnings], [[s.path("seen")], undefined]);
  });
}

for (
  const [flags, invariant] of [[["--strategy", "rerun"]], [[], ["rerun"]], [["--jobs", "2"], ["rerun"]], [[
    "--observe",
    "wrappers",
    "--allow-unverified",
  ]]]
) {
  safetyTest(`an importer's input is back after ${[...flags, ...invariant ?? []].join(" ")}`, async (s) => {
    s.write(FILES);
    const before = await outside(s),
      operation = "cat state/a.txt out/notes > state/t; mv state/t state/a.txt; rm out/notes";
    const report = await unharmed(s, () => explore(s, { operation, invariant }, { flags }));
    assertVerdict(report, "PASS");
    assert.deepEqual([await outside(s), exists(`${s.lasting}/kept`)], [before, false]);
  });
}

safetyTest("an input that setup makes outside is there for each run", async (s) => {
  const define = { setup: "echo new > input", operation: "mv input taken; cat taken > state/a.txt; rm taken" };
  assert.equal((await unharmed(s, () => explore(s, define))).earliest.reproduced.kills, 1);
});

safetyTest("the text names what was put back and what is new, and neither for a cache", async (s) => {
  s.write({ ...FILES, [`${s.env.HOME}/.cache/tool/index`]: "stale\n" });
  const operation =
    `echo fresh > ~/.cache/tool/index; echo x > ~/.cache/tool/more; echo x | tee out/notes out/new; ${SAFE_SAVE}`;
  const { code, stderr } = await s.run(configure(s, { operation }));
  assert.equal(code, 0);
  assert.match(stderr, /put back: \S+out\/notes\n +new, and left: \S+out\/new\n/);
  assert.doesNotMatch(stderr, /\.cache/);
  assert.deepEqual([s.read("out/new"), s.read(`${s.env.HOME}/.cache/tool/index`)], ["x\n", "fresh\n"]);
});

for (const phase of ["operation", "check"]) {
  safetyTest(`a file that another program changes during the ${phase} is left, and its old bytes kept`, async (s) => {
    s.write(FILES);
    const define = { operation: `echo more >> out/notes; ${SAFE_SAVE}`, check: CHECK };
    const child = await startUntilHung(s, { ...define, [phase]: `${define[phase]}; ${pause(s)}` });
    await s.sh("echo theirs >> out/notes");
    resume(s);
    const report = await reportOf(child);
    assert.equal(s.read("out/notes"), "mine\nmore\ntheirs\n");
    assert.equal(s.read(`${keptIn(report)}/outside${s.dir}/out/notes`), "mine\n");
  });
}

safetyTest("a later run does not destroy what another program wrote outside meanwhile", async (s) => {
  s.write(FILES);
  const operation = `: > out/notes; : > out/new; ${UNSAFE_SAVE}`;
  const child = await startUntilHung(s, { operation, check: `${pause(s)}; ${CHECK}` });
  await s.sh("echo theirs | tee out/notes out/new");
  resume(s);
  assertVerdict(await reportOf(child), "FAIL");
  assert.deepEqual([s.read("out/notes"), s.read("out/new")], ["theirs\n", "theirs\n"]);
});

for (const mode of ["WAL", "DELETE"]) {
  safetyTest(`a database outside is put back without the ${mode} sidecars that a kill leaves`, async (s) => {
    await s.sh(
      `mkdir out; sqlite3 out/db 'PRAGMA journal_mode = ${mode}; CREATE TABLE t(x); INSERT INTO t VALUES (1)'`,
    );
    s.write({
      script: `INSERT INTO t VALUES (2);\nBEGIN;\nINSERT INTO t VALUES (3);\n.shell ${UNSAFE_SAVE}\nCOMMIT;\n`,
    });
    const before = await outside(s), report = await explore(s, { operation: "sqlite3 out/db < script" });
    assertVerdict(report, "FAIL");
    assert.deepEqual(await outside(s), before);
    assert.ok(exists(`${keptIn(report)}/outside${s.dir}/out/db-${mode === "WAL" ? "wal" : "journal"}`));
  }, { needs: ["sqlite3"] });
}

const WRECK = "rm out/notes; : > out/other; mv out/deep state";

safetyTest("files outside are back after a SIGKILL, with no further run", async (s) => {
  s.write(FILES);
  const before = await outside(s);
  await killHard(s, await startUntilHung(s, { operation: `${WRECK}; ${hang(s)}` }));
  assert.deepEqual(await outside(s), before);
  warningOf(await explore(s, { operation: SAFE_SAVE }), /outside its state were first put back: .*out\/notes/);
});

safetyTest(
  "after a power cut, what is gone outside comes back, and what may have been used since is left",
  async (s) => {
    s.write(FILES);
    await cutPower(s, await startUntilHung(s, { operation: `${WRECK}; ${hang(s)}` }));
    s.write({ "out/other": "edited since\n" });
    const report = await explore(s, { operation: SAFE_SAVE });
    assert.deepEqual(Object.keys(FILES).map((path) => s.read(path)), ["mine\n", "inner\n", "edited since\n"]);
    assert.equal(s.read(`${keptIn(report)}/outside${s.dir}/out/other`), "other\n");
  },
);

safetyTest("a mapped file is put back, and its last bytes are kept, since anyone may have stored them", async (s) => {
  s.write(FILES);
  const before = await outside(s);
  const child = await startUntilHung(s, { operation: `meddle rewrite-mapped out/notes; ${pause(s)}; ${SAFE_SAVE}` });
  await s.sh("echo precious >> out/notes");
  resume(s);
  const report = await reportOf(child);
  assert.deepEqual(await outside(s), before);
  assert.match(s.read(`${keptIn(report)}/outside${s.path("out/notes")}`), /precious/);
});

const MOVES_IN = {
  "links and unlinks": "ln out/notes state/in; rm out/notes",
  "copies and empties": "cat out/notes >> state/in; : > out/notes",
  "copies and replaces": "cat out/notes >> state/in; sed -i d out/notes",
  "copies, removes and makes anew": "cat out/notes >> state/in; rm out/notes; echo a longer line > out/notes",
  "stages elsewhere": "d=$(mktemp -d); mv out/notes $d; mv $d/notes state/in; rmdir $d",
};

for (const [how, move] of Object.entries(MOVES_IN)) {
  for (const role of ["setup", "check"]) {
    safetyTest(`a file is back after the ${role} ${how} it on its way into the state`, async (s) => {
      s.write(FILES);
      const script = role === "setup" ? move : `${CHECK}; [ -e moved ] || { : > moved; ${move}; }`;
      assertVerdict(await unharmed(s, () => explore(s, { operation: SAFE_SAVE, [role]: script })), "PASS");
      assert.equal(s.read("out/notes"), "mine\n");
    });
  }
}

safetyTest("what setup does outside stays, and is done once even where setup has to start over", async (s) => {
  s.write(FILES);
  const setup = "cp out/notes out/notes.bak; echo for the test > out/notes; mv out/other out/off; rm -r out/deep; " +
    "rm -r state; mkdir state; echo old > state/a.txt";
  const report = await unharmed(s, () => explore(s, { setup, operation: SAFE_SAVE }));
  assertVerdict(report, "PASS");
  assert.equal(await s.sh("cd out; grep -r . | sort"), "notes.bak:mine\nnotes:for the test\noff:other\n");
  assert.equal(report.restored_outside_state, undefined);
});

safetyTest("under the shim, a static program is not run, and what a static child takes in is kept", async (s) => {
  s.write({
    ...FILES,
    "import.c": '#include <stdio.h>\nint main(void) { return rename("out/notes", "state/notes"); }\n',
  });
  await s.sh("cc -static -o import import.c");
  const flags = ["--observe", "wrappers"];
  const direct = await s.run([...SIDEEYE, "explore", "--state", "state", "--operation", "./import", ...flags]);
  assert.deepEqual([direct.code, s.read("out/notes")], [2, "mine\n"]);
  s.write({ "import.c": '#include <stdio.h>\nint main(void) { fputs("mine", fopen("state/notes", "w")); }\n' });
  await s.sh("cc -static -o import import.c");
  const report = await unharmed(s, () => explore(s, { operation: "./import; true" }, { flags }));
  assertVerdict(report, "UNKNOWN", "state_changed_without_ops");
  assert.equal(s.read(`${keptIn(report)}/notes`), "mine");
});
