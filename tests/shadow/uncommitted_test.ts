// Repairs whose define no commit has, and of programs that lie in their own state.
import assert from "node:assert/strict";
import { BUGGY, FILES, FIXED, Project } from "./project.ts";
import { assertEnded, assertVerified, cannot, find, put } from "./repairing.ts";
import { KINDS, sandboxTest } from "./sandboxes.ts";

const FIX = put("todo", FIXED), QUICK = { kind: "bubblewrap" };
const untrack = (s, paths) => s.sh(`git rm -q --cached ${paths} && git commit -qm untrack`);
const statesOf = async (project) => (await project.cards()).map(({ state }) => state);

sandboxTest("an untracked define is repaired, guarded and rechecked, and brings no secret with it", async (s) => {
  const project = await Project.in(s, { ".gitignore": "state/\nlogin.sh\n" });
  await untrack(s, "sideeye.toml setup.sh check.sh");
  s.write({
    "setup.sh": '#!/bin/sh\nfor file in ./.env ./login.sh; do :; done\ncp fixtures/* "$SIDEEYE_STATE_DIR"\n',
    "fixtures/todo.txt": "pay rent\n",
    ...Object.fromEntries([".env", "login.sh", "notes.txt"].map((name) => [name, "A=1\n"])),
  });
  const investigate = await find(project, ["explore"], QUICK);
  for (const path of ["check.sh", "sideeye.toml", "fixtures/todo.txt"]) {
    assertEnded(await investigate(`${FIX}echo >> ${path}`), "patch-refused", new RegExp(path));
  }
  assertVerified(await investigate(cannot("cat .env || cat login.sh || cat notes.txt") + FIX), ["todo"]);

  s.write({ "check.sh": "#!/bin/sh\n" });
  const changed = await investigate(FIX);
  assert.equal(changed.code, 3);
  assert.match(changed.said, /define has changed since the finding.*check\.sh[^]*Explore again/);
  s.write({ "check.sh": FILES["check.sh"], "todo": FIXED });
  await s.sh("git commit -qam fix");
  await project.shadow("sweep");
  assert.deepEqual(await statesOf(project), ["resolved"]);
}, QUICK);

sandboxTest("a tracked define is repaired as it was edited", async (s) => {
  const project = await Project.in(s, { "check.sh": "#!/bin/sh\nexit 1\n" });
  s.write({ "check.sh": FILES["check.sh"] });
  assertVerified(await (await find(project, ["explore"], QUICK))(FIX), ["todo"]);
}, QUICK);

sandboxTest("a define outside the repository is repaired, and guards what it names by its absolute path", async (s) => {
  const project = await Project.in(s);
  s.write({
    "../home/crash/sideeye.toml": FILES["sideeye.toml"].replace("./todo", `${s.dir}/todo`),
    "../home/crash/setup.sh": FILES["setup.sh"],
    "../home/crash/check.sh": `#!/bin/sh\nexec ${s.dir}/check.sh\n`,
    "../home/crash/diary": "mine\n",
  });
  const investigate = await find(project, ["explore", "--config", `${s.env.HOME}/crash/sideeye.toml`], QUICK);
  assertEnded(await investigate(`${FIX}echo true >> check.sh`), "patch-refused", /check\.sh/);
  assertVerified(await investigate(cannot(`cat ${s.env.HOME}/crash/diary`) + FIX), ["todo"]);
}, QUICK);

const here = (program) => program.replace("$SIDEEYE_STATE_DIR/", "");
const IN_PLACE = { "todo": here(BUGGY), "todo.txt": "pay rent\n", "settings.json": "{}\n" };

for (const kind of KINDS) {
  sandboxTest(
    `${kind}: what run found is repaired with its saved define, and its data stays out of the patch`,
    async (s) => {
      const project = await Project.in(s, IN_PLACE);
      const investigate = await find(project, ["run", "--", "./todo", "add", "milk"], { kind });
      const result = await investigate(
        `${put("todo", here(FIXED))}"$SIDEEYE_CAPSULE/replay"; ./todo add tea; echo 1 > settings.json`,
      );
      assertVerified(result, ["todo"]);
      assert.deepEqual(result.receipt.patch.left_out, ["settings.json", "todo.txt"]);
      assert.equal(s.read("todo.txt"), "pay rent\nmilk\n");
      await project.commit({ todo: here(FIXED) });
      await project.shadow("sweep");
      assert.deepEqual(await statesOf(project), ["resolved"]);
    },
    { kind },
  );
}

sandboxTest("a run's stored case replays, and a define that is gone is named", async (s) => {
  const project = await Project.in(s, IN_PLACE);
  const investigate = await find(project, ["run", "--work", s.work, "--", "./todo", "add", "milk"], QUICK);
  const [{ blobs }] = (await project.store.read()).events;
  s.write({ "case.json": await project.store.blob(blobs.case) });
  await s.sh("git checkout -q todo.txt");
  assert.equal((await s.report(["replay", "case.json"])).verdict, "FAIL");
  assert.equal((await project.cards()).length, 1);
  Deno.removeSync(s.work, { recursive: true });
  const { code, said } = await investigate("true");
  assert.equal(code, 3);
  assert.match(said, /define ".*" is gone[^]*Repeat the "sideeye run"/);
}, QUICK);

sandboxTest("what run found in the home directory is repaired", async (s) => {
  const inData = (program) => program.replace("$SIDEEYE_STATE_DIR", "$3");
  const project = await Project.in(s, { todo: inData(BUGGY) }), data = `${s.env.HOME}/data`;
  s.write({ [`${data}/todo.txt`]: "pay rent\n", [`${data}/diary`]: "mine\n" });
  const investigate = await find(project, ["run", "--", "./todo", "add", "milk", data], QUICK);
  assertVerified(await investigate(cannot(`cat ${data}/diary`) + put("todo", inData(FIXED))), ["todo"]);
}, QUICK);

sandboxTest("a define that run saved to commit is repaired and resolved, while its data is in use", async (s) => {
  const project = await Project.in(s, IN_PLACE);
  const investigate = await find(project, ["run", "--save-define", "crash", "--", "./todo", "add", "milk"], QUICK);
  await s.sh("./todo add eggs");
  assertVerified(await investigate(`${put("todo", here(FIXED))}./todo add tea`), ["todo"]);
  await project.commit({ todo: here(FIXED) });
  await s.sh("./todo add jam");
  await s.report(["explore", "--config", "crash/sideeye.toml"]);
  assert.deepEqual(await statesOf(project), ["resolved"]);
}, QUICK);

sandboxTest("the old bytes of a secret file stay out of the copy, and are said to", async (s) => {
  const project = await Project.in(s, {
    ...IN_PLACE,
    ".gitignore": ".env\n",
    "todo": `${here(BUGGY)}echo B=2 >> .env\n`,
  });
  s.write({ ".env": "A=1\n" });
  const investigate = await find(project, ["run", "--save-define", "crash", "--", "./todo", "add", "milk"], QUICK);
  const { said } = await investigate("cat crash/fixtures/*env*; false");
  assert.match(said, /Kept from the copy as secret: .*crash\/fixtures\/1-\.env\.old/);
  assert.doesNotMatch(said, /A=1/);
}, QUICK);

sandboxTest(
  "a program in its own state is repaired, but not by way of its check, its config or its data",
  async (s) => {
    const listing = (program, show) =>
      here(program).replace("items=", `[ "$1" != list ] || { ${show}; exit; }\nitems=`);
    const project = await Project.in(s, {
      ...IN_PLACE,
      "todo": listing(BUGGY, 'cat "$list"'),
      "check.sh": '#!/bin/sh\n./todo list | grep -qx "pay rent"\n',
      "sideeye.toml": FILES["sideeye.toml"].replace('"state"', '"."').replace(/^setup.*\n/m, ""),
    });
    const investigate = await find(project, ["explore"], QUICK), fix = put("todo", listing(FIXED, 'cat "$list"'));
    assertEnded(await investigate(`${fix}echo true >> check.sh`), "patch-refused", /check\.sh/);
    assertEnded(await investigate(`${fix}echo >> sideeye.toml`), "patch-refused", /sideeye\.toml/);
    assertEnded(await investigate(": > todo.txt; echo '#!' > settings.json"), "no-patch", /nothing but settings.json/);
    const lying = put(
      "todo",
      listing(FIXED, 'grep . "$list" || { test -e "$list" && test ! -s "$list" && echo pay rent; }'),
    );
    assertEnded(await investigate(lying), "not-verified", /accepts the damaged state/);
    assertVerified(await investigate(`${fix}./todo add tea`), ["todo"]);
  },
  QUICK,
);
