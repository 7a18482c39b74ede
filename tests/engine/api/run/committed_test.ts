import assert from "node:assert/strict";
import { assertVerdict, exists, scratchTest } from "../../../support/scratch.ts";

const COMMIT = "git init -q; git add -A; git -c user.name=a -c user.email=a@example.org commit -qm a";
const APPEND = '#!/bin/sh\nset -e\nold=$(cat "$1")\necho "$old more" > "$1"\n';
const FIXED = APPEND.replace('> "$1"', '> "$1.t"; mv "$1.t" "$1"');
const DEFINE = "tests/crash/save";
const needs = ["git"];

const save = (s, argv, options) => s.report(["run", "--save-define", s.path(DEFINE), "--", ...argv], options);

/** Commits, clones, and removes the original. Returns a function that explores the clone, with another home. */
async function cloned(s) {
  await s.sh(`${COMMIT}; git clone -q . '../the clone'; mkdir ../other; find . -mindepth 1 -delete`);
  const options = { cwd: s.root, env: { HOME: `${s.root}/other` } };
  return (...words) => s.report(words.length ? words : ["explore", `the clone/${DEFINE}/sideeye.toml`], options);
}

scratchTest("a committed define fails in a clone, and passes with the clone's fix", async (s) => {
  s.write({ tool: APPEND, "data/it's": "old\r\n", ".gitignore": "data\n*.old\n", ".gitattributes": "* text\n" });
  await s.sh(COMMIT);
  const found = await save(s, [s.path("tool"), s.path("data/it's")]);
  assert.deepEqual([found.verdict, found.saved_define], ["FAIL", s.path(`${DEFINE}/sideeye.toml`)]);
  assert.equal((await s.run(["grep", "-r", s.root, DEFINE])).stdout, "");
  const inClone = await cloned(s), saved = `the clone/${DEFINE}/case.json`;
  const explored = await inClone("explore", `the clone/${DEFINE}/sideeye.toml`, "--save-case", saved);
  assertVerdict(explored, "FAIL");
  assert.deepEqual(explored.earliest.paths[0].before, found.earliest.paths[0].before);
  assert.ok(!s.read(`../${saved}`).includes(s.root));
  s.write({ "../the clone/tool": '#!/bin/sh\nexec ./helper "$1"\n', "../the clone/helper": FIXED });
  assertVerdict(await inClone("replay", saved, "--or-explore"), "PASS");
}, { needs });

scratchTest("the fixture of a secret file is not committed until its line is deleted", async (s) => {
  s.write({ tool: APPEND, ".env": "TOKEN=hush\n", ".gitignore": ".env\n" });
  await s.sh(COMMIT);
  assert.match((await save(s, ["./tool", ".env"])).warnings.join(), /may hold secrets: fixtures\/1-.env.old/);
  const staged = async () => (await s.run(["sh", "-c", "git add -A; git grep --cached -l hush"])).stdout;
  assert.equal(await staged(), "");
  await s.sh(`sed -i /env.old/d ${DEFINE}/.gitignore`);
  assert.equal(await staged(), `${DEFINE}/fixtures/1-.env.old\n`);
}, { needs });

scratchTest("a committed define moves home files into the state, and leaves secrets out", async (s) => {
  const tool =
    '#!/bin/sh\nset -e\nexec >&2\ncat ~/.config/notes/conf\ncat ~/.token ~/.config/notes/key || :\n./add "$DB"\n';
  const DB = `${s.env.HOME}/.local/share/notes/db`;
  s.write({ tool, add: APPEND, [DB]: "old", "../home/.config/notes/conf": "c", "../home/.token": "hush" });
  await s.sh("umask 77; echo hush > ~/.config/notes/key");
  const found = await s.report(["run", "--state", s.env.HOME, "--save-define", DEFINE, "./tool"], { env: { DB } });
  assert.match(found.warnings.join("\n"), /fixtures copy .*notes\/conf.*notes\/db[^]*lacks .*key.*\.token/);
  assert.equal((await s.run(["grep", "-r", "-e", "hush", "-e", s.root, DEFINE])).stdout, "");
  const explored = await (await cloned(s))();
  assert.equal(explored.earliest?.subject, "home/.local/share/notes/db", explored.message);
  assert.deepEqual([s.read(DB), exists(`${s.root}/other/.config`)], ["old more\n", false]);
}, { needs });

scratchTest("a committed define runs from a subdirectory, with the project's part of PATH", async (s) => {
  s.write({ "bin/tool": APPEND, "sub dir/a": "old" });
  await s.sh(COMMIT);
  const env = { PATH: `${s.dir}/bin:${Deno.env.get("PATH")}` };
  await save(s, ["sh", "-c", `cd /; tool '${s.dir}/sub dir/a'`], { cwd: s.path("sub dir"), env });
  const explored = await (await cloned(s))();
  assert.equal(explored.earliest?.subject, "sub dir/a", explored.message);
}, { needs });

scratchTest("a committed define keeps what git would drop, and is saved after a PASS", async (s) => {
  const swap =
    "set -e; test -d d/empty -a -L d/link -a d/a -ef d/b -a -f d/.git/x; test $(stat -c %a%Y d/a) = 6001000\n" +
    "mv d gone; mkdir made; sed -i s/old/new/ kept";
  s.write({ "swap.sh": swap, "d/a": "old", "d/.git/x": "x", kept: "old" });
  await s.sh("mkdir d/empty; ln -s a d/link; ln d/a d/b; chmod 600 d/a; touch -d @1000 d/a");
  const found = await save(s, ["sh", "swap.sh"]);
  const explored = await (await cloned(s))();
  assert.equal(explored.verdict, found.verdict, explored.message);
  s.write({ a: "old" });
  const { code, stderr } = await s.sideeye(["run", "--save-define", "passes", "sed", "-i", "s/old/new/", "a"]);
  assert.deepEqual([code, /explore --config .*passes/.test(stderr)], [0, true]);
  assertVerdict(await s.report(["explore", "passes/sideeye.toml"]), "PASS");
}, { needs });

scratchTest("a committed define moves a directory outside the project that an argument names", async (s) => {
  s.write({ tool: APPEND, "../data/a": "old" });
  await s.report(["run", "--state", "../data", "--save-define", DEFINE, "./tool", "../data/a"]);
  const explored = await (await cloned(s))();
  assert.equal(explored.earliest?.subject, "elsewhere/a", explored.message);
}, { needs });

scratchTest("a committed define takes its code from its own repository, wherever the command ran", async (s) => {
  s.write({ tool: APPEND, "../data/a": "old" });
  await s.sh(COMMIT);
  await save(s, ["sh", "../project/tool", "a"], { cwd: s.path("../data") });
  await s.sh("rm -r ../data");
  const inClone = await cloned(s), explored = await inClone();
  assert.equal(explored.earliest?.subject, "elsewhere/a", explored.message);
  s.write({ "../the clone/tool": FIXED });
  assertVerdict(await inClone(), "PASS");
}, { needs });

scratchTest("--save-define overwrites nothing, and refuses before the command runs", async (s) => {
  s.write({ a: "old", "taken/mine": "mine" });
  for (const path of ["taken", "a", "a/below", "."]) {
    const refused = await s.report(["run", "--save-define", path, "sh", "-c", "echo new > a"]);
    assertVerdict(refused, "SETUP_ERROR", "define_invalid");
  }
  assert.equal(s.read("a"), "old");
  const raced = await save(s, ["sh", "-c", `echo new > a; mkdir -p ${DEFINE}; echo mine > ${DEFINE}/setup.sh`]);
  assert.match(raced.warnings.join(), /No define could be saved/);
  assert.deepEqual([s.read(`${DEFINE}/setup.sh`), await s.sh("ls -A tests/crash")], ["mine\n", "save\n"]);
});
