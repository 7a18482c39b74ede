// A model applied to a run: what each atom needs, and from which cut on it cannot be lost.
import type { Interruptible } from "../../support/time_slicer.ts";
import { type Atom, type Event, isAck } from "./atoms.ts";
import type { Model } from "./models.ts";
import { Past } from "./past.ts";

export const NEVER = 2 ** 31 - 1;

/** One byte for each atom of the run: 1 where a state has it. */
export type Kept = Uint8Array;

export class Ordering {
  readonly events: readonly Event[];
  /** For each cut, how many atoms, acks and bytes of stdout come before it. */
  readonly atomsAt: Int32Array;
  readonly acksAt: Int32Array;
  readonly outputAt: Float64Array;
  /** For each atom, the index of its event. */
  readonly eventOf: Int32Array;
  /** For each atom, the first cut at which it is pinned. */
  readonly pinnedAt: Int32Array;
  /** The same, or at which it is a name or a truncate, or is needed by one. */
  readonly structuralAt: Int32Array;
  /** The needs of atom a are `#needs` from `#firstNeed[a]` up to `#firstNeed[a + 1]`. */
  readonly #firstNeed: Int32Array;
  readonly #needs: number[] = [];

  private constructor(events: readonly Event[]) {
    const atoms = events.reduce((sum, event) => sum + event.atoms.length, 0);
    this.events = events;
    this.atomsAt = new Int32Array(events.length + 1);
    this.acksAt = new Int32Array(events.length + 1);
    this.outputAt = new Float64Array(events.length + 1);
    this.eventOf = new Int32Array(atoms);
    this.pinnedAt = new Int32Array(atoms).fill(NEVER);
    this.structuralAt = new Int32Array(atoms).fill(NEVER);
    this.#firstNeed = new Int32Array(atoms + 1);
  }

  static *of(events: readonly Event[], model: Model): Interruptible<Ordering> {
    const ordering = new Ordering(events), past = new Past();
    for (let index = 0; index < events.length; index++) {
      ordering.#add(index, model, past);
      if (index % 256 === 0) yield;
    }
    return ordering;
  }

  pointOf(cut: number): number {
    return cut ? this.events[cut - 1].point : 1;
  }

  /** Also loses whatever needs a lost atom. Nothing before `from` is lost. */
  loseDependents(kept: Kept, from: number, cut: number): void {
    const firstNeed = this.#firstNeed, needs = this.#needs;
    for (let atom = from, end = this.atomsAt[cut]; atom < end; atom++) {
      for (let at = firstNeed[atom], past = firstNeed[atom + 1]; at < past; at++) kept[atom] &= kept[needs[at]];
    }
  }

  /** Keeps these atoms, and all that they need. What `kept` has already must have its own needs. */
  keepWithNeeds(kept: Kept, atoms: number[]): void {
    const firstNeed = this.#firstNeed, needs = this.#needs;
    for (let pending = [...atoms], atom; (atom = pending.pop()) !== undefined;) {
      if (kept[atom]) continue;
      kept[atom] = 1;
      for (let at = firstNeed[atom]; at < firstNeed[atom + 1]; at++) if (!kept[needs[at]]) pending.push(needs[at]);
    }
  }

  #add(index: number, model: Model, past: Past): void {
    const event = this.events[index], cut = index + 1, { sync } = event;
    this.atomsAt[cut] = this.atomsAt[index] + event.atoms.length;
    this.acksAt[cut] = this.acksAt[index] + +isAck(event);
    this.outputAt[cut] = event.outputSize ?? this.outputAt[index];
    for (const atom of event.atoms) {
      for (const rule of model.needs) {
        for (const need of rule(atom, past) || []) if (need) this.#needs.push(need.index);
      }
      this.#firstNeed[atom.index + 1] = this.#needs.length;
      this.eventOf[atom.index] = index;
      past.add(atom);
      if (atom.kind === "name" || atom.kind === "truncate") this.#markWithNeeds(this.structuralAt, atom, cut);
    }
    if (!sync) return;
    const sent = model.pins.flatMap((rule) => rule(sync, past) || []).filter((atom) => atom !== undefined);
    for (const atom of past.passToDrive(sync, sent)) this.#pin(atom, cut, past);
    past.addSync(sync);
  }

  #pin(atom: Atom, cut: number, past: Past): void {
    this.#markWithNeeds(this.pinnedAt, atom, cut, (index) => past.addPin(this.#atomAt(index)));
    this.#markWithNeeds(this.structuralAt, atom, cut);
  }

  #atomAt(index: number): Atom {
    const event = this.eventOf[index];
    return this.events[event].atoms[index - this.atomsAt[event]];
  }

  #markWithNeeds(cuts: Int32Array, { index }: Atom, cut: number, onMarked?: (index: number) => void): void {
    for (let pending = [index], atom; (atom = pending.pop()) !== undefined;) {
      if (cuts[atom] !== NEVER) continue;
      cuts[atom] = cut;
      onMarked?.(atom);
      for (let at = this.#firstNeed[atom]; at < this.#firstNeed[atom + 1]; at++) pending.push(this.#needs[at]);
    }
  }
}
