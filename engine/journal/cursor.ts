// Steps through a journal's worlds, and says what each step changed.
import type { Bytes } from "../../ffi/bytes.ts";
import {
  baselinePoint,
  effectsOf,
  isPrinting,
  type Journal,
  partsInto,
  type Step,
  stepsInto,
  stepsUpTo,
  storesAmong,
} from "./journal.ts";
import { endOf } from "./tree/content.ts";
import type { Effect, InodeId, Tree } from "./tree/tree.ts";

export class Change {
  /** Where the kind, the bytes or the link target may differ. */
  readonly paths = new Set<Bytes>();
  /** Where only the mode, owner or time may. */
  readonly restamped: Bytes[] = [];
  readonly ranges: { inode: InodeId; from: number; to: number }[] = [];
}

/** Where a world lies in a journal that has stores. */
export interface Position {
  /** Among the worlds that are counted: one for each point, and one more for each store. */
  ordinal: number;
  /** How many stores have been made since the last call. */
  stores: number;
}

/**
 * A kill can also land before a store, or a change of mode, owner or xattr. That leaves an early world of the next
 * point.
 */
export class WorldCursor {
  /** The world of `point`. Each step changes it in place. */
  readonly world: Tree;
  point = 0;
  /** In an early world, how many such changes have been made since the last call. */
  early?: number;
  /** How many the world comes after, and how many bytes of stdout. */
  acknowledgements = 0;
  outputSize = 0;
  readonly #journal: Journal;
  readonly #visitsEarly: boolean;
  #parts: Step[][] = [];
  #stores = { all: 0, sinceCall: 0 };

  constructor(journal: Journal, visitsEarly = false) {
    this.#journal = journal;
    this.#visitsEarly = visitsEarly;
    this.world = journal.start.fork();
  }

  /** Undefined where the journal has no stores. */
  get position(): Position | undefined {
    const { all, sinceCall } = this.#stores;
    return this.#journal.storeCount ? { ordinal: this.point + all, stores: sinceCall } : undefined;
  }

  /** Goes to the next world. Returns undefined past the baseline. */
  advance(): Change | undefined {
    const journal = this.#journal, part = (this.early ?? -1) + 1, change = new Change();
    if (part === 0) {
      if (this.point === baselinePoint(journal)) return undefined;
      this.#stores.sinceCall = 0;
      this.#parts = this.#visitsEarly ? partsInto(journal, ++this.point) : [stepsInto(journal, ++this.point)];
    }
    const steps = this.#parts[part];
    this.early = part < this.#parts.length - 1 ? part : undefined;
    for (const step of steps) {
      if (step.kind === "acknowledgement") this.acknowledgements++;
      if (step.kind === "store") this.#stores.all++, this.#stores.sinceCall++;
      if (isPrinting(step)) this.outputSize = step.size;
    }
    for (const effect of effectsOf(steps)) applyNoting(this.world, effect, change);
    return change;
  }
}

export function positionOf(journal: Journal, point: number, early?: number): Position | undefined {
  if (!journal.storeCount) return undefined;
  const ordinal = point + storesAmong(stepsUpTo(journal, point, early)).length;
  return { ordinal, stores: storesAmong(partsInto(journal, point).slice(0, (early ?? Infinity) + 1).flat()).length };
}

export function applyNoting(world: Tree, effect: Effect, change: Change): void {
  if (effect.type === "create") return world.apply(effect);
  if (effect.type === "name") {
    const top = world.pathOfSlot(effect.slot);
    const noteOccupant = (): void => {
      const occupant = top === undefined ? undefined : world.at(effect.slot);
      if (!occupant) return;
      if (!occupant.entries) change.paths.add(top!);
      else for (const [path] of world.walk(top, occupant)) change.paths.add(path);
    };
    noteOccupant();
    world.apply(effect);
    return noteOccupant();
  }
  const { inode } = effect, paths = world.pathsOf(inode);
  if (effect.type === "attributes") change.restamped.push(...paths);
  else {
    const { size } = world.get(inode).content;
    const [from, to] = effect.type === "write"
      ? [Math.min(size, effect.extent.at), endOf(effect.extent)]
      : effect.type === "punch"
      ? [effect.from, effect.to]
      : [Math.min(size, effect.size), Math.max(size, effect.size)];
    change.ranges.push({ inode, from, to });
    for (const path of paths) change.paths.add(path);
  }
  world.apply(effect);
}
