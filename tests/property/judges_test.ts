// Made-up journals over tiny files, where worlds often return to the old or the new bytes. Real programs seldom do, and
// that is where a judge that only looks at changes can go wrong.
import * as fc from "fast-check";
import { baselinePoint, journalOf, worldAt } from "../../engine/journal/journal.ts";
import { Content } from "../../engine/journal/tree/content.ts";
import { newInodeId, ROOT_SLOT, Tree } from "../../engine/journal/tree/tree.ts";
import { assertFingerprintsTellWorldsApart, assertJudgesAgree } from "./claims.ts";
import { RUNS, SEED } from "./long_mode.ts";
import { pictureOfTree } from "./pictures.ts";

const HEADER = new TextEncoder().encode("SQLite format 3\0");
const attributes = { mode: 0o644, uid: 0, gid: 0, atime: 0n, mtime: 0n };

const name = fc.constantFrom("a", "a", "a", "db", "db", "b", "db-journal", "db-wal");
const edit = fc.record({
  action: fc.constantFrom(..."write write write write write punch resize create link unlink".split(" ")),
  name,
  other: name,
  at: fc.nat(3),
  length: fc.integer({ min: 1, max: 2 }),
  byte: fc.nat(1),
});
const plans = fc.record({
  edits: fc.array(edit, { maxLength: 16, size: "max" }),
  // The larger unit straddles the fingerprint's blocks.
  unit: fc.constantFrom(1, 1, 1, 6000),
  markerPoint: fc.integer({ min: 1, max: 24 }),
  judgesCreated: fc.boolean(),
});

function madeUpJournal({ edits, unit, markerPoint }) {
  const start = new Tree(), directory = newInodeId();
  const naming = (name, inode) => ({ type: "name", slot: { directory, name }, inode });
  const creating = (name, units) => {
    const bytes = new Uint8Array(HEADER.length + units * unit).fill(1), inode = newInodeId();
    if (name === "db") bytes.set(HEADER);
    return [{ type: "create", inode, kind: "file", attributes, content: Content.of(bytes) }, naming(name, inode)];
  };
  start.apply({ type: "create", inode: directory, kind: "directory", attributes });
  start.apply({ type: "name", slot: ROOT_SLOT, inode: directory });
  for (const effect of [...creating("a", 3), ...creating("db", 4)]) start.apply(effect);

  const final = start.fork();
  const effectsOf = ({ action, name, other, at, length, byte }) => {
    const inode = final.lookup(name)?.id, from = HEADER.length + at * unit;
    if (action === "create" || inode === undefined) return creating(name, at);
    if (action === "link") return [naming(other, inode)];
    if (action === "unlink") return [naming(name, undefined)];
    if (action === "punch") return [{ type: "punch", inode, from, to: from + length * unit }];
    if (action === "resize") return [{ type: "resize", inode, size: at ? from : 0 }];
    const [extent] = Content.of(new Uint8Array(length * unit).fill(byte)).extents;
    return [{ type: "write", inode, extent: { ...extent, at: from } }];
  };
  const calls = edits.map((edit) => {
    const effects = effectsOf(edit);
    for (const effect of effects) final.apply(effect);
    return { kind: "call", path: "/state", effects };
  });
  const marker = markerPoint <= calls.length + 1 ? [{ kind: "acknowledgement", size: 0, markers: 1 }] : [];
  return journalOf({ root: "/state", start, final }, calls.toSpliced(markerPoint - 1, 0, ...marker));
}

Deno.test("the incremental judge and the fingerprint agree with whole worlds of made-up journals", async () => {
  const property = fc.asyncProperty(plans, async (plan) => {
    const journal = madeUpJournal(plan);
    const worlds = Array.from({ length: baselinePoint(journal) }, (_, at) => pictureOfTree(worldAt(journal, at + 1)));
    assertJudgesAgree(journal, worlds, { ...plan, scratch: [] });
    await assertFingerprintsTellWorldsApart(journal, worlds);
  });
  await fc.assert(property, { numRuns: RUNS ? 10 * RUNS : 1500, seed: SEED, includeErrorInReport: true });
});
