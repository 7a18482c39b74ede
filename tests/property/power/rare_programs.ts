// Programs that show a rule which the quick mode's generated ones may not reach.
import { ROOT } from "./programs.ts";

const F = 2, T = 3;
const slot = (name, inode) => ({ directory: ROOT, name, inode });
const create = (name, inode, more) => ({
  op: "open",
  kind: "file",
  inode,
  isNew: true,
  sets: [slot(name, inode)],
  ...more,
});
const write = (inode, at, sync) => ({ op: "write", inode, at, length: 1, byte: at + 1, sync });
const truncate = (inode, length) => ({ op: "truncate", inode, length });
const replaceF = { op: "rename", kind: "file", inode: T, replaced: F, sets: [slot("f", T), slot("t")] };

export const RARE_PROGRAMS = [
  // A truncate to the same size has no effect in the journal, and is still an atom.
  [write(F, 3), truncate(F, 4)],
  // A block is allocated by a directory's sync, through the rename that needs it.
  [create("t", T), write(T, 0), replaceF, { op: "fsync", inode: ROOT }, write(T, 1)],
  // A block that was cut off is no reason for a rename to wait.
  [create("t", T), write(T, 0), truncate(T, 0), replaceF],
  // A block stays allocated when a truncate takes its data but not all of its room.
  [write(F, 3, "fsync"), truncate(F, 2), write(F, 2)],
].map((steps) => ({ start: [create("f", F, { length: 3, holeFrom: 0 })], steps, dice: 1 }));
