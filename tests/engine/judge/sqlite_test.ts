import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { assertFails } from "./support.ts";

const needs = { needs: ["sqlite3"] };
const sql = (text) => ["sqlite3", "state/db", text];
const setupIn = (mode) =>
  sql(
    `pragma journal_mode=${mode}; create table a(n); create table b(n); insert into a values(9); insert into b values(0)`,
  );
const DEBIT = "update a set n=n-1", CREDIT = "update b set n=n+1";
const transferIn = (mode) => sql(`pragma journal_mode=${mode}; begin; ${DEBIT}; ${CREDIT}; commit`);
const check = `test "$(sqlite3 state/db 'pragma integrity_check; select a.n + b.n from a, b' | xargs)" = "ok 9"`;

for (const mode of ["delete", "truncate", "persist", "wal"]) {
  scratchTest(`a transaction with journal_mode=${mode} passes, and only a check judges its bytes`, async (s) => {
    const define = { setup: setupIn(mode), operation: transferIn(mode) }, report = await s.explore(define);
    assertVerdict(report, "PASS");
    assert.match(report.l0, /SQLite.*only a check/);
    assert.deepEqual(report.l0_judged_paths, ["db"]);
    assertVerdict(await s.explore({ ...define, check }), "PASS");
  }, needs);
}

scratchTest("a transaction with journal_mode=off fails by its bytes and by the check", async (s) => {
  const define = { setup: setupIn("delete"), operation: transferIn("off") };
  assertFails(await s.explore(define), "hybrid", "db");
  assert.deepEqual((await s.explore({ ...define, check })).checker_earliest.reproduced, { kills: 1, attempts: 1 });
}, needs);

scratchTest("two transactions in a write-ahead log fail only by the check", async (s) => {
  const define = { setup: setupIn("wal"), operation: sql(`${DEBIT}; ${CREDIT}`) };
  assertVerdict(await s.explore(define), "PASS");
  assertFails(await s.explore({ ...define, check }), "checker");
}, needs);

scratchTest("a database is judged again in the world in which its journal goes", async (s) => {
  const report = await s.explore({ setup: setupIn("delete"), operation: sql(`${DEBIT}; ${CREDIT}`) });
  assertFails(report, "hybrid", "db");
  assert.equal(report.earliest.after.op, "unlink");
}, needs);

scratchTest("a database must exist even beside a journal", async (s) => {
  const operation = "echo j > state/db-journal; mv state/db state/t; mv state/t state/db; rm state/db-journal";
  assertFails(await s.explore({ setup: setupIn("delete"), operation }), "missing", "db");
}, needs);

scratchTest("a journal excuses no file that is not a database, and an empty one excuses nothing", async (s) => {
  s.write({ "state/a": "old\n", "state/db": "SQLite format 3\0old" });
  const beside = (name, journal) =>
    `printf '${journal}' > state/${name}-journal; echo new > state/${name}; rm state/${name}-journal`;
  assertFails(await s.explore({ operation: beside("a", "j") }), "hybrid", "a");
  assertFails(await s.explore({ operation: beside("db", "") }), "hybrid", "db");
});
