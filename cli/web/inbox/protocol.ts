// What the inbox's server and its page say to each other.
import type { CardSummary, RunningJob } from "../../../engine/shadow/inbox.ts";
import type { Settings } from "../../../engine/shadow/store/settings.ts";

/** Two defines can fail alike, and then only the operation tells their cards apart. */
export interface ListedCard extends CardSummary {
  operation?: string;
}

export interface Listing {
  /** The name of the repository's directory. */
  project: string;
  mode: Settings["mode"];
  /** Also those that are muted or snoozed. */
  cards: ListedCard[];
  rejected: number;
  running: RunningJob | null;
}
