// What has been spent, and what has been tried.
import { DAY_MILLISECONDS } from "./cards.ts";
import type { ShadowEvent } from "./event.ts";
import type { Settings } from "./settings.ts";

/** The outcome of a `spend` event. */
export type Account = "repair" | "analysis";

export function isRecentSpend({ kind, time }: ShadowEvent, now = Date.now()): boolean {
  return kind === "spend" && now - Date.parse(time) < DAY_MILLISECONDS;
}

/** In the last 24 hours. */
export function secondsSpent(events: readonly ShadowEvent[], account: Account): number {
  return events.filter((event) => isRecentSpend(event) && event.outcome === account)
    .reduce((sum, { duration_ms }) => sum + duration_ms / 1000, 0);
}

export function secondsLeft(events: readonly ShadowEvent[], account: Account, settings: Settings): number {
  return Math.max(0, settings[`${account}.daily_seconds`] - secondsSpent(events, account));
}
