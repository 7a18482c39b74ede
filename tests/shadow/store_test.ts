import assert from "node:assert/strict";
import { fileNameOf } from "../../engine/shadow/store/store.ts";
import { jsonText } from "../../engine/support/atomic_write.ts";
import { hashOfJson } from "../../engine/support/hashes.ts";
import { assertVerdict, exists, finished, ROOT, scratchTest, SIDEEYE, until } from "../support/scratch.ts";
import { Project } from "./project.ts";

const STORE = ".git/sideeye";

async function withCard(s) {
  const project = await Project.in(s, { "one.txt": "first", "two.txt": "second" });
  await project.shadow("capture", "--note", "one", "--attach", "one.txt");
  return [project, (await project.cards())[0].id];
}

/** Each has the arguments of `sideeye shadow`, and the cards' notes afterwards. */
const OPERATIONS = {
  capture: [() => ["capture", "--note", "two", "--attach", "two.txt"], "one,two"],
  discard: [(id) => ["discard", id], ""],
  config: [() => ["config", "cooldown", "5m"], "one"],
};

for (const [name, [argsFor, notes]] of Object.entries(OPERATIONS)) {
  scratchTest(`the store survives a kill and a power cut at any point of ${name}`, async (s) => {
    const [project, id] = await withCard(s);
    await project.shadow("mode", "observe");
    for (const powerLoss of [undefined, "posix"]) {
      const report = await s.explore({
        state: s.path(STORE),
        operation: [...SIDEEYE, "shadow", ...argsFor(id)],
        check: [Deno.execPath(), "run", "-A", `${ROOT}/tests/shadow/store_check.ts`, "one", notes],
        invariant: ["created", "durable"],
      }, { powerLoss });
      assertVerdict(report, "PASS");
      assert.ok(report.crash_points >= 4);
    }
  });
}

const TAMPERINGS = {
  "its hash is wrong": (event) => ({ ...event, note: "other" }),
  "it has an unknown, missing or malformed field": async ({ hash: _, ...event }) => {
    const grown = { ...event, extra: 1 };
    return { ...grown, hash: await hashOfJson(grown) };
  },
  "a later Sideeye wrote it": (event) => ({ ...event, version: 99 }),
};

for (const [reason, tamper] of Object.entries(TAMPERINGS)) {
  scratchTest(`an event is rejected where ${reason}, and no sweep removes it`, async (s) => {
    const [project] = await withCard(s), [{ name }] = project.store.files("events"), path = `${STORE}/events/${name}`;
    s.write({ [path]: JSON.stringify(await tamper(JSON.parse(s.read(path)))) });
    assert.deepEqual(await project.cards(), []);
    const { code, stdout } = await s.sideeye(["shadow", "status", "--json"]);
    assert.deepEqual([code, JSON.parse(stdout).rejected], [2, [{ file: name, reason }]]);
    await project.shadow("sweep");
    assert.ok(exists(s.path(path)));
  });
}

scratchTest("a copied event does not count twice", async (s) => {
  const [project] = await withCard(s);
  await s.sh(`cd ${STORE}/events; cp *.json copy.json`);
  assert.deepEqual((await project.cards()).map(({ occurrences }) => occurrences), [1]);
});

scratchTest("the stored sample of version 1 opens whole", async (s) => {
  const project = await Project.in(s);
  await s.sh(`cp -R '${ROOT}/tests/fixtures/shadow-v1' ${STORE}`);
  const status = JSON.parse(await project.shadow("status", "--json")), [{ id }] = await project.cards("--all");
  const { state, receipt, patch, occurrences } = await project.card(id);
  assert.deepEqual([status.mode, status.rejected, state, occurrences, receipt.outcome], [
    "repair",
    [],
    "verified",
    2,
    "verified",
  ]);
  assert.match(patch, /^\+mv /m);
  await s.report(["explore"]);
  const again = await project.card(id);
  assert.deepEqual([again.occurrences, again.faults], [3, ["kill"]]);
});

scratchTest("a card of version 1 that mixes a kill and a power cut is split, and keeps its id", async (s) => {
  const project = await Project.in(s);
  await s.sh(`cp -R '${ROOT}/tests/fixtures/shadow-v1' ${STORE}`);
  const [before] = await project.cards("--all"), [first] = (await project.store.read()).events;
  const later = {
    ...first,
    id: "1".repeat(16),
    trace_id: "1".repeat(32),
    time: "2026-12-26T00:00:00.000Z",
    subject: { ...first.subject, model: "posix" },
    finding: { ...first.finding, title: "after a power cut" },
    hash: undefined,
  };
  s.write({ [`${STORE}/events/${fileNameOf(later)}`]: jsonText({ ...later, hash: await hashOfJson(later) }) });
  const [power, kill] = await project.cards("--all");
  assert.deepEqual([kill, power.title, power.state], [before, "after a power cut", "observed"]);
  await s.report(["explore", "--power-loss", "posix"]);
  assert.deepEqual((await project.cards("--all")).map(({ id, occurrences }) => [id, occurrences]), [[power.id, 2], [
    kill.id,
    2,
  ]]);
});

scratchTest("the stored sample of version 2 opens whole", async (s) => {
  const project = await Project.in(s);
  await s.sh(`cp -R '${ROOT}/tests/fixtures/shadow-v2' ${STORE}`);
  assert.deepEqual(JSON.parse(await project.shadow("status", "--json")).rejected, []);
  const cards = await Promise.all((await project.cards()).map(({ id }) => project.card(id)));
  assert.deepEqual(cards.map(({ state, faults, receipt }) => [state, faults, receipt?.faults[0]]), [
    ["verified", ["disk-full", "io-error"], { fault: "kill", before: "PASS", after: "PASS" }],
    ["observed", ["race"], undefined],
  ]);
});

scratchTest("the stored sample with a power cut's card and an applied patch opens whole", async (s) => {
  const project = await Project.in(s);
  await s.sh(`cp -R '${ROOT}/tests/fixtures/shadow-v2-models' ${STORE}`);
  assert.deepEqual(JSON.parse(await project.shadow("status", "--json")).rejected, []);
  const { define, history, receipt, siblings } = await project.card("4b08de584f");
  assert.deepEqual([define, history.at(-1).kind, receipt.not_tried.length, siblings], [
    "sideeye.toml",
    "application",
    5,
    [
      { id: "a7b473878c", model: { fault: "power-loss", power_loss: "posix" } },
    ],
  ]);
});

scratchTest("settings are checked, kept, and put back by an empty value", async (s) => {
  const project = await Project.in(s);
  assert.deepEqual([await project.shadow("mode"), exists(s.path(STORE))], ["off\n", false]);
  const GOOD = [
    ["repair.command", '["fix", "a b"]', '["fix","a b"]'],
    ["repair.env", "A, B", '["A","B"]'],
    ["repair.timeout", "15m", "900"],
    ["retention.bytes", "1MiB", "1048576"],
    ["repair.network", "false", "false"],
    ["cooldown", "0", "0"],
    ["cooldown", "", "3600"],
  ];
  for (const [key, value, shown] of GOOD) {
    await project.shadow("config", key, value);
    assert.equal(await project.shadow("config", key), `${shown}\n`);
  }
  const secret = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
  const BAD = [
    ["repair.comand", "x", /Did you mean "repair.command"/],
    ["repair.command", '["open', /JSON array/],
    ["repair.command", `agent --key ${secret}`, /holds a secret/],
    ["repair.env", `KEY=${secret}`, /without values/],
    ["repair.mounts", "relative", /absolute paths/],
    ["repair.sandbox", "none", /gvisor, bubblewrap/],
    ["repair.timeout", "0", /seconds from 1/],
  ];
  for (const [key, value, message] of BAD) {
    const { code, stderr } = await s.sideeye(["shadow", "config", key, value]);
    assert.deepEqual([code, message.test(stderr), stderr.includes(secret)], [3, true, false], stderr);
  }
  assert.ok(!s.read(`${STORE}/settings.json`).includes(secret));
});

scratchTest("outside a repository, shadow says so", async (s) => {
  assert.match((await s.sideeye(["shadow", "status"])).stderr, /not in a git repository/);
});

scratchTest("erase leaves nothing of the store, and the rest of the repository", async (s) => {
  const [project] = await withCard(s);
  await project.shadow("mode", "observe");
  await project.shadow("erase");
  assert.deepEqual([exists(s.path(STORE)), await project.shadow("mode")], [false, "off\n"]);
  assert.equal(await s.sh("git fsck 2>/dev/null; git status --porcelain"), "");
});

scratchTest("erase wins against commands that are writing, which do not bring the store back", async (s) => {
  const [project] = await withCard(s);
  s.write({
    "writer.ts": `import { Store } from "${ROOT}/engine/shadow/store/store.ts";
      const store = Store.around(Deno.cwd());
      for (let count = 0;; count++) {
        const { hash } = await store.putText(Deno.pid + " " + count);
        await store.append({ kind: "spend", outcome: "repair", commit: null, dirty: false, blobs: { patch: hash } });
        if (!count) Deno.writeTextFileSync("started-" + Deno.args[0], "");
      }`,
  });
  const names = ["a", "b"], config = `--config=${ROOT}/deno.json`;
  const writers = names.map((name) => s.spawn([Deno.execPath(), "run", "-A", config, "writer.ts", name]));
  await until(() => names.every((name) => exists(s.path(`started-${name}`))));
  await project.shadow("erase");
  for (const { stderr } of await Promise.all(writers.map(finished))) assert.match(stderr, /The store was erased/);
  assert.equal(exists(s.path(STORE)), false);
});
