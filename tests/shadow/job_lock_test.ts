// A command that ends a job waits until the job has stored its result, however slow that is.
import assert from "node:assert/strict";
import { cardNamed, readCards } from "../../engine/shadow/inbox.ts";
import { withJob } from "../../engine/shadow/repair/job.ts";
import { requestCancel } from "../../engine/shadow/repair/job_lock.ts";
import { exists, scratchTest, until } from "../support/scratch.ts";
import { Project } from "./project.ts";

async function withCard(s) {
  const project = await Project.in(s), id = (await project.shadow("capture", "--note", "one")).trim();
  return { project, store: project.store, card: await cardNamed(project.store, id) };
}

/** Each has the arguments of `sideeye shadow`, and the kinds of event that are left. */
const ENDINGS = {
  cancel: [(id) => ["cancel", id], ["finding", "recheck", "spend"]],
  discard: [(id) => ["discard", id], ["spend"]],
  erase: [() => ["erase"], []],
};

for (const [name, [argsFor, kinds]] of Object.entries(ENDINGS)) {
  scratchTest(`${name} waits for the result of the job that it ends`, async (s) => {
    const { project, store, card } = await withCard(s), { fingerprint } = card;
    const kindsNow = async () => (await store.read()).events.map(({ kind }) => kind);
    let ending;
    await withJob(store, card, "repair", { launcher: [] }, async ({ signal }) => {
      ending = project.shadow(...argsFor(card.id)).then(kindsNow);
      await until(() => signal.aborted);
    }, async () => {
      // A command that did not wait would be done by now.
      await Promise.race([ending, new Promise((resolve) => setTimeout(resolve, 1000))]);
      await store.append({ kind: "recheck", outcome: "FAIL", fingerprint, commit: null, dirty: false });
    });
    assert.deepEqual([await ending, await kindsNow()], [kinds, kinds]);
    assert.equal(exists(store.repository.storeDirectory), name !== "erase");
  });
}

for (const name of ["discard", "erase"]) {
  scratchTest(`no job starts for a card that was read before ${name}`, async (s) => {
    const { project, store, card } = await withCard(s);
    await project.shadow(...ENDINGS[name][0](card.id));
    const job = withJob(store, card, "repair", { launcher: [] }, assert.fail, assert.fail);
    await assert.rejects(job, /was discarded or erased meanwhile/);
    assert.deepEqual(store.files("events"), []);
  });
}

scratchTest("no job of a sweep starts once the mode is off", async (s) => {
  const { project, store, card } = await withCard(s);
  const job = withJob(store, card, "repair", { launcher: [], isAutomatic: true }, assert.fail, assert.fail);
  await assert.rejects(job, /mode was switched off/);
  const { running, retained } = JSON.parse(await project.shadow("status", "--json"));
  assert.deepEqual([running, retained.events], [null, 1]);
});

scratchTest("discard hides the card before it waits, so that no other job starts for it", async (s) => {
  const { project, store, card } = await withCard(s);
  let discarding;
  const seen = await withJob(store, card, "repair", { launcher: [] }, async ({ signal }) => {
    discarding = project.shadow("discard", card.id);
    await until(() => signal.aborted);
  }, () => readCards(store));
  await discarding;
  assert.deepEqual(seen, []);
});

scratchTest("cancel says so where the job ended in another way", async (s) => {
  const { project, store, card } = await withCard(s), { fingerprint } = card;
  let said;
  await withJob(store, card, "repair", { launcher: [] }, async ({ signal }) => {
    said = project.shadow("cancel", card.id);
    await until(() => signal.aborted);
  }, () => store.append({ kind: "repair", outcome: "no-patch", fingerprint, commit: null, dirty: false }));
  assert.equal(await said, `The repair of ${card.id} had just ended: no-patch.\n`);
});

scratchTest("cancel gives up on a job that does not end, and its request stands", async (s) => {
  const { store, card } = await withCard(s);
  await withJob(store, card, "repair", { launcher: [] }, async ({ signal }) => {
    await assert.rejects(requestCancel(store, card, 0), /asked to stop, and has not ended/);
    await until(() => signal.aborted);
  }, () => {});
});

scratchTest("a job whose store is removed by hand stops, and does not bring it back", async (s) => {
  const { store, card } = await withCard(s);
  const job = withJob(store, card, "repair", { launcher: [] }, async ({ signal }) => {
    await s.sh("rm -r .git/sideeye");
    await until(() => signal.aborted);
  }, () => {});
  await assert.rejects(job, /The store was erased/);
  assert.equal(exists(store.repository.storeDirectory), false);
});

for (const file of ["job.json", "settings.json"]) {
  scratchTest(`erase removes a store whose ${file} is damaged`, async (s) => {
    const { project, store } = await withCard(s);
    s.write({ [`.git/sideeye/${file}`]: "x" });
    await project.shadow("erase");
    assert.equal(exists(store.repository.storeDirectory), false);
  });
}
