// Programs whose verdict under each model is known, run for real. docs/guides/power-loss.md has the table.
import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../../support/scratch.ts";
import { defineOfSteps } from "./support.ts";

const holds = (name, text) => `printf ${text} | cmp -s - state/${name}`;
const acked = '[ "$SIDEEYE_ACKED" = 1 ]';
const WHOLE = `${holds("f", "old")} || ${holds("f", "new")}`;
const KEPT = `if ${acked}; then ${holds("f", "new")}; else ${WHOLE}; fi`;
const REPLACE = "create:t write:new fsync rename:t:f";

/** Each has its steps, its check, the verdicts for a kill, ext4 and posix, and the invariants that stand in for the check. */
const PROGRAMS = {
  1: ["create:t write:new rename:t:f", WHOLE, "PASS PASS FAIL", []],
  2: ["create:t write:new rename:t:g", `[ ! -e state/g ] || ${holds("g", "new")}`, "PASS FAIL FAIL", ["created"]],
  3: [REPLACE, WHOLE, "PASS PASS PASS", []],
  4: [`${REPLACE} ack`, KEPT, "PASS FAIL FAIL", []],
  5: [`${REPLACE} fsync:. ack`, KEPT, "PASS PASS PASS", []],
  6: [`${REPLACE} ack fsync:.`, KEPT, "PASS FAIL FAIL", []],
  7: ["create:f write:new fsync", WHOLE, "FAIL FAIL FAIL", []],
  8: [
    "create:t write:new fsync ack",
    `${holds("f", "old")} && { ! ${acked} || ${holds("t", "new")}; }`,
    "PASS PASS FAIL",
  ],
  9: [
    "append:f write:new",
    ["old", "oldn", "oldne", "oldnew"].map((text) => holds("f", text)).join(" || "),
    "PASS FAIL FAIL",
  ],
  10: [
    "append:f write:new fdatasync ack",
    `if ${acked}; then ${holds("f", "oldnew")}; else [ "$(head -c 3 state/f)" = old ]; fi`,
    "PASS PASS PASS",
    [],
  ],
  11: ["open:big fill:n:8192 fsync", "grep -qxE 'o{8192}|n{8192}' state/big", "PASS FAIL FAIL", []],
  12: ["create:t write:new fsync unlink:f", `${holds("f", "old")} || ${holds("t", "new")}`, "PASS PASS FAIL"],
};

async function assertVerdicts(s, define, verdicts) {
  for (const [index, powerLoss] of [undefined, "ext4", "posix"].entries()) {
    const report = await s.explore(define, { powerLoss });
    assertVerdict(
      { ...report, message: `${powerLoss}: ${report.message ?? report.earliest?.observed}` },
      verdicts.split(" ")[index],
    );
    assert.equal(report.crash_model, powerLoss ? "power-loss" : "process-kill");
  }
}

for (const [row, [steps, check, verdicts, invariant]] of Object.entries(PROGRAMS)) {
  scratchTest(`litmus ${row}, ${steps}, is ${verdicts}`, async (s) => {
    s.write({ "state/big": "o".repeat(8192) });
    // With every path as scratch, the check decides alone.
    await assertVerdicts(s, await defineOfSteps(s, steps, { check, scratch: ["f", "g", "t", "big"] }), verdicts);
    if (invariant) await assertVerdicts(s, await defineOfSteps(s, steps, { invariant }), verdicts);
  });
}

const DATABASES = [
  [13, "DELETE", "OFF", false, "PASS FAIL FAIL"],
  [14, "DELETE", "FULL", false, "PASS PASS PASS"],
  [15, "DELETE", "FULL", true, "PASS FAIL FAIL"],
  [16, "DELETE", "EXTRA", true, "PASS PASS PASS"],
  [14, "WAL", "NORMAL", false, "PASS PASS PASS"],
  [15, "WAL", "NORMAL", true, "PASS FAIL FAIL"],
  [16, "WAL", "FULL", true, "PASS PASS PASS"],
];

for (const [row, mode, level, acks, verdicts] of DATABASES) {
  scratchTest(`litmus ${row}, SQLite ${mode} ${level}${acks ? " with an ack" : ""}, is ${verdicts}`, async (s) => {
    await s.sh(`sqlite3 state/db 'PRAGMA journal_mode=${mode}; CREATE TABLE a(n); CREATE TABLE b(n);
      INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)'`);
    const commit = `PRAGMA synchronous=${level}; BEGIN; UPDATE a SET n = 2; UPDATE b SET n = 2; COMMIT;`;
    const define = {
      // The ack comes while the database is open, since closing it checkpoints and syncs.
      operation: ["sqlite3", "state/db", commit, ...acks ? [".shell echo ACK"] : []],
      marker: acks ? "ACK" : undefined,
    };
    const read = `found=$(sqlite3 state/db 'PRAGMA integrity_check; SELECT a.n, b.n FROM a, b' | tr '\\n' ' ')`;
    const check = `${read}; [ "$found" = 'ok 2|2 ' ] || { [ "$found" = 'ok 1|1 ' ] && ! ${acked}; }`;
    await assertVerdicts(s, { ...define, check, scratch: ["db"] }, verdicts);
    await assertVerdicts(s, define, verdicts);
  }, { needs: ["sqlite3"] });
}
