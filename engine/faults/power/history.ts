// Splits a journal's calls into atoms.
import type { Bytes } from "../../../ffi/bytes.ts";
import { IS_MACOS } from "../../../ffi/system.ts";
import { stopsAtDriveCache } from "../../journal/drive_cache.ts";
import {
  baselinePoint,
  type Call,
  callBefore,
  effectsOf,
  type Flush,
  isPrinting,
  type Journal,
  stepsInto,
} from "../../journal/journal.ts";
import { type Content, endOf, type Extent, type Range, sliceOf } from "../../journal/tree/content.ts";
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
  const splitter = new Splitter(journal, block, isMacos), { events } = splitter.history;
  const last = baselinePoint(journal);
  for (let point = 1; point <= last; point++) {
    const steps = stepsInto(journal, point), call = callBefore(journal, point);
    splitter.split(call, [...effectsOf(steps.filter((step) => step !== call))], point);
    for (const step of steps) {
      const sync = step.kind === "flush" && syncOf(step, isMacos);
      if (sync) events.push({ what: "fsync", point, atoms: [], sync });
      if (!isPrinting(step)) continue;
      events.push({ what: step.kind === "output" ? "output" : "marker", point, atoms: [], outputSize: step.size });
    }
    if (point % 256 === 0) yield;
  }
  if (isExitAnAck) events.push({ what: "exit", point: last, atoms: [] });
  return splitter.history;
}

function syncOf(flush: Flush, isMacos: boolean): Sync | undefined {
  const { reach, device, inode = ROOT_SLOT.directory } = flush;
  const depth = { device, stopsAtDriveCache: stopsAtDriveCache(flush.function, isMacos) };
  if (reach === "range") return undefined;
  return reach === "parent" || reach === "mapping"
    ? { of: "inode", inode, isDataOnly: reach === "mapping", ...depth }
    : { of: "device", ...depth };
}

class Splitter {
  readonly history: History;
  /** The state with nothing lost, as far as the calls have been split. */
  readonly #tree: Tree;
  /** Where each block starts that a truncate emptied but did not free, since the file still ends inside it. */
  readonly #cutBlocks = new Map<InodeId, number[]>();
  readonly #root: Bytes;
  readonly #isMacos: boolean;
  #event!: Event;
  #device?: string;

  constructor({ root, start }: Journal, block: number, isMacos: boolean) {
    const base = start.fork();
    this.history = { base, block, atoms: [], events: [], stamps: [] };
    this.#root = root;
    this.#isMacos = isMacos;
    this.#tree = start.fork();
  }

  /** `call` and the `unnumbered` changes after it lead to `point`. Those before the first call are never lost. */
  split(call: Call | undefined, unnumbered: Effect[], point: number): void {
    if (!call) return unnumbered.forEach((effect) => this.#applyDurably(effect));
    this.#device = call.device;
    const own = call.effects, number = point - 1;
    const created = own.flatMap((effect) => effect.type === "create" ? this.#create(effect, call, number) : []);
    this.#begin({ what: call.op, call: number, point, atoms: [] });
    this.#names(call, own, created);
    [...own, ...unnumbered].forEach((effect, at) => {
      const isMapped = at >= own.length;
      if (effect.type === "attributes") this.history.stamps.push({ point, ...effect });
      else if (effect.type === "resize") this.#truncate(effect);
      else if (effect.type === "write") this.#write(effect.inode, effect.extent, isMapped);
      else if (effect.type === "punch") this.#punch(effect, isMapped);
    });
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
    for (const extent of content.extentsIn(from, content.size)) this.#write(inode, extent, false);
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

  #write(inode: InodeId, extent: Extent, isMapped: boolean): void {
    this.#byBlock(inode, extent.at, endOf(extent), isMapped, (at, to) => ({
      type: "write",
      inode,
      extent: sliceOf(extent, at, to),
    }));
  }

  /** A hole may be vast, so only the blocks that held data count. */
  #punch({ inode, from, to }: Extract<Effect, { type: "punch" }>, isMapped: boolean): void {
    for (const extent of this.#contentOf(inode).extentsIn(from, to)) {
      this.#byBlock(inode, extent.at, endOf(extent), isMapped, (from, to) => ({ type: "punch", inode, from, to }));
    }
  }

  #byBlock(
    inode: InodeId,
    from: number,
    to: number,
    isMapped: boolean,
    part: (from: number, to: number) => Effect,
  ): void {
    const size = this.history.block;
    for (let block = Math.floor(from / size), at = from; at < to; at = ++block * size) {
      const start = block * size, end = Math.min(to, start + size);
      const passesEnd = end > this.#contentOf(inode).size;
      const isInNewBlock = !this.#holdsData(inode, start) && !this.#cutBlocks.get(inode)?.includes(start);
      this.#tree.apply(part(at, end));
      const extents = this.#contentOf(inode).extentsIn(start, start + size);
      const data = this.#add<DataAtom>({ kind: "data", inode, block, extents, passesEnd, isInNewBlock, isMapped });
      if (passesEnd) this.#add({ kind: "grow", inode, size: end, data });
    }
  }

  #holdsData(inode: InodeId, blockStart: number): boolean {
    return (this.#contentOf(inode).extentFrom(blockStart)?.at ?? Infinity) < blockStart + this.history.block;
  }

  #contentOf(inode: InodeId): Content {
    return this.#tree.get(inode).content;
  }
}

function keyOf({ directory, name }: Slot): string {
  return `${directory}/${name}`;
}
