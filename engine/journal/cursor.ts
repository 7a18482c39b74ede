// Steps through a journal's worlds, and says what each step changed.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Interruptible } from "../support/time_slicer.ts";
import { baselinePoint, effectsOf, type Journal, stepsInto } from "./journal.ts";
import { endOf } from "./tree/content.ts";
import type { Effect, InodeId, Tree } from "./tree/tree.ts";

export class Change {
  /** Where the kind, the bytes or the link target may differ. */
  readonly paths = new Set<Bytes>();
  /** Where only the mode, owner or time may. */
  readonly restamped: Bytes[] = [];
  readonly ranges: { inode: InodeId; from: number; to: number }[] = [];
}

export class WorldCursor {
  /** The world of `point`. Each step changes it in place. */
  readonly world: Tree;
  point = 0;
  readonly #journal: Journal;

  constructor(journal: Journal) {
    this.#journal = journal;
    this.world = journal.start.fork();
  }

  /** Goes to the next point. Returns undefined past the baseline. */
  advance(): Change | undefined {
    if (this.point === baselinePoint(this.#journal)) return undefined;
    const change = new Change();
    for (const effect of effectsOf(stepsInto(this.#journal, ++this.point))) applyNoting(this.world, effect, change);
    return change;
  }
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

/** Every path that a run changed at some point. */
export function* touchedPaths(journal: Journal): Interruptible<Set<Bytes>> {
  const touched = new Set<Bytes>(), cursor = new WorldCursor(journal);
  for (let change; (change = cursor.advance());) {
    for (const path of change.paths) touched.add(path);
    if (cursor.point % 256 === 0) yield;
  }
  return touched;
}
