// A file's extents against a plain array of bytes, with enough small writes to fill many chunks.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Content, endOf } from "../../engine/journal/tree/content.ts";
import { RUNS, SEED } from "./long_mode.ts";

const SIZE = 6000;
const place = fc.noBias(fc.nat(SIZE - 1));
const edits = fc.array(
  fc.record({
    action: fc.constantFrom("scatter", "scatter", "write", "punch", "resize"),
    at: place,
    length: fc.oneof(fc.integer({ min: 1, max: 3 }), place.map((length) => length + 1)),
    stride: fc.constantFrom(1, 2, 7, 1009),
  }),
  { maxLength: 12, size: "max" },
);

Deno.test("a scattered file reads as the bytes that were written, and its clone stays as it was", () => {
  const property = fc.property(edits, (edits) => {
    const content = new Content(SIZE), bytes = new Uint8Array(SIZE);
    const write = (at, length, byte) => {
      content.write({ ...Content.of(new Uint8Array(length).fill(byte)).extents[0], at });
      bytes.fill(byte, at, at + length);
    };
    for (const { action, at, length, stride } of edits) {
      const clone = content.clone(), before = bytes.slice(), to = Math.min(SIZE, at + length);
      if (action === "scatter") { for (let i = 0; i < 900; i++) write((at + i * stride) % SIZE, 1, 1 + i % 255); }
      else if (action === "write") write(at, to - at, 1 + at % 255);
      else if (action === "punch") content.punch(at, to), bytes.fill(0, at, to);
      else content.resize(at), content.resize(SIZE), bytes.fill(0, at);
      const { extents } = content, held = content.extentsIn(at, to).reduce((sum, { length }) => sum + length, 0);
      assert.deepEqual(content.head(SIZE), bytes);
      assert.deepEqual(clone.head(SIZE), before);
      assert.equal(held, bytes.subarray(at, to).filter(Boolean).length);
      assert.equal(content.extentFrom(at), extents.find((extent) => endOf(extent) > at));
      assert(extents.every(({ at }, index) => !index || endOf(extents[index - 1]) <= at), "extents overlap");
    }
  });
  fc.assert(property, { numRuns: RUNS || 100, seed: SEED, includeErrorInReport: true });
});
