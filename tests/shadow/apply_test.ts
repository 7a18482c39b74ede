// `shadow apply`, with seeded patches in real repositories.
import assert from "node:assert/strict";
import { swapIn } from "../../engine/shadow/apply/swap.ts";
import { exists, scratchTest } from "../support/scratch.ts";
import { BUGGY, FIXED, Project } from "./project.ts";
import { seedCard, seedRepair, seedVerified } from "./seed.ts";

const apply = (s, id) => s.sideeye(["shadow", "apply", id]);

/** Every name, kind, mode, link and byte of the working tree, and what git has of it. */
const snapshot = (s) =>
  s.sh(`find . -name .git -prune -o -print | sort | while read -r path; do
      ls -ld "$path" | cut -c1-10; echo "$path"
      if [ -L "$path" ]; then readlink "$path"; elif [ -f "$path" ]; then cksum < "$path"; fi
    done; git ls-files --stage; git rev-parse HEAD; git count-objects; ls -A .git`);

/** A card whose patch is what `script` does to the working tree, which is then put back. */
async function withPatch(s, before, script) {
  const project = await Project.in(s);
  await s.sh(before);
  await project.commit({});
  const card = await seedCard(project);
  const tree = (await s.sh(`${script}\ngit add -A && git write-tree && git reset -q --hard`)).trim();
  await seedRepair(project, card, { tree });
  return { project, id: card.id, tree };
}

const EVERY_KIND = [
  "mkdir lib gone was-dir; echo a > lib/a; echo b > gone/b; echo c > was-dir/c; echo d > was-file; ln -s lib/a link",
  `echo more >> todo; chmod +x lib/a; rm -r gone was-dir was-file link; echo c > was-dir; ln -s todo link
  mkdir -p was-file new/deep; echo d > was-file/d; echo e > 'new/deep/é [x]*'`,
];

scratchTest("apply makes every kind of change from a subdirectory, stages nothing, and does so once", async (s) => {
  const { project, id, tree } = await withPatch(s, ...EVERY_KIND);
  await s.sh("chmod 700 todo; echo mine > untracked; echo '# mine' >> setup.sh");
  const index = await s.sh("git ls-files --stage");
  const { code, stdout, stderr } = await s.sideeye(["shadow", "apply", id], { cwd: s.path("lib") });
  assert.equal(code, 0, stdout + stderr);
  assert.match(stdout, /^APPLIED [^]*todo \+1 -0[^]*next +Read it/);
  assert.match(stdout, /new files +new\/deep\/é \[x\]\*\n +was-dir\n +was-file\/d\n +Until you "git add"/);
  assert.deepEqual([Deno.statSync(s.path("todo")).mode & 0o777, exists(s.path("gone"))], [0o700, false]);
  assert.equal(await s.sh("git ls-files --stage"), index);

  const after = await snapshot(s);
  assert.match(await project.shadow("apply", id), /^ALREADY APPLIED/);
  assert.equal(await snapshot(s), after);
  await s.sh("git checkout -q todo");
  assert.match(await project.shadow("apply", id), /^APPLIED/);
  assert.equal((await s.sh("rm untracked; git checkout -q setup.sh; git add -A; git write-tree")).trim(), tree);
  await project.commit({});
  assert.match(await project.shadow("apply", id), /^ALREADY APPLIED/);
  assert.match(await project.shadow("show", id), /next +sideeye explore/);
});

scratchTest("apply refuses over each kind of conflict, and touches nothing", async (s) => {
  const { id } = await withPatch(s, ...EVERY_KIND), base = (await s.sh("git rev-parse HEAD")).trim();
  const CONFLICTS = [
    ["echo x >> todo", /todo has uncommitted changes/],
    ["rm todo", /todo has uncommitted changes/],
    ["chmod -x todo", /todo has uncommitted changes/],
    ["mv todo real; ln -s real todo", /todo has uncommitted changes/],
    ["echo x >> gone/b", /gone\/b has uncommitted changes/],
    ["cp todo old; echo x >> todo; git add todo; cat old > todo", /todo has staged changes/],
    ["mkdir -p new/deep; echo x > 'new/deep/é [x]*'", /is in the way/],
    ["ln -s lib new", /new is in the way/],
    ["mv lib real; ln -s real lib", /lib is in the way/],
    ["echo x > was-dir/mine", /was-dir is in the way/],
    ["echo x >> todo; git commit -qam later", /todo is not in the head as[^]*next +sideeye shadow investigate/],
    ["git update-index --assume-unchanged todo; echo x >> todo", /todo has uncommitted changes/],
  ];
  for (const [script, message] of CONFLICTS) {
    await s.sh(`git reset -q --hard ${base}; git clean -qfd; git checkout -q .; ${script}`);
    const before = await snapshot(s), { code, stdout, stderr } = await apply(s, id);
    assert.equal(code, 1, script + stdout + stderr);
    assert.match(stdout, message);
    assert.equal(await snapshot(s), before, script);
  }
});

scratchTest("apply keeps the lines that a clean filter hides from git", async (s) => {
  const filter = "git config filter.local.clean 'sed /local/d'; echo 'notes filter=local' > .gitattributes";
  const { project, id } = await withPatch(s, `echo a > notes; ${filter}`, "echo b >> notes");
  await s.sh("echo local >> notes");
  const { code, stdout } = await apply(s, id);
  assert.deepEqual([code, s.read("notes")], [1, "a\nlocal\n"]);
  assert.match(stdout, /notes has changes that a git filter hides/);
  await s.sh("mv notes mine; git restore notes");
  await project.shadow("apply", id);
  assert.equal(s.read("notes"), "a\nb\n");
});

scratchTest("apply puts everything back where one file cannot be written", async (s) => {
  const { id } = await withPatch(s, `${EVERY_KIND[0]}; mkdir z; echo z > z/z`, `${EVERY_KIND[1]}; echo y > z/z`);
  await s.sh("chmod a-w z");
  const before = await snapshot(s), { code, stderr } = await apply(s, id), after = await snapshot(s);
  await s.sh("chmod u+w z");
  assert.deepEqual([code, after], [3, before]);
  assert.match(stderr, /"z\/z" cannot be changed: .*Nothing\s+was\s+changed/s);
}, { ignore: Deno.uid() === 0 });

scratchTest("swapIn undoes deletions, replacements and new directories when its last step fails", async (s) => {
  await Project.in(s);
  const stage = `${s.root}/stage`;
  await s.sh(`${EVERY_KIND[0]}; mkdir -p ${stage}/new/was-file; cd ${stage}/new; touch todo link was-dir was-file/d`);
  const before = await snapshot(s), gone = ["gone/b", "was-dir/c", "was-file"].map((path) => ({ path }));
  const made = ["todo", "link", "was-dir", "was-file/d", "never/staged"].map((path) => ({ path, after: "x" }));
  const { path, notUndone } = swapIn(s.dir, stage, [...made, ...gone]);
  assert.deepEqual([path, notUndone, await snapshot(s)], ["never/staged", [], before]);
});

scratchTest("apply follows a head that moved in other files, and the checkout's line ends", async (s) => {
  const { project, id } = await withPatch(
    s,
    "echo a > notes; echo 'notes eol=crlf' > .gitattributes",
    "echo b >> notes",
  );
  await project.commit({ README: "later" });
  assert.match(await project.shadow("apply", id), /head has moved/);
  assert.equal(s.read("notes"), "a\r\nb\r\n");
});

scratchTest("apply refuses a patch that is not verified, or has been changed", async (s) => {
  const project = await Project.in(s), failed = await seedCard(project, { title: "failed" });
  await seedRepair(project, failed, { files: { todo: `${BUGGY}#\n` }, failing: "tests" });
  const id = await seedVerified(project);
  Deno.writeTextFileSync(project.store.blobPath((await project.card(id)).receipt.patch.sha256), "\n", { append: true });
  for (const [card, message] of [[failed.id, /is patched, and only a verified/], [id, /has been changed/]]) {
    const { code, stderr } = await apply(s, card);
    assert.deepEqual([code, s.read("todo")], [3, BUGGY]);
    assert.match(stderr, message);
  }
});

scratchTest("a patch that fails its own fault in the working tree is no longer verified", async (s) => {
  const project = await Project.in(s);
  await project.shadow("mode", "observe");
  await s.report(["explore"]);
  const [{ fingerprint, commit }] = (await project.store.read()).events, id = fingerprint.slice(0, 10);
  const add = (kind, outcome, rest) =>
    project.store.append({ kind, outcome, fingerprint, commit, dirty: false, ...rest });
  const stateAfter = async (...flags) => (await s.report(["explore", ...flags]), (await project.card(id)).state);
  await seedRepair(project, { fingerprint, commit, add }, { files: { todo: FIXED } });
  await project.shadow("apply", id);
  assert.equal(await stateAfter("--power-loss", "posix"), "verified");

  await s.sh("git checkout -q todo");
  await seedRepair(project, { fingerprint, commit, add }, { files: { todo: `${BUGGY}# fixed\n` } });
  assert.equal(await stateAfter(), "verified");
  await project.shadow("apply", id);
  assert.equal(await stateAfter(), "reproduced");
});
