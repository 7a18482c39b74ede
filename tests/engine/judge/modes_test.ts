import assert from "node:assert/strict";
import { replay } from "../../../mod.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const setup = "echo old > state/key; chmod 600 state/key", STAGE = "cd state; umask 022; echo new > t; sync t";

for (const options of [{}, { strategy: "rerun" }, { powerLoss: "posix" }]) {
  scratchTest(`a mode that is set after the rename fails, with ${JSON.stringify(options)}`, async (s) => {
    const report = await s.explore({ setup, operation: `${STAGE}; mv t key; chmod 600 key` }, options);
    const { violation, observed, crash_point, reproduced } = report.earliest;
    assert.deepEqual([violation, observed], ["too_open", "key has the mode 0644."]);
    assert.deepEqual([crash_point, reproduced.kills || reproduced.rebuilds], [report.crash_points + 1, 1]);
    assert.equal((await replay(report.case, { work: s.work })).earliest.violation, "too_open");
    assertVerdict(await s.explore({ setup, operation: `${STAGE}; chmod 600 t; mv t key` }, options), "PASS");
  });
}

scratchTest("a check sees the world between two changes of mode, and a kill confirms it", async (s) => {
  const operation = "cd state; echo more >> key; chmod 400 key; chmod 600 key; echo more >> key";
  const check = "grep -q old state/key; [ $(stat -c %a state/key) = 600 ]";
  const { earliest } = await s.explore({ setup, operation, check });
  assert.deepEqual([earliest.violation, earliest.crash_point, earliest.reproduced.kills], ["checker", 3, 1]);
});

scratchTest("a replacement that widens a mode or undoes a symlink gets a warning", async (s) => {
  const report = await s.explore({
    setup: `${setup}; ln -s key state/link`,
    operation: `${STAGE}; mv t key; echo new > t; mv t link`,
  });
  assertVerdict(report, "PASS");
  assert.match(report.warnings[0], /widens the mode of key \(from 0600 to 0644\)/);
  assert.match(report.warnings[1], /replaces a symlink with a file.*: link/);
});
