import assert from "node:assert/strict";
import { LIMITS } from "../../../engine/support/limits.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const PYTHON = { needs: ["python3"] }, EXT4 = { powerLoss: "ext4" }, PAGE = 4096;

/** Lays out state/db, two pages of zeros, and an operation whose third line is the first of `lines`. */
function storing(s, ...lines) {
  const script = ["import mmap, os", 'fd = os.open("state/db", os.O_RDWR); db = mmap.mmap(fd, 0)', ...lines];
  s.write({ "state/db": new Uint8Array(2 * PAGE), "op.py": script.join("\n") });
  return ["python3", "op.py"];
}

/** Byte 0 says that the second page holds a record, of two bytes. */
const CHECK =
  `case "$(od -An -tu1 -N1 state/db)$(od -An -tu1 -j${PAGE} -N2 state/db)" in "   0"* | "   1   7   7") ;; *) exit 1 ;; esac`;
const RECORD = [`db[${PAGE}] = 7`, `db[${PAGE + 1}] = 7`], HEADER = "db[0] = 1";
const CHECKED = { check: CHECK, scratch: "db" };

for (const options of [{}, { strategy: "rerun" }, { jobs: 2 }, { inPlace: true }]) {
  scratchTest(`a header that is stored before its record fails, with ${JSON.stringify(options)}`, async (s) => {
    const report = await s.explore({ operation: storing(s, "db[9] = 9", HEADER, ...RECORD), ...CHECKED }, options);
    assertVerdict(report, "FAIL");
    const { after, before, crash_point, last_store, reproduced } = report.earliest;
    assert.deepEqual([report.crash_points, report.stores, report.explored, report.violations], [1, 4, 6, 2]);
    assert.deepEqual([crash_point, after.op, after.store, before.store, last_store], [2, "store", 2, 3, 3]);
    assert.deepEqual([after.call_site.file, after.call_site.line], [s.path("op.py"), 4]);
    assert.deepEqual(reproduced, { kills: 1, attempts: 1 });
    assert.deepEqual(report.windows.map(({ first_store, last_store }) => [first_store, last_store]), [[2, 3]]);
  }, PYTHON);
}

scratchTest("a record that is stored before its header passes, and every store's world was checked", async (s) => {
  const report = await s.explore({ operation: storing(s, ...RECORD, HEADER), ...CHECKED });
  assertVerdict(report, "PASS");
  assert.match(report.checker, /judged 4 distinct states/);
}, PYTHON);

scratchTest("windows between stores are told apart, and their case replays and reads as a store", async (s) => {
  const operation = storing(s, HEADER, "db[0] = 0", "os.fsync(fd)", "db[9] = 9", HEADER, ...RECORD);
  const report = await s.explore({ operation, ...CHECKED });
  assert.deepEqual(report.windows.map(({ first, first_store }) => [first, first_store]), [[2, 1], [3, 2]]);
  assert.equal(JSON.parse(s.read(report.case)).case_version, 5);
  const { code, stdout } = await s.sideeye(["replay", report.case, "--work", s.work]);
  assert.equal(code, 1);
  assert.match(
    stdout,
    /store 1 +db \(changes 1 byte at offset 0\)\n +>> a kill here leaves this \(store 1 after call 1/,
  );
  assert.match(stdout, /op\.py:3 in <module>, storing through a mapping/);
  assert.match((await s.sideeye(["evidence", report.case])).stdout, /Killed at store 1 after call 1/);
}, PYTHON);

scratchTest("output between two stores is there when the real kill lands", async (s) => {
  const operation = storing(s, RECORD[0], 'print("OK", flush=True)', RECORD[1], HEADER);
  const check = `${CHECK}; test ! -s "$SIDEEYE_OUTPUT" || test "$(od -An -tu1 -N1 state/db)" = "   1"`;
  const { earliest } = await s.explore({ operation, check, scratch: "db" });
  assert.deepEqual([earliest.after.store, earliest.reproduced], [1, { kills: 1, attempts: 1 }]);
}, PYTHON);

scratchTest("a signal that nothing handles can land between two stores", async (s) => {
  const operation = storing(s, HEADER, ...RECORD);
  const report = await s.explore({ operation, ...CHECKED, faults: "terminate" });
  assertVerdict(report, "FAIL");
  assert.deepEqual([report.earliest.fault, report.earliest.after.store], ["terminate", 1]);
}, PYTHON);

const SYNCS = {
  "no msync": ["pass", "FAIL"],
  "an msync of the record": [`db.flush(${PAGE}, ${PAGE})`, "PASS"],
  "an msync of the other page": [`db.flush(0, ${PAGE})`, "FAIL"],
  "an fsync": ["os.fsync(fd)", "PASS"],
};

for (const [name, [sync, verdict]] of Object.entries(SYNCS)) {
  scratchTest(`under a power cut, a record with ${name} before its header is a ${verdict}`, async (s) => {
    for (const powerLoss of ["ext4", "posix"]) {
      const report = await s.explore({ operation: storing(s, ...RECORD, sync, HEADER), ...CHECKED }, { powerLoss });
      assertVerdict(report, verdict);
      if (verdict === "PASS") continue;
      const { lost, advice, missing_sync_proved } = report.earliest;
      assert.deepEqual([lost.map(({ op, store }) => `${op} ${store}`), missing_sync_proved], [["store 2"], true]);
      assert.match(advice, /^msync or fsync state\/db after store 2 after call 1, before store 3 after call 1/);
    }
  }, PYTHON);
}

scratchTest("a power cut can leave whatever a kill between two stores to one page can", async (s) => {
  const report = await s.explore({ operation: storing(s, "db[9] = 9", HEADER, "db[0] = 0"), ...CHECKED }, EXT4);
  assertVerdict(report, "FAIL");
  assert.deepEqual([report.earliest.after.store, report.earliest.lost], [2, []]);
}, PYTHON);

scratchTest(
  "stores that are not seen stand against a PASS where a check could notice them, scratch or not",
  async (s) => {
    const operation = storing(s, HEADER, "db[0] = 0"), options = { observe: "wrappers", allowUnverified: true };
    const report = await s.explore({ operation, ...CHECKED }, options);
    assertVerdict(report, "UNKNOWN", "unsupported_syscall_observed");
    assert.match(report.next_step, /--observe syscalls/);
    const watched = await s.report(["run", "--", ...operation]);
    assertVerdict(watched, "UNKNOWN", "unsupported_syscall_observed");
    assert.match(watched.next_step, /sideeye explore/);
  },
  PYTHON,
);

scratchTest("a thread that stores to a page while a call writes there is no PASS", async (s) => {
  const operation = storing(
    s,
    "import threading, time",
    "r, w = os.pipe()",
    "reader = threading.Thread(target=lambda: os.readv(r, [memoryview(db)[100:101]])); reader.start()",
    'while open(f"/proc/self/task/{reader.native_id}/syscall").read().split()[:2][-1] != hex(r): time.sleep(0.01)',
    "time.sleep(0.1); db[9] = 9; os.write(w, b'x'); reader.join()",
  );
  assertVerdict(await s.explore({ operation, ...CHECKED }), "UNKNOWN", "unsupported_syscall_observed");
}, PYTHON);

scratchTest("a temporary file that nothing judges is filled through a mapping at full speed", async (s) => {
  const operation = storing(
    s,
    'new = open("state/new", "w+b"); new.truncate(1 << 20); filled = mmap.mmap(new.fileno(), 0)',
    "for at in range(1 << 20): filled[at] = 1",
    'os.rename("state/new", "state/db")',
  );
  const report = await s.explore({ operation });
  assertVerdict(report, "PASS");
  assert.equal(report.stores, undefined);
}, PYTHON);

scratchTest("past the budget of stores, the verdict is UNKNOWN", async (s) => {
  assert.ok(LIMITS.stores >= 200_000);
  const operation = storing(s, "for turn in range(200): db[9] = turn + 1"), budget = LIMITS.stores;
  try {
    Object.assign(LIMITS, { stores: 199 });
    assertVerdict(await s.explore({ operation, ...CHECKED }), "UNKNOWN", "budget_exhausted");
  } finally {
    Object.assign(LIMITS, { stores: budget });
  }
}, PYTHON);

scratchTest("rrdtool's update is neither old nor new between its stores", async (s) => {
  await s.sh("rrdtool create state/a.rrd -b 1700000000 -s 100 DS:t:GAUGE:200:U:U RRA:AVERAGE:0.5:1:10");
  const { earliest } = await s.explore({ operation: "rrdtool update state/a.rrd 1700000100:1" });
  assert.deepEqual([earliest.violation, earliest.after.op, earliest.reproduced.kills], ["hybrid", "store", 1]);
}, { needs: ["rrdtool"] });

scratchTest("gdbm loses its earlier keys between two stores", async (s) => {
  await s.sh("seq 10 | sed 's/.*/store key& value&/' | gdbmtool -N -q -n state/db");
  const check = "test $(gdbmtool -N -q -r state/db list | grep -cE '^key([0-9]|10) value') = 10";
  const { earliest } = await s.explore({
    operation: "gdbmtool -N -q state/db store key11 value11",
    check,
    judge: "check",
  });
  assert.deepEqual([earliest.after.op, earliest.reproduced.kills], ["store", 1]);
}, { needs: ["gdbmtool"] });
