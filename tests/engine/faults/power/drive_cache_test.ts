// macOS's syncs cannot be made on Linux, so these give the model the journal that they would leave.
import assert from "node:assert/strict";
import { historyOf } from "../../../../engine/faults/power/history.ts";
import { MODELS } from "../../../../engine/faults/power/models.ts";
import { NEVER, Ordering } from "../../../../engine/faults/power/ordering.ts";
import { runToEnd } from "../../../../engine/support/time_slicer.ts";
import { journalOfProgram } from "../../../property/power/journals.ts";
import { ROOT } from "../../../property/power/programs.ts";

const A = ROOT + 1, B = ROOT + 2;
const start = [A, B].map((inode) => ({
  op: "open",
  inode,
  isNew: true,
  kind: "file",
  length: 3,
  holeFrom: 3,
  byte: 1,
  sets: [{ directory: ROOT, name: `f${inode}`, inode }],
}));
const write = (inode, more) => ({ op: "write", inode, at: 0, length: 3, byte: 2, ...more });
const sync = (inode, by, more) => ({ op: "fsync", inode, by, ...more });

/** For each write, whether it is sure to last at the end. */
function lasting(steps, isMacos = true) {
  const journal = journalOfProgram({ start, steps });
  journal.calls.forEach((call, index) => {
    const { by = call.function, device = "1" } = journal.stepOfCall[index + 1];
    Object.assign(call, { function: by, device });
  });
  const { events } = runToEnd(historyOf(journal, MODELS.posix.block, false, isMacos));
  return Array.from(runToEnd(Ordering.of(events, MODELS.posix)).pinnedAt, (cut) => cut !== NEVER);
}

Deno.test("on macOS only F_FULLFSYNC makes a write last", () => {
  assert.deepEqual(lasting([write(A), sync(A, "F_FULLFSYNC")]), [true]);
  for (
    const steps of [
      ...["fsync", "fdatasync", "F_BARRIERFSYNC"].map((by) => [write(A), sync(A, by)]),
      [write(A), { op: "sync" }],
      [write(A, { sync: "fsync" })],
    ]
  ) assert.deepEqual([lasting(steps), lasting(steps, false)], [[false], [true]]);
});

Deno.test("F_FULLFSYNC also covers what was synced to its device before, and nothing else", () => {
  assert.deepEqual(lasting([write(A), sync(A, "fsync"), write(A), sync(B, "F_FULLFSYNC")]), [true, false]);
  assert.deepEqual(lasting([write(A), sync(A, "fsync"), sync(A, "F_FULLFSYNC")]), [true]);
  assert.deepEqual(lasting([write(A), sync(A, "fsync"), sync(B, "F_FULLFSYNC", { device: "2" })]), [false]);
});
