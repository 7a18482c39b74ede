import assert from "node:assert/strict";
import { keyOf } from "../../../engine/state/backup/backup_store.ts";
import {
  assertNothingLeft,
  CHECK,
  cutPower,
  explore,
  fillState,
  hang,
  IN_PLACE,
  listing,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  unharmed,
  warningOf,
  WITHOUT_PRIVILEGE,
} from "../../support/safety.ts";
import { assertVerdict, exists, finished, ROOT } from "../../support/scratch.ts";

const WIPE_AND_HANG = (s) => ({ setup: `rm -r state/*; ${hang(s)}`, operation: SAFE_SAVE });

for (
  const [where, state] of Object.entries({
    "the same state": "state",
    "a state inside": "state/sub",
    "a state around": ".",
  })
) {
  for (const home of ["home", "another home"]) {
    safetyTest(`a second run on ${where}, from ${home}, is refused`, async (s) => {
      await fillState(s);
      await unharmed(s, async () => {
        const first = await startUntilHung(s, { setup: hang(s), operation: SAFE_SAVE });
        Deno.mkdirSync(`${s.root}/${home}`, { recursive: true });
        const define = { state: s.path(state), operation: ": > ../ran" };
        const second = await explore(s, define, { env: { HOME: `${s.root}/${home}` } });
        first.kill("SIGTERM");
        await finished(first);
        assertVerdict(second, "SETUP_ERROR", "environment");
        assert.match(second.message, /^Another run of Sideeye holds/);
        assert.equal(exists(`${s.root}/ran`), false);
      });
    });
  }

  safetyTest(`after a power cut, a run on ${where} restores first`, async (s) => {
    await fillState(s);
    const report = await unharmed(s, async () => {
      await cutPower(s, await startUntilHung(s, WIPE_AND_HANG(s)));
      return await explore(s, { state: s.path(state), operation: "echo more >> state/sub/deep/inner" });
    });
    assertVerdict(report, "PASS");
    warningOf(report, /first put back/);
  }, IN_PLACE);
}

safetyTest("runs on neighbouring states do not disturb each other", async (s) => {
  s.write({ "state2/a.txt": "old\n" });
  const first = await startUntilHung(s, WIPE_AND_HANG(s));
  const second = await explore(s, { state: s.path("state2"), operation: "echo more >> state2/a.txt" });
  first.kill("SIGTERM");
  await finished(first);
  assertVerdict(second, "PASS");
});

safetyTest("of runs that start together on one state, each passes or is refused", async (s) => {
  await fillState(s);
  const define = { operation: SAFE_SAVE, check: CHECK };
  const reports = await unharmed(s, () => Promise.all([1, 2, 3, 4].map(() => explore(s, define))));
  assert.ok(reports.some(({ verdict }) => verdict === "PASS"));
  for (const { verdict, message } of reports) if (verdict !== "PASS") assert.match(message, /^Another run/);
});

for (const [what, HOME] of Object.entries({ empty: "", relative: "home", missing: "/nonexistent/sideeye-test" })) {
  safetyTest(`where HOME is ${what}, the backup is in the work directory`, async (s) => {
    await unharmed(s, async () => {
      await cutPower(s, await startUntilHung(s, WIPE_AND_HANG(s), { env: { HOME } }));
      assert.ok(exists(`${s.env.TMPDIR}/sideeye-${Deno.uid()}/states/${await keyOf(s.state)}/manifest.jsonl`));
      assertVerdict(await explore(s, { operation: SAFE_SAVE }, { env: { HOME } }), "PASS");
    });
  }, IN_PLACE);
}

safetyTest("a read-only home is no obstacle, unless it holds this state's backup", async (s) => {
  const run = () => explore(s, { operation: SAFE_SAVE }, { prefix: WITHOUT_PRIVILEGE });
  await unharmed(s, async () => {
    await s.sh("chmod 500 ~");
    assertVerdict(await run(), "PASS");
    await s.sh("chmod 700 ~");
    await cutPower(s, await startUntilHung(s, WIPE_AND_HANG(s)));
    await s.sh("chmod -R u-w ~");
    assert.match((await run()).message, /left a backup .* cannot be written to/);
    await s.sh("chmod -R u+w ~");
    assertVerdict(await run(), "PASS");
  });
}, IN_PLACE);

const FIXTURE = `${ROOT}/tests/fixtures/backup-v1`;

/** Puts the sample where a killed run on this state would have left it, as this user's. */
async function plantBackup(s, edit = (text) => text) {
  const store = `${s.lasting}/states/${await keyOf(s.state)}`;
  const manifest = s.read(`${FIXTURE}/manifest.jsonl`).replaceAll(
    '"uid":1000,"gid":1000',
    `"uid":${Deno.uid()},"gid":${Deno.gid()}`,
  );
  s.write({
    [`${store}/manifest.jsonl`]: edit(manifest),
    [`${store}/bytes`]: s.read(`${FIXTURE}/bytes`),
    [`${store}/state-path`]: s.state,
  });
  return store;
}

safetyTest("a backup in format 1 is restored", async (s) => {
  const store = await plantBackup(s);
  await s.sh(`echo shared > shared; chmod 644 shared; touch -d @981173106 shared; ln shared '${store}/pin-0'`);
  const hasXattrs = (await s.run(["sh", "-c", "meddle set-xattr ../home user.probe 1"])).code === 0;
  assertVerdict(await explore(s, { operation: SAFE_SAVE }), "PASS");
  const expected = s.read(`${FIXTURE}/listing.txt`).replaceAll("1000:1000", `${Deno.uid()}:${Deno.gid()}`);
  assert.deepEqual(await listing(s), (hasXattrs ? expected : expected.replace(/ user\..*/g, "")).trimEnd().split("\n"));
  await assertNothingLeft(s);
});

const DAMAGE = {
  "is of a later format": (text) => text.replace('"version":1', '"version":2'),
  "is cut short": (text) => text.trimEnd().replace(/\n.*$/, "\n"),
  "has too few bytes": (text) => text.replace(/"extents":\[\[0,4,\d+/, '"extents":[[0,4,9999'),
  "names a path outside the state": (text) => text.replace('"a.txt"', '"../a.txt"'),
};

for (const [fault, edit] of Object.entries(DAMAGE)) {
  safetyTest(`a backup that ${fault} is refused, and neither it nor the state is touched`, async (s) => {
    const store = await plantBackup(s, edit), before = await listing(s, [".", store]);
    const report = await explore(s, { operation: SAFE_SAVE });
    assertVerdict(report, "SETUP_ERROR", "environment");
    assert.ok(report.next_step.includes(store));
    assert.deepEqual(await listing(s, [".", store]), before);
  });
}
