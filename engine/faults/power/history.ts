// Splits a journal's calls and stores into atoms.
import type { Bytes } from "../../../ffi/bytes.ts";
import { IS_MACOS } from "../../../ffi/system.ts";
import { stopsAtDriveCache } from "../../journal/drive_cache.ts";
import { type Call, type Flush, isPrinting, type Journal, pointAfter, type Step } from "../../journal/journal.ts";
import { Content, endOf, type Extent, type Range, sliceOf } from "../../journal/tree/content.ts";
import { type Effect, type InodeId, ROOT_SLOT, type Slot, type Tree } from "../../journal/tree/tree.ts";
import { LIMITS } from "../../support/limits.ts";
import { below, isWithin } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { count } from "../../support/words.ts";
import type { Atom, DataAtom, Event, History, NameChange, Sync } from "./atoms.ts";

type NewAtom = Atom extends infer Each ? Each extends Atom ? Omit<Each, "index" | "device"> : never : never;

export function* historyOf(
  journal: Journal,
  block: number,
  isExitAnAck: boolean,
  isMacos = IS_MACOS,
): Interruptible<History> {
  const splitter = new Splitter(journal, block, isMacos);
  for (const [index, step] of journal.steps.entries()) {
    splitter.split(step);
    if (index % 256 === 0) yield;
  }
  if (isExitAnAck) splitter.history.events.push({ what: "exit", ...splitter.moment, atoms: [] });
  return splitter.history;
}

function syncOf(flush: Flush, block: number, isMacos: boolean): Sync | undefined {
  const { reach, device, inode = ROOT_SLOT.directory, range } = flush;
  const depth = { device, stopsAtDriveCache: stopsAtDriveCache(flush.function, isMacos) };
  const blocks: Range | undefined = range && [Math.floor(range[0] / block), Math.ceil(range[1] / block)];
  if (reach === "range") return undefined;
  return reach === "parent" || reach === "mapping"
    ? { of: "inode", inode, isDataOnly: reach === "mapping", blocks, ...depth }
    : { of: "device", ...depth };
}

/** Each atom lists its block's extents. Past this many, the block is copied into one. */
const MOST_EXTENTS = 16;

class Splitter {
  readonly history: History;
  /** The state with nothing lost, as far as the calls have been split. */
  readonly #tree: Tree;
  /** Where each block starts that a truncate emptied but did not free, since the file still ends inside it. */
  readonly #cutBlocks = new Map<InodeId, number[]>();
  readonly #root: Bytes;
  readonly #isMacos: boolean;
  /** Where the steps so far have led. */
  moment: Pick<Event, "point" | "stores"> = { point: 1 };
  #event!: Event;
  #device?: string;

  constructor({ root, start }: Journal, block: number, isMacos: boolean) {
    const base = start.fork();
    this.history = { base, block, atoms: [], events: [], stamps: [] };
    this.#root = root;
    this.#isMacos = isMacos;
    this.#tree = start.fork();
  }

  split(step: Step): void {
    if (step.kind === "call") return this.#splitCall(step);
    if (isPrinting(step)) {
      const what = step.kind === "output" ? "output" : "marker";
      return this.#begin({ what, ...this.moment, atoms: [], outputSize: step.size });
    }
    if (step.kind === "flush") {
      const sync = syncOf(step, this.history.block, this.#isMacos);
      return sync && this.#begin({ what: "fsync", ...this.moment, atoms: [], sync });
    }
    const { point, stores = 0 } = this.moment, earlier = this.#event;
    if (step.kind === "store") this.moment = { point, stores: stores + 1 };
    if (step.effects.every(({ type }) => type === "attributes")) return this.#splitEffects(step.effects);
    const event: Event = { what: "store", call: point - 1, ...this.moment, atoms: [] };
    this.#begin(event);
    this.#splitEffects(step.effects);
    event.continues = earlier?.what === "store" && isInOneBlock([...earlier.atoms, ...event.atoms]);
  }

  #splitEffects(effects: Effect[]): void {
    for (const effect of effects) {
      if (effect.type === "attributes") this.#stamp(effect);
      else if (effect.type === "resize") this.#truncate(effect);
      else if (effect.type === "write") this.#write(effect.inode, effect.extent);
      else if (effect.type === "punch") this.#punch(effect);
    }
  }

  #stamp(effect: Extract<Effect, { type: "attributes" }>): void {
    const { point } = this.moment;
    if (point === 1) this.#applyDurably(effect);
    else this.history.stamps.push({ point, ...effect });
  }

  #splitCall(call: Call): void {
    this.#device = call.device;
    const own = call.effects, number = this.moment.point, point = pointAfter(number);
    const created = own.flatMap((effect) => effect.type === "create" ? this.#create(effect, call, number) : []);
    this.moment = { point };
    this.#begin({ what: call.op, call: number, point, atoms: [] });
    this.#names(call, own, created);
    this.#splitEffects(own);
    if (!this.#event.atoms.length) this.#truncateToSameSize(call);
    if (!call.sync) return;
    const sync: Sync = {
      of: "inode",
      ...call.sync,
      device: call.device,
      stopsAtDriveCache: stopsAtDriveCache(call.function, this.#isMacos),
    };
    if (call.op === "fsync") this.#event.sync = sync;
    else this.#begin({ what: "fsync", call: number, point, atoms: [], sync: { ...sync, only: this.#event.atoms } });
  }

  #begin(event: Event): void {
    this.history.events.push(this.#event = event);
  }

  #add<Made extends Atom>(fields: NewAtom): Made {
    const { atoms } = this.history, atom = Object.assign(fields, { index: atoms.length, device: this.#device }) as Made;
    if (atoms.push(atom) > LIMITS.atoms) {
      throw new Refusal(
        "budget_exhausted",
        `The operation's writes make more than ${count(LIMITS.atoms, "piece")} that a power cut could lose`,
        "Give the operation a smaller input.",
      );
    }
    this.#event.atoms.push(atom);
    return atom;
  }

  #applyDurably(effect: Effect): void {
    this.#tree.apply(effect);
    this.history.base.apply(effect);
  }

  /** What the run wrote to a file outside, and did not sync, counts as written just before the file arrives. */
  #create(effect: Extract<Effect, { type: "create" }>, call: Call, number: number): InodeId {
    const { inode, content } = effect, from = call.unsynced?.find((file) => file.inode === inode)?.from;
    this.#applyDurably(effect);
    if (from === undefined || !content || from >= content.size) return inode;
    this.#applyDurably({ type: "resize", inode, size: from });
    this.#begin({ what: "write", call: number, point: number, atoms: [] });
    for (const extent of content.extentsIn(from, content.size)) this.#write(inode, extent);
    if (this.#contentOf(inode).size < content.size) this.#truncate({ type: "resize", inode, size: content.size });
    return inode;
  }

  #names({ op, preallocated }: Call, effects: Effect[], created: InodeId[]): void {
    const tree = this.#tree, isNew = new Set(created), changes: NameChange[] = [];
    for (const effect of effects) {
      if (effect.type !== "name") continue;
      // What a directory holds as it arrives from outside was put there out of sight.
      if (isNew.has(effect.slot.directory)) this.#applyDurably(effect);
      else {
        changes.push({ slot: effect.slot, key: keyOf(effect.slot), was: tree.at(effect.slot)?.id, is: effect.inode });
        tree.apply(effect);
      }
    }
    if (!changes.length) return;
    const isDirectory = (id: InodeId | undefined): id is InodeId => id !== undefined && !!tree.get(id).entries;
    const arrivals = changes.filter(({ is }) => is !== undefined), isRename = op === "rename";
    // An exchange has two arrivals, and replaces nothing.
    const replacement = isRename && arrivals.length === 1 && arrivals[0].was !== undefined ? arrivals[0].is : undefined;
    this.#add({
      kind: "name",
      changes,
      created: changes.flatMap(({ is }) => is !== undefined && isNew.has(is) ? is : []),
      removedDirectories: changes.flatMap(({ was }) => isDirectory(was) && !tree.get(was).slots.length ? was : []),
      movesDirectory: isRename && changes.some(({ was, is }) => isDirectory(was) || isDirectory(is)),
      replacement,
      placedBlocks: replacement === undefined
        ? undefined
        : preallocated && this.#placedBlocks(replacement, preallocated),
    });
  }

  #placedBlocks(inode: InodeId, preallocated: Range[]): Range[] {
    const { block } = this.history;
    return [
      ...preallocated.map(([from, to]): Range => [Math.floor(from / block), Math.ceil(to / block)]),
      [Math.ceil(this.#contentOf(inode).size / block), Infinity],
    ];
  }

  #truncate(effect: Extract<Effect, { type: "resize" }>): void {
    const { inode, size } = effect;
    const start = size - size % this.history.block, cutBlocks = this.#cutBlocks.get(inode) ?? [];
    const isEmptied = this.#holdsData(inode, start) && this.#contentOf(inode).extentFrom(start)!.at >= size;
    this.#cutBlocks.set(inode, [...cutBlocks, ...isEmptied ? [start] : []].filter((at) => at < size));
    this.#tree.apply(effect);
    this.#add({ kind: "truncate", inode, size });
  }

  /** It has no effect to see, yet it can make the size last when the writes that led there do not. */
  #truncateToSameSize(call: Call): void {
    if (call.failed || !/^f?truncate/.test(call.function) || !isWithin(call.path, this.#root)) return;
    const file = this.#tree.lookup(below(this.#root, call.path));
    if (file?.kind === "file") this.#truncate({ type: "resize", inode: file.id, size: file.content.size });
  }

  #write(inode: InodeId, extent: Extent): void {
    this.#byBlock(inode, extent.at, endOf(extent), (at, to) => ({
      type: "write",
      inode,
      extent: sliceOf(extent, at, to),
    }));
  }

  /** A hole may be vast, so only the blocks that held data count. */
  #punch({ inode, from, to }: Extract<Effect, { type: "punch" }>): void {
    for (const extent of this.#contentOf(inode).extentsIn(from, to)) {
      this.#byBlock(inode, extent.at, endOf(extent), (from, to) => ({ type: "punch", inode, from, to }));
    }
  }

  #byBlock(
    inode: InodeId,
    from: number,
    to: number,
    part: (from: number, to: number) => Effect,
  ): void {
    const size = this.history.block;
    for (let block = Math.floor(from / size), at = from; at < to; at = ++block * size) {
      const start = block * size, end = Math.min(to, start + size);
      const passesEnd = end > this.#contentOf(inode).size;
      const isInNewBlock = !this.#holdsData(inode, start) && !this.#cutBlocks.get(inode)?.includes(start);
      this.#tree.apply(part(at, end));
      const extents = this.#extentsOfBlock(inode, start);
      const data = this.#add<DataAtom>({ kind: "data", inode, block, extents, passesEnd, isInNewBlock });
      if (passesEnd) this.#add({ kind: "grow", inode, size: end, data });
    }
  }

  #extentsOfBlock(inode: InodeId, start: number): Extent[] {
    const content = this.#contentOf(inode), extents = content.extentsIn(start, start + this.history.block);
    // A copy has no spare room, which adds up over a million atoms.
    if (extents.length <= MOST_EXTENTS) return extents.slice();
    const [{ at }] = extents, bytes = new Uint8Array(endOf(extents.at(-1)!) - at);
    content.read(at, bytes);
    const extent = { ...Content.of(bytes).extents[0], at };
    this.#tree.apply({ type: "write", inode, extent });
    return [extent];
  }

  #holdsData(inode: InodeId, blockStart: number): boolean {
    return (this.#contentOf(inode).extentFrom(blockStart)?.at ?? Infinity) < blockStart + this.history.block;
  }

  #contentOf(inode: InodeId): Content {
    return this.#tree.get(inode).content;
  }
}

function isInOneBlock(atoms: Atom[]): boolean {
  return new Set(atoms.map((atom) => atom.kind === "data" ? `${atom.inode} ${atom.block}` : atom.index)).size === 1;
}

function keyOf({ directory, name }: Slot): string {
  return `${directory}/${name}`;
}
