import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { assertFails } from "./support.ts";

const EXT4 = { powerLoss: "ext4" }, PYTHON = { needs: ["python3"] };
const forEachKey = (body) => `for k in 1 2 3; do ${body}; done`;

/** Appends three records, and syncs those in `synced`. */
const appender = (synced) => [
  "python3",
  "-c",
  `import os
fd = os.open("state/log", os.O_WRONLY | os.O_APPEND)
for i in range(3):
    assert os.write(fd, b"k%d\\n" % i) == 3
    if i in ${JSON.stringify(synced)}: os.fsync(fd)
    print("OK k%d" % i, flush=True)`,
];

const ACKNOWLEDGED_SURVIVE = 'while read ok key; do grep -qx "$key" state/log; done < "$SIDEEYE_OUTPUT"';

for (const options of [{}, { strategy: "rerun" }]) {
  scratchTest(`a store with an OK for each key passes, with ${JSON.stringify(options)}`, async (s) => {
    s.write({ "state/all": "0\n", "state/gone": "0\n" });
    const operation = forEachKey(
      "echo v > state/t; mv state/t state/k$k; (cat state/all; echo $k) | sort -r > state/t; mv state/t state/all; " +
        "rm -f state/gone; echo OK $k",
    );
    const report = await s.explore({ operation, marker: "OK" }, options);
    assertVerdict(report, "PASS");
    assert.match(report.l1, /what had been acknowledged by then, and after the last of 3 markers to the new state/);
  });
}

scratchTest("after the last marker, the whole new state must be there", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({
    operation: forEachKey("echo OK; echo v > state/t; mv state/t state/k$k"),
    marker: "OK",
  });
  assertFails(report, "not_durable", "k3");
});

scratchTest("a new file that was acknowledged must outlast the kill of a later change", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation: forEachKey("echo $k > state/db; echo OK"), marker: "OK" });
  assertFails(report, "not_durable", "db");
  assert.deepEqual([report.earliest.crash_point, report.earliest.pattern], [4, "truncate then write"]);
  assert.match(report.earliest.observed, /db holds neither what it held then nor a later version/);
});

const put = (text) => `printf '${text}' > state/t; sync state/t; mv state/t state/a; sync state`;
const append = (text) => `echo ${text} >> state/a; sync state/a`;
const SOUND = {
  "a queue that is acknowledged empty": [put("job"), put(""), put("other")],
  "a log that is compacted": [append("one"), append("two"), put("compact")],
  "a log that is compacted after a further append": [append("one"), `${append("two")}; ${put("compact")}`],
};

for (const [name, changes] of Object.entries(SOUND)) {
  scratchTest(`${name} passes`, async (s) => {
    s.write({ "state/a": "old\n" });
    const define = { operation: changes.map((change) => `${change}; echo OK`).join("; "), marker: "OK" };
    for (const options of [{}, EXT4]) assertVerdict(await s.explore(define, options), "PASS");
  });
}

scratchTest("the old content, put back after an acknowledgement, is no later version", async (s) => {
  s.write({ "state/a": "old" });
  const operation = `${put("one")}; echo OK; ${put("old")}; ${put("two")}; echo OK`;
  assertFails(await s.explore({ operation, marker: "OK" }), "not_durable", "a");
});

scratchTest("a check that becomes another user can read the output", async (s) => {
  s.write({ "state/log": "seed\n" });
  const check =
    'grep -qx -e seed -e k1 state/log; setpriv --reuid 65534 --regid 65534 --clear-groups cat "$SIDEEYE_OUTPUT"';
  assertVerdict(await s.explore({ operation: "echo k1 > state/t; echo OK; mv state/t state/log", check }), "PASS");
}, { needs: ["setpriv"], ignore: Deno.uid() !== 0 });

scratchTest("markers are counted however they are cut into writes", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = "echo new > state/t; printf 'OKOKO'; mv state/t state/a; printf 'K OK'; : > state/b";
  assert.match((await s.explore({ operation, marker: "OK", scratch: "b" })).l1, /last of 4 markers/);
});

for (const [synced, lostCall] of [[[0], 4], [[0, 2], 4], [[1, 2], 2], [[0, 1], 6]]) {
  scratchTest(`a log that syncs only the records ${synced} loses an acknowledged one`, async (s) => {
    s.write({ "state/log": "seed\n" });
    const report = await s.explore({ operation: appender(synced), marker: "OK" }, EXT4);
    assertVerdict(report, "FAIL");
    const { violation, lost, missing_sync_proved } = report.earliest;
    assert.deepEqual([violation, lost[0].number, missing_sync_proved], ["not_durable", lostCall, true]);
  }, PYTHON);
}

scratchTest("a log that syncs each record before its OK passes every fault", async (s) => {
  s.write({ "state/log": "seed\n" });
  const define = { operation: appender([0, 1, 2]), marker: "OK", check: ACKNOWLEDGED_SURVIVE, faults: "all" };
  for (const powerLoss of ["ext4", "posix"]) assertVerdict(await s.explore(define, { powerLoss }), "PASS");
}, PYTHON);

for (const [synchronous, verdict] of [["full", "PASS"], ["normal", "FAIL"]]) {
  scratchTest(`SQLite's log with synchronous=${synchronous} and an OK for each commit is a ${verdict}`, async (s) => {
    await s.sh("sqlite3 state/db 'pragma journal_mode=wal; create table t(k)'");
    const script = `import sqlite3
db = sqlite3.connect("state/db", isolation_level=None)
db.execute("pragma synchronous=${synchronous}")
for k in range(3):
    db.execute("insert into t values (?)", (k,))
    if k == 2: db.close()
    print("OK", flush=True)`;
    const report = await s.explore({ operation: ["python3", "-c", script], marker: "OK" }, EXT4);
    assertVerdict(report, verdict);
    assert.equal(report.earliest?.violation, verdict === "FAIL" ? "not_durable" : undefined);
  }, { needs: ["python3", "sqlite3"] });
}

scratchTest("a check reads what had been printed, and so finds a lost write with no marker", async (s) => {
  s.write({ "state/log": "seed\n" });
  const define = { operation: appender([0, 2]), check: ACKNOWLEDGED_SURVIVE };
  assertVerdict(await s.explore(define), "PASS");
  const report = await s.explore(define, EXT4);
  assertVerdict(report, "FAIL");
  assert.match(report.earliest.advice, /fsync state\/log after call 4, before the next output on stdout/);
}, PYTHON);

const EARLY_OK = "echo k1 > state/t; : >> state/log; echo OK k1; : >> state/log; mv state/t state/log";
const READERS = {
  "reads it": ACKNOWLEDGED_SURVIVE,
  "asks only for its size": 'test ! -s "$SIDEEYE_OUTPUT" || grep -qx k1 state/log',
  "reads it only in one state": `grep -qx -e seed -e k1 state/log; test ! -s state/t || ${ACKNOWLEDGED_SURVIVE}`,
};

for (const [name, check] of Object.entries(READERS)) {
  for (const options of [{}, { jobs: 2 }, { strategy: "rerun" }]) {
    scratchTest(
      `equal states differ by their output for a check that ${name}, with ${JSON.stringify(options)}`,
      async (s) => {
        s.write({ "state/log": "seed\n" });
        const report = await s.explore({ operation: EARLY_OK, check }, options);
        assertFails(report, "checker");
        assert.equal(report.earliest.crash_point, 4);
      },
    );
  }
}

scratchTest("a check that leaves the output alone runs no more often for it", async (s) => {
  s.write({ "state/log": "seed\n" });
  const check = "grep -qx -e seed -e k1 state/log";
  const [loud, quiet] = [
    await s.explore({ operation: EARLY_OK, check }),
    await s.explore({ operation: `exec >&2; ${EARLY_OK}`, check }),
  ];
  assertVerdict(loud, "PASS");
  assert.equal(loud.checks, quiet.checks);
});

scratchTest("the output is whole again for each check, whatever the last one did to it", async (s) => {
  s.write({ "state/log": "seed\n" });
  for (const spoil of ['echo OK junk > "$SIDEEYE_OUTPUT"', 'rm "$SIDEEYE_OUTPUT"']) {
    const operation = forEachKey("echo k$k >> state/log; echo OK k$k");
    assertVerdict(await s.explore({ operation, check: `${ACKNOWLEDGED_SURVIVE}; ${spoil}` }), "PASS");
  }
});

scratchTest("a faulted run's check reads that run's output", async (s) => {
  s.write({ "state/log": "seed\n" });
  const operation = forEachKey("echo k$k >> state/log || :; echo OK k$k");
  const report = await s.explore({ operation, check: ACKNOWLEDGED_SURVIVE, judge: "check", faults: "io-error" });
  assertVerdict(report, "FAIL");
  assert.equal(report.earliest.violation, "checker");
});

scratchTest("a check that reads more output than is kept gets UNKNOWN", async (s) => {
  s.write({ "state/log": "seed\n" });
  const operation = "head -c 70000000 /dev/zero; echo k1 >> state/log", check = "grep -qx seed state/log";
  assertVerdict(await s.explore({ operation, check }), "PASS");
  const report = await s.explore({ operation, check: `${check}; test -e "$SIDEEYE_OUTPUT"` });
  assertVerdict(report, "UNKNOWN", "budget_exhausted");
});
