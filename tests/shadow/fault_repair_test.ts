// Repairs and rechecks under faults other than the kill, in the real sandbox.
import assert from "node:assert/strict";
import { nameOf } from "../../engine/shadow/store/fault_model.ts";
import { writeSetting } from "../../engine/shadow/store/settings.ts";
import { BUGGY, CAREFUL, FILES, FIXED, LOGGED, Project, SAFE_RECOVERY } from "./project.ts";
import { sandboxTest as testIn } from "./sandboxes.ts";

// These make many explorations, and bubblewrap is the quicker. repair_test.ts proves a patch in each kind.
const sandboxTest = (name, body, options) => testIn(name, body, { ...options, kind: "bubblewrap" });

const put = (path, text) => `cat > ${path} <<'END'\n${text}END\n`;
const triedIn = ({ faults }) => faults.map((tried) => `${nameOf(tried)}: ${tried.before} ${tried.after ?? "-"}`);

/** A project with one card, found by a real exploration. */
async function withCard(s, files, config, ...flags) {
  const define = { ...FILES, ...files }["sideeye.toml"];
  const project = await Project.in(s, { ...files, "sideeye.toml": `${define}${config}\n` });
  writeSetting(project.store.repository, "repair.sandbox", "bubblewrap");
  await project.shadow("mode", "observe");
  assert.equal((await s.report(["explore", ...flags])).verdict, "FAIL");
  const [{ id }] = await project.cards();
  async function repair(script) {
    writeSetting(project.store.repository, "repair.command", `set -e\n${script}`);
    await s.sideeye(["shadow", "investigate", id]);
    return (await project.card(id)).receipt;
  }
  return { project, id, repair };
}

sandboxTest("a disk-full finding is proved and rechecked under disk-full, whatever the config names", async (s) => {
  const { project, id, repair } = await withCard(s, { todo: FIXED }, "", "--fault", "disk-full");
  const wrong = await repair(put("todo", `${FIXED}# fixed\n`));
  assert.match(wrong.reason, /gives FAIL under disk-full/);
  assert.deepEqual([wrong.outcome, triedIn(wrong)[0]], ["not-verified", "disk-full: FAIL FAIL"]);

  const right = await repair(
    `grep -q ENOSPC "$SIDEEYE_CAPSULE/task.md"
    grep -q "Check every open" "$SIDEEYE_CAPSULE/advice.txt"
    status=0; "$SIDEEYE_CAPSULE/replay" || status=$?; test $status = 1
    grep -q "as now, under power-loss ext4, where the machine" "$SIDEEYE_CAPSULE/task.md"
    grep -q "^- power-loss posix (FAIL now)" "$SIDEEYE_CAPSULE/task.md"
    ${put("todo", CAREFUL)}"$SIDEEYE_CAPSULE/replay"`,
  );
  assert.deepEqual([right.outcome, triedIn(right)], ["verified", [
    "disk-full: FAIL PASS",
    "kill: PASS PASS",
    "io-error: FAIL -",
    "read-error: FAIL -",
    "interrupt: PASS PASS",
    "terminate: PASS PASS",
    "race: FAIL -",
    "power-loss ext4: PASS PASS",
    "power-loss posix: FAIL -",
    "kill at depth 2: PASS PASS",
    "power-loss ext4 at depth 2: PASS PASS",
  ]], right.reason);
  assert.deepEqual(right.not_tried.map(nameOf), ["power-loss posix at depth 2"]);
  assert.equal(right.checks.find(({ name }) => name === "check still strict").result, "passed");
  assert.match(await project.shadow("show", id), /disk-full: FAIL; with the patch, PASS[^]*disk-full here fails/);

  await project.commit({ README: "later" });
  assert.match(await project.shadow("sweep"), /FAIL, so it is verified/);
  await project.commit({ todo: CAREFUL });
  assert.match(await project.shadow("sweep"), /PASS, so it is resolved/);
});

sandboxTest(
  "a patch must keep what the commit passed, named in the config or not, and the rival is guarded",
  async (s) => {
    const lock = (program) => program.replace("/bin/sh", "/bin/sh -e").replace("items=", "exec 9<.; flock 9\nitems=");
    const files = { "todo": lock(BUGGY), "rival.sh": "#!/bin/sh\nexec ./todo add tea\n" };
    const { repair } = await withCard(s, files, 'rival = "./rival.sh"');
    const unlocked = await repair(
      `grep -q 'as they are: .*"rival.sh"' "$SIDEEYE_CAPSULE/task.md"\n${put("todo", CAREFUL)}`,
    );
    assert.match(unlocked.reason, /gives FAIL under race, which the commit passed/);
    assert.deepEqual(triedIn(unlocked).filter((line) => !line.endsWith("-")), [
      "kill: FAIL PASS",
      "read-error: PASS PASS",
      "race: PASS FAIL",
    ]);
  },
  { needs: ["flock"] },
);

sandboxTest("a second crash's card is proved at depth 2", async (s) => {
  const { repair } = await withCard(s, LOGGED, "", "--depth", "2");
  const receipt = await repair(put("recover", SAFE_RECOVERY));
  assert.deepEqual([receipt.outcome, ...triedIn(receipt).slice(0, 2)], [
    "verified",
    "kill at depth 2: FAIL PASS",
    "kill: PASS PASS",
  ], receipt.reason);
});

sandboxTest("a verified kill card keeps to the kill, and says what a later power cut found", async (s) => {
  const { project, id, repair } = await withCard(s, {}, "");
  await repair(put("todo", FIXED));
  const { title } = await project.card(id);
  await s.report(["explore", "--power-loss", "posix"]);
  const [power, kill] = await project.cards();
  assert.deepEqual([kill.id, kill.title, kill.state, power.state, power.promotable], [
    id,
    title,
    "verified",
    "observed",
    false,
  ]);
  const shown = await project.shadow("show", id);
  assert.match(shown, /not tried +power-loss ext4. The commit fails it, since it fails kill/);
  assert.match(shown, new RegExp(`still open +${power.id} fails under power-loss posix`));
});

sandboxTest("after a new commit the patch is proved again, and the agent is called only once it fails", async (s) => {
  const { project, id, repair } = await withCard(s, {}, "");
  await repair(put("todo", FIXED));
  const head = await project.commit({ todo: BUGGY.replace("list=", "# A list.\nlist=") });
  const carried = await repair("exit 9");
  assert.deepEqual([carried.outcome, carried.revisions.base, (await project.card(id)).promotable], [
    "verified",
    head,
    true,
  ], carried.reason);
  assert.match(await project.shadow("show", id), /no agent was called[^]*next +sideeye shadow apply/);

  // The patch still applies, and the new tests reject it.
  writeSetting(project.store.repository, "repair.test", "./test.sh");
  await project.commit({ "test.sh": "#!/bin/sh\n! grep -q list.new todo\n" });
  const other = FIXED.replaceAll(".new", ".tmp");
  const fresh = await repair(`grep -q list.new "$SIDEEYE_CAPSULE/earlier.patch"\n${put("todo", other)}`);
  assert.deepEqual([fresh.outcome, fresh.earlier_patch], ["verified", {
    base: head,
    fault: "The test command exited with status 1",
  }], fresh.reason);

  assert.match(await project.shadow("apply", id), /^APPLIED/);
  assert.equal(s.read("todo"), other);
  await project.commit({});
  const { stdout } = await s.sideeye(["shadow", "investigate", id]);
  assert.match(stdout, /may have been fixed since it was found[^]*PASS, so it is resolved/);
  assert.doesNotMatch(stdout, /Next:/);
});
