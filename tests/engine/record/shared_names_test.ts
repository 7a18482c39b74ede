import assert from "node:assert/strict";
import { CAN_MOUNT } from "../../support/safety.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const SAVES = "for i in 1 2 3 4; do echo old $i > state/t; mv state/t state/f; done";
const FLOCK = "exec 9< outside; flock -n 9 || exit 1; sleep 0.1";
const IS_OLD = "grep -q old state/f";
const lockf = (how: string): string =>
  `python3 -c "import fcntl, time; f = open('outside/db', '${how === "EX" ? "a" : "r"}');` +
  ` fcntl.lockf(f, fcntl.LOCK_${how} | fcntl.LOCK_NB); time.sleep(0.1)"`;

const CASES: [name: string, define: object, verdict: string, shared?: string][] = [
  [
    "a check's fixed temporary file",
    { check: "cat state/f > copy; sleep 0.1; grep -q old copy; ! grep -q 2 copy" },
    "FAIL",
    "copy",
  ],
  ["a check's flock", { check: `${FLOCK}; ${IS_OLD}` }, "PASS", "outside"],
  ["a check's record lock", { check: `${lockf("EX")}; ${IS_OLD}` }, "PASS", "outside/db"],
  ["a check's lock directory", { check: `mkdir busy; sleep 0.1; rmdir busy; ${IS_OLD}` }, "PASS", "busy"],
  ["the flock of a faulted run's check", { check: `${FLOCK}; ${IS_OLD}`, faults: "io-error" }, "PASS", "outside"],
  [
    "a flock that keeps a faulted run from its mistake",
    { operation: `{ cat state/f; echo more; } > state/t || :; ${FLOCK}; mv state/t state/f`, faults: "disk-full" },
    "FAIL",
    "outside",
  ],
  [
    "shared locks, a log, temporary names and a lock in the state",
    {
      check: `${lockf("SH")}; flock -s outside true; flock state true; mkdir -p outside; echo >> outside/log
        cp state/f copy$$; mv copy$$ outside; rm outside/copy$$; ${IS_OLD}`,
    },
    "PASS",
  ],
];

for (const [name, define, verdict, shared] of CASES) {
  scratchTest(`--jobs ${shared ? "falls back on one job for" : "goes on with"} ${name}`, async (s) => {
    s.write({ "state/f": "old\n", "outside/db": "" });
    const whole = { ..."check" in define && { operation: SAVES, scratch: "f" }, ...define };
    const [one, four] = [await s.explore(whole), await s.explore(whole, { jobs: 4 })];
    assertVerdict(four, verdict);
    assert.deepEqual([four.verdict, four.violations, four.explored], [one.verdict, one.violations, one.explored]);
    assert.equal(/changes or locks "(.*?)"/.exec(four.warnings)?.[1], shared && s.path(shared));
  }, { ignore: !CAN_MOUNT, needs: ["flock", "python3"] });
}

/** A job that finds the file gives up with no call that changes anything. The first is late, so that it does. */
const PID_FILE = `[ -e state/1 ] || sleep 0.2; [ -e busy ] && exit 1; echo $$ > busy; sleep 0.5; rm busy`;
const PUBLISHES = "for i in 1 2 3; do echo $i > state/t && mv state/t state/$i || exit 1; done";

for (const [faults, worlds] of [["kill", 10], ["io-error", 6]]) {
  scratchTest(`under ${faults}, a check that fails only beside another job fails nothing`, async (s) => {
    s.write({ "state/f": "old\n" });
    const report = await s.explore({ operation: PUBLISHES, check: `${PID_FILE}; ${IS_OLD}`, faults }, { jobs: 2 });
    assertVerdict(report, "PASS");
    assert.equal(report.explored, worlds);
  }, { ignore: !CAN_MOUNT });
}

scratchTest("the job that came to a path first is left to finish, and nothing of it is kept", async (s) => {
  s.write({ "state/f": "old\n", "outside/x": "x\n" });
  const check = `echo y > outside/x; sleep 0.2; truncate -s 1K outside/x; ${IS_OLD}`;
  const report = await s.explore({ operation: PUBLISHES, check }, { jobs: 2 });
  assertVerdict(report, "PASS");
  assert.deepEqual(report.warnings.filter((warning) => !warning.startsWith("--jobs ran one")), []);
}, { ignore: !CAN_MOUNT });

/** Holds a name that no file shows, as a port is, for a moment. It fails where another has it, or waits for ever. */
const holding = (s, otherwise = "raise"): string => {
  s.write({
    "hold.py": `import socket, time
held = socket.socket(socket.AF_UNIX)
try: held.bind("\\0" + ${JSON.stringify(s.root.slice(-60))})
except OSError: ${otherwise}
time.sleep(0.15)\n`,
  });
  return "python3 hold.py";
};
const IS_SOUND = "grep -q old state/f && grep -q . state/g";

const DISTURBED: [name: string, verdict: string, defineFor: (s) => object, options?: object][] = [
  ["a race that is sound but for the other jobs", "PASS", (s) => ({
    operation: `echo 1 > state/t$$; ${holding(s)} || { : > state/f; exit 1; }; mv state/t$$ state/f`,
    faults: "race",
  })],
  ["false failures of a check after a true one", "FAIL", (s) => ({
    operation: `echo new > state/g; ${SAVES}`,
    ...{ faults: "disk-full", check: `${holding(s)}; ${IS_SOUND}` },
  })],
  ["a check that hangs beside another", "PASS", (s) => ({
    ...{ operation: SAVES, scratch: "f", check: `${holding(s, "time.sleep(60)")}; ${IS_SOUND}` },
  }), { timeout: 5 }],
  ["true failures under every fault", "FAIL", () => ({
    ...{ operation: "echo old 2 > state/f; echo new > state/g; echo more >> state/g", faults: "all", check: IS_SOUND },
  })],
];

for (const [name, verdict, defineFor, options] of DISTURBED) {
  scratchTest(`--jobs reports what one job does for ${name}`, async (s) => {
    s.write({ "state/f": "old\n", "state/g": "old\n" });
    const define = defineFor(s), reports = [];
    for (const jobs of [1, 3]) reports.push(await s.explore(define, { ...options, jobs }));
    const [one, three] = reports.map(({ verdict, violations, checks, windows }) => {
      // Where the jobs disturb each other, some checks truly run twice.
      return { verdict, violations, windows, checks: define.faults === "all" && checks };
    });
    assertVerdict(reports[1], verdict);
    assert.deepEqual(three, one);
  }, { ignore: !CAN_MOUNT, needs: ["python3"] });
}
