import assert from "node:assert/strict";
import { lockLineage } from "../../engine/state/backup/lineage_lock.ts";
import { withHelper } from "../../ffi/helper.ts";
import { scratchTest } from "../support/scratch.ts";

scratchTest("lockLineage keeps out the same, inner and outer states, but not a sibling", (s) =>
  withHelper(async () => {
    const lock = (name) => lockLineage(s.path(name), s.path("locks"));
    const unlock = await lock("a/b");
    for (const name of ["a/b", "a/b/c", "a"]) await assert.rejects(lock(name), { name: "Refusal" }, name);
    (await lock("a/c"))();
    unlock();
    (await lock("a"))();
  }));
