import assert from "node:assert/strict";
import { keyOf } from "../../../engine/state/backup/backup_store.ts";
import {
  assertNothingLeft,
  CHECK,
  cutPower,
  explore,
  hang,
  IN_PLACE,
  killHard,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  warningOf,
} from "../../support/safety.ts";
import { assertVerdict, finished, ROOT } from "../../support/scratch.ts";

const test = (name, body) => safetyTest(name, body, IN_PLACE);
const startProbing = (s) => startUntilHung(s, { operation: SAFE_SAVE, check: `${CHECK} || ${hang(s)}` });

async function restore(s, ...words) {
  const { code, stdout, stderr } = await s.sideeye(["restore", ...words]);
  assert.equal(code, 0, stderr);
  return stdout;
}

for (const words of [[], ["state"], ["."]]) {
  test(`restore ${words} puts back what a power cut left, and keeps what was saved since`, async (s) => {
    await cutPower(s, await startProbing(s));
    s.write({ "state/since": "work\n" });
    assert.match(await restore(s, "--list", ...words), /^waiting .*state\n/);
    assert.match(s.read("state/a.txt"), /probe/);
    const text = await restore(s, ...words);
    assert.match(text, /^restored .*state\n/);
    assert.deepEqual([s.read("state/a.txt"), s.read(`${text.match(/"(\S*kept\S*)"/)[1]}/since`)], ["old\n", "work\n"]);
    assert.match(await restore(s, ...words), /^No backup is waiting/);
    await assertNothingLeft(s);
  });
}

test("restore leaves alone another directory's backup, and the state of a run that is alive", async (s) => {
  const child = await startProbing(s);
  assert.match(await restore(s), /^in use by a run/);
  await cutPower(s, child);
  assert.match(await restore(s, "elsewhere"), /^No backup is waiting for that directory/);
  assert.match(s.read("state/a.txt"), /probe/);
});

test("any run mentions a backup whose directory has moved, and restore finds it by its new path", async (s) => {
  await cutPower(s, await startProbing(s));
  await s.sh("mv state moved; mkdir other; echo old > other/a");
  const report = await explore(s, { state: s.path("other"), operation: "echo new >> other/a" });
  assert.ok(warningOf(report, /no longer there/).includes(s.state));
  assert.match(await restore(s), /^waiting [^]*no longer there/);
  assert.match(await restore(s, "moved"), /^restored .*moved\n/);
  assert.equal(await s.sh("cat moved/a.txt; ls"), "old\nmoved\nother\n");
});

test("a run on a state that has moved restores it first", async (s) => {
  await cutPower(s, await startProbing(s));
  await s.sh("mv state moved");
  assertVerdict(
    await explore(s, {
      state: s.path("moved"),
      operation: "grep old moved/a.txt >> moved/log",
      invariant: ["created"],
    }),
    "FAIL",
  );
  assert.equal(s.read("moved/a.txt"), "old\n");
});

test("restore tells once what the watchdog displaced", async (s) => {
  const child = await startProbing(s);
  s.write({ "state/meanwhile": "work\n" });
  await killHard(s, child);
  assert.match(await restore(s), /kept in "\S+": meanwhile/);
  await assertNothingLeft(s);
});

test("a run that starts right after a SIGKILL waits for the watchdog, or restores itself", async (s) => {
  await s.sh("mkdir state/many; cd state/many; seq 2000 | split -l 1 -a 4");
  const child = await startProbing(s);
  child.kill("SIGKILL");
  await finished(child);
  assertVerdict(await explore(s, { operation: SAFE_SAVE, check: CHECK }), "PASS");
  assert.equal(await s.sh("cat state/a.txt state/many/xaaab"), "old\n2\n");
});

test("a backup of outside files in format 1 is restored", async (s) => {
  const fixture = `${ROOT}/tests/fixtures/outside-backup-v1`, store = `${s.lasting}/states/${await keyOf(s.state)}`;
  const list = s.read(`${fixture}/outside.jsonl`).replaceAll("/project", s.dir)
    .replace(/(?<=[ug]id\\":)1000/g, Deno.uid());
  s.write({
    [`${store}/outside.jsonl`]: list,
    [`${store}/outside-bytes`]: s.read(`${fixture}/outside-bytes`),
    [`${store}/state-path`]: s.state,
  });
  await restore(s);
  assert.equal(
    await s.sh("cat Downloads/bank.csv inbox/letter; stat -c %a Downloads/bank.csv"),
    "row\nonly copy\n640\n",
  );
});
