import assert from "node:assert/strict";
import {
  CHECK,
  cutPower,
  explore,
  fillState,
  hang,
  IN_PLACE,
  keptIn,
  killHard,
  listing,
  processesIn,
  reportOf,
  SAFE_SAVE,
  safetyTest,
  start,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
} from "../../support/safety.ts";
import { assertVerdict, exists, finished, until } from "../../support/scratch.ts";

const DAMAGE = "rm -rf state/sub/deep state/twin; echo litter >> state/litter; chmod 700 state; setsid sleep 600 &";

/** A define that goes through every phase, and hangs in one, having damaged the state and left a daemon. */
function hangingIn(s, phase) {
  const stop = (when, counter, turn = 1) =>
    when !== phase ? ":" : `echo >> ${counter}; if [ $(wc -l < ${counter}) = ${turn} ]; then ${DAMAGE} ${hang(s)}; fi`;
  return {
    setup: `echo prepared > state/prepared; ${stop("setup", "setups")}`,
    operation: `${stop("confirmation", "runs", 2)}; ${UNSAFE_SAVE}; ${stop("recording", "runs")}`,
    check: `${stop("the corrupted state", "checks")}; ${stop("a world", "checks", 3)}; ${CHECK}`,
    recovery: { command: `${stop("recovery", "recoveries")}; echo old > state/a.txt`, check: CHECK },
  };
}

for (const phase of ["setup", "recording", "the corrupted state", "a world", "confirmation", "recovery"]) {
  for (const [signal, status] of Object.entries({ SIGINT: 130, SIGTERM: 143, SIGHUP: 129 })) {
    safetyTest(`${signal} during ${phase} leaves the state as it was found`, async (s) => {
      await fillState(s);
      const { code, stderr } = await unharmed(s, async () => {
        const child = await startUntilHung(s, hangingIn(s, phase));
        child.kill(signal);
        return await finished(child);
      });
      assert.equal(code, status, stderr);
      assert.match(stderr, /the state is as it was found/);
    });
  }

  safetyTest(`after SIGKILL during ${phase} the state is back with no further run`, async (s) => {
    await fillState(s);
    const before = await listing(s);
    await killHard(s, await startUntilHung(s, hangingIn(s, phase)));
    assert.deepEqual(await listing(s), before);
    const next = await unharmed(s, () => explore(s, { operation: SAFE_SAVE }));
    assert.equal(/first put back/.test(next.warnings), s.isInPlace);
  });

  safetyTest(
    `after a power cut during ${phase} the next run restores first, and keeps what it displaces`,
    async (s) => {
      await fillState(s);
      const report = await unharmed(s, async () => {
        await cutPower(s, await startUntilHung(s, hangingIn(s, phase)));
        s.write({ "state/a.txt": "edited since\n", "state/sub/added": "added since\n" });
        return await explore(s, { setup: "grep -qx old state/a.txt", operation: SAFE_SAVE });
      });
      assertVerdict(report, "PASS");
      assert.equal(s.read(`${keptIn(report)}/a.txt`), "edited since\n");
      assert.equal(s.read(`${keptIn(report)}/sub/added`), "added since\n");
    },
    IN_PLACE,
  );
}

for (const signal of ["SIGINT", "SIGKILL"]) {
  safetyTest(`${signal} while the state is being put back loses nothing`, async (s) => {
    await s.sh("mkdir state/many; cd state/many; seq 3000 | split -l 1 -a 4");
    await unharmed(s, async () => {
      const child = start(s, { setup: "rm -r state/many; : > removed; false", operation: SAFE_SAVE });
      await until(() => exists(s.path("removed")) && exists(s.path("state/many")));
      await s.run(["sh", "-c", `kill -s ${signal.slice(3)} ${child.pid}`]);
      await finished(child);
      if (signal === "SIGKILL") assertVerdict(await explore(s, { operation: SAFE_SAVE }), "PASS");
    });
  }, IN_PLACE);
}

safetyTest("a signal to the whole process group leaves no command behind", async (s) => {
  await unharmed(s, async () => {
    const child = await startUntilHung(s, hangingIn(s, "a world"), { prefix: ["setsid"] });
    await killHard(s, child, () => Deno.kill(-child.pid, "SIGKILL"));
    assertVerdict(await explore(s, { operation: SAFE_SAVE }), "PASS");
  });
});

safetyTest("under nohup a hang-up does not stop the run", async (s) => {
  await s.sh("mkfifo go");
  const define = { setup: `: > '${s.root}/reached'; read line < go`, operation: SAFE_SAVE };
  const child = await startUntilHung(s, define, { prefix: ["nohup"] });
  child.kill("SIGHUP");
  await s.sh("echo > go");
  assertVerdict(await reportOf(child), "PASS");
});

safetyTest("--stop-when-orphaned stops once the parent is gone, and restores", async (s) => {
  const prefix = ["sh", "-c", '"$@" & wait', "sh"], flags = ["--stop-when-orphaned"];
  const report = await unharmed(s, async () => {
    const parent = await startUntilHung(s, hangingIn(s, "a world"), { prefix, flags });
    parent.kill("SIGKILL");
    const report = await reportOf(parent);
    await until(() => !processesIn(s).length);
    return report;
  });
  assertVerdict(report, "UNKNOWN", "parent_exited");
});
