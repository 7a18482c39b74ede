import assert from "node:assert/strict";
import { readCards } from "../../engine/shadow/inbox.ts";
import { hostedNameOf, withoutCredentials } from "../../engine/shadow/promotion/remote.ts";
import { shellLine } from "../../engine/support/words.ts";
import { ROOT, scratchTest } from "../support/scratch.ts";
import { BUGGY, FIXED, Project } from "./project.ts";
import { seedCard, seedRepair, seedVerified } from "./seed.ts";
import { addRemote, GH_URL, ghCalls, promoteOnTerminal, QUESTION } from "./terminal.ts";

function promotionTest(name, body, { hasRemote = true } = {}) {
  scratchTest(`promote ${name}`, async (s) => {
    const project = await Project.in(s), remote = hasRemote && await addRemote(project);
    await body({ s, project, remote, id: await seedVerified(project) });
  }, { needs: ["git", "python3"] });
}

const cardOf = async (project, id) => (await readCards(project.store)).find((card) => card.id === id);
const hashes = (s, paths) => s.sh(`find ${paths} -type f -exec cksum {} + | sort`);
/** The project, its store and the remote, and any call of gh. */
const everything = async (s) => await hashes(s, ". ../remote.git") + JSON.stringify(ghCalls({ s }));
const usersWork = (s) => hashes(s, ".git/index .git/HEAD .git/refs/heads/main . -name .git -prune -o");

/** The lines of a labelled row. */
function row(output, label) {
  const [lines] = new RegExp(`^  ${label.padEnd(12)}.*(\\n {14}.*)*`, "m").exec(output) ?? [];
  return lines?.split("\n").map((line) => line.slice(14));
}

function assertEnds({ code, output }, expected, pattern) {
  assert.equal(code, expected, output);
  assert.match(output, pattern);
}

/** Resolves to a function that lists the git commands run so far, but for those that read or rehearse. */
async function recordGit(s) {
  const real = (await s.sh("command -v git")).trim(), log = `${s.root}/git-calls`;
  s.write({
    [log]: "",
    [`${s.root}/bin/git`]: `#!/bin/sh\n[ "$GIT_OBJECT_DIRECTORY" ] || echo "git $*" >> ${log}\nexec ${real} "$@"\n`,
  });
  const reads =
    /^git (-c \S+ var|--no-optional-locks status|rev-parse|remote( get-url|$)|config (--get )?\S+$|ls-remote|log|cat-file|branch --show)/;
  return () => s.read(log).split("\n").filter((line) => line && !reads.test(line));
}

for (const kind of ["branch", "draft-pr", "issue"]) {
  promotionTest(`as ${kind} runs the printed commands, and leaves the user's work alone`, async (t) => {
    const { s, project, remote, id } = t, head = (await s.sh("git rev-parse HEAD")).trim();
    await s.sh("echo '# staged' >> todo; git add todo; echo '# unstaged' >> todo; echo new > untracked");
    await s.sh("git tag -am private private && git config push.followTags true");
    const before = await usersWork(s),
      gitCalls = await recordGit(s),
      result = await promoteOnTerminal(project, id, kind);
    assertEnds(result, 0, /^PROMOTED/m);
    assert.equal(await usersWork(s), before);
    assert.equal(await s.sh("ls -A .git/sideeye ../tmp | grep promotion || true"), "");

    const { output } = result, calls = ghCalls(project), { state, promotion, repair } = await cardOf(project, id);
    assert.deepEqual(
      [...gitCalls(), ...calls.map(({ args }) => shellLine(["gh", ...args]))],
      row(output, "commands").map((line) => line.replace(/^(GIT_\w+=('.*?'|\S+) )*| < \w+$/g, "")),
    );
    assert.deepEqual(
      ["repository", "remote", "head", "patch hash"].map((label) => row(output, label)[0]),
      [s.dir, `origin  ${remote}`, head, repair.blobs.patch],
    );
    assert.deepEqual([state, promotion.outcome], ["promoted", kind]);
    assert.deepEqual(calls.map(({ body }) => body), kind === "branch" ? [] : [row(output, "body").join("\n")]);
    assert.equal(promotion.note.includes(GH_URL), kind !== "branch");
    if (kind === "draft-pr") assert.match(calls[0].args.join(" "), / --draft --base main --head sideeye\/\w+ /);

    const onRemote = (command) => s.sh(`git -C ${remote} ${command}`), branch = `sideeye/${id}`;
    const refs = await onRemote("for-each-ref --format='%(refname:short)'");
    assert.equal(refs, kind === "issue" ? "main\n" : `main\n${branch}\n`);
    if (kind === "issue") return;
    assert.equal(`${row(output, "patch").join("\n")}\n`, await project.store.blob(repair.blobs.patch));
    assert.equal(await onRemote(`show ${branch}:todo`), FIXED);
    assert.match(await onRemote(`log -1 --format='%P %an %b' ${branch}`), RegExp(`^${head} Test A coding agent wrote`));
    assert.ok(promotion.note.startsWith(`${branch} at ${(await onRemote(`rev-parse ${branch}`)).trim()}`));
    assertEnds(await promoteOnTerminal(project, id, kind), 3, /The card is promoted/);
  });
}

promotionTest("does nothing without a terminal, or without a yes", async ({ s, project, id }) => {
  const before = await everything(s), run = (options) => promoteOnTerminal(project, id, "draft-pr", options);
  for (const shell of ['echo yes | "$@"', '"$@" > /dev/null', 'echo yes | "$@" > /dev/null']) {
    assertEnds(await run({ shell }), 3, /confirm it on a terminal/);
  }
  for (const answer of ["no", "", "yes please", "\x04", "yes\x04"]) assertEnds(await run({ answer }), 1, /Nothing was/);
  assert.notEqual((await run({ answer: "\x03" })).code, 0);
  assert.equal(await everything(s), before);
});

const CHANGES = {
  "a moved head": [({ project }) => project.commit({ notes: "later" }), /head has moved/],
  "a swapped patch": [async ({ s, project, id }) => {
    const path = project.store.blobPath((await cardOf(project, id)).repair.blobs.patch);
    s.write({ [path]: s.read(path).replace("+mv", "+cp") });
  }, /not the one that was verified/],
  "another verified patch": [
    ({ project }) => seedVerified(project, { files: { todo: `${FIXED}#\n` } }),
    /patch changed/,
  ],
  "another remote": [
    ({ s, remote }) => s.sh(`cp -r ${remote} ../other.git && git remote set-url --push origin ../other.git`),
    /remote changed/,
  ],
};

for (const [name, [change, refusal]] of Object.entries(CHANGES)) {
  promotionTest(`is voided by ${name}`, async (t) => {
    const { s, project, id } = t;
    let before;
    const beforeAnswering = async () => (await change(t), before = await everything(s));
    assertEnds(await promoteOnTerminal(project, id, "draft-pr", { beforeAnswering }), 3, refusal);
    // The others can be promoted under a new plan.
    if (!name.startsWith("another")) {
      const again = await promoteOnTerminal(project, id, "draft-pr");
      assertEnds(again, 3, refusal);
      assert.ok(!again.output.includes(QUESTION));
    }
    assert.equal(await everything(s), before);
  });
}

promotionTest("refuses a card that is not proved", async ({ s, project }) => {
  const [base, tree] = (await s.sh("git rev-parse HEAD HEAD^{tree}")).split("\n");
  for (
    const [repair, refusal] of [
      [{ failing: "tests" }, /The card is patched/],
      [{ receipt: { clean_up: { is_clean: false, detail: "a copy is left" } } }, /clean-up failed/],
      [{ receipt: { revisions: { base, patched_tree: tree } } }, /does not make the tree/],
    ]
  ) {
    const id = await seedVerified(project, { finding: { title: String(refusal) }, ...repair });
    const before = await everything(s);
    assertEnds(await promoteOnTerminal(project, id, "branch"), 3, refusal);
    assert.equal(await everything(s), before);
  }
});

promotionTest("says how far it got, and goes on from there", async ({ s, project, remote, id }) => {
  const hook = `${remote}/hooks/pre-receive`, run = () => promoteOnTerminal(project, id, "draft-pr");
  s.write({ [hook]: "#!/bin/sh\nexit 1\n", [`${s.root}/gh-fails`]: "" });
  assertEnds(await run(), 3, /git branch .*\n {2}failed +git push [^]*declined[^]*not done +gh pr create/);
  assert.deepEqual(ghCalls(project), []);
  Deno.removeSync(hook);
  assertEnds(await run(), 3, /git push .*\n {2}failed +gh pr create .*\n +\| HTTP 502/);
  assert.equal((await cardOf(project, id)).state, "verified");
  Deno.removeSync(`${s.root}/gh-fails`);
  const last = await run();
  assertEnds(last, 0, /^PROMOTED/m);
  assert.doesNotMatch(last.output, /git (push|branch)/);
});

promotionTest("never moves another branch of the same name", async ({ s, project, id }) => {
  await s.sh(`git branch sideeye/${id}`);
  assertEnds(await promoteOnTerminal(project, id, "branch"), 3, /Another branch .* in this repository/);
  await s.sh(`git push -q origin sideeye/${id} && git branch -D sideeye/${id}`);
  assertEnds(await promoteOnTerminal(project, id, "branch"), 3, /Another branch .* on origin/);
});

promotionTest("names the user's unpushed commits, also where the remote has moved on", async (t) => {
  const { s, project, remote } = t;
  await s.sh(`cd ${remote}; git update-ref HEAD $(git -c user.name=O -c user.email=o@example.org \\
    commit-tree -m theirs -p HEAD HEAD^{tree})`);
  await s.sh(
    "git commit -q --allow-empty -m shared; git push -q origin HEAD:other; git commit -q --allow-empty -m own",
  );
  const { output } = await promoteOnTerminal(project, await seedVerified(project), "draft-pr", { answer: "no" });
  assert.match(row(output, "unpushed").join("\n"), /^1 commit of yours will be published too:\n\w+ own$/);
  assert.match(row(output, "unmerged").join("\n"), /^2 commits .*\n\w+ own\n\w+ shared$/);
});

promotionTest("checks for a remote, gh and an identity first", async ({ s, project, id }) => {
  assertEnds(await promoteOnTerminal(project, id, "issue"), 3, /needs a remote/);
  await addRemote(project);
  await s.sh("mkdir ../only-git && ln -s $(command -v git) ../only-git");
  const shell = `PATH=${s.root}/only-git exec "$@"`;
  assertEnds(await promoteOnTerminal(project, id, "issue", { shell }), 3, /needs gh/);
  await s.sh("git config --unset user.email");
  assertEnds(await promoteOnTerminal(project, id, "branch"), 3, /no identity/);
}, { hasRemote: false });

promotionTest("applies a patch without context, and keeps it here without a remote", async ({ s, project }) => {
  const { store } = project, card = await seedCard(project), fixed = BUGGY.replace("items=", "sync\nitems=");
  await seedRepair(project, card, { files: { todo: fixed } });
  const receipt = JSON.parse(await store.blob((await cardOf(project, card.id)).repair.blobs.receipt));
  const text = await s.sh(`git diff -U0 HEAD ${receipt.revisions.patched_tree}`);
  const patch = receipt.patch.sha256 = (await store.putText(text)).hash;
  await card.add("repair", "verified", { blobs: { patch, receipt: (await store.putJson(receipt)).hash } });
  assertEnds(
    await promoteOnTerminal(project, card.id, "branch", { answer: "y" }),
    0,
    /nothing is pushed[^]*not pushed/,
  );
  assert.equal(await s.sh(`git show sideeye/${card.id}:todo`), fixed);
}, { hasRemote: false });

promotionTest("keeps stored text as text, with no local path or credential", async ({ s, project }) => {
  // An issue asks git nothing about the remote, so this address is never contacted.
  await s.sh("git remote add origin https://me:hunter2@github.example/owner/todo.git");
  const finding = { title: `${s.dir}/state/a is \x1b[2Jlost`, why: `\`\`\`\n@all ${s.root}/work/b ${s.env.HOME}/c` };
  const id = await seedVerified(project, { finding, files: { notes: "\ttab\n````\n" } });
  const { output } = await promoteOnTerminal(project, id, "issue"), [{ args, body }] = ghCalls(project);
  assert.deepEqual(args.slice(2, 6), [
    "--repo",
    "github.example/owner/todo",
    "--title",
    "Sideeye: state/a is \\x1b[2Jlost",
  ]);
  assert.ok(!output.includes("hunter2") && !output.includes("\x1b") && !body.includes(s.root));
  assert.match(body, /````text\n.*\n```\n@all …\/b …\/c\n````\n/);
  const patch = await project.store.blob((await cardOf(project, id)).repair.blobs.patch);
  assert.ok(body.endsWith(`\`\`\`\`\`diff\n${patch}\`\`\`\`\``));
}, { hasRemote: false });

Deno.test("hostedNameOf reads each form of address", () => {
  for (const url of ["git@h.example:o/r.git", "ssh://git@h.example:22/o/r", "https://u:p@w@h.example/o/r.git/?key=k"]) {
    assert.equal(hostedNameOf(withoutCredentials(url)), "h.example/o/r");
  }
  for (const path of ["/o/r", "file:///o/r", "h.example:/srv/r.git"]) assert.equal(hostedNameOf(path), null);
});

scratchTest("nothing but promote runs gh or git push", async (s) => {
  const filesWith = (pattern) => s.sh(`cd '${ROOT}' && grep -rlE --include=*.ts '${pattern}' cli engine mod.ts | sort`);
  // The first only recognises `git stash push` in a log.
  assert.equal(
    await filesWith('"(gh|push|send-pack)"'),
    "engine/session/rules/shell/stash.ts\nengine/shadow/promotion/plan.ts\nengine/shadow/promotion/promotion.ts\n",
  );
  assert.equal(await filesWith('/promotion\\.ts"'), "cli/commands/shadow/promote.ts\n");
  assert.equal(await filesWith('/promote\\.ts"'), "cli/commands/shadow/dispatch.ts\n");
});
