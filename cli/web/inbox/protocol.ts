// What the inbox's server and its page say to each other.
import type { CardSummary, RunningJob } from "../../../engine/shadow/inbox.ts";
import type { Settings } from "../../../engine/shadow/store/settings.ts";

export interface Listing {
  /** The name of the repository's directory. */
  project: string;
  mode: Settings["mode"];
  /** Also those that are muted or snoozed. */
  cards: CardSummary[];
  rejected: number;
  running: RunningJob | null;
}
