import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ChurnMap } from "../../../../engine/journal/tree/churn_map.ts";

Deno.test("ChurnMap answers as a Map does after any sets and deletes", () => {
  const steps = fc.array(fc.tuple(fc.nat(40), fc.option(fc.nat(), { freq: 2 })), { minLength: 200, maxLength: 400 });
  fc.assert(
    fc.property(steps, (steps) => {
      const plain = new Map(), churned = new ChurnMap(), sorted = (items) => [...items].map(String).sort();
      for (const [key, value] of steps) {
        if (value === null) assert.equal(churned.delete(key), plain.delete(key));
        else for (const map of [plain, churned]) map.set(key, value);
        assert.deepEqual([churned.size, churned.has(key), churned.get(key)], [
          plain.size,
          plain.has(key),
          plain.get(key),
        ]);
      }
      for (const view of ["entries", "keys", "values"]) {
        assert.deepEqual(sorted(churned[view]()), sorted(plain[view]()));
      }
      assert.deepEqual(sorted(new ChurnMap(churned)), sorted(plain));
    }),
    { seed: 1 },
  );
});
