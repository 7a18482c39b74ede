// Cost follows change. These count the bytes read and the inodes looked at, in journals that are made up.
import assert from "node:assert/strict";
import { WorldCursor } from "../../../engine/journal/cursor.ts";
import { Fingerprint } from "../../../engine/journal/fingerprint.ts";
import { baselinePoint, journalOf, worldAt } from "../../../engine/journal/journal.ts";
import { Content } from "../../../engine/journal/tree/content.ts";
import { newInodeId, ROOT_SLOT, Tree } from "../../../engine/journal/tree/tree.ts";
import { judgeJournal } from "../../../engine/judge/rules/built_in.ts";
import { findTornWrites } from "../../../engine/judge/rules/torn_writes.ts";
import { changesOf } from "../../../engine/judge/rules/changes.ts";
import { Policy } from "../../../engine/judge/rules/policy.ts";
import { runToEnd } from "../../../engine/support/time_slicer.ts";

const FILES = 5000, WORLDS = 1000, SIZE = 8 * 2 ** 20, WRITE = SIZE / 1024;

/** Judges and fingerprints every world of a run on one large file among many. */
async function costOf(effectsOfCall) {
  const cost = { bytes: 0, lookups: 0 }, attributes = { mode: 0o644, uid: 0, gid: 0, atime: 0n, mtime: 0n };
  const extent = (at, length, byte) => {
    const read = (_, into) => cost.bytes += into.fill(byte).length;
    return { at, length, from: 0, store: { read } };
  };
  const start = new class extends Tree {
    find(id) {
      cost.lookups++;
      return super.find(id);
    }
  }();
  const add = (slot, kind, content) => {
    const inode = newInodeId();
    start.apply({ type: "create", inode, kind, attributes, content });
    start.apply({ type: "name", slot, inode });
    return inode;
  };
  const directory = add(ROOT_SLOT, "directory");
  for (let n = 0; n < FILES; n++) add({ directory, name: `bystander${n}` }, "file");
  const inode = add({ directory, name: "large" }, "file", new Content(SIZE, [extent(0, SIZE, 1)]));
  const means = {
    write: (at, byte) => ({ type: "write", inode, extent: extent(at, WRITE, byte) }),
    resize: (size) => ({ type: "resize", inode, size }),
    link: (name) => ({ type: "name", slot: { directory, name }, inode }),
  };
  const calls = Array.from(
    { length: WORLDS },
    (_, n) => ({ kind: "call", op: "write", path: "/state/large", effects: [effectsOfCall(n, means)] }),
  );
  const journal = journalOf({ root: "/state", start }, calls);
  journal.final = worldAt(journal, baselinePoint(journal));

  cost.lookups = 0;
  const policy = new Policy(journal, runToEnd(changesOf(journal))), { rulebook } = policy;
  runToEnd(judgeJournal(journal, policy));
  runToEnd(findTornWrites(journal, rulebook, new Set()));
  const cursor = new WorldCursor(journal), fingerprint = await Fingerprint.from(start);
  for (let change; (change = cursor.advance());) fingerprint.update(cursor.world, change);
  return cost;
}

for (
  const [name, effectsOfCall] of [
    ["appends", (n, { write }) => write(SIZE + n * WRITE, 2)],
    ["overwrites from the start", (n, { write }) => write(n * WRITE, 2)],
    ["overwrites from the end", (n, { write }) => write(SIZE - (n + 1) * WRITE, 2)],
    ["scatters the bytes that are there already", (n, { write }) => write(n * 389 % 1024 * WRITE, 1)],
    ["spoils and mends the last page", (n, { write }) => write(SIZE - WRITE, 2 - n % 2)],
    ["opens and closes a vast hole", (n, { resize }) => resize(n % 2 ? SIZE : 2 ** 42)],
    ["adds hard links", (n, { link }) => link(`link${n}`)],
  ]
) {
  Deno.test(`a run that ${name} costs nothing per world per byte or per file`, async () => {
    const { bytes, lookups } = await costOf(effectsOfCall);
    assert.ok(bytes < 16 * (SIZE + WORLDS * WRITE), `${bytes} bytes read`);
    assert.ok(lookups < 100 * WORLDS, `${lookups} inodes looked at`);
  });
}
