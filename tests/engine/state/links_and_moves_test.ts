import assert from "node:assert/strict";
import {
  CHECK,
  explore,
  hang,
  HAS_SECOND_FILE_SYSTEM,
  IN_PLACE,
  killHard,
  listing,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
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

for (const role of ["setup", "operation"]) {
  safetyTest(`where the ${role} itself writes to a linked file, both names get the old bytes back`, async (s) => {
    await s.sh("mkdir outside; ln state/a.txt outside/a.txt");
    const define = { operation: `stat -c %h state/a.txt >> links; ${UNSAFE_SAVE}`, check: CHECK };
    if (role === "setup") define.setup = "echo old > state/a.txt";
    assertVerdict(await unharmed(s, () => explore(s, define), LINKED), "FAIL");
    assert.match(s.read("links"), /^([2-9]\n){2}$/);
  });
}

safetyTest("a linked file that the operation was writing to is whole after a SIGKILL", async (s) => {
  await s.sh("mkdir outside; ln state/a.txt outside/a.txt");
  const before = await listing(s, LINKED);
  await killHard(s, await startUntilHung(s, { operation: `: > state/a.txt; ${hang(s)}` }));
  assert.deepEqual(await listing(s, LINKED), before);
});

safetyTest("a file that setup or the operation links in, and the operation then writes to, is put back", async (s) => {
  s.write({ "outside/b": "mine\n" });
  const link = "ln outside/b state/b", write = "echo new > state/b";
  assertVerdict(await unharmed(s, () => explore(s, { setup: link, operation: write }), LINKED), "FAIL");
  assertVerdict(
    await unharmed(s, () => explore(s, { operation: `${link}; ${write}; ${UNSAFE_SAVE}` }), LINKED),
    "FAIL",
  );
});

safetyTest("an operation that writes to the state by its name outside gets the real directory", async (s) => {
  await s.sh("mkdir outside; ln state/a.txt outside/a.txt");
  const report = await unharmed(s, () => explore(s, { operation: "echo new > outside/a.txt" }), LINKED);
  assertVerdict(report, "FAIL");
  assert.equal(report.isolation, "in-place");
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
}, { ...NEEDS_SECOND, ...IN_PLACE, needs: ["prlimit"] });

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

/** Asserts that the state and `paths` are as they were, with nothing kept. Resolves to the report. */
async function putsBack(s, define, paths, options) {
  // A directory that holds what moved gets a new time.
  const files = async () => (await listing(s, paths)).filter((line) => !line.includes("mode=40"));
  const before = await files(), report = await unharmed(s, () => explore(s, define, options));
  assert.deepEqual(await files(), before);
  assert.ok(report.restored_outside_state?.length, report.message);
  assert.equal(exists(`${s.lasting}/kept`), false, String(report.warnings));
  return report;
}

/** No word in it tells that it moves anything. */
const MOVER = '#!/bin/sh\nexec $(echo vm | rev) "$@"\n';

for (const role of ["setup", "operation", "check", "recovery"]) {
  const moving = (source) => {
    const define = { setup: "true", operation: UNSAFE_SAVE, check: CHECK },
      step = `[ ! -e ${source} ] || ./take ${source} state/`;
    if (role === "recovery") return { ...define, recovery: { command: step, check: CHECK } };
    return { ...define, [role]: `${step}; ${define[role]}` };
  };
  for (const [what, source] of [["file", "inbox/letter"], ["directory", "inbox"]]) {
    safetyTest(`a ${what} that the ${role} renames in is put back`, async (s) => {
      s.write({ "inbox/letter": "only copy\n", take: MOVER });
      const report = await putsBack(s, moving(source), ["inbox/letter"]);
      assertVerdict(report, "FAIL");
      assert.equal(report.isolation, s.isInPlace ? "in-place" : "private-copy");
    }, { needs: ["rev"] });
  }

  safetyTest(
    `a directory that the ${role} moves in from another file system is put back`,
    (s) =>
      withSecondFileSystem(async (other) => {
        s.write({ [`${other}/inbox/letter`]: "only copy\n", take: MOVER });
        await s.sh(`ln -s letter ${other}/inbox/link`);
        assertVerdict(
          await putsBack(s, moving(`${other}/inbox`), [`${other}/inbox/letter`, `${other}/inbox/link`]),
          "FAIL",
        );
      }),
    { ...NEEDS_SECOND, needs: ["rev"] },
  );
}

for (const [what, operation] of Object.entries({ overwrites: UNSAFE_SAVE, deletes: "rm state/a.txt" })) {
  safetyTest(`a file that setup renames in is put back as it came, though the operation ${what} it`, async (s) => {
    s.write({ letter: "only copy\n" });
    await putsBack(s, { setup: "mv letter state/a.txt", operation }, ["letter"]);
  });
}

const SETUPS = {
  "renames over another file, and then fails": "mv inbox/letter state/a.txt; false",
  "renames with its directory into the state's own place": "rm -r state; mv inbox state",
  "packs into the state and removes": "gzip < inbox/letter > state/letter.gz; rm inbox/letter",
};

for (const [what, setup] of Object.entries(SETUPS)) {
  safetyTest(`a file that setup ${what} is put back`, async (s) => {
    s.write({ "inbox/letter": "only copy\n" });
    await putsBack(s, { setup, operation: SAFE_SAVE }, ["inbox/letter"]);
  });
}

safetyTest("an old file that setup brings in inside a new directory is not lost", async (s) => {
  s.write({ letter: "only copy\n" });
  await unharmed(s, () => explore(s, { setup: "mkdir box; mv letter box; mv box state", operation: SAFE_SAVE }));
  assert.equal(s.read("box/letter"), "only copy\n");
});

safetyTest("a file that setup moves into an empty state is put back", async (s) => {
  await s.sh("mv state/a.txt letter");
  assertVerdict(await putsBack(s, { setup: "mv letter state/a.txt", operation: UNSAFE_SAVE }, ["letter"]), "FAIL");
});

safetyTest("what setup makes and moves in, and what it merely removes, is not put back", async (s) => {
  s.write({ junk: "junk\n", note: "read\n" });
  const setup = "echo made > made; mv made state; mkdir box; echo x > box/x; mv box state; rm junk";
  const report = await unharmed(s, () => explore(s, { setup, operation: SAFE_SAVE }));
  assertVerdict(report, "PASS");
  assert.deepEqual(["made", "box", "junk", `${s.lasting}/kept`].filter((path) => exists(s.path(path))), []);
});

safetyTest("a moved-in file is put back and named when the run is interrupted", async (s) => {
  s.write({ letter: "only copy\n" });
  const child = await startUntilHung(s, { operation: `mv letter state/; ${hang(s)}` });
  child.kill("SIGINT");
  assert.match((await finished(child)).stderr, /Put back outside the state: .*letter/);
  assert.equal(s.read("letter"), "only copy\n");
});

safetyTest("what setup only copies or links in is not kept", async (s) => {
  s.write({ "seed/copied": "copy\n", "linked": "link\n" });
  const define = { setup: "cp -a seed state/; ln linked state/", operation: SAFE_SAVE, check: CHECK };
  const report = await unharmed(s, () => explore(s, define), ["state", "seed", "linked"]);
  assertVerdict(report, "PASS");
  assert.equal(exists(`${s.lasting}/kept`), false);
});
