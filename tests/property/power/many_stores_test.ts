// The sample of a run with too many stores for each to be lost alone.
import assert from "node:assert/strict";
import { runToEnd } from "../../../engine/support/time_slicer.ts";
import { historyOf } from "../../../engine/faults/power/history.ts";
import { MODELS } from "../../../engine/faults/power/models.ts";
import { Ordering } from "../../../engine/faults/power/ordering.ts";
import { MOST_ROWS, sampleOf } from "../../../engine/faults/power/sample.ts";
import { journalOfProgram } from "./journals.ts";
import { ROOT } from "./programs.ts";

const FILE = 2, BLOCKS = 4, { block } = MODELS.ext4;

/** Each store goes to the next block, round and round. */
function sampleOfStores(count) {
  const sets = [{ directory: ROOT, name: "f", inode: FILE }];
  const start = [{ op: "open", kind: "file", inode: FILE, isNew: true, sets, length: BLOCKS * block, holeFrom: 0 }];
  const store = (_, index) => ({ op: "store", inode: FILE, at: index % BLOCKS * block, length: 1, byte: index % 251 });
  const history = runToEnd(historyOf(journalOfProgram({ start, steps: Array.from({ length: count }, store) }), block));
  const { states, ...rest } = sampleOf(runToEnd(Ordering.of(history.events, MODELS.ext4)), Infinity);
  return { ...rest, cutsOf: (wanted) => states.filter(({ kind }) => kind === wanted).map(({ cut }) => cut) };
}

Deno.test("up to the limit, a state with losses ends at every store", () => {
  const { isThinned, cutsOf } = sampleOfStores(MOST_ROWS);
  assert(!isThinned);
  assert.equal(cutsOf("unpinned").length, MOST_ROWS);
});

Deno.test("200,000 stores keep every kill's state, and losses at the end and in each step of their loop", () => {
  const { isWhole, isThinned, cutsOf } = sampleOfStores(200_000), cuts = cutsOf("unpinned");
  assert(isWhole && isThinned);
  assert.equal(cutsOf("nothing").length, 200_001);
  assert.equal(cuts.at(-1), 200_000);
  for (let step = 0; step < BLOCKS; step++) {
    const share = cuts.filter((cut) => cut % BLOCKS === step).length / MOST_ROWS * BLOCKS;
    assert(share > 0.9 && share < 1.1, `step ${step} has ${share} of its share`);
  }
});
