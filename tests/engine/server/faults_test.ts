import assert from "node:assert/strict";
import { replay } from "../../../mod.ts";
import { assertVerdict } from "../../support/scratch.ts";
import { serverTest, sh } from "./support.ts";

const operation = "./list_server add milk";

serverTest("a sound server passes every fault", async (_, explore) => {
  for (const options of [{ jobs: 2 }, { inPlace: true }]) {
    const report = await explore({ operation, faults: "all" }, options);
    assertVerdict(report, "PASS");
    assert.deepEqual(report.faults.filter(({ runs }) => !runs).map(({ fault }) => fault), ["kill"]);
  }
});

serverTest("a server that acknowledges a failed write fails, and its case replays", async (s, explore) => {
  const report = await explore({ flaw: "hides-errors", operation, faults: ["disk-full", "io-error"] });
  assert.deepEqual(report.faults.map(({ verdict }) => verdict), ["FAIL", "FAIL"]);
  assert.match(report.earliest.observed, /milk is lost/);
  assertVerdict(await replay(report.case, { work: s.work }), "FAIL");
});

serverTest("a server that a fault keeps from starting has claimed nothing", async (_, explore) => {
  const command = sh("cat state/list > /dev/null || exit 0; exec ./list_server serve");
  const check = `./list_server list | grep -qx $([ "$SIDEEYE_ACKED" = 1 ] && echo milk || echo bread)`;
  assertVerdict(await explore({ server: { command }, operation, check, faults: "read-error" }), "PASS");
});

serverTest("signals go to the server, and not to its client", async (s, explore) => {
  const report = await explore({
    flaw: "wipes-at-interrupt",
    operation: `trap 'touch ${s.root}/signalled' INT TERM; ${operation}`,
    check: "[ ! -e ../signalled ]; ./list_server list | grep -qx bread",
    faults: ["interrupt", "terminate"],
  });
  assert.deepEqual(report.faults.map(({ verdict }) => verdict), ["FAIL", "PASS"]);
  assert.match(report.earliest.observed, /the server exited with status 3 before it was ready/);
});

serverTest("in a race, two clients share one server", async (_, explore) => {
  const check = `words=$(./list_server list)
    case $SIDEEYE_SUCCEEDED in *operation*) echo "$words" | grep -qx milk ;; esac
    case $SIDEEYE_SUCCEEDED in *rival*) echo "$words" | grep -qx eggs ;; esac`;
  const race = { operation, rival: sh("./list_server add eggs"), check, faults: "race" };
  assertVerdict(await explore(race, { jobs: 2 }), "PASS");
  const report = await explore({ ...race, flaw: "no-lock" }), { reaction, rival_reaction } = report.earliest;
  assertVerdict(report, "FAIL");
  assert.deepEqual([reaction.claimed_success, rival_reaction.claimed_success], [true, true]);
});
