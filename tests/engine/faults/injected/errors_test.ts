import assert from "node:assert/strict";
import { assertVerdict } from "../../../support/scratch.ts";
import { assertFinds, faultOf, faultTest, OLD, python, verdictsOf } from "./support.ts";

const ERRORS = ["disk-full", "io-error", "read-error"];
const UNNAMED = "(named by the checker, not by path)";

faultTest("a careful save passes every fault, and each point is a run", async (s) => {
  const report = await s.explore({ operation: python("open(F).read(); save(NEW)"), faults: "all" });
  assertVerdict(report, "PASS");
  assert.deepEqual(report.faults.map(({ fault, verdict, points, runs }) => `${fault} ${verdict} ${points} ${runs}`), [
    "kill PASS 4 0",
    "disk-full PASS 2 3",
    "io-error PASS 3 3",
    "read-error PASS 2 2",
    "interrupt PASS 4 4",
    "terminate PASS 4 0",
  ]);
});

const WRITES = {
  write: "os.write(fd, NEW)",
  pwrite: "os.pwrite(fd, NEW, 0)",
  writev: "os.writev(fd, [NEW[:10], b'', NEW[10:9000], NEW[9000:]])",
  "writev of 1,000 buffers": "os.writev(fd, [NEW[i:i + 11] for i in range(0, len(NEW), 11)])",
  sendfile: "os.sendfile(fd, os.open('source', os.O_RDONLY), None, 1 << 30)",
  copy_file_range: "os.copy_file_range(os.open('source', os.O_RDONLY), fd, 1 << 62)",
};
for (const [name, call] of Object.entries(WRITES)) {
  faultTest(`a full disk cuts a ${name} short, and the ignored count is found`, async (s) => {
    s.write({ source: "new line\n".repeat(1200) });
    const report = await s.explore({
      operation: python(`fd = create(); ${call}; os.rename(T, F)`),
      faults: "disk-full",
    });
    const { injected, reaction, paths } = assertFinds(report, "disk-full", "hybrid");
    assert.deepEqual([injected.error, injected.asked_bytes, injected.written_bytes], ["ENOSPC", 10800, 5400]);
    assert.deepEqual([reaction, paths[0].crashed.size], [{ exit_code: 0, claimed_success: true }, 5400]);
  });
}

faultTest("a shortened call gets its arguments back, and only a write that needs space fails afterwards", async (s) => {
  s.write({
    "short.c": `#include <fcntl.h>
      #include <stdio.h>
      #include <sys/uio.h>
      #include <unistd.h>
      int main(void) {
        static const struct iovec parts[] = {{"abcd", 4}, {"efghijkl", 8}};
        int fd = open("state/t", O_WRONLY | O_CREAT, 0644);
        if (fd < 0) return 1;
        long first = writev(fd, parts, 2), more = write(fd, "x", 1), inside = pwrite(fd, "y", 1, 0), across = pwrite(fd, "12345678", 8, 2);
        printf("%ld %zu %ld %ld %ld %d\\n", first, *(volatile size_t *)&parts[1].iov_len, more, inside, across, open("state/u", O_CREAT, 0644) < 0);
        return first < 0 || rename("state/t", "state/f");
      }`,
  });
  const report = await s.explore({ operation: [await s.compile("short.c")], faults: "disk-full" });
  assert.equal(assertFinds(report, "disk-full", "hybrid").reaction.last_line, "6 8 -1 1 4 1");
});

faultTest("room that fallocate set aside needs no more, and a hole does", async (s) => {
  const after = (call) => python(`fd = create(); ${call}; os.write(fd, NEW); os.rename(T, F)`);
  assertVerdict(
    await s.explore({ operation: after("os.posix_fallocate(fd, 0, len(NEW))"), faults: "disk-full" }),
    "PASS",
  );
  assertFinds(
    await s.explore({ operation: after("os.ftruncate(fd, len(NEW))"), faults: "disk-full" }),
    "disk-full",
    "hybrid",
  );
});

const TEMPORARIES = {
  "beside the state": "t = 'tmp.%d' % os.getpid(); fd = create(t); os.write(fd, NEW); os.rename(t, F)",
  "in a new directory":
    "d = 'd' + os.urandom(4).hex(); os.mkdir(d); os.write(create(d + '/t'), NEW); os.rename(d + '/t', F); os.rmdir(d)",
  "with no name": "fd = os.open('state', os.O_TMPFILE | os.O_WRONLY); os.write(fd, NEW)\n" +
    "os.link(str(fd), T, src_dir_fd=os.open('/proc/self/fd', os.O_RDONLY), follow_symlinks=True); os.rename(T, F)",
};
for (const [where, code] of Object.entries(TEMPORARIES)) {
  faultTest(`a temporary file ${where} counts once it arrives, and is not left behind`, async (s) => {
    const unchecked = code.replace(
      /os\.write\((.*?), NEW\)/,
      "(lambda fd: os.system('head -c 9000 /dev/zero >&%d' % os.dup2(fd, 9)))($1)",
    );
    const report = await s.explore({
      operation: python(where === "with no name" ? unchecked : code),
      faults: ["disk-full", "io-error"],
    });
    const fault = where === "with no name" ? "io-error" : "disk-full";
    assert.equal(assertFinds(report, fault, "hybrid").injected.op, "write");
    assert.deepEqual(Array.from(Deno.readDirSync(s.dir), ({ name }) => name), ["state"]);
  });
}

faultTest("a file outside that never arrives is on another disk", async (s) => {
  const operation = python("os.write(create('note'), b'ab'); os.unlink('note'); save(NEW)");
  assert.equal(faultOf(await s.explore({ operation, faults: "disk-full" }), "disk-full").points, 2);
});

faultTest("the expected status claims success, and any other claims nothing", async (s) => {
  const swallowing = (status) => python(`try: save(NEW)\nexcept OSError: sys.exit(${status})\nsys.exit(3)`);
  for (const faults of ["disk-full", "io-error"]) {
    const report = await s.explore({ operation: swallowing(3), expected_status: 3, faults });
    assert.equal(
      assertFinds(report, faults, "silent_failure").observed,
      "Success was claimed, but f still holds its old content.",
    );
    assert.equal(report.earliest.impact, "recoverable");
    assertVerdict(await s.explore({ operation: swallowing(0), expected_status: 3, faults }), "PASS");
  }
});

faultTest("a marker claims success whatever the status", async (s) => {
  const operation = python("try: save(NEW)\nfinally: print('Saved')");
  const report = await s.explore({ operation, marker: "Saved", faults: ["disk-full", "interrupt"] });
  for (const fault of ["disk-full", "interrupt"]) assertFinds(report, fault, "silent_failure");
});

faultTest("with success claimed, a new file and an appended tail must be whole", async (s) => {
  for (const [open, subject] of [["create('state/new')", "new"], ["os.open(F, os.O_WRONLY | os.O_APPEND)", "f"]]) {
    assertFinds(
      await s.explore({ operation: python(`os.write(${open}, NEW)`), faults: "disk-full" }),
      "disk-full",
      "silent_failure",
      subject,
    );
    assertVerdict(await s.explore({ operation: python(`write_all(${open}, NEW)`), faults: "disk-full" }), "PASS");
  }
});

faultTest(
  "a log or a cache that could not be written is no silent failure, unless it is all that changes",
  async (s) => {
    const trying =
      "try: os.write(create('state/tool.log'), b'saved'); os.mkdir('state/.cache'); create('state/.cache/a')\nexcept OSError: pass";
    assertVerdict(await s.explore({ operation: python(`save(NEW)\n${trying}`), faults: "disk-full" }), "PASS");
    const report = await s.explore({ operation: python(trying), faults: "disk-full" });
    assert.ok(
      report.windows.some(({ violation, subject }) => violation === "silent_failure" && subject === "tool.log"),
    );
  },
);

faultTest(
  "a failed sync loses the unsynced bytes although a retry succeeds, unless they are written again",
  async (s) => {
    const retrying = (again) =>
      python(
        `fd = create(); write_all(fd, NEW)\ntry: os.fsync(fd)\nexcept OSError: ${again}; os.fsync(fd)\nos.rename(T, F)`,
      );
    const report = await s.explore({ operation: retrying("pass"), faults: "io-error", check: "grep -q line state/f" });
    const { injected } = assertFinds(report, "io-error", "hybrid");
    assert.deepEqual([injected.op, injected.unsynced_bytes_lost], ["fsync", 10800]);
    assert.equal(report.checker_earliest.crash_point, report.earliest.crash_point);
    assertVerdict(await s.explore({ operation: retrying("os.pwrite(fd, NEW, 0)"), faults: "io-error" }), "PASS");
  },
);

faultTest("a failed sync keeps what an earlier one stored", async (s) => {
  const code =
    "fd = os.open(F, os.O_WRONLY | os.O_APPEND); write_all(fd, NEW); os.fsync(fd); write_all(fd, b'tail')\n" +
    "try: os.fsync(fd)\nexcept OSError: pass";
  const report = await s.explore({ operation: python(code), faults: "io-error" });
  assert.equal(assertFinds(report, "io-error", "silent_failure").injected.unsynced_bytes_lost, 4);
});

const READS = {
  read: "open(F, 'rb').read()",
  pread: "os.pread(os.open(F, os.O_RDWR), 1 << 20, 0)",
  sendfile: "(lambda r, w: os.read(r, os.sendfile(w, os.open(F, os.O_RDONLY), 0, 9000)))(*os.pipe())",
};
for (const [name, read] of Object.entries(READS)) {
  faultTest(`a failed ${name} that is taken for an empty file is found, at the open and at the read`, async (s) => {
    const loading = (error) => python(`try: old = ${read}\nexcept ${error}: old = b''\nsave(old + b'more')`);
    const report = await s.explore({ operation: loading("OSError"), faults: "read-error" });
    assert.equal(assertFinds(report, "read-error", "rewritten").injected.op, "read");
    assert.deepEqual([report.faults[0].points, report.violations], [2, 2]);
    assertVerdict(await s.explore({ operation: loading("FileNotFoundError"), faults: "read-error" }), "PASS");
  });
}

faultTest("the operation's own script is not among the files that fail to be read", async (s) => {
  s.write({ "state/op.sh": "set -e; cat state/f > state/t; echo more >> state/t; mv state/t state/f" });
  assertVerdict(await s.explore({ operation: ["sh", "state/op.sh"], faults: "read-error" }), "PASS");
});

faultTest("an installed module is read as code, except by a program that changes one", async (s) => {
  const module = "state/node_modules/a/index.js", data = "state/node_modules/a/data.txt";
  s.write({ [module]: "old\n", [data]: "old\n" });
  const rewriting = (from, to) =>
    s.explore({
      operation: ["sh", "-c", `{ cat ${from}; echo new; } > state/t; mv state/t ${to}`],
      faults: "read-error",
    });
  assertVerdict(await rewriting(module, module), "FAIL");
  assertVerdict(await rewriting(module, "state/f"), "UNKNOWN", "nothing_could_fail");
  assert.ok((await rewriting(data, "state/f")).faults[0].points > 0);
});

faultTest("the check sees each final state, and is told whether success was claimed", async (s) => {
  const check = 'grep -q line state/f; [ "$SIDEEYE_ACKED" != 1 ] || grep -q new state/f';
  const define = { check, judge: "check", faults: "disk-full" };
  assertVerdict(await s.explore({ ...define, operation: python("save(NEW)") }), "PASS");
  const report = await s.explore({ ...define, operation: python("try: save(NEW)\nexcept OSError: pass") });
  assertFinds(report, "disk-full", "checker", UNNAMED);
  const rejectsNew = { ...define, operation: python("save(NEW)"), check: "grep -q old state/f" };
  assertVerdict(await s.explore(rejectsNew), "UNKNOWN", "baseline_violates_invariant");
});

faultTest("a source that is removed beside a failed successor is lost", async (s) => {
  const converting = (body) =>
    python(`old = open(F, 'rb').read(); fd = create('state/f.z')\ntry: write_all(fd, ${body})\nfinally: os.unlink(F)`);
  for (const body of ["old.upper()", "os.urandom(9000)"]) {
    assertFinds(await s.explore({ operation: converting(body), faults: "disk-full" }), "disk-full", "lost");
  }
});

faultTest("SQLite survives every fault, with a rollback journal and with a write-ahead log", async (s) => {
  for (const mode of ["delete", "wal"]) {
    const setup = `sqlite3 state/db 'pragma journal_mode=${mode}; create table t(x); insert into t values (1)'`;
    const operation = ["sqlite3", "-bail", "state/db", "insert into t values (randomblob(6000))"];
    const report = await s.explore({ setup, operation, faults: ERRORS });
    assert.deepEqual(Object.values(verdictsOf(report)), ["PASS", "PASS", "PASS"], JSON.stringify(report.earliest));
  }
}, { needs: ["sqlite3"] });

const VARYING = {
  "a time": "NEW + b'%d' % time.time_ns()",
  "a random length": "NEW + b'x' * (os.urandom(1)[0] % 40)",
};
for (const [what, content] of Object.entries(VARYING)) {
  faultTest(`content with ${what} is no reason to fail, unless the fault hit it`, async (s) => {
    const careful = python(`save(${content})\ntry: os.fsync(os.open('state', os.O_RDONLY))\nexcept OSError: pass`);
    const report = await s.explore({ operation: careful, faults: "all" });
    assertVerdict(report, "PASS");
    assert.ok(report.not_tested.some((line) => line.startsWith("content that differs from run to run: f")));
    // Only four bytes go missing, and the next write takes their place.
    const skipping = python(
      `fd = create(); write_all(fd, ${content})\ntry: write_all(fd, b'lost')\nexcept OSError: pass\nwrite_all(fd, b'the end'); os.rename(T, F)`,
    );
    assertFinds(await s.explore({ operation: skipping, faults: "io-error" }), "io-error", "hybrid");
  });
}

faultTest("varying content that is clearly shorter than any clean run's is broken", async (s) => {
  const code = "try: old = open(F, 'rb').read()\nexcept OSError: old = b''\nsave(b'%d' % time.time_ns() + old)";
  assertFinds(await s.explore({ operation: python(code), faults: "read-error" }), "read-error", "hybrid");
});

faultTest("a value that changes once, long after the first runs agreed, is no damage", async (s) => {
  s.write({ runs: "" });
  // The count lies in a cache, which is not put back.
  const operation = python(`
    os.makedirs('.cache', exist_ok=True); open('.cache/n', 'a').write('x')
    save(NEW + (b'early' if os.stat('.cache/n').st_size < 4 else b'later'))
    os.fsync(os.open('state', os.O_RDONLY))`);
  const environment = { ...s.env, PATH: Deno.env.get("PATH"), XDG_CACHE_HOME: s.path(".cache") };
  assertVerdict(await s.explore({ operation, faults: "io-error" }, { environment }), "PASS");
});

faultTest("a file with a new name each time must be there, and whole, once success is claimed", async (s) => {
  const delivering = (code) => python(`name = 'state/' + os.urandom(8).hex()\n${code}`);
  assertVerdict(
    await s.explore({
      operation: delivering("save(NEW, name)\ntry: os.fsync(os.open('state', os.O_RDONLY))\nexcept OSError: pass"),
      faults: ERRORS,
    }),
    "PASS",
  );
  for (
    const code of [
      "os.write(create(name), NEW)",
      "try: write_all(create(name), NEW)\nexcept OSError: os.system('rm -f ' + name)",
    ]
  ) {
    const report = await s.explore({ operation: delivering(code), faults: "disk-full" });
    assert.equal(report.earliest?.violation, "silent_failure", code);
  }
  assert.equal(s.read("state/f"), OLD);
});

faultTest(
  "a small value that is lost to a failed read is found beside a time, and a file that needs no read passes",
  async (s) => {
    const saving = (value) =>
      python(
        `try: n = len(open(F).read())\nexcept OSError: n = 1000\nsave(b'{"time": %d, "n": %d}' % (time.time_ns(), ${value}))`,
      );
    assertFinds(await s.explore({ operation: saving("n"), faults: "read-error" }), "read-error", "hybrid");
    assertVerdict(await s.explore({ operation: saving("7"), faults: "read-error" }), "PASS");
  },
);

faultTest("a failed sync loses stores through a mapping too", async (s) => {
  const code = "import mmap; fd = os.open(T, os.O_RDWR | os.O_CREAT, 0o644); os.posix_fallocate(fd, 0, len(NEW))\n" +
    "with mmap.mmap(fd, 0) as stores: stores[:] = NEW\ntry: os.fsync(fd)\nexcept OSError: pass\nos.rename(T, F)";
  const report = await s.explore({ operation: python(code), faults: "io-error" });
  assert.equal(assertFinds(report, "io-error", "hybrid").injected.unsynced_bytes_lost, 10800);
});

faultTest("a retry with a new time makes a failed write good, and the next record in its place does not", async (s) => {
  const recording = (otherwise) =>
    python(
      `fd = os.open(F, os.O_WRONLY | os.O_APPEND)\ndef record(): os.write(fd, b'%d' % time.time_ns() + b' x\\n')\n` +
        `try: record()\nexcept OSError: ${otherwise}\nrecord()`,
    );
  assertVerdict(await s.explore({ operation: recording("record()"), faults: "io-error" }), "PASS");
  assertFinds(await s.explore({ operation: recording("pass"), faults: "io-error" }), "io-error", "silent_failure");
});
