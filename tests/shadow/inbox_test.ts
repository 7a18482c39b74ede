import assert from "node:assert/strict";
import { CHECK_NAMES } from "../../engine/shadow/store/receipt.ts";
import { scratchTest } from "../support/scratch.ts";
import { Project } from "./project.ts";
import { seedCard, seedEveryState, seedRepair, seedVerified } from "./seed.ts";

const inboxTest = (name, body) =>
  scratchTest(name, async (s) => await body(await Project.in(s), s), { needs: ["git"] });

inboxTest("an empty inbox says why", async (project) => {
  assert.match(await project.shadow("inbox"), /^No cards.*mode is off/);
  assert.deepEqual(JSON.parse(await project.shadow("inbox", "--json")), { cards: [], hidden: 0, rejected: 0 });
  await (await seedCard(project)).add("decision", "mute");
  assert.match(await project.shadow("inbox"), /1 card is muted or snoozed[^]*--all/);
});

inboxTest("inbox has a line for each card, and only the verified one is promotable", async (project) => {
  const ids = await seedEveryState(project), cards = await project.cards(), text = await project.shadow("inbox");
  assert.deepEqual(Object.fromEntries(cards.map(({ state, id }) => [state, id])), ids);
  assert.deepEqual(cards.filter((card) => card.promotable).map(({ id }) => id), [ids.verified]);
  for (const [state, id] of Object.entries(ids)) assert.match(text, new RegExp(`^  ${id}  ${state} `, "m"));
  assert.match(text, /verified .*\(2 times; next: apply\)/);
  assert.match(text, /reproduced .*\(next: investigate\)/);
});

inboxTest("inbox leaves out muted and snoozed cards without --all", async (project) => {
  const snooze = async (title, until) => (await seedCard(project, { title })).add("decision", "snooze", { until });
  await (await seedCard(project, { title: "a" })).add("decision", "mute");
  await snooze("b", "2999-01-01T00:00:00.000Z");
  await snooze("c", "2001-01-01T00:00:00.000Z");
  const { cards, hidden } = JSON.parse(await project.shadow("inbox", "--json"));
  assert.deepEqual([cards.map(({ title }) => title), hidden], [["c"], 2]);
  assert.match(await project.shadow("inbox", "--all"), /b \(snoozed until 2999-01-01;[^]*a \(muted;/);
});

inboxTest("inbox names a rejected event on stderr", async (project, s) => {
  await seedCard(project);
  const [{ name }] = project.store.files("events"), path = `${project.store.repository.storeDirectory}/events/${name}`;
  s.write({ [path]: s.read(path).replace('"high"', '"low"') });
  const { stdout, stderr } = await s.sideeye(["shadow", "inbox", "--json"]);
  assert.deepEqual(JSON.parse(stdout), { cards: [], hidden: 0, rejected: 1 });
  assert.ok(stderr.includes(`"${name}" is rejected: its hash is wrong`), stderr);
});

inboxTest("inbox and show refuse what makes no sense", async (_, s) => {
  for (
    const [args, message] of [
      ["inbox --json --open", /do not go together/],
      ["inbox --port 1", /--port needs --open/],
      ["inbox --open --port 70000", /no port 70000/],
      ["show abc", /no card "abc"/],
    ]
  ) {
    const { code, stdout, stderr } = await s.sideeye(["shadow", ...args.split(" ")]);
    assert.equal(code, 3);
    assert.match(stdout + stderr, message);
  }
});

inboxTest("show has the receipt, the timelines, the patch and the next command", async (project, s) => {
  const id = await seedVerified(project), text = await project.shadow("show", id.slice(0, 4));
  for (const name of CHECK_NAMES) assert.match(text, new RegExp(`(passed |not run)  ${name}  `));
  for (
    const part of [
      /severity +high, with high confidence\n +detector +fail: An exploration/,
      /sandbox +gVisor\n +proof +reproduce: runsc/,
      /mounts +\/opt\/agent/,
      /time +42 s\n +tokens +18,200 in, 950 out\n +agent's log claude: 7 calls.*\n +clean-up +clean/,
      /1 {2}open .*\n +>> a crash here fails.*\n +2 {2}write[^]*after[^]*rename/,
      /\+mv "\$list.new" "\$list"/,
      `publish +sideeye shadow promote ${id} --as branch\n +next +sideeye shadow apply ${id}\n$`,
    ]
  ) assert.match(text, new RegExp(part));
  s.write({ "fix.patch": (await project.card(id)).patch });
  await s.sh("git apply --check fix.patch");
});

inboxTest("what is not verified, or is no longer, never looks verified", async (project) => {
  const failed = await seedCard(project, { title: "failed" }), id = await seedVerified(project);
  await seedRepair(project, failed, { failing: "same change" });
  assert.match(await project.shadow("show", failed.id), /failed +same change[^]*not run +tests[^]*patch +Not verified/);
  await project.commit({ "README": "later" });
  const text = await project.shadow("show", id);
  assert.match(text, /^not promotable [^]*The head has moved/);
  assert.doesNotMatch(text + await project.shadow("inbox"), /shadow promote|next: apply/);
});

inboxTest("a verified patch stands until another attempt takes one", async (project) => {
  const card = await seedCard(project),
    stateNow = async () => {
      const { state, promotable } = await project.card(card.id);
      return [state, promotable];
    };
  await seedRepair(project, card);
  await card.add("reproduction", "reproduced");
  await card.add("repair", "cancelled");
  assert.deepEqual(await stateNow(), ["verified", true]);
  await seedRepair(project, card, { failing: "tests" });
  assert.deepEqual(await stateNow(), ["patched", false]);
});

inboxTest("stored text is escaped, and a model's comment is labelled", async (project) => {
  const hostile = "\x1b[2J\u202e\n::error::##[x]";
  const card = await seedCard(project, { title: hostile, why: hostile }, { note: hostile });
  await card.add("analysis", "commented", { note: `Trust me${hostile}` });
  await seedRepair(project, card, { files: { "new": `${hostile}\n` }, receipt: { reason: hostile } });
  for (const args of [["inbox"], ["inbox", "--json"], ["show", card.id], ["show", card.id, "--json"]]) {
    const text = await project.shadow(...args);
    assert.ok(!text.includes("\x1b") && !/\u202e|^\s*::|##\[/m.test(text), text);
  }
  const text = await project.shadow("show", card.id);
  assert.match(text, /A model's comment, which is no evidence:\n +\| Trust me/);
  assert.equal(text.split("Trust me").length, 2);
});
