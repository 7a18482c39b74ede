// What a cron job, a git hook or a CI step has done: retention, rechecks, comments, and the choice of one repair.
import { Refusal } from "../support/refusal.ts";
import { count } from "../support/words.ts";
import { analyse } from "./analysis.ts";
import { headOf, tryGit } from "./git/git.ts";
import { readCards } from "./inbox.ts";
import { caseOfCard } from "./observer/case.ts";
import { needsRecheck, obstacleToRepair } from "./policy.ts";
import type { JobOptions } from "./repair/job.ts";
import { noteRecheck, recheck } from "./repair/recheck.ts";
import { adviceOnCopy } from "./repair/reproduce.ts";
import { secondsLeft } from "./store/budget.ts";
import { type Card, cardsOf, isHidden } from "./store/cards.ts";
import { applyRetention } from "./store/retention.ts";
import type { Store } from "./store/store.ts";

export interface SweepOptions extends JobOptions {
  /** Told of each thing that was done, or could not be. */
  say(sentence: string): void;
}

/** Returns the card that policy allows a repair of, if there is one. */
export async function sweep(store: Store, given: Omit<SweepOptions, "isAutomatic">): Promise<Card | undefined> {
  const options = { ...given, isAutomatic: true }, { signal } = given.stopper;
  const dropped = await applyRetention(store), head = await headOf(store.repository);
  if (dropped) options.say(`Retention removed ${count(dropped, "event")}.`);
  const isOn = (): boolean => store.settings.mode !== "off" && !signal.aborted;
  for (const { fingerprint } of head && isOn() ? await readCards(store) : []) {
    // An earlier card's exploration may have spoken for this one too.
    const { events } = await store.read(), { settings } = store;
    const card = cardsOf(events, settings).find((card) => card.fingerprint === fingerprint);
    if (card && isOn() && needsRecheck(card, head!, events, settings)) {
      await tolerating(card, options, () => recheckAt(head!, store, card, options));
    }
  }
  for (const card of isOn() && store.settings["analysis.command"] ? await readCards(store) : []) {
    if (isHidden(card) || card.state === "resolved") continue;
    if (!isOn() || secondsLeft((await store.read()).events, "analysis", store.settings) < 1) break;
    await tolerating(card, options, async () => {
      if (await analyse(store, card, options) && !signal.aborted) {
        options.say(`${card.id} was given to analysis.command.`);
      }
    });
  }
  return isOn() && store.settings.mode === "repair" ? await chooseRepair(store, head, options) : undefined;
}

/** One card that cannot be looked at must not keep the sweep from the others. */
async function tolerating(card: Card, { say }: SweepOptions, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(`${card.id} was passed over. ${error.message}. ${error.nextStep}`);
  }
}

export async function recheckAt(head: string, store: Store, card: Card, options: SweepOptions): Promise<void> {
  const { fingerprint } = card;
  const isOut = card.state === "promoted" ||
    (card.state === "verified" && card.events.some(({ kind }) => kind === "application"));
  if (isOut && await holdsPatch(store, card, head)) await noteRecheck(store, card, head, "merged");
  const verdict = await recheck(store, card, head, options);
  if (options.stopper.signal.aborted) return;
  const { state } = (await readCards(store)).find((each) => each.fingerprint === fingerprint) ?? card;
  const result = RESULTS[verdict] ?? verdict;
  const advice = verdict === "not-reproduced" ? ` ${adviceOnCopy(await caseOfCard(store, card))}.` : "";
  options.say(`${card.id} at ${head.slice(0, 10)}: ${result}, so it is ${state}.${advice}`);
}

const RESULTS: Record<string, string | undefined> = {
  "gone": "its define is gone",
  "not-reproduced":
    "no verdict counts, since its own commit is gone, or does not build or does not fail in the sandbox",
};

/** By content, since a merge may squash or rebase. An index of its own leaves the user's alone. */
async function holdsPatch(store: Store, { repair }: Card, head: string): Promise<boolean> {
  const patch = await store.blob(repair?.blobs?.patch), directory = Deno.makeTempDirSync({ prefix: "sideeye-index-" });
  const { top } = store.repository, env = { GIT_INDEX_FILE: `${directory}/index` };
  try {
    if (patch === undefined || (await tryGit(top, ["read-tree", head], { env })).code) return false;
    return !(await tryGit(top, ["apply", "--cached", "--check", "--reverse", "--unidiff-zero"], { env, input: patch }))
      .code;
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}

async function chooseRepair(store: Store, head: string | null, { say }: SweepOptions): Promise<Card | undefined> {
  const { events } = await store.read(), { settings } = store;
  for (const card of cardsOf(events, settings).toReversed()) {
    const obstacle = obstacleToRepair(card, events, settings, head);
    if (obstacle === null) return card;
    if (obstacle) say(`${card.id} is not repaired, since ${obstacle}.`);
  }
}
