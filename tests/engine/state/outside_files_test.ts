import assert from "node:assert/strict";
import { Pace } from "../../../engine/pace.ts";
import { HeldState } from "../../../engine/state/held_state.ts";
import { Spool } from "../../../engine/state/stores.ts";
import { withHelper } from "../../../ffi/helper.ts";
import {
  CHECK,
  explore,
  hang,
  HAS_SECOND_FILE_SYSTEM,
  keptIn,
  killHard,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
  warningOf,
  withSecondFileSystem,
} from "../../support/safety.ts";
import { assertVerdict, exists, finished } from "../../support/scratch.ts";

const LINKED = ["state", "outside"];
const REPLACE_BADLY = "rm state/a.txt; echo new > state/a.txt";
const NEEDS_SECOND = { ignore: !HAS_SECOND_FILE_SYSTEM };

safetyTest("a file linked from outside is never written to, and is linked again afterwards", async (s) => {
  await s.sh("mkdir outside; ln state/a.txt outside/a.txt; ln state/a.txt state/again");
  const check = `cat outside/a.txt >> seen; ${CHECK}`;
  assertVerdict(await unharmed(s, () => explore(s, { operation: REPLACE_BADLY, check }), LINKED), "FAIL");
  assert.match(s.read("seen"), /^(old\n)+$/);
});

safetyTest("a link from outside is back after a SIGKILL", async (s) => {
  await s.sh("mkdir outside; ln state/a.txt outside/a.txt");
  await unharmed(s, async () => {
    await killHard(s, await startUntilHung(s, { operation: REPLACE_BADLY, check: hang(s) }));
    assertVerdict(await explore(s, { operation: SAFE_SAVE }), "PASS");
  }, LINKED);
});

safetyTest("where the operation itself writes to a linked file, the state gets a copy and says so", async (s) => {
  await s.sh("mkdir outside; ln state/a.txt outside/a.txt");
  const report = await explore(s, { operation: UNSAFE_SAVE, check: CHECK });
  assertVerdict(report, "FAIL");
  assert.deepEqual([s.read("state/a.txt"), s.read("outside/a.txt")], ["old\n", "new\n"]);
  warningOf(report, /Put back as a copy.*a\.txt/);
});

safetyTest("hundreds of links from outside come back when the backup is on another file system", async (s) => {
  await s.sh("mkdir outside; cd outside; seq 400 | split -l 1 -a 4; ln * ../state");
  await withSecondFileSystem(async (other) => {
    const run = (prefix) =>
      explore(s, { operation: SAFE_SAVE, check: CHECK }, { env: { XDG_STATE_HOME: other }, prefix });
    assertVerdict(await unharmed(s, () => run(), LINKED), "PASS");
    const refused = await unharmed(s, () => run(["prlimit", "--nofile=512:512"]), LINKED);
    assertVerdict(refused, "UNKNOWN", "state_unsnapshotable");
  });
}, { ...NEEDS_SECOND, needs: ["prlimit"] });

safetyTest("more files with two names than there are descriptors come back", async (s) => {
  await s.sh("mkdir state/one; cd state/one; seq 600 | split -l 1 -a 4; cp -al . ../two");
  const run = () => explore(s, { operation: SAFE_SAVE, check: CHECK }, { prefix: ["prlimit", "--nofile=400:400"] });
  assertVerdict(await unharmed(s, run), "PASS");
}, { needs: ["prlimit"] });

safetyTest("a link from outside comes back at a path longer than PATH_MAX", async (s) => {
  const descend = `cd state; for i in $(seq 20); do mkdir -p ${"d".repeat(250)}; cd -P ${"d".repeat(250)}; done`;
  await s.sh(`mkdir outside; echo far > outside/far; ${descend}; ln '${s.dir}/outside/far' far`);
  assertVerdict(await unharmed(s, () => explore(s, { operation: SAFE_SAVE, check: CHECK }), LINKED), "PASS");
});

safetyTest("a name that a command moves out is not left linked to the state", async (s) => {
  await s.sh("ln state/a.txt state/b.txt");
  await unharmed(s, () => explore(s, { setup: "mv state/b.txt b.txt; false", operation: SAFE_SAVE }));
  assert.equal(s.read("b.txt"), "old\n");
});

function assertKept(s, report, path) {
  assert.equal(s.read(`${keptIn(report)}/${path}`), "only copy\n");
}

for (const role of ["setup", "operation", "check"]) {
  for (const [what, source, kept] of [["file", "inbox/letter", "letter"], ["directory", "inbox", "inbox/letter"]]) {
    safetyTest(`a ${what} that the ${role} renames in is kept`, async (s) => {
      s.write({ "inbox/letter": "only copy\n" });
      const define = { setup: "true", operation: SAFE_SAVE, check: CHECK };
      define[role] = `[ ! -e ${source} ] || mv ${source} state/; ${define[role]}`;
      const report = await unharmed(s, () => explore(s, define));
      assertKept(s, report, kept);
      assert.deepEqual(Array.from(Deno.readDirSync(keptIn(report)), ({ name }) => name), [kept.split("/")[0]]);
    });
  }
}

for (const [what, operation] of Object.entries({ overwrites: UNSAFE_SAVE, deletes: "rm state/a.txt" })) {
  safetyTest(`a file that setup renames in is kept as it came, though the operation ${what} it`, async (s) => {
    s.write({ letter: "only copy\n" });
    assertKept(s, await unharmed(s, () => explore(s, { setup: "mv letter state/a.txt", operation })), "a.txt");
  });
}

safetyTest("a file that a failing setup renamed over another is kept", async (s) => {
  s.write({ letter: "only copy\n" });
  const define = { setup: "mv letter state/a.txt; false", operation: SAFE_SAVE };
  assertKept(s, await unharmed(s, () => explore(s, define)), "a.txt");
});

safetyTest("a directory that takes the state's own place is kept", async (s) => {
  s.write({ "inbox/letter": "only copy\n" });
  const define = { setup: "rm -r state; mv inbox state", operation: SAFE_SAVE };
  assertKept(s, await unharmed(s, () => explore(s, define)), "state/letter");
});

safetyTest("the place of a moved-in file is printed when the run is interrupted", async (s) => {
  s.write({ letter: "only copy\n" });
  const child = await startUntilHung(s, { operation: `mv letter state/; ${hang(s)}` });
  child.kill("SIGINT");
  assertKept(s, { warnings: [(await finished(child)).stderr] }, "letter");
});

safetyTest(
  "a directory that the operation moves in from another file system is kept",
  (s) =>
    withSecondFileSystem(async (other) => {
      s.write({ [`${other}/inbox/letter`]: "only copy\n" });
      const define = { operation: `mv ${other}/inbox state/; ${SAFE_SAVE}` };
      assertKept(s, await unharmed(s, () => explore(s, define)), "inbox/letter");
    }),
  NEEDS_SECOND,
);

for (const outcome of ["succeeds", "fails"]) {
  safetyTest(
    `a file moved in from another file system by a setup that ${outcome} is kept`,
    (s) =>
      withSecondFileSystem(async (other) => {
        s.write({ [`${other}/letter`]: "only copy\n", "prepare": `#!/bin/sh\nmv ${other}/letter state/\n` });
        const warnings = [], warn = (warning) => warnings.push(warning), spool = Spool.temporary(s.root);
        const holding = { lasting: s.work, spool, pace: new Pace(), warn, setup: ["./prepare"], cwd: s.dir };
        const setUp = async (state) => {
          await s.sh("./prepare");
          if (outcome === "succeeds") await state.readStart();
        };
        await unharmed(s, () => withHelper(() => HeldState.during(s.state, holding, setUp)));
        assertKept(s, { warnings }, "letter");
      }),
    NEEDS_SECOND,
  );
}

safetyTest("what setup only copies or links in is not kept", async (s) => {
  s.write({ "seed/copied": "copy\n", "linked": "link\n" });
  const define = { setup: "cp -a seed state/; ln linked state/", operation: SAFE_SAVE, check: CHECK };
  const report = await unharmed(s, () => explore(s, define), ["state", "seed", "linked"]);
  assertVerdict(report, "PASS");
  assert.equal(exists(`${s.lasting}/kept`), false);
});
