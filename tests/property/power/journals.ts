// The journal that the recorder would make of a program.
import { journalOf } from "../../../engine/journal/journal.ts";
import { Content } from "../../../engine/journal/tree/content.ts";
import { ROOT_SLOT, Tree } from "../../../engine/journal/tree/tree.ts";
import { ROOT } from "./programs.ts";

const attributes = { mode: 0o700, uid: 0, gid: 0, atime: 0n, mtime: 0n };
const extentOf = (at, length, byte) => ({ at, length, from: 0, store: { read: (_, into) => into.fill(byte) } });

/** `stepOfCall[n]` is the step that became call n. */
export function journalOfProgram(program) {
  const start = new Tree(), steps = [], stepOfCall = [undefined];
  let markers = 0;
  start.apply({ type: "create", inode: ROOT, kind: "directory", attributes });
  start.apply({ type: "name", slot: ROOT_SLOT, inode: ROOT });
  for (const step of program.start) for (const effect of effectsOf(step, start)) start.apply(effect);
  const final = start.fork();
  for (const step of program.steps) {
    if (step.op === "marker") steps.push({ kind: "acknowledgement", size: 0, markers: ++markers });
    else if (step.op === "msync") {
      steps.push({ kind: "flush", reach: "mapping", inode: step.inode, range: [step.from, step.to] });
    } else if (step.op === "sync" || step.op === "range") {
      const reach = step.op === "sync" ? "everything" : "range";
      steps.push({ kind: "flush", reach });
    } else if (step.op !== "exit") {
      steps.push(step.op === "store" ? { kind: "store", effects: effectsOf(step, final) } : callOf(step, final));
      if (step.op !== "store") stepOfCall.push(step);
      for (const effect of steps.at(-1).effects) final.apply(effect);
    }
  }
  return { ...journalOf({ root: "/state", start, final }, steps), stepOfCall };
}

function callOf(step, tree) {
  const { op, inode, sets, isOpen } = step, sync = op.endsWith("sync") ? op : step.sync;
  const path = sets ? tree.pathOfSlot(sets.at(-1)) : tree.pathsOf(inode)[0];
  return {
    kind: "call",
    op: isOpen ? "open" : op === "fdatasync" ? "fsync" : op,
    path: path ? `/state/${path}` : "/state",
    function: isOpen ? "open" : op,
    process: { pid: 1, name: "program" },
    failed: false,
    effects: effectsOf(step, tree),
    sync: sync && { inode, isDataOnly: sync === "fdatasync" },
  };
}

function effectsOf({ op, inode, isNew, kind, target, sets = [], at, length, holeFrom, byte }, tree) {
  if (op === "write" || op === "store") return [{ type: "write", inode, extent: extentOf(at, length, byte) }];
  // Effects come from looking at the file, so a truncate to the size that it has shows none.
  if (op === "truncate") {
    return length === tree.get(inode).content.size ? [] : [{ type: "resize", inode, size: length }];
  }
  const content = new Content(length, holeFrom ? [extentOf(0, holeFrom, byte)] : []);
  return [
    ...isNew ? [{ type: "create", inode, kind, attributes, content, target }] : [],
    ...sets.map(({ directory, name, inode }) => ({ type: "name", slot: { directory, name }, inode })),
  ];
}
