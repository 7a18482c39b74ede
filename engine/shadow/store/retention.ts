// What the store forgets, and when.
import { isRecentSpend } from "./budget.ts";
import { type Card, cardsOf, DAY_MILLISECONDS, isHidden } from "./cards.ts";
import type { ShadowEvent } from "./event.ts";
import { headOf } from "../git/git.ts";
import { fileNameOf, type Store } from "./store.ts";

/** A blob is written before its event, and a temporary file before its rename. By now their writer is dead. */
const ABANDONED_MILLISECONDS = 3_600_000;

const blobsOf = ({ blobs }: ShadowEvent): string[] => Object.values(blobs ?? {});

/** Oldest first, and events before blobs, so that a kill leaves no event without what it needs. */
function drop(store: Store, all: readonly ShadowEvent[], doomed: ReadonlySet<ShadowEvent>): void {
  const isDiscard = ({ outcome }: ShadowEvent): boolean => outcome === "discard",
    going = all.filter((event) => doomed.has(event));
  // A card is gone once its findings are, and a discard must outlast what it hides.
  const batches = [
    going.filter(({ kind }) => kind === "finding"),
    going.filter((event) => event.kind !== "finding" && !isDiscard(event)),
    going.filter(isDiscard),
  ];
  for (const batch of batches) store.remove("events", batch.map(fileNameOf));
  const needed = new Set(all.filter((event) => !doomed.has(event)).flatMap(blobsOf));
  store.remove("blobs", going.flatMap(blobsOf).filter((hash) => !needed.has(hash)));
}

/** Budgets and attempt caps outlive the card that they were for. */
function isAccounting({ kind }: ShadowEvent): boolean {
  return kind === "spend" || kind === "attempt";
}

/** A job for the card `inUse` may have stored more since the discard, and that goes too unless the card is back. */
export async function dropDiscarded(store: Store, inUse?: string): Promise<void> {
  const { events } = await store.read();
  const isGone = inUse !== undefined &&
    !cardsOf(events, store.settings).some(({ fingerprint }) => fingerprint === inUse);
  const lastDiscard = new Map(
    events.filter(({ outcome }) => outcome === "discard").map(({ fingerprint, time }) => [fingerprint, time]),
  );
  const isDiscarded = (event: ShadowEvent): boolean =>
    event.time <= (lastDiscard.get(event.fingerprint) ?? "") || (isGone && event.fingerprint === inUse);
  drop(store, events, new Set(events.filter((event) => !isAccounting(event) && isDiscarded(event))));
}

export function bytesIn(store: Store): number {
  return [...store.files("events"), ...store.files("blobs")].reduce((sum, { bytes }) => sum + bytes, 0);
}

/** A card goes whole, since a part of its history would give it another state. Returns how many events went. */
export async function applyRetention(store: Store, now = Date.now()): Promise<number> {
  await dropDiscarded(store);
  const { events } = await store.read(), { settings } = store, head = await headOf(store.repository);
  const cards = cardsOf(events, settings), inCards = new Set(cards.flatMap((card) => card.events));
  const oldestKept = now - settings["retention.days"] * DAY_MILLISECONDS;
  const isHeld = (event: ShadowEvent): boolean =>
    isRecentSpend(event, now) || (event.kind === "attempt" && event.commit === head);
  const units = [
    ...events.filter((event) => !inCards.has(event)).map((event) => ({ events: [event], isWanted: false })),
    ...cards.toReversed().map((card) => ({ events: ownEventsOf(card, cards), isWanted: isHidden(card, now) })),
  ];

  const doomed = new Set<ShadowEvent>(),
    sizes = new Map([...store.files("events"), ...store.files("blobs")].map(({ name, bytes }) => [name, bytes]));
  const users = new Map<string, number>();
  for (const hash of events.flatMap(blobsOf)) users.set(hash, (users.get(hash) ?? 0) + 1);
  let bytes = [...events.map(fileNameOf), ...users.keys()].reduce((sum, name) => sum + (sizes.get(name) ?? 0), 0);
  const doom = (unit: ShadowEvent[]): void => {
    for (const event of unit.filter((event) => !isHeld(event) && !doomed.has(event))) {
      doomed.add(event);
      bytes -= sizes.get(fileNameOf(event)) ?? 0;
      for (const hash of blobsOf(event)) {
        if (users.set(hash, users.get(hash)! - 1).get(hash) === 0) bytes -= sizes.get(hash) ?? 0;
      }
    }
  };
  // Age does not undo a mute or a snooze. The limit on bytes does, last of all.
  for (const unit of units) if (!unit.isWanted && Date.parse(unit.events.at(-1)!.time) < oldestKept) doom(unit.events);
  for (const unit of units.toSorted((a, b) => +a.isWanted - +b.isWanted)) {
    if (bytes > settings["retention.bytes"]) doom(unit.events);
  }
  drop(store, events, doomed);

  const removeAbandoned = (folder: "events" | "blobs", isUnused: (name: string) => boolean): void => {
    const old = store.files(folder).filter(({ modified }) => now - modified > ABANDONED_MILLISECONDS);
    store.remove(folder, old.map(({ name }) => name).filter(isUnused));
  };
  removeAbandoned("blobs", (name) => !users.has(name));
  removeAbandoned("events", (name) => name.startsWith("."));
  return doomed.size;
}

/** A PASS that resolved several cards stays until it is no card's. */
function ownEventsOf(card: Card, cards: Card[]): ShadowEvent[] {
  return card.events.filter((event) =>
    event.kind !== "verdict" || !cards.some((other) => other !== card && other.events.includes(event))
  );
}
