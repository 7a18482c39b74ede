import assert from "node:assert/strict";
import { CHECK, explore, SAFE_SAVE, safetyTest, unharmed, warningOf } from "../../support/safety.ts";
import { assertVerdict } from "../../support/scratch.ts";

/** A define in which one command first does `mischief`. */
function misbehaving(role, mischief) {
  const define = { setup: "true", operation: SAFE_SAVE, check: CHECK };
  return { ...define, [role]: `${mischief}\n${define[role]}` };
}

const DAEMON = "setsid sh -c ': > started; exec sleep 600' & until [ -e started ]; do :; done; rm started";

for (const role of ["setup", "operation", "check"]) {
  safetyTest(`a hanging ${role} is timed out, though it ignores signals`, async (s) => {
    const define = misbehaving(role, "trap '' TERM INT HUP; echo half > state/a.txt; echo waiting; sleep 600");
    const report = await unharmed(s, () => explore(s, define, { flags: ["--timeout", "1"] }));
    assertVerdict(report, "UNKNOWN", "child_timed_out");
    assert.match(report.message, new RegExp(`^The ${role} was still running`));
  });

  safetyTest(`a daemon of the ${role} is killed and named`, async (s) => {
    const report = await unharmed(s, () => explore(s, misbehaving(role, DAEMON)));
    assertVerdict(report, "PASS");
    assert.match(warningOf(report, /left processes running/), new RegExp(`^The ${role} .*(sleep|sh) \\(pid`));
  });

  safetyTest(`a flood of output from the ${role} does not change the verdict`, async (s) => {
    const define = misbehaving(role, "head -c 30M /dev/zero; yes | head -c 30M >&2");
    assertVerdict(await unharmed(s, () => explore(s, define)), "PASS");
  });

  safetyTest(`an endless flood from the ${role} is timed out, and only its end is shown`, async (s) => {
    const define = misbehaving(role, "yes >&2 & yes");
    const report = await unharmed(s, () => explore(s, define, { flags: ["--timeout", "0.5"] }));
    assertVerdict(report, "UNKNOWN", "child_timed_out");
    assert.ok(report.message.length < 4000);
  });

  safetyTest(`when the ${role} kills its parent, its daemon is still killed`, async (s) => {
    const define = misbehaving(role, `${DAEMON}; echo half > state/a.txt; kill -9 $PPID; sleep 600`);
    assert.match((await unharmed(s, () => explore(s, define))).message, /killed by SIGKILL/);
  });

  safetyTest(`when the ${role} stops its parent, the run still ends`, async (s) => {
    const define = misbehaving(role, "kill -STOP $PPID");
    assertVerdict(await unharmed(s, () => explore(s, define, { flags: ["--timeout", "20"] })), "PASS");
  });

  safetyTest(`when the ${role} kills its process group, Sideeye is not in it`, async (s) => {
    const report = await unharmed(s, () => explore(s, misbehaving(role, "rm state/a.txt; kill -9 0")));
    assert.match(report.message, /killed by SIGKILL/);
  });
}

safetyTest("a daemon that keeps forking to change its id is caught", async (s) => {
  s.write({ "hop": '#!/bin/sh\n: > started\n[ "$1" = 0 ] || setsid ./hop $(($1 - 1)) &\n' });
  const define = misbehaving("setup", "./hop 5000; until [ -e started ]; do :; done");
  assertVerdict(await unharmed(s, () => explore(s, define)), "PASS");
});

safetyTest("commands get an empty stdin, default signals and no descriptor of Sideeye's", async (s) => {
  const setup = "cat; grep -E '^Sig(Blk|Ign)' /proc/self/status > signals; ls /proc/self/fd > descriptors";
  assertVerdict(await explore(s, { setup, operation: SAFE_SAVE }), "PASS");
  // The C library keeps signals 32 and 33 to itself.
  assert.match(s.read("signals"), /^SigBlk:\s+0+\nSigIgn:\s+0+[01][08]0{7}\n$/);
  assert.equal(s.read("descriptors"), await s.sh("ls /proc/self/fd"));
});
