// However a repair is stopped, no sandbox and no copy stays.
import assert from "node:assert/strict";
import { finished, SIDEEYE, until } from "../support/scratch.ts";
import { Project } from "./project.ts";
import { sandboxTest } from "./sandboxes.ts";

/** It also closes a directory of the copy, and leaves a daemon. */
const ENDLESS = "mkdir -p shut/in && chmod 0 shut; setsid sleep 600 & touch started; sleep 600";

const inJobs = (s, test) => s.sh(`find "$TMPDIR" ${test} 2>/dev/null || true`);

/** Every process whose command line names a job of this test's. */
function processesOf(s) {
  return Array.from(Deno.readDirSync("/proc"), ({ name }) => name).filter((name) => {
    try {
      return /^\d+$/.test(name) && Deno.readTextFileSync(`/proc/${name}/cmdline`).includes(`${s.root}/tmp/sideeye-`);
    } catch {
      return false;
    }
  });
}

async function startRepair(s, settings = {}) {
  const project = await Project.in(s);
  for (const [key, value] of Object.entries({ "mode": "observe", "repair.command": ENDLESS, ...settings })) {
    await project.shadow("config", key, value);
  }
  await s.sideeye(["explore"]);
  const [{ id }] = await project.cards(), child = s.spawn([...SIDEEYE, "shadow", "investigate", id]);
  await until(() => inJobs(s, "-name started"));
  assert.notDeepEqual(processesOf(s), []);
  return { project, id, child };
}

async function assertNothingIsLeft(s, project, id) {
  const { running, spent } = JSON.parse(await project.shadow("status", "--json"));
  assert.deepEqual([processesOf(s), await inJobs(s, "-name 'shadow-*'"), running], [[], "", null]);
  assert.ok(spent.repair.seconds > 0);
  assert.deepEqual((await project.cards()).map((card) => [card.id, card.state, card.promotable]), [[
    id,
    "reproduced",
    false,
  ]]);
}

const STOPS = {
  "cancel": ({ project, id }) => project.shadow("cancel", id),
  "mode off": ({ project }) => project.shadow("mode", "off"),
  "SIGINT": ({ child }) => child.kill("SIGINT"),
};

for (const [name, stop] of Object.entries(STOPS)) {
  sandboxTest(`${name} ends a repair, and leaves nothing`, async (s) => {
    const repair = await startRepair(s), { project, id, child } = repair;
    assert.match((await s.sideeye(["shadow", "investigate", id])).stderr, /Another repair is running/);
    await stop(repair);
    const { code, stdout } = await finished(child);
    assert.deepEqual([code, stdout.includes("has the receipt")], name === "SIGINT" ? [130, true] : [1, false]);
    await assertNothingIsLeft(s, project, id);
    const { outcome, clean_up } = (await project.card(id)).receipt;
    assert.deepEqual([outcome, clean_up.is_clean], ["cancelled", true]);
  });
}

sandboxTest("a repairer that outlasts its time is ended, and leaves nothing", async (s) => {
  const { project, id, child } = await startRepair(s, { "repair.timeout": "25" });
  assert.equal((await finished(child)).code, 1);
  await assertNothingIsLeft(s, project, id);
  assert.equal((await project.card(id)).receipt.outcome, "timed-out");
});

for (const kind of ["gvisor", "bubblewrap"]) {
  sandboxTest(`after a SIGKILL under ${kind}, the next command finds the orphan and counts its time`, async (s) => {
    const { project, id, child } = await startRepair(s, { "repair.sandbox": kind });
    child.kill("SIGKILL");
    await child.status;
    assert.notEqual(await inJobs(s, "-name 'shadow-*'"), "");
    assert.match((await s.sideeye(["shadow", "inbox"])).stderr, /killed repair.*No sandbox and no copy is left/);
    await finished(child);
    await assertNothingIsLeft(s, project, id);
  }, { kind });
}

/** Permissions do not stop root, and not every file system has the flag that does. */
const [PIN, UNPIN] = Deno.uid() ? ["chmod u-w", "chmod u+w"] : ["chattr +i", "chattr -i"];
const canPin = new Deno.Command("sh", {
  args: ["-c", `d=$(mktemp -d); ${PIN} "$d" && ${UNPIN} "$d"; status=$?; rmdir "$d"; exit $status`],
}).outputSync().success;

sandboxTest("a clean-up that fails is in the receipt, and becomes a card", async (s) => {
  const { project, id, child } = await startRepair(s), jobs = '"$TMPDIR"/sideeye-[0-9]*';
  await s.sh(`${PIN} ${jobs}`);
  try {
    await project.shadow("cancel", id);
    assert.match((await finished(child)).stdout, /The clean-up failed\. Left behind: .*shadow-/);
  } finally {
    await s.sh(`${UNPIN} ${jobs}`);
  }
  assert.equal((await project.card(id)).receipt.clean_up.is_clean, false);
  const other = (await project.cards()).find((card) => card.id !== id);
  assert.equal((await project.card(other.id)).detector, "failed-clean-up");
}, { ignore: !canPin });

for (const name of ["cancel", "discard", "erase"]) {
  sandboxTest(`a sweep starts no further job once ${name} has ended one`, async (s) => {
    const project = await Project.in(s);
    const settings = {
      "mode": "repair",
      "repair.sandbox": "bubblewrap",
      "repair.classes": "fail",
      "cooldown": "0",
      "repair.timeout": "60",
    };
    for (const [key, value] of Object.entries({ ...settings, "repair.command": "true", "repair.build": ENDLESS })) {
      await project.shadow("config", key, value);
    }
    await s.sideeye(["explore"]);
    await project.commit({});
    const [{ id }] = await project.cards(), child = s.spawn([...SIDEEYE, "shadow", "sweep"]);
    await until(() => inJobs(s, "-name started"));
    await project.shadow(name, ...name === "erase" ? [] : [id]);
    const { code, stdout, stderr } = await finished(child);
    assert.equal(stdout, "Its job was cancelled, so the sweep ends here.\n");
    assert.deepEqual([code, stderr, await inJobs(s, "-name 'shadow-*'")], [0, "", ""], stdout);
  }, { kind: "bubblewrap" });
}

sandboxTest("erase cleans up after a killed job, though the settings are damaged", async (s) => {
  const { project, child } = await startRepair(s, { "repair.sandbox": "bubblewrap" });
  child.kill("SIGKILL");
  await child.status;
  s.write({ ".git/sideeye/settings.json": "x" });
  assert.match(await project.shadow("erase"), /left a job behind. No sandbox and no copy is left/);
  await finished(child);
  assert.deepEqual([processesOf(s), await inJobs(s, "-name 'shadow-*'")], [[], ""]);
}, { kind: "bubblewrap" });
