import assert from "node:assert/strict";
import { dirname } from "node:path";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

scratchTest("the demo finds the lost key, and passes once its bug is fixed", async (s) => {
  const found = await s.report(["demo"]);
  assertVerdict(found, "FAIL");
  const { crash_point, invariant, subject, after, before, check_last_line } = found.earliest;
  assert.deepEqual([found.explored, found.violations, crash_point], [6, 1, 5]);
  assert.deepEqual([invariant, subject, after.op, before.op], [
    "built-in atomicity, and the checker",
    "key.json",
    "unlink",
    "rename",
  ]);
  assert.match(check_last_line, /doctor says healthy, but no key can be loaded/);

  const cwd = dirname(found.state), source = s.read(`${cwd}/keyring.c`);
  assert.equal(dirname(cwd), s.env.TMPDIR);
  s.write({ [`${cwd}/keyring.c`]: source.replace(/^.*must\(unlink.*\n/m, "") });
  await s.sh(`cd '${cwd}' && cc -g -o keyring keyring.c`);
  const fixed = await s.report(["explore"], { cwd });
  assertVerdict(fixed, "PASS");
  assert.deepEqual([fixed.explored, fixed.oracle_verified], [5, true]);
});
