// A generated log is changed in one way, and its report must change as the rules demand.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { PLATFORMS } from "../../engine/session/model/entry.ts";
import { inspectLog } from "../../engine/session/inspect.ts";
import { call, edit, jsonl, render, result, say, shell, turn, withLog } from "../engine/session/logs.ts";
import { RUNS, SEED } from "./long_mode.ts";

const state = fc.constantFrom("success", "success", "failure", "cancelled");
const step = fc.oneof(
  fc.constantFrom(() => turn(), () => say()),
  fc.tuple(fc.constantFrom("ls", "make", "pytest", "npm test | tail"), state).map((args) => (id) => shell(id, ...args)),
  fc.tuple(fc.constantFrom("/p/a", "/p/b"), state).map((args) => (id) => edit(id, ...args)),
);
const stretch = (prefix) => fc.array(step, { maxLength: 8 }).map((steps) => steps.map((make, at) => make(prefix + at)));
const settings = fc.record({ platform: fc.constantFrom(...PLATFORMS), before: stretch("b"), after: stretch("a") });

const inspect = (text) => withLog(text, inspectLog);

function property(name, claim) {
  Deno.test(name, () =>
    fc.assert(
      fc.asyncProperty(settings, ({ platform, before, after }) => {
        const textOf = (...middle) => render(platform, [turn(), before, middle, after]);
        const ending = (...last) => inspect(render(platform, [turn(), before, after, last]));
        return claim({ textOf, around: (...middle) => inspect(textOf(...middle)), ending });
      }),
      { numRuns: RUNS || 60, seed: SEED },
    ));
}

/** What no generated step shares a signature with. */
const ARGS = { command: "deploy", options: { to: "here", order: [1, 2] } };
const attempt = (id, state, args = ARGS) => [call(id, "bash", args), result(id, state)];

function change(from, to, ...keys) {
  return keys.map((key) =>
    (to.summary[key] ?? to.summary.callStates[key]) - (from.summary[key] ?? from.summary.callStates[key])
  );
}

property("moving the check before the edit leaves the edit unchecked", async ({ ending }) => {
  const [check, last] = [shell("c", "pytest", "success"), edit("e", "/p/c", "success")];
  const [checked, moved] = [await ending(last, check), await ending(check, last)].map(({ chronology }) =>
    chronology.modifications.at(-1)
  );
  assert.deepEqual([checked.isUnchecked, checked.changedAfterLastPassedCheck, checked.latestLater.state], [
    false,
    false,
    "success",
  ]);
  assert.deepEqual([moved.isUnchecked, moved.changedAfterLastPassedCheck, moved.latestLater], [true, true, null]);
  assert.equal(moved.lastPriorSuccess.call.line, moved.call.line - 2);
});

property("dropping the result of a retry leaves the failure pending, and a gap", async ({ around }) => {
  const failure = attempt("x", "failure"), [retry, success] = attempt("y", "success");
  const whole = await around(failure, retry, success), dropped = await around(failure, retry);
  assert.deepEqual(change(whole, dropped, "recoveredRecords", "pendingRecords", "no-result", "failureRecords"), [
    -1,
    1,
    1,
    0,
  ]);
  const { line } = dropped.gaps.find(({ state }) => state === "no-result").call;
  assert.equal(dropped.events.find(({ members }) => members[0].call.line === line - 2).reason, "unconfirmed-retry");
});

property("reusing an id makes both calls unknown, and recovers nothing", async ({ around }) => {
  const apart = await around(attempt("x", "failure"), attempt("y", "success"));
  const reused = await around(attempt("x", "failure"), attempt("x", "success"));
  assert.deepEqual(change(apart, reused, "ambiguousCalls", "unassignedResults", "unknown", "recoveredRecords"), [
    2,
    2,
    2,
    -1,
  ]);
});

property("beginning the retry before the failure's result recovers nothing", async ({ around }) => {
  const [first, failure] = attempt("x", "failure"), [second, success] = attempt("y", "success");
  const [later, overlapping] = [
    await around(first, failure, second, success),
    await around(first, second, failure, success),
  ];
  assert.deepEqual(change(later, overlapping, "recoveredRecords", "pendingEvents", "success"), [-1, 1, 0]);
});

function reversed(value) {
  if (typeof value !== "object" || !value) return value;
  if (Array.isArray(value)) return value.map(reversed);
  return Object.fromEntries(Object.entries(value).reverse().map(([key, inner]) => [key, reversed(inner)]));
}

property(
  "reordering keys changes only the file's hash, and reordering an array is another call",
  async ({ textOf, around }) => {
    const failure = attempt("x", "failure"), plain = await around(failure, attempt("y", "success"));
    const records = textOf(failure, attempt("y", "success", reversed(ARGS))).trim().split("\n").map((line) =>
      JSON.parse(line)
    );
    const reordered = await inspect(jsonl(records.map((record, at) => at % 2 ? reversed(record) : record)));
    assert.notEqual(reordered.source.sha256, plain.source.sha256);
    assert.equal(JSON.stringify({ ...reordered, source: plain.source }), JSON.stringify(plain));
    const other = await around(failure, attempt("y", "success", { ...ARGS, options: { to: "here", order: [2, 1] } }));
    assert.deepEqual(change(plain, other, "recoveredRecords"), [-1]);
    assert.equal(plain.summary.failureRecords, plain.summary.pendingRecords + plain.summary.recoveredRecords);
  },
);
