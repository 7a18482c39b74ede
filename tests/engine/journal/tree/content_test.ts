import assert from "node:assert/strict";
import * as fc from "fast-check";
import { differingRanges, firstDifference, sameBytes, startsWith } from "../../../../engine/journal/tree/compare.ts";
import { Content } from "../../../../engine/journal/tree/content.ts";

const SOURCE = Uint8Array.from({ length: 128 }, (_, index) => index % 3);
const { store } = Content.of(SOURCE).extents[0];
const edits = fc.array(fc.record({
  kind: fc.constantFrom("write", "write", "punch", "resize"),
  at: fc.nat(24),
  length: fc.integer({ min: 1, max: 12 }),
  shift: fc.nat(3),
}));

/** Makes the same edits to a Content and to a plain array. */
function edited([content, bytes], edits) {
  [content, bytes] = [content.clone(), [...bytes]];
  for (const { kind, at, length, shift } of edits) {
    const size = kind === "resize" ? at : kind === "write" ? Math.max(bytes.length, at + length) : bytes.length;
    bytes = Array.from({ length: size }, (_, index) => {
      if (index < at || index >= at + length) return bytes[index] ?? 0;
      return kind === "write" ? SOURCE[index + shift] : 0;
    });
    if (kind === "write") content.write({ at, length, store, from: at + shift });
    else if (kind === "punch") content.punch(at, at + length);
    else content.resize(at);
  }
  return [content, bytes];
}

Deno.test("contents read and compare as plain arrays do, and a clone leaves its original alone", () => {
  const property = fc.property(edits, edits, (first, second) => {
    const [a, ofA] = edited([new Content(), []], first), [b, ofB] = edited([a, ofA], second);
    assert.deepEqual([[...a.head(Infinity)], [...b.head(Infinity)]], [ofA, ofB]);
    const differing = Array.from({ length: 40 }, (_, at) => at).filter((at) => (ofA[at] ?? 0) !== (ofB[at] ?? 0));
    assert.equal(firstDifference(a, b, 0, 40), differing[0]);
    assert.equal(sameBytes(a, b), ofA.join() === ofB.join());
    assert.equal(startsWith(b, a), ofB.slice(0, ofA.length).join() === ofA.join());
    const ranges = [...differingRanges(a, b, 0, 40)];
    assert.ok(differing.every((at) => ranges.some(([from, to]) => from <= at && at < to)));
    assert.ok(ranges.every(([from, to]) => differing.includes(from) && differing.includes(to - 1)));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

Deno.test("firstDifference finds one byte on either side of each edge between its reads", () => {
  const zeros = Content.of(new Uint8Array(700_001));
  for (const at of [0, 4095, 4096, 20_479, 20_480, 348_159, 348_160, 700_000]) {
    const bytes = new Uint8Array(zeros.size);
    bytes[at] = 1;
    assert.equal(firstDifference(zeros, Content.of(bytes), 0, zeros.size), at);
  }
});

Deno.test("contents beyond 4 GiB compare without reading their holes", () => {
  const hole = new Content(2 ** 45), other = hole.clone();
  other.write({ at: 2 ** 44, length: 2, store, from: 0 });
  assert.equal(firstDifference(hole, other, 0, hole.size), 2 ** 44 + 1);
});
