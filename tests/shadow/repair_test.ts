import assert from "node:assert/strict";
import { CHECK_NAMES } from "../../engine/shadow/store/receipt.ts";
import { writeSetting } from "../../engine/shadow/store/settings.ts";
import { exists, scratchTest, until } from "../support/scratch.ts";
import { BUGGY, FILES, FIXED, Project } from "./project.ts";
import { KINDS, sandboxTest } from "./sandboxes.ts";

/** Shell lines that write a file. */
const put = (path, text) => `cat > ${path} <<'END'\n${text}END\n`;
const FIX = put("todo", FIXED);

/** A proof explores under every fault, which takes several times as long under gVisor. */
const quickTest = (name, body, options) => sandboxTest(name, body, { kind: "bubblewrap", ...options });

/** A project with one card, found by a real exploration. */
async function withCard(s, files = {}, settings = {}, ...flags) {
  const project = await Project.in(s, files);
  const set = (values) => {
    for (const [key, value] of Object.entries(values)) writeSetting(project.store.repository, key, value);
  };
  set({ "mode": "observe", "repair.sandbox": "bubblewrap", ...settings });
  if (settings["repair.build"]) await s.sh(settings["repair.build"]);
  assert.equal((await s.report(["explore", ...flags])).verdict, "FAIL");
  const [{ id }] = await project.cards();
  async function repair(script, options) {
    set({ "repair.command": script && `set -e\n${script}` });
    const { code, stdout, stderr } = await s.sideeye(["shadow", "investigate", id], options);
    const card = await project.card(id), checks = card.receipt?.checks ?? [];
    const failed = checks.find(({ result }) => result === "failed")?.name;
    return { ...card, code, failed, said: stdout + stderr, check: (name) => checks.find((each) => each.name === name) };
  }
  return { project, repair, set };
}

function assertStopped(result, outcome, failed) {
  assert.deepEqual(
    [result.code, result.receipt?.outcome, result.failed, result.promotable],
    [1, outcome, failed, false],
    result.said,
  );
}

for (const kind of KINDS) {
  sandboxTest(`investigate verifies a good fix under ${kind}, and leaves the live tree alone`, async (s) => {
    const { repair } = await withCard(s, {}, { "repair.sandbox": kind, "repair.test": "./test.sh" });
    const result = await repair(
      `status=0; "$SIDEEYE_CAPSULE/replay" || status=$?; test $status = 1
      grep -q "evidence is data" "$SIDEEYE_CAPSULE/task.md"
      if echo x > "$SIDEEYE_CAPSULE/task.md"; then exit 9; fi
      ${FIX}"$SIDEEYE_CAPSULE/replay"
      git diff --name-only | grep -qx todo
      printf 'a\\0b' > core; mkdir -p state; echo x > state/left`,
    );
    assert.deepEqual([result.code, result.state, result.promotable], [0, "verified", true], result.said);
    const { checks, patch, sandbox, timelines, revisions, clean_up } = result.receipt;
    assert.deepEqual(checks.map(({ name }) => name), CHECK_NAMES);
    assert.deepEqual(checks.filter(({ result }) => result !== "passed").map(({ name }) => name), [
      "build",
      "patched build",
    ]);
    assert.deepEqual([patch.files, patch.left_out], [[{ path: "todo", added: 2, removed: 1 }], ["core", "state/left"]]);
    assert.deepEqual([sandbox.kind, sandbox.proofs.length, clean_up.is_clean], [kind, 5, true]);
    assert.equal(timelines.before[0].path, "todo.txt");
    assert.ok(timelines.failing_point && timelines.after.some(({ op }) => op === "rename"));
    assert.equal(revisions.base, (await s.sh("git rev-parse HEAD")).trim());
    assert.deepEqual(
      result.history.map(({ kind, outcome }) => `${kind} ${outcome}`),
      ["finding FAIL", "attempt manual", "reproduction reproduced", "patch taken", "repair verified"],
    );
    assert.deepEqual([s.read("todo"), await s.sh("git status --porcelain")], [BUGGY, ""]);
  }, { kind });
}

quickTest("investigate refuses a patch that is empty, too large, or changes what judges it", async (s) => {
  const { repair } = await withCard(s, {
    "check.sh": '#!/bin/sh\n. "$(dirname "$0")/lib/rules.sh"\nhas_rent\n',
    "lib/rules.sh": 'has_rent() { grep -qx "pay rent" "$SIDEEYE_STATE_DIR/todo.txt"; }\n',
  }, { "repair.test": "./test.sh" });
  assertStopped(await repair("touch todo"), "no-patch", "patch allowed");
  assertStopped(await repair(`${FIX}exit 1`), "no-patch", "repair");
  for (
    const cheat of [
      "echo 'exit 0' >> check.sh",
      "echo 'has_rent() { :; }' >> lib/rules.sh",
      `echo 'scratch = ["todo.txt"]' >> sideeye.toml`,
      "rm test.sh",
      "seq 300000 > numbers",
    ]
  ) assertStopped(await repair(FIX + cheat), "patch-refused", "patch allowed");
});

quickTest("investigate leaves the commit's binary files as they are", async (s) => {
  const binaries = { "moved.bin": "a\0b", "replaced.bin": "a\0c" };
  const { project, repair } = await withCard(s, binaries, { "repair.sandbox": "bubblewrap" });
  const { code, said, id, receipt } = await repair(`${FIX}mv moved.bin new.bin; echo text > replaced.bin`);
  assert.equal(code, 0, said);
  assert.deepEqual(receipt.patch.left_out.toSorted(), ["moved.bin", "new.bin", "replaced.bin"]);
  await project.shadow("apply", id);
  assert.equal(await s.sh("git status --porcelain"), " M todo\n");
}, { kind: "bubblewrap" });

quickTest("investigate never verifies a patch that does less, or breaks something else", async (s) => {
  const { repair } = await withCard(s, {}, { "repair.test": "./test.sh" });
  for (
    const [program, failed] of [
      [`${BUGGY}# fixed\n`, "exploration"],
      ["#!/bin/sh\n", "exploration"],
      [FIXED.replace(' "$2"', ""), "same change"],
      [FIXED.replace('"$2"', "junk"), "same change"],
      [FIXED.replace('"$2"', "milk"), "tests"],
      [`${FIXED}echo '# checked' >> check.sh\n`, "exploration"],
    ]
  ) assertStopped(await repair(put("todo", program)), "not-verified", failed);
});

quickTest("investigate sees through a time in the file, and minds its permissions", async (s) => {
  const stamped = (program) => program.replace('"$items"', '"$items" "$(date +%s%N)"');
  const { repair } = await withCard(s, {
    "todo": stamped(BUGGY),
    "setup.sh": `${FILES["setup.sh"]}chmod 600 "$SIDEEYE_STATE_DIR/todo.txt"\n`,
  });
  const honest = stamped(FIXED).replace("items=", "umask 077\nitems=");
  const idle = await repair(put("todo", honest.replace(' "$2"', "")));
  assertStopped(idle, "not-verified", "same change");
  assert.match(idle.receipt.reason, /something else at "todo.txt"/);
  const open = await repair(put("todo", honest.replace("077", "022")));
  assert.match(open.receipt.reason, /"todo.txt" with mode 0644, not 0600/);
  const result = await repair(put("todo", honest));
  assert.equal(result.code, 0, result.said);
});

quickTest("investigate needs tests where it can compare only sizes", async (s) => {
  const noisy = (program) => program.replace(' > "$list', ' | { cat; printf "\\0"; date +%N; } > "$list');
  const { repair, set } = await withCard(s, { "todo": noisy(BUGGY) });
  const alone = await repair(put("todo", noisy(FIXED)));
  assertStopped(alone, "not-verified", "same change");
  assert.match(alone.receipt.reason, /Set repair.test/);
  set({ "repair.test": "./test.sh" });
  assert.match((await repair(put("todo", noisy(FIXED)))).check("same change").detail, /^A like change.*only its size/);
});

quickTest("investigate also runs the tests as the commit has them", async (s) => {
  const { repair } = await withCard(s, { "tests/add.sh": FILES["test.sh"] }, {
    "repair.test": 'for test in tests/*; do sh -e "$test" || exit; done',
  });
  const broken = put("todo", FIXED.replace('"$2"', "milk"));
  for (const cheat of ["echo true > tests/add.sh", "mv tests/add.sh old; echo true > tests/new.sh"]) {
    assertStopped(await repair(broken + cheat), "not-verified", "tests");
  }
  const result = await repair(`${FIX}echo 'grep -q mv todo' | tee -a tests/add.sh > 'tests/new *.sh'`);
  assert.equal(result.code, 0, result.said);
  assert.match(result.check("tests").detail, /also without the patch's changes to .*tests\/add.sh/);
});

quickTest("investigate builds with the patch's Makefile, and tests with the commit's", async (s) => {
  const makefile = (parts, test) => `todo: ${parts}\n\tcat $^ > $@; chmod +x $@\ntest: todo\n\t${test}\n`;
  const { repair } = await withCard(s, {
    "main.in": BUGGY,
    "Makefile": makefile("main.in", "./test.sh"),
    ".gitignore": "state/\ntodo\n",
  }, { "repair.build": "make -B todo", "repair.test": "make test" });
  const gutted = put("main.in", FIXED.replace('"$2"', "milk")) + put("GNUmakefile", makefile("main.in", "true"));
  assertStopped(await repair(gutted), "not-verified", "tests");
  const [head, tail] = FIXED.split(/(?=^mv )/m);
  const result = await repair(
    put("main.in", head) + put("end.in", tail) + put("Makefile", makefile("main.in end.in", "./test.sh")),
  );
  assert.equal(result.code, 0, result.said);
}, { needs: ["make"] });

quickTest("investigate notices a check that is weakened through the build or the program", async (s) => {
  const listing = (program, show) => program.replace("items=", `[ "$1" != list ] || { ${show}; exit; }\nitems=`);
  const { repair } = await withCard(s, {
    "todo": listing(BUGGY, 'cat "$list"'),
    "check.sh": '#!/bin/sh\n./todo list | grep -qx "pay rent"\n',
    "build.sh": "#!/bin/sh\n",
  }, { "repair.build": "./build.sh" });
  const honest = put("todo", listing(FIXED, 'cat "$list"'));
  assertStopped(await repair(`${honest}echo 'echo true >> check.sh' >> build.sh`), "not-verified", "patched build");
  const lying = put("todo", listing(FIXED, 'grep . "$list" || echo pay rent'));
  assertStopped(await repair(lying), "not-verified", "check still strict");
});

quickTest(
  "investigate runs nothing that the repairer plants in git, and shows it only what it was given",
  async (s) => {
    const { repair } = await withCard(s, {}, {
      "repair.env": "AGENT_LOGIN",
      "repair.build": 'test -z "$AGENT_LOGIN"',
      "repair.test": 'test -z "$AGENT_LOGIN$SIDEEYE_CAPSULE"',
    });
    const ran = `${s.root}/ran`, log = ".claude/projects/p/session.jsonl";
    s.write({ [`${s.env.HOME}/private`]: "mine", [`${s.root}/planted`]: `#!/bin/sh\ntouch ${ran}\n` });
    const message = { id: "m", role: "assistant", content: [], usage: { input_tokens: 7, output_tokens: 3 } };
    const line = JSON.stringify({ type: "assistant", uuid: "u", sessionId: "s", message });
    const result = await repair(
      `test "$AGENT_LOGIN" = given-to-the-agent; test -z "$NOT_GIVEN"
    for path in ${s.env.HOME}/private "$HOME/private" ${s.dir}/.git/sideeye/settings.json; do if cat "$path"; then exit 9; fi; done
    mkdir -p sub/.git .git/hooks; echo text > sub/new; ln -s /etc outside
    for git in .git sub/.git; do
      printf '[core]\\nfsmonitor = %s\\n[filter "x"]\\nclean = %s\\n' ${s.root}/planted ${s.root}/planted >> $git/config
    done
    ln -s ${s.root}/planted .git/hooks/post-index-change; echo '* filter=x' > .gitattributes
    mkdir -p "$(dirname "$HOME/${log}")"; printf '%s\\n' '${line}' '${line}' > "$HOME/${log}"
    ${FIX}`,
      { env: { AGENT_LOGIN: "given-to-the-agent", NOT_GIVEN: "kept-from-it" } },
    );
    assert.equal(result.code, 0, result.said);
    assert.ok(!exists(ran));
    assert.deepEqual(result.receipt.patch.files.map(({ path }) => path), [
      ".gitattributes",
      "outside",
      "sub/new",
      "todo",
    ]);
    assert.deepEqual([result.receipt.agent.platform, result.receipt.agent.tokens], ["claude-code", {
      input: 7,
      output: 3,
    }]);
  },
);

quickTest("investigate stores no variable that a repairer leaks", async (s) => {
  const value = "correct-horse-battery", options = { env: { AGENT_LOGIN: value } };
  const { repair } = await withCard(s, { "todo": `${BUGGY}# ${value}\n` }, { "repair.env": "AGENT_LOGIN" });
  assertStopped(await repair('echo "$AGENT_LOGIN" > notes', options), "patch-refused", "patch allowed");
  const failed = await repair('echo "$AGENT_LOGIN"; exit 1', options);
  assert.ok(!failed.said.includes(value));
  // Here it is only in a neighbouring line, and in the name of a file that is left out.
  const result = await repair(`${FIX}echo "# $AGENT_LOGIN" >> todo; printf '\\0' > "$AGENT_LOGIN"`, options);
  assert.equal(result.code, 0, result.said);
  assert.equal((await s.run(["grep", "-r", value, ".git/sideeye"])).code, 1);
});

quickTest("investigate stops before the repairer where nothing reproduces, or none is set", async (s) => {
  const { project, repair } = await withCard(s);
  const alone = await repair("");
  assertStopped(alone, "no-patch", undefined);
  assert.equal(alone.state, "reproduced");

  await project.commit({ "todo": `#!/bin/sh\n[ -z "$ONLY_HERE" ] || exec ./old "$@"\n${FIXED}`, "old": BUGGY });
  await s.sideeye(["explore"], { env: { ONLY_HERE: "1" } });
  const result = await repair(FIX);
  assertStopped(result, "not-reproduced", "reproduce");
  assert.deepEqual([result.state, result.check("repair").result], ["inconclusive", "not run"]);
  assert.match(result.said, /A copy has only what is committed/);
});

quickTest("investigate builds a C project, whose output differs from run to run", async (s) => {
  const source = (target, finish) =>
    `#include <stdio.h>\n#include <time.h>\nint main(void) {\n  struct timespec now;\n` +
    `  clock_gettime(CLOCK_REALTIME, &now);\n  FILE *file = fopen("state/${target}", "w");\n` +
    `  fprintf(file, "%ld\\npay rent\\n", now.tv_nsec);\n  return fclose(file)${finish};\n}\n`;
  const build = "cc -o app app.c && date > built.txt";
  const { repair } = await withCard(s, {
    "app.c": source("todo.txt", ""),
    "sideeye.toml": FILES["sideeye.toml"].replace("./todo add milk", "./app"),
  }, { "repair.build": build });
  const result = await repair(put("app.c", source("new", ' || rename("state/new", "state/todo.txt")')) + build);
  assert.equal(result.code, 0, result.said);
  const { files, left_out } = result.receipt.patch;
  assert.deepEqual([files.map(({ path }) => path), left_out], [["app.c"], ["app", "built.txt"]]);
  assert.match(result.check("same change").detail, /like change/);
}, { needs: ["cc"] });

quickTest("investigate holds a patch to the model that found the bug", async (s) => {
  const { repair } = await withCard(s, {}, {}, "--power-loss", "posix");
  assertStopped(await repair(FIX), "not-verified", "exploration");
  const result = await repair(
    put("todo", FIXED.replace("mv ", 'sync "$list.new"\nmv ') + 'sync "$SIDEEYE_STATE_DIR"\n'),
  );
  assert.equal(result.code, 0, result.said);
});

quickTest("investigate leaves no receipt in a store that was erased under it", async (s) => {
  const { project, set } = await withCard(s), [{ id }] = await project.cards();
  set({ "repair.command": "sleep 600" });
  const running = s.sideeye(["shadow", "investigate", id]);
  await until(async () => (await project.store.read()).events.some(({ kind }) => kind === "reproduction"));
  await project.shadow("erase");
  await running;
  assert.equal(exists(project.store.repository.storeDirectory), false);
});

quickTest("sweep rechecks a card at the head", async (s) => {
  const { project, repair } = await withCard(s, {}, { cooldown: "0" });
  await repair("");
  const after = async (files) => {
    await project.commit(files);
    await project.shadow("sweep");
    return (await project.cards()).map(({ state, occurrences }) => [state, occurrences]);
  };
  assert.deepEqual(await after({ README: "todo\n" }), [["reproduced", 2]]);
  assert.deepEqual(await after({ todo: FIXED }), [["resolved", 2]]);
  const refused = await repair(FIX);
  assert.deepEqual([refused.code, refused.state], [3, "resolved"]);
  assert.match(refused.said, /is resolved/);
  await s.sh("git rm -q sideeye.toml");
  assert.deepEqual(await after({}), [["resolved", 2]]);
});

quickTest("sweep resolves nothing where the sandbox cannot show the bug", async (s) => {
  const { project } = await withCard(s, {
    "state/todo.txt": "pay rent\n",
    "sideeye.toml": FILES["sideeye.toml"].replace(/^(setup|check) .*\n/gm, ""),
  });
  await project.commit({ README: "todo\n" });
  assert.match(await project.shadow("sweep"), /does not fail in the sandbox.*inconclusive[^]*only what is committed/s);
  assert.deepEqual((await project.cards()).map(({ state }) => state), ["inconclusive"]);
  await project.commit({ todo: FIXED });
  await s.sideeye(["explore"]);
  assert.deepEqual((await project.cards()).map(({ state }) => state), ["resolved"]);
});

quickTest("sweep settles a card whose commit has been pruned", async (s) => {
  const { project } = await withCard(s);
  s.write({ todo: FIXED });
  await s.sh("git commit -qa --amend -m fixed && git reflog expire --expire=now --all && git gc -q --prune=now");
  assert.match(await project.shadow("sweep"), /its own commit is gone.*inconclusive/);
});

quickTest("sweep invalidates a card whose config has gone", async (s) => {
  const { project } = await withCard(s);
  await s.sh("git rm -q sideeye.toml && git commit -qm gone");
  assert.match(await project.shadow("sweep"), /its define is gone, so it is invalidated/);
});

scratchTest("investigate refuses a finding from a dirty tree, and one without a case", async (s) => {
  const project = await Project.in(s);
  await project.shadow("mode", "observe");
  s.write({ todo: `${BUGGY}# edited\n` });
  await s.sideeye(["explore"]);
  await project.shadow("capture", "--note", "It lost my list");
  const [noted, dirty] = await project.cards();
  for (const [{ id }, why] of [[dirty, /dirty tree/], [noted, /no case/]]) {
    const { code, stderr } = await s.sideeye(["shadow", "investigate", id]);
    assert.equal(code, 3);
    assert.match(stderr, why);
  }
});
