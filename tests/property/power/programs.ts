// Short programs, as steps by inode. Wishes are resolved against the tree so far, so that every call succeeds.
import * as fc from "fast-check";
import { BLOCK, referenceOf } from "./reference_rules.ts";

export const ROOT = 1;
/** The brute force tries two to the power of this at each cut. */
const MOST_ATOMS = 10;
const NAMES = ["f", "g", "t", "d"];

const WEIGHTS = {
  create: 3,
  append: 6,
  overwrite: 3,
  writePastEnd: 2,
  truncate: 4,
  openTruncating: 1,
  rename: 3,
  renameOnto: 3,
  renameDirectory: 3,
  link: 2,
  unlink: 2,
  mkdir: 2,
  rmdir: 2,
  symlink: 1,
  syncFile: 4,
  syncDirectory: 3,
  sync: 1,
  range: 1,
  marker: 2,
  replace: 3,
  store: 7,
  msync: 4,
};
/** Rules meet only where several steps act on one thing, so most programs keep to a theme. */
const THEMES = [
  Object.keys(WEIGHTS),
  ["append", "overwrite", "writePastEnd", "truncate", "renameOnto", "syncFile", "syncDirectory", "sync", "marker"],
  ["create", "rename", "renameDirectory", "link", "unlink", "mkdir", "rmdir", "syncFile", "syncDirectory", "marker"],
  ["replace", "append", "syncDirectory", "marker"],
  ["store", "msync", "marker"],
  ["store", "msync", "append", "truncate", "renameOnto", "syncFile", "marker"],
];

const die = fc.noBias(fc.nat(839));
const wishesOf = (theme) =>
  fc.array(
    fc.tuple(fc.noBias(fc.constantFrom(...theme.flatMap((wish) => Array(WEIGHTS[wish]).fill(wish)))), die, die, die),
    { minLength: 1, maxLength: 12, size: "max" },
  );

export function programsFor(model) {
  return fc.record({ wishes: fc.oneof(...THEMES.map(wishesOf)), shape: die, exits: fc.boolean(), dice: die })
    .map(({ wishes, shape, exits, dice }) => {
      const writer = new Writer(BLOCK[model], shape), start = writer.steps.splice(0), { steps } = writer;
      for (const [wish, ...rolls] of wishes) writer[wish](...rolls);
      while (referenceOf({ start, steps }, model).atoms.length > MOST_ATOMS) steps.pop();
      return { start, steps: exits ? [...steps, { op: "exit" }] : steps, dice };
    });
}

const pick = (items, roll) => items[roll % items.length];

class Writer {
  steps = [];
  #inodes = [undefined, { kind: "directory", entries: new Map() }];
  #block;
  /** The file last used, which most wishes go on with. */
  #current;

  constructor(block, shape) {
    this.#block = block;
    const file = (directory, name, length, holeFrom = length) => {
      this.#inodes[this.#make("open", "file", { directory, name }, { length, holeFrom, byte: 255 })].length = length;
    };
    const directory = this.#make("mkdir", "directory", { directory: ROOT, name: "d" });
    if (shape % 3) this.#make("mkdir", "directory", { directory: shape % 3 === 1 ? ROOT : directory, name: "t" });
    file(shape % 2 ? ROOT : directory, "g", 5);
    file(ROOT, "f", ...pick([[3], [0], [block], [block + 7], [2 * block], [block + 7, block], [3, 0]], shape));
  }

  create(a) {
    this.#make("open", "file", pick(this.#freeSlots(), a));
  }

  mkdir(a) {
    this.#make("mkdir", "directory", pick(this.#freeSlots(), a));
  }

  symlink(a) {
    this.#make("symlink", "symlink", pick(this.#freeSlots(), a), { target: `to-${this.steps.length}` });
  }

  append(a, b, c) {
    this.#write(this.#file(a), (length) => length, b, c);
  }

  overwrite(a, b, c) {
    this.#write(this.#file(a), (length) => pick([0, 1, length >> 1, Math.max(0, length - 2)], b >> 3), b, c);
  }

  writePastEnd(a, b, c) {
    this.#write(this.#file(a), (length) => length + pick([9, this.#block, 2 * this.#block], b >> 3), b, c);
  }

  /** One instruction, which may span two blocks and never makes the file longer. */
  store(a, b, c) {
    const inode = this.#file(a), size = this.#inodes[inode].length, block = this.#block;
    const at = pick([0, 0, 2, block - 2, block, block + 3, size - 1].filter((at) => at >= 0 && at < size), b);
    if (at === undefined) return;
    const length = Math.min(pick([1, 4, 8], c), size - at);
    this.steps.push({ op: "store", inode, at, length, byte: this.steps.length + 1 });
  }

  /** Its pages are as small as the model's blocks, so that short files have several. */
  msync(a, b, c) {
    const from = pick([0, 0, 1, 2], b) * this.#block;
    this.steps.push({ op: "msync", inode: this.#file(a), from, to: from + pick([1, 1, 2, 8], c) * this.#block });
  }

  truncate(a, b) {
    const inode = this.#file(a), file = this.#inodes[inode], { length } = file, block = this.#block;
    file.length = pick([0, 2, length >> 1, block, length, length + 4, length + block], b);
    this.steps.push({ op: "truncate", inode, length: file.length });
  }

  openTruncating(a) {
    const inode = this.#file(a), file = this.#inodes[inode];
    // The journal does not tell O_TRUNC of an empty file from a plain open.
    if (file.length) this.steps.push({ op: "truncate", inode, length: file.length = 0, isOpen: true });
  }

  rename(a, b) {
    this.#move(pick(this.#named("file", "symlink"), a), pick(this.#freeSlots(), b));
  }

  renameOnto(a, b) {
    const inode = this.#file(a), names = this.#named("file", "symlink");
    this.#move(names.find((name) => name.inode === inode), pick(names.filter((name) => name.inode !== inode), b));
  }

  renameDirectory(a, b) {
    const from = pick(this.#named("directory"), a);
    if (!from) return;
    const inside = this.#directories(from.inode), targets = [...this.#freeSlots(), ...this.#emptyDirectories()];
    this.#move(from, pick(targets.filter((to) => !inside.includes(to.directory) && to.inode !== from.inode), b));
  }

  link(a, b) {
    const from = pick(this.#named("file"), a), to = pick(this.#freeSlots(), b);
    if (from && to) this.#name({ op: "link", inode: from.inode, sets: [{ ...to, inode: from.inode }] });
  }

  unlink(a) {
    this.#remove("unlink", pick(this.#named("file", "symlink"), a));
  }

  rmdir(a) {
    const target = pick(this.#named("directory"), a);
    if (!target || this.#directories(target.inode).length > 1) return;
    for (const slot of this.#slots(target.inode)) if (slot.inode) this.#remove("unlink", slot);
    this.#remove("rmdir", target);
  }

  syncFile(a, b) {
    this.steps.push({ op: pick(["fsync", "fdatasync"], b), inode: this.#file(a) });
  }

  syncDirectory(a, b) {
    this.steps.push({ op: pick(["fsync", "fdatasync"], b), inode: pick([ROOT, ...this.#directories()], a) });
  }

  sync() {
    this.steps.push({ op: "sync" });
  }

  range() {
    this.steps.push({ op: "range" });
  }

  marker() {
    this.steps.push({ op: "marker" });
  }

  /** The usual way to replace a file, with or without each of its syncs. */
  replace(a, b, c) {
    this.create(a);
    this.append(1, b, c);
    if (c & 16) this.syncFile(1, b);
    this.renameOnto(1, a >> 2);
    if (c & 32) this.syncDirectory(0, b);
  }

  /** Always one with a name, since the recorder follows no other. */
  #file(roll) {
    const files = this.#named("file").map(({ inode }) => inode);
    if (!files.length) this.create(roll);
    else if (roll % 4 === 0 || !files.includes(this.#current)) this.#current = pick(files, roll >> 2);
    return this.#current;
  }

  #write(inode, offsetFor, b, c) {
    const file = this.#inodes[inode], block = this.#block, at = offsetFor(file.length);
    const length = pick([1, 3, 6, 20, block - at % block, block, block + 5, 2 * block + 1], b);
    file.length = Math.max(file.length, at + length);
    const sync = ["fsync", "fdatasync"][(c + 2) % 10];
    this.steps.push({ op: "write", inode, at, length, byte: this.steps.length + 1, sync });
  }

  #make(op, kind, slot, more) {
    if (!slot) return;
    const inode = this.#inodes.push({ kind, length: 0, entries: new Map() }) - 1;
    this.#name({ op, kind, inode, isNew: true, sets: [{ ...slot, inode }], ...more });
    if (kind === "file") this.#current = inode;
    return inode;
  }

  #move(from, to) {
    if (!from || !to) return;
    const { inode } = from, sets = [{ ...to, inode }, { ...from, inode: undefined }];
    this.#name({ op: "rename", kind: this.#inodes[inode].kind, inode, replaced: to.inode, sets });
  }

  #remove(op, slot) {
    if (slot) this.#name({ op, inode: slot.inode, sets: [{ ...slot, inode: undefined }] });
  }

  #name(step) {
    this.steps.push(step);
    for (const { directory, name, inode } of step.sets) this.#inodes[directory].entries.set(name, inode);
  }

  #slots(directory) {
    return NAMES.map((name) => ({ directory, name, inode: this.#inodes[directory].entries.get(name) }));
  }

  #directories(top = ROOT) {
    const children = this.#slots(top).filter(({ inode }) => this.#inodes[inode]?.kind === "directory");
    return [top, ...children.flatMap(({ inode }) => this.#directories(inode))];
  }

  #named(...kinds) {
    const slots = this.#directories().flatMap((directory) => this.#slots(directory));
    return slots.filter(({ inode }) => kinds.includes(this.#inodes[inode]?.kind));
  }

  #freeSlots() {
    return this.#named(undefined);
  }

  #emptyDirectories() {
    return this.#named("directory").filter(({ inode }) => this.#slots(inode).every((slot) => !slot.inode));
  }
}
