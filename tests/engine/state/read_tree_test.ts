import assert from "node:assert/strict";
import { readTree } from "../../../engine/state/disk/read_tree.ts";
import { Spool } from "../../../engine/state/disk/stores.ts";
import { runToEnd } from "../../../engine/support/time_slicer.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

/** More small files than one batch holds, by number and by bytes, among every kind that a batch leaves out. */
const MIXED = `cd state; seq 100000 | split -b 1000 -a 3; head -c 2000000 /dev/urandom | split -b 60000 - wide
  : > empty; seq 30000 > large; truncate -s 40000 sparse; echo shared > one; ln one two; ln -s one link; mkfifo pipe
  echo closed > closed; chmod 200 closed; mkdir inner; echo inner > inner/file
  echo early > early; touch -d '1950-01-01 00:00:00.25 UTC' early; echo late > late; touch -d '2400-01-01 UTC' late
  python3 -c 'import os; os.setxattr("xaab", "user.note", b"kept")' || true`;

scratchTest("small files that are read together give the same tree as one by one", async (s) => {
  await s.sh(MIXED);
  await withHelper(() => {
    const spool = Spool.temporary(s.path("."));
    const picture = (options) =>
      Array.from(runToEnd(readTree(s.state, spool, options)).tree.walk(), ([path, inode]) => {
        const { kind, attributes, target, slots, content } = inode;
        return [path, kind, { ...attributes, atime: 0 }, target, slots.length, content.head(Infinity)];
      });
    const together = picture({});
    assert.deepEqual(together, picture({ like: runToEnd(readTree(s.state, spool)).tree }));
    const found = new Map(together.map(([path, , { mtime }, , , bytes]) => [path, { mtime, bytes }]));
    for (const name of ["xaaa", "xaab", "xawq", "wideaa", "widebg", "empty", "sparse"]) {
      assert.deepEqual(found.get(name).bytes, Deno.readFileSync(`${s.state}/${name}`), name);
    }
    for (const name of ["early", "late"]) {
      assert.equal(found.get(name).mtime / 1_000_000n, BigInt(Deno.statSync(`${s.state}/${name}`).mtime.getTime()));
    }
    spool.close();
  });
});

scratchTest("a private copy of many small files has their bytes, modes and times", async (s) => {
  await s.sh(`${MIXED}; rm pipe closed`);
  const listing = "cd state; stat -c '%n %a %h %y' x* wide* early late; cat x* wide* early late | cksum";
  const operation = ["sh", "-c", `(${listing}) > seen; echo more >> state/large`];
  assertVerdict(await s.explore({ operation }, { privateCopy: true }), "PASS");
  assert.equal(s.read("seen"), await s.sh(listing));
});
