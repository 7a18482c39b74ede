// What another program writes to the state while Sideeye works there.
import assert from "node:assert/strict";
import {
  CHECK,
  explore,
  IN_PLACE,
  keptIn,
  pause,
  reportOf,
  resume,
  SAFE_SAVE,
  safetyTest,
  start,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
  warningOf,
} from "../../support/safety.ts";
import { assertVerdict, exists, finished, ROOT, until } from "../../support/scratch.ts";

const RECOVER = "rm -f state/new.tmp; echo recovered >> state/log; echo index > state/index; sed -i s/x/x/ state/a.txt";

const everything = (s) => s.sh(`find state '${s.lasting}/kept' -type f -exec cat {} + 2> /dev/null || :`);

for (const observe of ["syscalls", "wrappers"]) {
  safetyTest(`a check that runs recovery has nothing kept, under ${observe}`, async (s) => {
    s.write({ "state/log": "first\n" });
    const recovery = { command: `${RECOVER}; echo old > state/a.txt`, check: CHECK };
    const define = {
      setup: RECOVER,
      operation: UNSAFE_SAVE,
      check: `${RECOVER}; ${CHECK}`,
      recovery,
      invariant: ["rerun"],
    };
    assertVerdict(await unharmed(s, () => explore(s, define, { flags: ["--observe", observe] })), "FAIL");
    assert.equal(exists(`${s.lasting}/kept`), false);
  }, IN_PLACE);
}

const WRITES = {
  "appends to a file": "echo PRECIOUS >> state/log",
  "saves by rename": "echo PRECIOUS > state/.swap; mv state/.swap state/log",
  "makes a directory": "mkdir -p state/new/deep; echo PRECIOUS > state/new/deep/file",
  "rewrites the operation's own file": "echo PRECIOUS > state/a.txt",
};
/** Each has written the log when the other program does, and then goes on to destroy everything. */
const DESTROY = "echo gone > state/log; rm -rf state/new";
const PHASES = {
  setup: (wait) => ({
    setup: `echo own >> state/log; ${wait}; ${DESTROY}; echo old > state/a.txt`,
    operation: SAFE_SAVE,
  }),
  operation: (wait) => ({ operation: `echo own >> state/log; ${wait}; ${DESTROY}; ${SAFE_SAVE}` }),
  check: (wait) => ({ operation: SAFE_SAVE, check: `${CHECK}; echo own >> state/log; ${wait}; ${DESTROY}` }),
};

for (const [what, write] of Object.entries(WRITES)) {
  for (const [phase, defineWith] of Object.entries(PHASES)) {
    safetyTest(`what another program ${what} during the ${phase} is kept, and its place given`, async (s) => {
      s.write({ "state/log": "first\n" });
      const report = await unharmed(s, async () => {
        const child = await startUntilHung(s, defineWith(pause(s)));
        await s.sh(write);
        resume(s);
        return await reportOf(child);
      });
      await s.sh(`grep -rq PRECIOUS '${keptIn(report)}'`);
      assert.equal(report.verdict === "PASS", phase !== "operation", report.message);
    }, IN_PLACE);
  }
}

/** Resolves to a process that has the log open, and adds a line to it once `done` exists. */
async function startLogger(s) {
  s.write({ "state/log": "first\n" });
  const logger = s.spawn([
    "sh",
    "-c",
    "exec >> state/log; : > open; until [ -e done ]; do sleep 0.05; done; echo last",
  ]);
  await until(() => exists(s.path("open")));
  return async () => (s.write({ done: "" }), await finished(logger), s.read("state/log"));
}

safetyTest("a file that another program holds open for writing is left to it", async (s) => {
  const stop = await startLogger(s);
  const report = await explore(s, {
    operation: SAFE_SAVE,
    check: `grep -qx first state/log || : > corrupted; ${CHECK}`,
  });
  assert.equal(await stop(), "first\nlast\n");
  assertVerdict(report, "PASS");
  warningOf(report, /Left in their places.*log/);
  assert.equal(exists(s.path("corrupted")), false);
}, IN_PLACE);

safetyTest("the operation is stopped before it replaces a file that another program holds open", async (s) => {
  const stop = await startLogger(s), report = await explore(s, { operation: "sed -i s/first/new/ state/log" });
  assert.equal(await stop(), "first\nlast\n");
  assertVerdict(report, "UNKNOWN", "state_not_quiescent");
}, IN_PLACE);

safetyTest("a write to a file that the operation has replaced meanwhile is kept", async (s) => {
  const operation = `echo own >> state/a.txt; ${
    pause(s)
  }; ${SAFE_SAVE}; : > replaced; until [ -e written ]; do sleep 0.02; done`;
  const child = await startUntilHung(s, { operation });
  await s.sh(
    "exec 3>> state/a.txt; : > ../resumed; until [ -e replaced ]; do sleep 0.02; done; echo PRECIOUS >&3; : > written",
  );
  assert.match(s.read(`${keptIn(await reportOf(child))}/a.txt`), /PRECIOUS/);
}, IN_PLACE);

const SEEDS = Number(Deno.env.get("SIDEEYE_TEST_RUNS") ?? 2);

for (let seed = 1; seed <= SEEDS; seed++) {
  safetyTest(`a concurrent random writer loses none of its writes, with seed ${seed}`, async (s) => {
    const program = await s.compile(`${ROOT}/tests/support/random_writer.c`);
    s.write(Object.fromEntries([0, 1, 2, 3].map((number) => [`state/notes/${number}`, "start\n"])));
    s.write({ "state/log": "first\n" });
    // It starts once the recording is over, so that every world is judged while it writes.
    const operation = `for i in 1 2 3 4 5 6 7 8; do ${SAFE_SAVE}; echo $i >> state/log; done`;
    const child = await startUntilHung(s, { operation, check: `${pause(s)}; ${RECOVER}; ${CHECK}` });
    const writer = s.spawn([program, String(seed), "state", "stop"]), written = finished(writer);
    resume(s);
    const reports = [await reportOf(child), await reportOf(start(s, { operation: UNSAFE_SAVE, check: CHECK }))];
    s.write({ stop: "" });
    const tokens = (await written).stdout.trim().split("\n"),
      found = new Set((await everything(s)).match(/token-\d+\./g));
    assert.ok(tokens.length > 50);
    assert.deepEqual(tokens.filter((token) => !found.has(token)), []);
    assert.deepEqual(reports.filter(({ verdict }) => verdict === "SETUP_ERROR"), []);
    assert.equal(s.read("state/a.txt"), "old\n");
  });
}

safetyTest("a file that another program renames, or gives a new mode, is kept as that program left it", async (s) => {
  s.write({ "state/draft": "thesis\n", "state/secret": "key\n" });
  const child = await startUntilHung(s, { operation: SAFE_SAVE, check: `${CHECK}; ${pause(s)}` });
  await s.sh("mv state/draft state/final; chmod 600 state/secret");
  resume(s);
  const kept = keptIn(await reportOf(child));
  assert.deepEqual([s.read(`${kept}/final`), Deno.statSync(`${kept}/secret`).mode & 0o777], ["thesis\n", 0o600]);
}, IN_PLACE);
