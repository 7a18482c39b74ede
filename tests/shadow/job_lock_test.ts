// A command that ends a job waits until the job has stored its result, however slow that is.
import assert from "node:assert/strict";
import { cardNamed } from "../../engine/shadow/inbox.ts";
import { withJob } from "../../engine/shadow/repair/job.ts";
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
