import assert from "node:assert/strict";
import { scratchTest } from "../../support/scratch.ts";
import {
  assertAt,
  assertInSave,
  assertNowhere,
  C_HEADERS,
  OBSERVERS,
  SAVE,
  SAVING_PROGRAM,
  sitesOf,
} from "./support.ts";

const needs = ["cc", "addr2line"];

async function build(s, source, flags = "-g -O2") {
  s.write({ "main.c": source });
  await s.sh(`cc -pthread ${flags} main.c -o main`);
  return [s.path("main")];
}

for (const observe of OBSERVERS) {
  scratchTest(`a site has the process, function, file and line under --observe ${observe}`, async (s) => {
    const sites = await sitesOf(s, await build(s, SAVING_PROGRAM, "-g -O2 -fomit-frame-pointer"), observe);
    assertInSave(s, sites, "main.c");
    assert.deepEqual(sites.map(({ process, module }) => [process, module]), Array(2).fill(["main", s.path("main")]));
    assert.deepEqual(sites.map(({ call }) => call), [observe === "supervised" ? "openat" : "open", "write"]);
  }, { needs });

  scratchTest(`a stream's flush is at its fclose under --observe ${observe}`, async (s) => {
    const source = `${C_HEADERS}
      int main(void) {
        FILE *file = fopen("state/a", "w"); // OPEN
        fputs("new", file);
        fclose(file); // CLOSE
      }`;
    const [opening, flush] = await sitesOf(s, await build(s, source), observe);
    assertAt(s, opening, "main.c", "OPEN", "main");
    assertAt(s, flush, "main.c", "CLOSE", "main");
    assert.deepEqual([opening.call, flush.call], [observe === "supervised" ? "openat" : "fopen", "write"]);
  }, { needs });

  scratchTest(`a thread of a forked child has a site under --observe ${observe}`, async (s) => {
    const source = `${SAVE}
      static void *work(void *unused) { return save() ? unused : ""; }
      int main(void) {
        pthread_t thread;
        mkdir("state/by-parent", 0700);
        if (fork()) return wait(0) < 0;
        pthread_create(&thread, 0, work, 0);
        return pthread_join(thread, 0);
      }`;
    assertInSave(s, await sitesOf(s, await build(s, source, "-g -O2 -include sys/stat.h"), observe), "main.c");
  }, { needs });
}

for (
  const flags of [
    "-O0 -g",
    "-O2 -g -no-pie",
    "-O2 -g -static",
    "-O2 -g -static-pie",
    "-O2 -gdwarf-4",
    "-O2 -g -gz",
    "-O2 -g -flto",
    "-O2 -g -D_FORTIFY_SOURCE=2 -fno-plt",
    "-O2 -g -fno-asynchronous-unwind-tables",
  ]
) {
  scratchTest(`a site is found in a program built with ${flags}`, async (s) => {
    assertInSave(s, await sitesOf(s, await build(s, SAVING_PROGRAM, flags)), "main.c");
  }, { needs });
}

for (const level of ["-O0", "-O2"]) {
  scratchTest(`a function in the program's header is placed in that header at ${level}`, async (s) => {
    s.write({ "save.h": SAVE.replace("__attribute__((noinline))", "static inline") });
    const program = await build(s, `#include "save.h"\nint main(void) { return save(); }`, `-g ${level}`);
    assertInSave(s, await sitesOf(s, program), "save.h");
  }, { needs });
}

for (const linking of ["", "-static"]) {
  const unflushed = (ending) =>
    `${C_HEADERS}
    int main(void) {
      fputs("new", fopen("state/a", "w"));
      ${ending}; // END
    }`;

  scratchTest(`a flush after main has returned has no place ${linking}`, async (s) => {
    assertNowhere((await sitesOf(s, await build(s, unflushed("return 0"), `-g -O2 ${linking}`)))[1]);
  }, { needs });

  scratchTest(`a flush by exit is at that exit ${linking}`, async (s) => {
    const [, flush] = await sitesOf(s, await build(s, unflushed("exit(0)"), `-g -O2 ${linking}`));
    assertAt(s, flush, "main.c", "END", "main");
  }, { needs });
}

scratchTest("a call in a signal handler is in the handler", async (s) => {
  const source = `${SAVE}
    static void handle(int signal) { _exit(save() ? signal : 0); }
    int main(void) { signal(SIGUSR1, handle); raise(SIGUSR1); }`;
  assertInSave(s, await sitesOf(s, await build(s, source)), "main.c");
}, { needs });

scratchTest("the line that a signal interrupted is not blamed for its handler's tail call", async (s) => {
  const source = `${C_HEADERS}
    int main(void) {
      dup2(open("state/a", O_WRONLY | O_TRUNC), SIGUSR1);
      signal(SIGUSR1, (void (*)(int))fsync);
      raise(SIGUSR1);
      return write(SIGUSR1, "new", 3) != 3;
    }`;
  const [, syncing] = await sitesOf(s, await build(s, source));
  assert.equal(syncing.call, "fsync");
  assertNowhere(syncing);
}, { needs });

scratchTest("the walk passes a linked-in library's large, realigned frame", async (s) => {
  s.write({
    "library.c": `${C_HEADERS}
      int save(int size) {
        _Alignas(64) char aligned[100000];
        char sized[size];
        int fd = open("state/a", O_WRONLY | O_TRUNC);
        return write(fd, aligned, sprintf(aligned, "new")) + write(fd, sized, 0) != 3;
      }`,
  });
  await s.sh("cc -O2 -c library.c");
  const source = `int save(int);
    int main(int count, char **words) {
      char sized[count * 100];
      words[0] = sized;
      return save(count) ? 7 : 0; // MAIN
    }`;
  assertAt(s, (await sitesOf(s, await build(s, source, "-g -O2 library.o")))[0], "main.c", "MAIN", "main");
}, { needs });

scratchTest("a deep recursion keeps its innermost frame", async (s) => {
  const source = `${SAVE}
    static int descend(int depth) { return depth ? descend(depth - 1) : save(); }
    int main(void) { return descend(5000); }`;
  assertInSave(s, await sitesOf(s, await build(s, source, "-g -O0")), "main.c");
}, { needs });

scratchTest("a call that the compiler made a jump is at the line that called its function", async (s) => {
  const source = `${C_HEADERS}
    __attribute__((noinline)) int empty(void) { return creat("state/a", 0600); }
    int main(void) {
      int fd = empty(); // MAIN
      return write(fd, "new", 3) != 3;
    }`;
  assertAt(s, (await sitesOf(s, await build(s, source)))[0], "main.c", "MAIN", "main");
}, { needs });

scratchTest("sideeye run gives a site", async (s) => {
  s.write({ "state/a": "old\n" });
  const { earliest } = await s.report(["run", "--", ...await build(s, SAVING_PROGRAM)]);
  assertInSave(s, [earliest.after.call_site, earliest.before.call_site], "main.c");
}, { needs });

scratchTest("the demo names the line of its unlink", async (s) => {
  const { stdout } = await s.sideeye(["demo"]);
  const [, line] = /keyring\.c:(\d+) in rotate, calling unlink/.exec(stdout) ?? assert.fail(stdout);
  assert.match(await s.sh(`sed -n ${line}p "$TMPDIR"/sideeye-demo-*/keyring.c`), /unlink\("key.json"\)/);
}, { needs });
