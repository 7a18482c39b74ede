// Cards are never stored: they are what the events add up to.
import { type Finding, modelsIn, type ShadowEvent } from "./event.ts";
import { covers } from "./fault_model.ts";
import type { Settings } from "./settings.ts";

export type CardState =
  | "observed"
  | "inferred"
  | "reproduced"
  | "patched"
  | "verified"
  | "promoted"
  | "resolved"
  | "pushed-not-observed"
  | "recurring"
  | "invalidated"
  | "inconclusive";

export interface Card {
  id: string;
  fingerprint: string;
  state: CardState;
  /** As it was last found. */
  finding: Finding;
  occurrences: number;
  /** Oldest first. */
  revisions: string[];
  /** The finding that a repair starts from: the latest, unless only an earlier one came from a clean tree. */
  basis: ShadowEvent;
  /** The last `repair` event, which has the receipt and any patch. */
  repair?: ShadowEvent;
  /** The last that verified a patch, at whatever commit, unless that patch has failed since. */
  proved?: ShadowEvent;
  promotion?: ShadowEvent;
  isMuted: boolean;
  snoozedUntil?: string;
  /** All that bears on it, oldest first. */
  events: ShadowEvent[];
}

export const DAY_MILLISECONDS = 86_400_000;

export function idOf(fingerprint: string): string {
  return fingerprint.slice(0, 10);
}

/** Newest first. */
export function cardsOf(events: readonly ShadowEvent[], settings: Settings): Card[] {
  const cards = new Map<string, Card>();
  for (const event of events) {
    const { fingerprint, kind, outcome } = event, card = fingerprint === undefined ? undefined : cards.get(fingerprint);
    if (kind === "verdict") { for (const each of cards.values()) notePass(each, event); }
    else if (kind === "decision" && outcome === "discard") cards.delete(fingerprint!);
    else if (card) advance(card, event, settings);
    else if (kind === "finding") cards.set(fingerprint!, newCard(event));
  }
  const lastTimeOf = (card: Card): string => card.events.at(-1)!.time;
  return [...cards.values()].sort((a, b) => lastTimeOf(a) < lastTimeOf(b) ? 1 : -1);
}

export function isHidden({ isMuted, snoozedUntil }: Card, now = Date.now()): boolean {
  return isMuted || (snoozedUntil !== undefined && Date.parse(snoozedUntil) > now);
}

/** The other cards that say that the same define still fails. */
export function openSiblingsOf(card: Card, cards: Card[]): Card[] {
  return cards.filter(({ fingerprint, finding, basis, state }) =>
    fingerprint !== card.fingerprint && finding.detector === "fail" &&
    basis.subject?.define === card.basis.subject?.define && state !== "resolved" && state !== "invalidated"
  );
}

/** Whether it has a case, from a commit that can be checked out as it was. */
export function isRepairable({ basis }: Card): boolean {
  return basis.blobs?.case !== undefined && !basis.dirty && basis.commit !== null;
}

/** For a resolved card: whether a failure at `time` would still count as its return. */
export function canRecur({ events }: Card, settings: Settings, time: number): boolean {
  const resolved = Date.parse(events.findLast(({ kind }) => kind === "verdict")!.time);
  return time - resolved <= settings["recurrence.days"] * DAY_MILLISECONDS;
}

function newCard(event: ShadowEvent): Card {
  return {
    id: idOf(event.fingerprint!),
    fingerprint: event.fingerprint!,
    state: event.finding!.detector === "analysis" ? "inferred" : "observed",
    finding: event.finding!,
    occurrences: 1,
    revisions: event.commit ? [event.commit] : [],
    basis: event,
    isMuted: false,
    events: [event],
  };
}

function advance(card: Card, event: ShadowEvent, settings: Settings): void {
  const { kind, outcome } = event;
  if (kind === "repair" && outcome === "verified") card.proved = event;
  if (kind === "patch" && outcome === "refuted") card.proved = undefined;
  if (kind === "finding") noteFinding(card, event, settings);
  else if (kind === "decision") {
    card.isMuted = outcome === "mute" || (card.isMuted && outcome === "snooze");
    card.snoozedUntil = event.until;
  } else if (!leavesProof(card, event)) {
    // Only a new finding undoes a resolution.
    if (card.state !== "resolved") card.state = STATE_AFTER[`${kind} ${outcome}`] ?? card.state;
    if (kind === "repair") card.repair = event;
    if (kind === "promotion") card.promotion = event;
    // An attempt at another commit has ended early, and the earlier receipt is no longer the card's.
    if (kind === "repair" && outcome !== "verified" && card.state === "verified") card.state = "inconclusive";
  }
  card.events.push(event);
}

/** A verified patch stands through another attempt at its commit, until that takes a patch or cannot reproduce. */
function leavesProof({ state, repair }: Card, { kind, outcome, commit }: ShadowEvent): boolean {
  return (state === "verified" || state === "promoted") && commit === repair?.commit &&
    (kind === "repair" || (kind === "reproduction" && outcome === "reproduced"));
}

const STATE_AFTER: Record<string, CardState | undefined> = {
  "reproduction reproduced": "reproduced",
  "reproduction not-reproduced": "inconclusive",
  "patch taken": "patched",
  "patch refuted": "reproduced",
  "repair verified": "verified",
  "promotion branch": "promoted",
  "promotion draft-pr": "promoted",
  "promotion issue": "promoted",
  "recheck merged": "pushed-not-observed",
  "recheck not-reproduced": "inconclusive",
  "recheck invalidated": "invalidated",
};

function noteFinding(card: Card, event: ShadowEvent, settings: Settings): void {
  const { commit, dirty } = event, isNewRevision = commit !== null && !card.revisions.includes(commit);
  card.occurrences++;
  card.finding = event.finding!;
  if (isNewRevision) card.revisions.push(commit);
  if (!dirty || card.basis.dirty) card.basis = event;
  // Work in progress, or an old revision that is looked at again, undoes nothing that was proved.
  if (card.state === "invalidated" && !dirty) card.state = "observed";
  if (dirty || !isNewRevision) return;
  if (card.state === "resolved") {
    card.state = canRecur(card, settings, Date.parse(event.time)) ? "recurring" : "observed";
  } else if (card.state === "pushed-not-observed") card.state = "recurring";
  else if (card.state === "inconclusive") card.state = "observed";
}

function notePass(card: Card, event: ShadowEvent): void {
  const found = card.basis.subject, { subject, commit, dirty, outcome } = event;
  if (outcome !== "PASS" || !found || subject?.define !== found.define || dirty || !commit) return;
  if ((event.fingerprint ?? card.fingerprint) !== card.fingerprint) return;
  if (card.state === "resolved" || !event.later_than?.includes(card.basis.commit!)) return;
  const passed = modelsIn(event);
  if (!modelsIn(card.basis).every((own) => passed.some((model) => covers(model, own)))) return;
  const [was, now] = found.race && subject.race ? [found.race, subject.race] : [found, subject];
  if (now.define !== was.define) return;
  // A PASS under another check says nothing of what the old one found.
  const isOfFail = card.finding.detector === "fail";
  card.state = isOfFail && now.guards !== was.guards ? "invalidated" : "resolved";
  card.events.push(event);
}
