// What a sweep may do with a card by itself.
import { secondsLeft } from "./store/budget.ts";
import { canRecur, type Card, type CardState, isHidden, isRepairable } from "./store/cards.ts";
import type { ShadowEvent } from "./store/event.ts";
import type { Settings } from "./store/settings.ts";

/** `verified` and `promoted` are not among them: those wait for a person. */
const REPAIRABLE: CardState[] = ["observed", "recurring", "reproduced", "patched"];

/** Whether nothing is known of the card at `head`. A resolved card is watched too, since its bug may come back. */
export function needsRecheck(card: Card, head: string, events: readonly ShadowEvent[], settings: Settings): boolean {
  if (!isRepairable(card) || isHidden(card) || card.state === "invalidated") return false;
  if (card.state === "resolved" && !canRecur(card, settings, Date.now())) return false;
  const isAboutIt = (event: ShadowEvent): boolean =>
    event.fingerprint === card.fingerprint
      ? event.kind === "finding" || (event.kind === "recheck" && event.outcome !== "merged")
      : card.events.includes(event);
  return !events.some((event) => event.commit === head && !event.dirty && isAboutIt(event));
}

/** Undefined where the card is of no concern to a sweep; else why it must wait, or null. */
export function obstacleToRepair(
  card: Card,
  events: readonly ShadowEvent[],
  settings: Settings,
  head: string | null,
): string | null | undefined {
  const { detector, confidence } = card.finding, classes = settings["repair.classes"];
  const isAllowed = detector === "fail" &&
    (classes.includes("fail") || (classes.includes("reproduced-fail") && confidence === "high"));
  // A patch for a head that has moved cannot be promoted, so the card needs another.
  const isOutdated = card.state === "verified" && card.basis.commit === head && card.repair?.commit !== head;
  if (!isAllowed || isHidden(card) || !(REPAIRABLE.includes(card.state) || isOutdated)) return undefined;
  if (!isRepairable(card)) return "it was found in a dirty tree";
  const attempts = events.filter(({ kind, outcome, fingerprint }) =>
    kind === "attempt" && outcome === "automatic" && fingerprint === card.fingerprint
  );
  if (attempts.some(({ commit }) => commit === card.basis.commit || commit === head)) {
    return "it has had its one automatic attempt at this revision";
  }
  if (attempts.some(({ time }) => Date.now() - Date.parse(time) < settings.cooldown * 1000)) {
    return "its last attempt is within the cooldown";
  }
  if (!settings["repair.command"]) return "repair.command is not set";
  return secondsLeft(events, "repair", settings) < 1 ? "repair.daily_seconds is used up" : null;
}
