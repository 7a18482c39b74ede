// A command that ends a job waits until the job has stored its result, however slow that is.
import assert from "node:assert/strict";
import { eraseStore } from "../../engine/shadow/erase.ts";
import { cardNamed, readCards } from "../../engine/shadow/inbox.ts";
import { withJob } from "../../engine/shadow/repair/job.ts";
import { requestCancel } from "../../engine/shadow/repair/job_lock.ts";
import { askToStop, readRecord } from "../../engine/shadow/repair/job_record.ts";
import { dropDiscarded } from "../../engine/shadow/store/retention.ts";
import { sweep } from "../../engine/shadow/sweep.ts";
import { exists, scratchTest, until } from "../support/scratch.ts";
import { Project } from "./project.ts";

const options = (more) => ({ launcher: [], stopper: new AbortController(), ...more });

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
    await withJob(store, card, "repair", options(), async ({ signal }) => {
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
    const job = withJob(store, card, "repair", options(), assert.fail, assert.fail);
    await assert.rejects(job, /was discarded or erased meanwhile/);
    assert.deepEqual(store.files("events"), []);
  });
}

scratchTest("no job of a sweep starts once the mode is off", async (s) => {
  const { project, store, card } = await withCard(s);
  const job = withJob(store, card, "repair", options({ isAutomatic: true }), assert.fail, assert.fail);
  await assert.rejects(job, /mode was switched off/);
  const { running, retained } = JSON.parse(await project.shadow("status", "--json"));
  assert.deepEqual([running, retained.events], [null, 1]);
});

scratchTest("discard hides the card before it waits, so that no other job starts for it", async (s) => {
  const { project, store, card } = await withCard(s);
  let discarding;
  const seen = await withJob(store, card, "repair", options(), async ({ signal }) => {
    discarding = project.shadow("discard", card.id);
    await until(() => signal.aborted);
  }, () => readCards(store));
  await discarding;
  assert.deepEqual(seen, []);
});

for (const [command, kind, outcome] of [["cancel", "recheck", "FAIL"], ["mode", "repair", "no-patch"]]) {
  scratchTest(`${command} says so where the job ended in another way`, async (s) => {
    const { project, store, card } = await withCard(s), { fingerprint } = card;
    let said;
    await withJob(store, card, "repair", options(), async ({ signal }) => {
      said = project.shadow(command, command === "mode" ? "off" : card.id);
      await until(() => signal.aborted);
    }, () => store.append({ kind, outcome, fingerprint, commit: null, dirty: false }));
    assert.equal((await said).split("\n")[0], `The repair of ${card.id} had just ended: ${outcome}.`);
  });
}

scratchTest("a request that comes as a job ends still stops its command", async (s) => {
  const { store, card } = await withCard(s), given = options();
  await withJob(store, card, "repair", given, () => {}, () => askToStop(store, readRecord(store)));
  assert.equal(given.stopper.signal.aborted, true);
});

scratchTest("a job that outlasts its card's discard keeps nothing", async (s) => {
  const { store, card } = await withCard(s), common = { fingerprint: card.fingerprint, commit: null, dirty: false };
  await withJob(store, card, "repair", options(), async () => {
    await store.append({ kind: "decision", outcome: "discard", ...common });
    await dropDiscarded(store);
  }, async () => {
    const blobs = { patch: (await store.putText("a patch")).hash };
    await store.append({ kind: "patch", outcome: "taken", blobs, ...common });
  });
  assert.deepEqual([(await store.read()).events.map(({ kind }) => kind), store.files("blobs")], [["spend"], []]);
});

scratchTest("a card that is found again while discard waits stays", async (s) => {
  const { project, store, card } = await withCard(s);
  let discarding;
  await withJob(store, card, "repair", options(), async ({ signal }) => {
    discarding = project.shadow("discard", card.id);
    await until(() => signal.aborted);
  }, () => project.shadow("capture", "--note", "one"));
  await discarding;
  assert.deepEqual((await project.cards()).map(({ id, occurrences }) => [id, occurrences]), [[card.id, 1]]);
});

scratchTest("an erase that gives up on a job has switched the mode off, and erased nothing", async (s) => {
  const { project, store, card } = await withCard(s);
  await project.shadow("mode", "observe");
  const erase = () => assert.rejects(eraseStore(store, 0), /The mode is off, but nothing is erased/);
  await withJob(store, card, "repair", options(), erase, () => {});
  assert.deepEqual([store.settings.mode, (await project.cards()).length], ["off", 1]);
});

scratchTest("a sweep that has chosen a job does not start it once the mode is off", async (s) => {
  const { project, store } = await withCard(s), said = [];
  const settings = { "mode": "observe", "analysis.command": "true", "analysis.daily_seconds": "60" };
  for (const [key, value] of Object.entries(settings)) await project.shadow("config", key, value);
  // A blob is the last thing that the sweep reads before it starts an analysis.
  store.blob = () => project.shadow("mode", "off").then(() => undefined);
  await sweep(store, options({ say: (sentence) => said.push(sentence) }));
  assert.match(said.join(), /passed over. The mode was switched off meanwhile/);
});

scratchTest("cancel gives up on a job that does not end, and its request stands", async (s) => {
  const { store, card } = await withCard(s);
  await withJob(store, card, "repair", options(), async ({ signal }) => {
    assert.equal((await requestCancel(store, card, 0)).outcome, undefined);
    await until(() => signal.aborted);
  }, () => {});
});

scratchTest("a job whose store is removed by hand stops, and does not bring it back", async (s) => {
  const { store, card } = await withCard(s);
  const job = withJob(store, card, "repair", options(), async ({ signal }) => {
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
    assert.equal(/its copy of the project may still be in/.test(await project.shadow("erase")), file === "job.json");
    assert.equal(exists(store.repository.storeDirectory), false);
  });

  scratchTest(`erase ends a job whose ${file} is damaged while it runs`, async (s) => {
    const { project, store, card } = await withCard(s);
    let erasing;
    const job = withJob(store, card, "repair", options(), async ({ signal }) => {
      s.write({ [`.git/sideeye/${file}`]: "x" });
      erasing = project.shadow("erase");
      await until(() => signal.aborted);
    }, () => {});
    await Promise.allSettled([job]);
    await erasing;
    assert.equal(exists(store.repository.storeDirectory), false);
  });
}
