// Runs every row of behaviours.ts under each way of observing.
import assert from "node:assert/strict";
import { ROOT, Scratch, scratchTest } from "../../support/scratch.ts";
import { BEHAVIOURS } from "./behaviours.ts";
import { buildToy, explorerWithoutRoot, exploreToy, MODES } from "./toy.ts";

async function canRun({ program, flags }) {
  const s = new Scratch();
  try {
    return (await s.run([await buildToy(s, program, flags), "probe"])).code === 0;
  } finally {
    await s.remove();
  }
}

for (const row of BEHAVIOURS) {
  const { program, args = [], flags = [], setup, strategy, confirm, inPlace } = row;
  const name = ["record", program, ...args, ...flags, ...setup ? [`after ${setup}`] : []].join(" ");
  scratchTest(name, async (s) => {
    const path = await buildToy(s, program, flags);
    const explore = row.withoutRoot ? await explorerWithoutRoot(s) : undefined;
    for (const observe of MODES) {
      const found = await exploreToy(s, [path, ...args], { observe, setup, strategy, confirm, inPlace }, explore);
      assertBehaviour(found, observe === "wrappers" && row.wrappers || row, observe, confirm !== 0);
    }
  }, { ignore: row.ignore || (row.isProbed && !await canRun(row)) });
}

Deno.test("record has a row for every toy program", () => {
  const others = ["deny_ptrace.c", "program.h", "stores", "sync_flushes.c", "sync_spellings.c", "unsynced_arrivals.c"];
  const listed = new Set([...BEHAVIOURS.map(({ program }) => `${program}.c`), ...others]);
  assert.deepEqual([...Deno.readDirSync(`${ROOT}/tests/programs`)].filter(({ name }) => !listed.has(name)), []);
});

function assertBehaviour({ report, calls }, expected, observe, isConfirmed) {
  const classes = calls?.map(({ op }) => op), verdict = verdictOf(report);
  const context = `Under ${observe}: ${verdict}; ${classes?.join(" ").slice(0, 300)}; ${report.message}`;
  assert.equal(report.observe, observe);
  assert.ok(matches(verdict, expected.verdict), context);
  if (expected.calls instanceof RegExp) assert.match(classes.join(" "), expected.calls, context);
  else if (expected.inAnyOrder) assert.deepEqual(classes.sort(), expand(expected.calls).sort(), context);
  else assert.deepEqual(classes, expected.calls && expand(expected.calls), context);
  if (expected.says) assert.match(JSON.stringify(report), expected.says);
  if (expected.omits) assert.doesNotMatch(JSON.stringify(report), expected.omits);
  if (report.earliest && isConfirmed) assert.equal(report.earliest.reproduced.kills, 1, `No kill shows it. ${context}`);
}

function verdictOf({ verdict, earliest, unknown_reason, setup_error_reason }) {
  if (earliest) return `FAIL ${earliest.subject} ${earliest.violation} at ${earliest.crash_point}`;
  return [verdict, unknown_reason ?? setup_error_reason ?? []].flat().join(" ");
}

const matches = (text, expected) => expected instanceof RegExp ? expected.test(text) : text === expected;

function expand(calls) {
  return calls.split(" ").flatMap((word) => {
    const [op, times = 1] = word.split("*");
    return Array(+times).fill(op);
  });
}
