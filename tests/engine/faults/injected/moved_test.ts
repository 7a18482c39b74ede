import assert from "node:assert/strict";
import { safetyTest } from "../../../support/safety.ts";
import { assertVerdict } from "../../../support/scratch.ts";

for (const [kind, setup] of [["directory", "mkdir -p d/e; echo a > d/e/a"], ["symlink", "ln -s a.txt d"]]) {
  safetyTest(`a ${kind} that a fault leaves under another name is recoverable, as after a kill`, async (s) => {
    await s.sh(`cd state; ${setup}`);
    const operation = ["sh", "-c", "cd state; cat d d/e/a > /dev/null; mv d t && mv t d"];
    for (const how of [["--fault", "kill"], ["--fault", "io-error"], ["--strategy", "rerun"]]) {
      const report = await s.report(["explore", "--state", "state", ...s.isolationFlags, ...how, "--", ...operation]);
      assertVerdict(report, "FAIL");
      const { subject, impact, paths } = report.earliest;
      assert.deepEqual([subject, impact], ["d", "recoverable"], how.join(" "));
      if (kind === "directory") assert.equal(paths.find(({ path }) => path === "d").old_bytes_at, "t");
    }
  });
}
