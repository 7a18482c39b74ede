import assert from "node:assert/strict";
import {
  assertNothingLeft,
  CHECK,
  explore,
  fillState,
  hang,
  IS_ROOT,
  killHard,
  listing,
  parseListing,
  pause,
  PRIVATE_COPY,
  reportOf,
  resume,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
  warningOf,
  WITHOUT_PRIVILEGE,
} from "../../support/safety.ts";
import { assertVerdict, exists, finished, until } from "../../support/scratch.ts";

const copyTest = (name, body, options) => safetyTest(name, body, { ...PRIVATE_COPY, ...options });
const INSIST = { flags: ["--private-copy"] };
/** The inode and change time of every file: not even a write that was undone leaves them as they were. */
const stamps = (s) => s.sh("find state -printf '%i %C@\\n'");

function assertIn(isolation, report, verdict) {
  assertVerdict(report, verdict);
  assert.equal(report.isolation, isolation, report.isolation_reason);
}

copyTest("the real directory is only read, in every phase", async (s) => {
  await fillState(s);
  await s.sh("ln state/a.txt backup");
  const before = await stamps(s), recovery = { command: "echo old > state/a.txt", check: CHECK };
  const define = { setup: "rm -r state/sub", operation: UNSAFE_SAVE, check: CHECK, recovery, invariant: ["rerun"] };
  const report = await unharmed(s, () => explore(s, define, { flags: ["--jobs", "2"] }), ["state", "backup"]);
  assertIn("private-copy", report, "FAIL");
  assert.equal(await stamps(s), before);
  assert.deepEqual([report.warnings, report.restored_outside_state], [undefined, undefined]);
});

copyTest("a state of many files is copied exactly, and the copy removed", async (s) => {
  await fillState(s);
  await s.sh(`for d in many many/more closed; do mkdir state/$d; seq 400 | split -l 1 -a 4 - state/$d/; done
    chmod 400 state/many/aa[a-c]?; chmod 777 state/many/more/*; touch -d 1960-01-01 state/closed/*; chmod 500 state/closed`);
  const report = await unharmed(s, () => explore(s, { operation: `list_state state > seen; ${SAFE_SAVE}` }));
  assertIn("private-copy", report, "PASS");
  assert.deepEqual(parseListing(s.read("seen")), await listing(s));
});

copyTest("nobody else sees the corrupted state, and a SIGKILL then leaves nothing behind", async (s) => {
  const before = await stamps(s);
  const child = await startUntilHung(s, { operation: SAFE_SAVE, check: `${CHECK} || ${hang(s)}` });
  assert.equal(s.read("state/a.txt"), "old\n");
  await killHard(s, child);
  assert.equal(await stamps(s), before);
  await assertNothingLeft(s);
});

for (const role of ["setup", "check"]) {
  copyTest(`work that is saved during the ${role} stays where it was saved, and changes no verdict`, async (s) => {
    const define = { setup: "true", operation: SAFE_SAVE, check: CHECK };
    const child = await startUntilHung(s, { ...define, [role]: `${pause(s)}; ${define[role]}` });
    await s.sh("echo mine > state/a.txt; echo more > state/b.txt");
    const saved = await listing(s);
    resume(s);
    assertIn("private-copy", await reportOf(child), "PASS");
    assert.deepEqual(await listing(s), saved);
  });
}

copyTest("a check never reaches a real directory that was made anew meanwhile", async (s) => {
  const check = `${CHECK}; echo litter > state/litter; [ ! -e state/new.tmp ] || ${pause(s)}`;
  const child = await startUntilHung(s, { operation: SAFE_SAVE, check });
  await s.sh("rm -r state; mkdir state; echo mine > state/a.txt");
  const saved = await listing(s);
  resume(s);
  assertIn("private-copy", await reportOf(child), "PASS");
  assert.deepEqual(await listing(s), saved);
});

copyTest("a change of the real directory during the recording allows no PASS, and stays", async (s) => {
  const child = await startUntilHung(s, { operation: `${pause(s)}; ${SAFE_SAVE}` });
  s.write({ "state/by-a-service": "row\n" });
  resume(s);
  const report = await reportOf(child);
  assertVerdict(report, "UNKNOWN", "state_changed_unaccounted");
  assert.match(report.message, /by-a-service/);
  assert.equal(s.read("state/by-a-service"), "row\n");
});

/** None falls back on copying, as mv would. */
const CROSSINGS = {
  "renames a file in": "echo new > t; meddle rename t state/a.txt",
  "renames a file out and in": "echo new > state/t; meddle rename state/t t; meddle rename t state/a.txt",
  "links a file in": "echo new > t; ln -f t state/t; rm t; mv state/t state/a.txt",
  "links a file out": `ln -f state/a.txt t; ${SAFE_SAVE}`,
};

for (const [what, script] of Object.entries(CROSSINGS)) {
  copyTest(`a command that ${what} succeeds in the copy`, async (s) => {
    const define = {
      setup: `${script}; echo old > state/a.txt; rm -f t`,
      operation: script,
      check: `${CHECK}; ${script}`,
    };
    assertIn("private-copy", await unharmed(s, () => explore(s, define)), "PASS");
  });
}

copyTest("a rename across the copy's edge fails as it would have", async (s) => {
  s.write({ "state/full/x": "x", "box/y": "y" });
  const operation = `meddle rename box state/full 2>&1 | grep -q 'not empty'; ${SAFE_SAVE}`;
  assertIn("private-copy", await unharmed(s, () => explore(s, { operation }), ["state", "box"]), "PASS");
});

const UNFAITHFUL = {
  "removes the state's own directory": {
    setup: "rm -r state; mkdir state; echo old > state/a.txt",
    operation: SAFE_SAVE,
  },
  "is a socket": { prepare: "meddle socket state/socket", operation: SAFE_SAVE },
  "calls rename across the state's edge": {
    operation: CROSSINGS["renames a file in"],
    flags: ["--observe", "wrappers", "--allow-unverified"],
  },
  "uses ptrace itself": { operation: SAFE_SAVE, check: `strace -o /dev/null ${CHECK}`, needs: ["strace"] },
};

for (const [cause, { prepare = "", flags = [], needs, ...define }] of Object.entries(UNFAITHFUL)) {
  copyTest(`where something ${cause}, Sideeye goes in place and says so, or refuses --private-copy`, async (s) => {
    await s.sh(prepare);
    const report = await unharmed(s, () => explore(s, define, { flags }));
    assertIn("in-place", report, "PASS");
    warningOf(report, new RegExp(`in place of a private copy, since .*${cause}`));
    const refused = await unharmed(s, () => explore(s, define, { flags: [...flags, "--private-copy"] }));
    assertVerdict(refused, "SETUP_ERROR", "environment");
    assert.ok(refused.message.includes(cause));
  }, { needs });
}

copyTest("an operation that swaps the state starts over in place, with nothing left of its first try", async (s) => {
  const operation = "mkdir next; echo new > next/a.txt; mv state last; mv next state; rm -r last";
  const report = await unharmed(s, () => explore(s, { setup: "mkdir once", operation }, { flags: ["--confirm", "0"] }));
  assertIn("in-place", report, "FAIL");
});

copyTest("an absent or empty state is used in place, unless --private-copy insists", async (s) => {
  const define = { state: `${s.dir}/x/state`, setup: "echo old > x/state/a", operation: "echo new > x/state/a" };
  assertIn("in-place", await explore(s, define), "FAIL");
  assertIn("private-copy", await explore(s, define, INSIST), "FAIL");
  assert.equal(exists(s.path("x")), false);
  await s.sh("mkdir -p x/state");
  assertIn("in-place", await explore(s, define), "FAIL");
  assertIn("private-copy", await unharmed(s, () => explore(s, define, INSIST), ["x"]), "FAIL");
});

copyTest("where namespaces are denied, the report says so, and --private-copy is refused", async (s) => {
  const script = 'echo 0 > /proc/sys/user/max_mnt_namespaces; exec "$@"';
  const prefix = ["unshare", "-Ur", "sh", "-c", script, "sh", ...WITHOUT_PRIVILEGE];
  const report = await unharmed(s, () => explore(s, { operation: SAFE_SAVE }, { prefix }));
  assertIn("in-place", report, "PASS");
  assert.match(report.isolation_reason, /namespaces are denied/);
  assertVerdict(await explore(s, { operation: SAFE_SAVE }, { prefix, ...INSIST }), "SETUP_ERROR", "environment");
});

const AS_USER = IS_ROOT ? ["unshare", "-U", "--map-user=1000", "--map-group=1000"] : [];

copyTest("an ordinary user gets a copy, and keeps their id in it", async (s) => {
  const operation = `id -u > user; ${CROSSINGS["renames a file in"]}`;
  const report = await unharmed(s, () => explore(s, { operation, check: CHECK }, { prefix: AS_USER }));
  assertIn("private-copy", report, "PASS");
  assert.equal(+s.read("user"), IS_ROOT ? 1000 : Deno.uid());
});

copyTest("an ordinary user's setup that starts a setuid program runs in place, and untraced", async (s) => {
  await s.sh("cp $(command -v grep) privileged; chmod u+s privileged");
  const setup = "./privileged -qx 'TracerPid:.0' /proc/self/status";
  const report = await unharmed(s, () => explore(s, { setup, operation: SAFE_SAVE }, { prefix: AS_USER }));
  assertIn("in-place", report, "PASS");
  warningOf(report, /starts the setuid program ".*privileged"/);
});

copyTest("a program that setup builds in the copy has its line", async (s) => {
  s.write({
    "save.c":
      '#include <stdio.h>\nint main(void) {\n  FILE *f = fopen("state/a.txt", "w");\n  return fputs("new", f) < 0;\n}\n',
  });
  const report = await unharmed(s, () => explore(s, { setup: "cc -g save.c -o state/save", operation: "state/save" }));
  assertIn("private-copy", report, "FAIL");
  assert.equal(report.earliest.after.call_site.line, 3);
});

safetyTest("--private-copy and --in-place together are refused", async (s) => {
  const report = await explore(s, { operation: SAFE_SAVE }, { flags: ["--private-copy", "--in-place"] });
  assertVerdict(report, "SETUP_ERROR", "define_invalid");
}, { isolations: ["by default"] });

// A small state is compared whole, and for a larger one the processes are asked.
for (const others of [0, 30]) {
  copyTest(
    `a store to the real directory of ${1 + others} files, through a mapping that was dirty already, is no PASS`,
    async (s) => {
      for (let at = 0; at < others; at++) s.write({ [`state/other${at}`]: "" });
      s.write({
        "state/db": "0000",
        "service.c": `#include <fcntl.h>
      #include <sys/mman.h>
      #include <unistd.h>
      int main(void) {
        char *page = mmap(0, 4, PROT_READ | PROT_WRITE, MAP_SHARED, open("state/db", O_RDWR), 0);
        page[0] = '1';
        creat("up", 0600);
        for (int tries = 0; tries < 6000 && access("ask", F_OK); tries++) usleep(10000);
        page[1] = '2';
        return creat("did", 0600) < 0;
      }`,
      });
      await s.sh("cc -o service service.c");
      const service = s.spawn([s.path("service")]);
      await until(() => exists(s.path("up")));
      assertIn("private-copy", await explore(s, { operation: SAFE_SAVE }), "PASS");
      const report = await explore(s, { operation: `: > ask; until [ -e did ]; do sleep 0.02; done; ${SAFE_SAVE}` });
      await finished(service);
      assertVerdict(report, "UNKNOWN", "state_changed_unaccounted");
    },
  );
}

copyTest("a command of Git's that goes by inode numbers gets its verdict in place", async (s) => {
  await s.sh(`cd state; git init -q; touch -d '1 min ago' a.txt; git add a.txt
    printf -- '--- a/a.txt\\n+++ b/a.txt\\n@@ -1 +1 @@\\n-old\\n+new\\n' > ../patch`);
  const report = await explore(s, { operation: "cd state; git apply --index ../patch" }, { flags: ["--confirm", "0"] });
  assertIn("in-place", report, "FAIL");
}, { needs: ["git"] });

copyTest("an ordinary user's chown to another user runs outside the namespace", async (s) => {
  const operation = `${SAFE_SAVE}; ! chown 0 state/a.txt`;
  assertIn("in-place", await explore(s, { operation }, { prefix: AS_USER }), "PASS");
});
