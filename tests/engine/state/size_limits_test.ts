import assert from "node:assert/strict";
import { LIMITS } from "../../../engine/support/limits.ts";
import { runToEnd } from "../../../engine/support/time_slicer.ts";
import { readTree } from "../../../engine/state/disk/read_tree.ts";
import { Spool } from "../../../engine/state/disk/stores.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { CHECK, explore, SAFE_SAVE, safetyTest, unharmed } from "../../support/safety.ts";
import { assertVerdict, ROOT } from "../../support/scratch.ts";

/** The real limits take minutes to reach. */
async function withLimits(lower, use) {
  const real = { ...LIMITS };
  Object.assign(LIMITS, lower);
  try {
    return await use();
  } finally {
    Object.assign(LIMITS, real);
  }
}

/** Returns how many bytes were copied before the refusal. */
function copiedBeforeRefusal(s) {
  return withHelper(() => {
    const spool = Spool.temporary(s.root);
    assert.throws(() => runToEnd(readTree(s.state, spool)), { reason: "state_tree_too_large" });
    spool.close();
    return spool.size;
  });
}

safetyTest("a state of too many bytes is refused when a 256th of the limit has been copied", async (s) => {
  await s.sh("cd state; head -c 9M /dev/urandom | split -b 16K -a 4");
  assert.ok(await withLimits({ stateBytes: 8 * 2 ** 20 }, () => copiedBeforeRefusal(s)) <= 32 * 1024);
});

safetyTest("a state of too many entries is refused when a 16th of the limit has been copied", async (s) => {
  await s.sh("cd state; head -c 200 /dev/zero | split -b 1 -a 4");
  assert.ok(await withLimits({ entries: 160 }, () => copiedBeforeRefusal(s)) <= 16);
});

safetyTest("holes and second names do not count towards the limit on bytes", async (s) => {
  await s.sh("cd state; truncate -s 100G hollow; head -c 600K /dev/urandom > one; ln one two");
  assertVerdict(
    await withLimits({ stateBytes: 2 ** 20 }, () => s.explore({ operation: SAFE_SAVE, check: CHECK })),
    "PASS",
  );
  assert.equal(Deno.statSync(s.path("state/hollow")).size, 100 * 2 ** 30);
});

safetyTest("a state as deep as the limit is explored, and a deeper one is refused", async (s) => {
  await s.sh(`meddle nest state ${LIMITS.depth}`);
  const define = { operation: SAFE_SAVE, check: CHECK };
  assertVerdict(await unharmed(s, () => explore(s, { ...define, setup: "rm -r state/d" })), "PASS");
  await s.sh(`mkdir state/deeper; mv state/d state/deeper`);
  assertVerdict(await unharmed(s, () => explore(s, define)), "UNKNOWN", "state_tree_too_large");
});

for (const [limit, operation] of Object.entries({ calls: "echo x", journalBytes: "head -c 50 /dev/urandom" })) {
  safetyTest(`an operation that never stops writing is ended by the limit on ${limit}`, async (s) => {
    const run = () => s.explore({ operation: `while :; do ${operation} >> state/a.txt; done` });
    assertVerdict(await unharmed(s, () => withLimits({ [limit]: 100 }, run)), "UNKNOWN", "trace_too_large");
  });
}

Deno.test("docs/reference/limits.md states every limit", () => {
  const page = Deno.readTextFileSync(`${ROOT}/docs/reference/limits.md`);
  for (const [name, value] of Object.entries(LIMITS)) {
    const spelled = /bytes/i.test(name)
      ? value < 2 ** 30 ? `${value / 2 ** 20} MiB` : `${value / 2 ** 30} GiB`
      : value.toLocaleString("en-US");
    assert.ok(page.includes(`| ${spelled} `), name);
  }
});
