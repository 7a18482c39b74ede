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
  scratchTest(
    `a transaction with journal_mode=${mode} passes by its rows, and fails where it is claimed before its commit`,
    async (s) => {
      const define = { setup: setupIn(mode), operation: transferIn(mode) }, report = await s.explore(define);
      assertVerdict(report, "PASS");
      assert.match(report.l0, /SQLite judged 1 by content/);
      assert.deepEqual(report.l0_judged_paths, ["db"]);
      assertVerdict(await s.explore({ ...define, check }), "PASS");
      const claiming = (...steps) => ({
        ...define,
        operation: [...sql(`pragma journal_mode=${mode}; begin; ${DEBIT}`), ...steps],
        marker: "Saved",
      });
      assertFails(await s.explore(claiming(".shell echo Saved", "commit")), "not_durable", "db");
      assertVerdict(await s.explore(claiming("commit", ".shell echo Saved")), "PASS");
    },
    needs,
  );
}

scratchTest("a transaction with journal_mode=off fails by its bytes and by the check", async (s) => {
  const define = { setup: setupIn("delete"), operation: transferIn("off") };
  assertFails(await s.explore(define), "hybrid", "db");
  assert.deepEqual((await s.explore({ ...define, check })).checker_earliest.reproduced, { kills: 1, attempts: 1 });
}, needs);

scratchTest(
  "the state between two commits is a whole version, which only a check can fault under judge = data",
  async (s) => {
    const define = { setup: setupIn("wal"), operation: sql(`${DEBIT}; ${CREDIT}`) };
    assert.equal((await s.explore(define)).earliest.impact, "recoverable");
    assertVerdict(await s.explore({ ...define, judge: "data" }), "PASS");
    assertFails(await s.explore({ ...define, judge: "data", check }), "checker");
  },
  needs,
);

scratchTest("half a transaction is no whole version, even beside a spent journal", async (s) => {
  // SQLite would remove a spent journal that it found.
  const spent = ".shell head -c 4096 /dev/zero > state/db-journal";
  const operation = [...sql(`pragma journal_mode=off; begin; ${DEBIT}; ${CREDIT}`), spent, "commit"];
  const report = await s.explore({ setup: setupIn("delete"), operation, judge: "data" });
  assertFails(report, "hybrid", "db");
  assert.equal(report.earliest.impact, "data_loss");
}, needs);

scratchTest("a database that SQLite cannot open needs a check", async (s) => {
  s.write({ "state/db": "cipher 1" });
  const journal = "printf '\\331\\325\\005\\371\\040\\241\\143\\327' > db-journal";
  const operation = `cd state; ${journal}; printf C 1<> db; printf 'CIPHER 2' 1<> db; rm db-journal`;
  assertVerdict(await s.explore({ operation }), "UNKNOWN", "database_unreadable");
  assertVerdict(await s.explore({ operation, check: "grep -qi cipher state/db" }), "PASS");
});

scratchTest("a transaction over two databases passes, and its super-journal is left alone", async (s) => {
  const setup = "sqlite3 state/db 'create table a(n)'; sqlite3 state/other 'create table b(n)'";
  const operation = sql(
    "attach 'state/other' as other; begin; insert into a values(1); insert into b values(1); commit",
  );
  assertVerdict(await s.explore({ setup, operation }), "PASS");
}, needs);

scratchTest("a commit is a successor for an imported file", async (s) => {
  s.write({ "state/1.csv": "1\n", "state/2.csv": "2\n" });
  const importing = (steps) => ({
    setup: setupIn("wal"),
    judge: "data",
    operation: `cd state; for f in *.csv; do n=$(cat $f); ${steps}; done`,
  });
  const insert = 'sqlite3 db "insert into a values($n)"';
  assertVerdict(await s.explore(importing(`${insert}; rm $f`)), "PASS");
  assertFails(await s.explore(importing(`rm $f; ${insert}`)), "lost", "1.csv");
  const afterSchema = `sqlite3 db "create table t$n(n)"; rm $f; ${insert}`;
  assertFails(await s.explore(importing(afterSchema)), "lost", "1.csv");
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

for (const synchronous of ["full", "off"]) {
  scratchTest(
    `many commits, each larger than the cache, are whole versions with synchronous=${synchronous}`,
    async (s) => {
      const setup = sql("create table t(a); insert into t select randomblob(900) from generate_series(1, 60)");
      const update = "update t set a = randomblob(900);";
      const operation = sql(`pragma cache_size=4; pragma synchronous=${synchronous}; ${update.repeat(12)}`);
      const { windows } = await s.explore({ setup, operation }, { confirm: 0 });
      assert.deepEqual(windows.map(({ impact }) => impact), ["recoverable"]);
      assertVerdict(await s.explore({ setup, operation, judge: "data" }), "PASS");
    },
    needs,
  );
}
