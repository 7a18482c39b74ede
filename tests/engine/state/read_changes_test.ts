import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readChanges } from "../../../engine/state/disk/read_changes.ts";
import { readTree } from "../../../engine/state/disk/read_tree.ts";
import { Spool } from "../../../engine/state/disk/stores.ts";
import { runToEnd } from "../../../engine/support/time_slicer.ts";
import { BY_PATH, stat } from "../../../ffi/files.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { script } from "../../support/random_scripts.ts";
import { PRIVATE_COPY, safetyTest } from "../../support/safety.ts";

const FRESH = `chmod -R u+rwx state; rm -rf state; mkdir -p state/d/e state/still/deep
  for name in a d/b d/e/a still/deep/file; do echo $name > state/$name; done; ln state/a state/d/a
  ln state/d/e/a state/still/twin`;

/** Everything but access times, which reading moves. */
function picture({ tree, known }) {
  const paths = Array.from(tree.walk(), ([path, { id, kind, attributes, target, slots, content }]) => {
    return [path, [kind, { ...attributes, atime: 0 }, target, slots.length, tree.pathsOf(id), content.head(Infinity)]];
  });
  return [new Map(paths), new Map(Array.from(known, ([identity, id]) => [identity, tree.pathsOf(id)]))];
}

safetyTest("reading only what has a new change time gives the same tree as reading everything", async (s) => {
  const run = (text) => s.run(["sh", "-c", text]), root = s.state;
  const changeTime = async () => (await run("touch clock"), stat(BY_PATH, s.path("clock")).ctime);
  const holds = async (found, made) => {
    await run(`${FRESH}\n${found}`);
    const spool = Spool.temporary(s.root), start = runToEnd(readTree(root, spool)), asFound = picture(start);
    const earlier = await changeTime();
    let since = earlier;
    while (since === earlier) since = await changeTime();
    await run(made);
    const changes = runToEnd(readChanges(root, spool, start.tree, { start, since }));
    assert.deepEqual(picture(changes), picture(runToEnd(readTree(root, spool))));
    assert.deepEqual(picture(start), asFound);
    spool.close();
    return [start.tree, changes.tree];
  };
  await withHelper(async () => {
    const [before, after] = await holds(":", "echo more >> state/a");
    assert.equal(after.lookup("still/deep/file"), before.lookup("still/deep/file"), "an old file is not read again");
    const examples = [
      "mv state/d state/moved",
      "mv state/d state/x; mv state/still state/d; mv state/x state/still",
      "rm -r state/d/e; mkdir state/d/e",
      "mv state old; mkdir state; mv old/d state; rm -r old",
      "rm -r state",
    ].map((made) => [":", made]);
    const numRuns = Number(Deno.env.get("SIDEEYE_TEST_RUNS") ?? 40);
    const property = fc.asyncProperty(script, script, async (found, made) => void await holds(found, made));
    await fc.assert(property, { seed: 1, numRuns, examples, endOnFailure: true });
  });
}, PRIVATE_COPY);
