// Which of the states that a model allows are judged: at most 11 for each event.
import { LIMITS } from "../../support/limits.ts";
import { type Atom, type Event, isAck } from "./atoms.ts";
import type { Kept, Ordering } from "./ordering.ts";

export interface CrashState {
  cut: number;
  /** States of one kind differ little from each to the next, so they are quickest to visit together. */
  kind: string;
  /** Fills in the atoms before the cut. */
  fill(kept: Kept): void;
}

export interface Sample {
  /** By cut, then rule, then call. */
  states: CrashState[];
  /** False where a budget ran out, and later states are missing. */
  isWhole: boolean;
}

export function stateKeeping(kept: Kept, cut: number, { atomsAt }: Ordering): CrashState {
  return { cut, kind: "given", fill: (into) => into.set(kept.subarray(0, atomsAt[cut])) };
}

export function keptIn(state: CrashState, { eventOf }: Ordering): Kept {
  const kept = new Uint8Array(eventOf.length);
  state.fill(kept);
  return kept;
}

export function sampleOf(ordering: Ordering, mostStates: number): Sample {
  const { events, atomsAt } = ordering, later = lossesOfOneCall(ordering), states: CrashState[] = [];
  for (let cut = 0, steps = 0; cut <= events.length; cut++) {
    const [nothing, ...losses] = lossesOfAll(ordering, cut);
    // Within a row of stores to one block, a loss would only repeat those at the row's ends.
    for (
      const state of [
        nothing,
        ...events[cut]?.continues ? [] : [...losses, ...later[cut] ?? [], ...tears(ordering, cut)],
      ]
    ) {
      if (states.length === mostStates || (steps += atomsAt[cut]) > LIMITS.sampleSteps) {
        return { states, isWhole: false };
      }
      states.push(state);
    }
  }
  return { states, isWhole: true };
}

/** Nothing; all that is not pinned; the data that no name needs; and all but the last event. */
function lossesOfAll(ordering: Ordering, cut: number): CrashState[] {
  const end = ordering.atomsAt[cut], last: Event | undefined = ordering.events[cut - 1];
  const keepFrom = (cuts: Int32Array) => (kept: Kept): void => {
    for (let atom = 0; atom < end; atom++) kept[atom] = +(cuts[atom] <= cut);
  };
  const nothing: CrashState = { cut, kind: "nothing", fill: (kept) => kept.fill(1, 0, end) };
  if (!end) return [nothing];
  const keepLast = (kept: Kept): void => {
    keepFrom(ordering.pinnedAt)(kept);
    ordering.keepWithNeeds(kept, last!.atoms.map(({ index }) => index));
  };
  return [
    nothing,
    { cut, kind: "unpinned", fill: keepFrom(ordering.pinnedAt) },
    { cut, kind: "data", fill: keepFrom(ordering.structuralAt) },
    ...last?.atoms.length ? [{ cut, kind: `all but ${last.what}`, fill: keepLast }] : [],
  ];
}

function losing(atoms: Atom[], cut: number, kind: string, ordering: Ordering): CrashState {
  const fill = (kept: Kept): void => {
    kept.fill(1, 0, ordering.atomsAt[cut]);
    for (const { index } of atoms) kept[index] = +(ordering.pinnedAt[index] <= cut);
    ordering.loseDependents(kept, atoms[0].index, cut);
  };
  return { cut, kind, fill };
}

/** By cut. Each call is lost alone at the next change of name, at the next ack, and as late as it can be. */
function lossesOfOneCall(ordering: Ordering): CrashState[][] {
  const { events, pinnedAt } = ordering, byCut: CrashState[][] = [];
  for (let index = events.length - 1, nextName = Infinity, nextAck = Infinity; index >= 0; index--) {
    const event = events[index], { atoms } = event;
    const lastChance = Math.min(events.length, atoms.reduce((cut, atom) => Math.max(cut, pinnedAt[atom.index] - 1), 0));
    const cuts = [lastChance, nextAck, nextName].map((cut) => Math.min(cut, lastChance));
    cuts.forEach((cut, which) => {
      if (cut <= index || event.continues || cuts.indexOf(cut) < which) return;
      (byCut[cut] ??= []).push(losing(atoms, cut, `one ${event.what} ${which}`, ordering));
    });
    if (isAck(event) || event.what === "output") nextAck = index + 1;
    if (atoms.some(({ kind }) => kind === "name")) nextName = index + 1;
  }
  return byCut.map((states) => states.reverse());
}

/** The write just before the cut, without its first block, its last, all but the first, and all. */
function tears(ordering: Ordering, cut: number): CrashState[] {
  const atoms = ordering.events[cut - 1]?.atoms ?? [];
  const data = atoms.filter((atom) => atom.kind === "data");
  // In a short write some of those are the same, which leaves room for the write without its new size.
  const parts = data.length > 2 ? [data.slice(0, 1), data.slice(-1), data.slice(1), data] : [
    ...data.length === 2 ? [data.slice(0, 1), data.slice(1)] : [],
    data,
    atoms.filter(({ kind }) => kind === "grow"),
  ];
  return parts.flatMap((lost, which) => lost.length ? losing(lost, cut, `torn ${which}`, ordering) : []);
}
