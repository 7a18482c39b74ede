import assert from "node:assert/strict";
import { replay } from "../../../mod.ts";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";

const save = (name, text = "new") => `echo ${text} > t; mv t ${name}`;
const OTHER = save("g", "2");

/** Returns what replays the case of `broken` against another script. */
async function caseOf(s, broken, define = {}, { isOld, ...options } = {}) {
  s.write({ "state/f": "old\n", "state/h": "old\n", "state/g": "1\n", "op.sh": `cd state; ${broken}` });
  const found = await s.explore({ operation: ["sh", "op.sh"], ...define }, options);
  assertVerdict(found, "FAIL");
  if (isOld) s.write({ [found.case]: JSON.stringify({ ...JSON.parse(s.read(found.case)), changed_paths: undefined }) });
  return (script, orExplore = true) => {
    s.write({ "op.sh": `cd state; ${script}` });
    return replay(found.case, { work: s.work, orExplore });
  };
}

function assertAbandons(report, subject) {
  assertVerdict(report, "UNKNOWN", "case_no_longer_applies");
  assert.ok(report.message.includes(`no longer changes ${subject}`), report.message);
}

for (const isOld of [false, true]) {
  const kind = isOld ? "a case without changed_paths" : "a case";

  scratchTest(`${kind} does not pass a fix that stops saving its subject`, async (s) => {
    const after = await caseOf(s, `echo new > f; ${OTHER}`, {}, { isOld });
    for (const script of [OTHER, "true", `touch f; ${OTHER}`, `rm f; ${OTHER}`]) {
      assertAbandons(await after(script), '"f"');
    }
    assertAbandons(await after(OTHER, false), '"f"');
    if (!isOld) assertAbandons(await after(`${save("f", "old")}; ${OTHER}`), '"f"');
    assertVerdict(await after(save("f")), "PASS");
    const elsewhere = await after("echo 2 > g");
    assertVerdict(elsewhere, "FAIL");
    assert.match(elsewhere.warnings.join("\n"), /no longer changes "f"/);
  });

  scratchTest(`${kind} of a check's failure is about the file that was being replaced`, async (s) => {
    const check = 'grep -qx -e old -e new state/f; [ "$(cat state/f state/h | xargs)" != "new old" ]';
    const after = await caseOf(s, `${save("f")}; ${save("h")}; ${OTHER}`, { check }, { isOld });
    assertAbandons(await after(OTHER), '"f"');
    assertVerdict(await after(`${save("h")}; ${save("f")}`), "PASS");
  });

  scratchTest(`${kind} of a stale lock passes without the lock, but not without the work`, async (s) => {
    const after = await caseOf(s, `mkdir lock || exit 1; ${save("f")}; rmdir lock`, { invariant: ["rerun"] }, {
      isOld,
    });
    assertVerdict(await after(save("f")), "PASS");
    assertAbandons(await after(OTHER), '"f"');
  });
}

scratchTest("a subject with a random name is matched by a like name", async (s) => {
  const after = await caseOf(s, `echo new > note-$$.txt; ${OTHER}`, { invariant: ["created"] });
  assertVerdict(await after(save("note-$$.txt")), "PASS");
  assertAbandons(await after(`${save("log-$$.txt")}; ${OTHER}`), '"note-');
});

scratchTest("a subject that setup names at random is matched by a like name", async (s) => {
  const after = await caseOf(s, "echo new > $(ls id-*)", { setup: "echo old > state/id-$$" });
  assertVerdict(await after(save("$(ls id-*)")), "PASS");
  assertAbandons(await after(OTHER), '"id-');
});

scratchTest("a subject that was rewritten with the same bytes need only be written", async (s) => {
  const after = await caseOf(s, "echo old > f");
  assertVerdict(await after(save("f", "old")), "PASS");
  assertAbandons(await after(OTHER), '"f"');
});

scratchTest("a directory is changed through what it holds", async (s) => {
  s.write({ "state/d/a": "old\n" });
  const after = await caseOf(s, "cp -r d e; echo new > e/a; mv d c; mv e d; rm -r c");
  assertVerdict(await after(save("d/a")), "PASS");
  assertAbandons(await after(OTHER), '"d"');
});

scratchTest("a power cut's case does not pass where its own point is still there", async (s) => {
  const after = await caseOf(s, save("f"), {}, { powerLoss: "posix" });
  assertAbandons(await after("echo old > t; sync t; mv t f"), '"f"');
});

scratchTest("the stored sample of version 3 does not pass an operation that saves nothing", async (s) => {
  await s.sh(`cp -R '${ROOT}/tests/fixtures/case-v3/.' .`);
  const saved = JSON.parse(s.read("case.json"));
  s.write({ "case.json": JSON.stringify({ ...saved, define: { ...saved.define, operation: ["true"] } }) });
  assertAbandons(await s.report(["replay", "case.json", "--or-explore"]), '".notes"');
});
