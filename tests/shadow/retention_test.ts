import assert from "node:assert/strict";
import { DAY_MILLISECONDS, isHidden } from "../../engine/shadow/store/cards.ts";
import { readCards } from "../../engine/shadow/inbox.ts";
import { applyRetention, bytesIn } from "../../engine/shadow/store/retention.ts";
import { scratchTest } from "../support/scratch.ts";
import { Project } from "./project.ts";

const inDays = (days) => Date.now() + days * DAY_MILLISECONDS;

/** Resolves to the ids, oldest first. */
async function withCards(s, ...notes) {
  const project = await Project.in(s);
  for (const note of notes) {
    s.write({ "attached.txt": `${note}\n`.repeat(2000) });
    await project.shadow("capture", "--note", note, "--attach", "attached.txt");
  }
  return [project, (await project.cards()).map(({ id }) => id).reverse()];
}

const idsIn = async ({ store }) => (await readCards(store)).map(({ id }) => id).reverse();

scratchTest("a mute and a snooze hide a card, also when it is found again, until undone or over", async (s) => {
  const [project, [muted, snoozed]] = await withCards(s, "a", "b");
  await project.shadow("mute", muted);
  await project.shadow("snooze", snoozed, "--days", "2");
  s.write({ "attached.txt": "a\n".repeat(2000) });
  await project.shadow("capture", "--note", "a", "--attach", "attached.txt");
  assert.deepEqual([(await project.cards()).length, (await project.cards("--all")).length], [0, 2]);
  const hiddenIn = async (days) =>
    (await readCards(project.store)).filter((card) => isHidden(card, inDays(days))).length;
  assert.deepEqual([await hiddenIn(1), await hiddenIn(3)], [2, 1]);
  await project.shadow("mute", muted, "--undo");
  assert.deepEqual((await project.cards()).map(({ id, occurrences }) => [id, occurrences]), [[muted, 2]]);
});

scratchTest("old cards go with their blobs, and age does not undo a mute", async (s) => {
  const [project, [old, muted]] = await withCards(s, "a", "b"), { store } = project;
  await project.shadow("mute", muted);
  await applyRetention(store, inDays(29));
  assert.deepEqual(await idsIn(project), [old, muted]);
  await applyRetention(store, inDays(31));
  assert.deepEqual([await idsIn(project), store.files("blobs").length], [[muted], 1]);
});

scratchTest("past its bytes the store drops its oldest cards, and never what has been spent", async (s) => {
  const [project, [, , newest]] = await withCards(s, "a", "b", "c"), { store } = project;
  await store.append({ kind: "spend", outcome: "repair", duration_ms: 5000, commit: null, dirty: false });
  await project.shadow("config", "retention.bytes", "7000");
  assert.match(await project.shadow("sweep"), /Retention removed 2 events/);
  assert.deepEqual([await idsIn(project), bytesIn(store) <= 7000], [[newest], true]);
  await project.shadow("config", "retention.bytes", "0");
  await project.shadow("sweep");
  const { retained, spent } = JSON.parse(await project.shadow("status", "--json"));
  assert.deepEqual([retained.cards, spent.repair.seconds], [0, 5]);
});

scratchTest("discard forgets a card and its blobs, and no other", async (s) => {
  const [project, [gone, kept]] = await withCards(s, "a", "b");
  await project.shadow("discard", gone.slice(0, 8));
  assert.deepEqual([await idsIn(project), project.store.files("blobs").length, project.store.files("events").length], [
    [kept],
    1,
    1,
  ]);
  assert.match((await s.sideeye(["shadow", "show", gone])).stderr, /There is no card/);
});
