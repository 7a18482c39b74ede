// The atoms, needs and pins of the power-loss spec, written from the spec alone and as naively as it reads.

export const BLOCK = { posix: 512, ext4: 4096 };

const isName = (atom) => atom.kind === "name";
const isChained = (atom) => atom.kind === "name" || atom.kind === "truncate";
const isSize = (atom) => atom.kind === "grow" || atom.kind === "truncate";
const hasSlotIn = (atom, directory) => isName(atom) && atom.sets.some((set) => set.directory === directory);
const sharesSlot = (a, b) => a.sets.some((x) => b.sets.some((y) => x.directory === y.directory && x.name === y.name));

/** Cut k comes after k events. An atom's `event` counts from 0, and `pinnedAt` is the first cut that must keep it. */
export function referenceOf({ start, steps }, model) {
  // sync_file_range pins nothing, so a cut after it is the cut before it.
  const events = steps.filter(({ op }) => op !== "range").flatMap((step) =>
    step.op === "write" && step.sync ? [step, { op: step.sync, inode: step.inode, only: step }] : [step]
  );
  const atoms = [], files = new Map(), size = BLOCK[model];
  const fileOf = (inode) => {
    if (!files.has(inode)) {
      const { length = 0, holeFrom = length } = start.find((entry) => entry.inode === inode) ?? {};
      const allocated = new Set(Array.from({ length: Math.ceil(holeFrom / size) }, (_, block) => block));
      files.set(inode, { length, allocated, dirty: [] });
    }
    return files.get(inode);
  };
  events.forEach((step, event) => {
    const add = (fields) => {
      const atom = { ...fields, id: atoms.length, event, step, inode: step.inode, pinnedAt: Infinity };
      atom.needs = atoms.filter((old) => needs(atom, old) || model === "ext4" && needsOnExt4(atom, old));
      atoms.push(atom);
      return atom;
    };
    const file = fileOf(step.inode);
    if (step.sets) {
      add({ kind: "name", sets: step.sets, isDelayed: file.dirty.some(({ block }) => !file.allocated.has(block)) });
    } else if (step.op === "truncate") {
      add({ kind: "truncate", length: file.length = step.length });
      for (const block of file.allocated) if (block * size >= step.length) file.allocated.delete(block);
      file.dirty = file.dirty.filter((atom) => atom.block * size < step.length);
    } else if (step.op === "write" || step.op === "store") {
      for (let from = step.at, to; from < step.at + step.length; from = to) {
        const block = Math.floor(from / size), isAllocated = file.allocated.has(block);
        to = Math.min(step.at + step.length, (block + 1) * size);
        file.dirty.push(add({ kind: "data", block, from, to, isAppended: to > file.length || !isAllocated }));
        if (to > file.length) add({ kind: "grow", block, length: file.length = to, isAllocated });
      }
    } else {
      const pinned = atoms.filter((atom) =>
        pins(step, atom, atoms) || model === "ext4" && pinsOnExt4(step, atom, atoms)
      );
      for (const atom of withNeeds(pinned)) atom.pinnedAt = Math.min(atom.pinnedAt, event + 1);
      for (const { dirty, allocated } of files.values()) {
        for (const atom of dirty) if (atom.pinnedAt < Infinity) allocated.add(atom.block);
      }
    }
  });
  return { start, events, atoms };
}

function needs(atom, old) {
  if (isName(atom) !== isName(old)) return false;
  if (isName(atom)) {
    const movesDirectory = ({ step }) => step.op === "rename" && step.kind === "directory";
    const removed = atom.step.op === "rmdir" ? atom.inode : atom.step.replaced;
    return sharesSlot(atom, old) || hasSlotIn(old, removed) || movesDirectory(atom) && movesDirectory(old);
  }
  if (atom.inode !== old.inode) return false;
  return old.kind === "truncate" || atom.kind === old.kind && (atom.kind === "grow" || atom.block === old.block);
}

function needsOnExt4(atom, old) {
  if (isChained(atom) && isChained(old)) return true;
  if (atom.inode !== old.inode) return false;
  if (atom.kind === "grow") return !atom.isAllocated && old.event === atom.event && old.block === atom.block;
  return atom.step.replaced !== undefined && atom.isDelayed && (old.kind === "grow" || old.isAppended === true);
}

function pins(step, atom, atoms) {
  if (step.op === "sync") return true;
  if (step.op === "msync") {
    return !isName(atom) && atom.inode === step.inode && (isSize(atom) || atom.from < step.to && step.from < atom.to);
  }
  if (step.op !== "fsync" && step.op !== "fdatasync") return false;
  if (isName(atom)) return hasSlotIn(atom, step.inode);
  const lastSize = atoms.findLast((other) => other.inode === step.inode && isSize(other));
  return atom.inode === step.inode && (!step.only || atom === lastSize || atom.step === step.only);
}

function pinsOnExt4(step, atom, atoms) {
  if (!isChained(atom) || !["fsync", "fdatasync", "msync"].includes(step.op)) return false;
  return atoms.slice(atom.id).some((later) => {
    if (later.inode === step.inode && (isSize(later) || later.step.isNew)) return true;
    return step.op === "fsync" && isName(later) && [later.inode, later.step.replaced].includes(step.inode);
  });
}

export function withNeeds(atoms) {
  const all = new Set(atoms);
  for (const atom of all) for (const needed of atom.needs) all.add(needed);
  return all;
}
