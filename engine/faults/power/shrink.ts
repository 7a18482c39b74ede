// From a failing state to the smallest loss that still fails, and to the syncs that would prevent every loss.
import type { InodeId } from "../../journal/tree/tree.ts";
import type { TimeSlicer } from "../../support/time_slicer.ts";
import type { Atom, Event, History } from "./atoms.ts";
import type { Model } from "./models.ts";
import { type Kept, Ordering } from "./ordering.ts";
import { type CrashState, keptIn, sampleOf, stateKeeping } from "./sample.ts";

/** The first of `states` that fails. */
export type FindFailure = (states: CrashState[], ordering: Ordering) => Promise<CrashState | undefined>;

export interface Loss {
  state: CrashState;
  /** Oldest first. Empty where a plain kill does the damage. */
  lost: Atom[];
}

/** Each try may run a check. Past this many the loss still fails, but may not be the smallest. */
const MOST_TRIES = 400;

export async function shrink(
  failing: CrashState,
  history: History,
  ordering: Ordering,
  find: FindFailure,
): Promise<Loss> {
  let { cut } = failing, kept = keptIn(failing, ordering), tries = 0;
  const lostAtoms = (): Atom[] => history.atoms.filter(({ index }) => index < ordering.atomsAt[cut] && !kept[index]);

  /** Oldest first, and in halves, since one write can be a million atoms. Returns whether any came back. */
  const restore = async (atoms: Atom[]): Promise<boolean> => {
    const lost = atoms.filter(({ index }) => !kept[index]);
    if (!lost.length || ++tries > MOST_TRIES) return false;
    const attempt: Kept = kept.slice();
    ordering.keepWithNeeds(attempt, lost.map(({ index }) => index));
    if (await find([stateKeeping(attempt, cut, ordering)], ordering)) return kept = attempt, true;
    if (lost.length === 1) return false;
    const older = await restore(lost.slice(0, lost.length >> 1));
    return await restore(lost.slice(lost.length >> 1)) || older;
  };

  for (let cutBefore; cut !== cutBefore;) {
    while (await restore(lostAtoms()));
    const [oldest] = lostAtoms(), first = oldest ? ordering.eventOf[oldest.index] + 1 : cut;
    const earlier = Array.from({ length: cut - first }, (_, step) => stateKeeping(kept, first + step, ordering));
    [cutBefore, cut] = [cut, (await find(earlier, ordering))?.cut ?? cut];
  }
  return { state: stateKeeping(kept, cut, ordering), lost: lostAtoms() };
}

export interface MissingSync {
  /** A file, or the directory of a name. */
  inode: InodeId;
  /** It goes between these two, which are events of the run itself. */
  after: Event;
  before: Event;
}

export interface Repair {
  syncs: MissingSync[];
  /** What still fails with them. Undefined where every state then holds. */
  obstacle?: { kind: "kill" | "tear"; point: number; store?: number } | { kind: "budget" };
}

export interface Search {
  history: History;
  model: Model;
  mostStates: number;
  slicer: TimeSlicer;
  find: FindFailure;
}

const MOST_SYNCS = 24;

/** Inserts a sync for `loss`, samples again, and repeats until every state holds or no sync can help. */
export async function repair(loss: Loss, ordering: Ordering, search: Search): Promise<Repair> {
  let syncs: MissingSync[] = [];
  for (;;) {
    const { state: { cut }, lost: [oldest] } = loss, point = ordering.pointOf(cut);
    if (!oldest) return { syncs, obstacle: { kind: "kill", point } };
    if (ordering.eventOf[oldest.index] === cut - 1) {
      return { syncs, obstacle: { kind: "tear", point, store: ordering.events[cut - 1].stores } };
    }
    if (syncs.length === MOST_SYNCS) return { syncs, obstacle: { kind: "budget" } };
    syncs.push(syncFor(oldest, cut, ordering));
    const attempt = await tryWith(syncs, search);
    ordering = attempt.ordering;
    if (attempt.failure) loss = await shrink(attempt.failure, search.history, ordering, search.find);
    else if (attempt.isWhole) break;
    else return { syncs, obstacle: { kind: "budget" } };
  }
  // A later sync can make an earlier one needless.
  for (const sync of syncs.slice(0, -1)) {
    const others = syncs.filter((other) => other !== sync);
    if (!(await tryWith(others, search)).failure) syncs = others;
  }
  return { syncs };
}

/** It goes after the last change that it could pin before the cut's own event. */
function syncFor(oldest: Atom, cut: number, { events }: Ordering): MissingSync {
  const inode = oldest.kind === "name"
    ? (oldest.changes.find(({ is }) => is !== undefined) ?? oldest.changes[0]).slot.directory
    : oldest.inode;
  const isPinnedByIt = (atom: Atom): boolean =>
    atom.kind === "name" ? atom.changes.some(({ slot }) => slot.directory === inode) : atom.inode === inode;
  const after = events.slice(0, cut - 1).findLast(({ atoms }) => atoms.some(isPinnedByIt))!;
  return { inode, after, before: events[cut - 1] };
}

export function withSyncs(events: readonly Event[], syncs: readonly MissingSync[]): Event[] {
  return events.flatMap((event) => [
    event,
    ...syncs.filter(({ after }) => after === event).map(({ inode }): Event => ({
      what: "fsync",
      point: event.point,
      stores: event.stores,
      atoms: [],
      sync: { of: "inode", inode, isDataOnly: false },
    })),
  ]);
}

async function tryWith(
  syncs: MissingSync[],
  { history, model, mostStates, slicer, find }: Search,
): Promise<{ ordering: Ordering; failure?: CrashState; isWhole: boolean }> {
  const ordering = await slicer.run(Ordering.of(withSyncs(history.events, syncs), model));
  // Each sync brings a few states of its own.
  const { states, isWhole } = sampleOf(ordering, mostStates + 4 * syncs.length);
  return { ordering, failure: await find(states, ordering), isWhole };
}
