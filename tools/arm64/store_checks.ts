// The programs that store through a mapping, as checks.
import assert from "node:assert/strict";
import { STORES } from "../../tests/engine/record/store_counts.ts";
import type { Check } from "./check.ts";

export const STORE_CHECKS = Object.entries(STORES).map(([name, stores]): Check => ({
  name: `stores ${name}`,
  // Atomic instructions, and no loop that a trap would start over.
  program: { source: `tests/programs/stores/${name}.c`, flags: ["-mcpu=generic+lse"] },
  action: `mkdir state; head -c 16384 /dev/zero > state/db
    sideeye explore --json - --state state --confirm 0 --timeout 120 --operation ./${name}`,
  verify({ report }) {
    assert.deepEqual([report.verdict, report.stores], [stores > 1 ? "FAIL" : "PASS", stores], report.message);
  },
}));
