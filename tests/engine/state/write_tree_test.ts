import assert from "node:assert/strict";
import * as fc from "fast-check";
import { TimeSlicer } from "../../../engine/support/time_slicer.ts";
import { HeldState } from "../../../engine/state/held_state.ts";
import { WorldWriter } from "../../../engine/state/world_writer.ts";
import { Spool } from "../../../engine/state/disk/stores.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { nativeParts } from "../../../ffi/native_parts.ts";
import { script } from "../../support/random_scripts.ts";
import { IN_PLACE, listing, safetyTest } from "../../support/safety.ts";

safetyTest("whatever commands do, the writer shows the same world again and the state comes back", async (s) => {
  const run = (text) => s.run(["sh", "-c", text]);
  const { keeper: keeperPath } = await nativeParts();
  const property = fc.asyncProperty(
    script,
    script,
    fc.array(script, { minLength: 3, maxLength: 3 }),
    async (found, made, checks) => {
      await run(
        `chmod -R u+rwx state; rm -rf state; mkdir -p state/d; echo a > state/a; ln state/a state/d/a\n${found}`,
      );
      const before = await listing(s), spool = Spool.temporary(s.root);
      await HeldState.during(
        s.state,
        {
          lasting: s.work,
          work: s.root,
          keeperPath,
          isolation: "in-place",
          spool,
          slicer: new TimeSlicer(),
          warn() {},
        },
        async (state) => {
          const shots = [{ tree: (await state.readStart()).tree, listed: before }];
          await run(made);
          shots.push({ tree: (await state.read(shots[0].tree)).tree, listed: await listing(s) });
          const changed = shots.flatMap(({ tree }) => Array.from(tree.walk(), ([path]) => path));
          const writer = new WorldWriter(state, true);
          try {
            for (const [turn, check] of [...checks, ":"].entries()) {
              // Each world twice: first with every path named as changed, then with only inotify to go by.
              const { tree, listed } = shots[turn >> 1];
              writer.show(tree, turn % 2 ? [] : changed);
              assert.deepEqual(await listing(s), listed);
              await run(check);
            }
          } finally {
            writer.close();
          }
        },
      ).finally(() => spool.close());
      assert.deepEqual(await listing(s), before);
    },
  );
  const numRuns = Number(Deno.env.get("SIDEEYE_TEST_RUNS") ?? 25);
  await withHelper(() => fc.assert(property, { seed: 1, numRuns, endOnFailure: true }));
}, IN_PLACE);
