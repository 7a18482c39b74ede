// `shadow status`, `sweep` and `erase`.
import { jsonText } from "../../../engine/support/atomic_write.ts";
import { type Account, secondsSpent } from "../../../engine/shadow/store/budget.ts";
import { cardsOf, idOf, isHidden } from "../../../engine/shadow/store/cards.ts";
import { readRecord } from "../../../engine/shadow/repair/job_record.ts";
import { eraseStore } from "../../../engine/shadow/erase.ts";
import { JobWithdrawn } from "../../../engine/shadow/repair/job.ts";
import { bytesIn } from "../../../engine/shadow/store/retention.ts";
import { sweep as sweepStore } from "../../../engine/shadow/sweep.ts";
import { count } from "../../../engine/support/words.ts";
import { ownLauncher } from "../../support/launcher.ts";
import { literal, renderRows, type Row } from "../../output/text/rows.ts";
import { stdout } from "../../support/terminal.ts";
import type { ShadowCommand } from "./dispatch.ts";
import { runInvestigation } from "./investigate.ts";
import { say } from "./say.ts";
import { newStopper, statusOfSignal, wasCancelled } from "./stopping.ts";

export const status: ShadowCommand = async (args, store) => {
  const { settings } = store,
    { events, rejected } = await store.read(),
    cards = cardsOf(events, settings),
    job = readRecord(store);
  const spent = (account: Account): { seconds: number; daily_seconds: number } => ({
    seconds: Math.ceil(secondsSpent(events, account)),
    daily_seconds: settings[`${account}.daily_seconds`],
  });
  const retained = {
    events: events.length,
    cards: cards.length,
    hidden_cards: cards.filter((card) => isHidden(card)).length,
    bytes: bytesIn(store),
  };
  const facts = {
    mode: settings.mode,
    store: store.repository.storeDirectory,
    retained,
    spent: { repair: spent("repair"), analysis: spent("analysis") },
    running: job ? idOf(job.fingerprint) : null,
    rejected,
  };
  const rows: Row[] = [
    ["store", literal(facts.store)],
    [
      "retained",
      `${count(retained.cards, "card")} (${retained.hidden_cards} hidden) from ${count(retained.events, "event")}`,
      `${count(retained.bytes, "byte")} of ${count(settings["retention.bytes"], "byte")}, for ${
        count(settings["retention.days"], "day")
      }`,
    ],
    [
      "spent",
      ...Object.entries(facts.spent).map(([name, { seconds, daily_seconds }]) =>
        `${name}: ${seconds} s of ${daily_seconds} s in the last 24 hours`
      ),
    ],
    ["running", job && `${job.account} of ${facts.running}`],
    ["rejected", ...rejected.map(({ file, reason }) => `events/${file}: ${reason}`)],
  ];
  stdout.write(args.has("json") ? jsonText(facts) : renderRows(["mode", "bold", settings.mode], rows, stdout));
  return rejected.length ? 2 : 0;
};

export const sweep: ShadowCommand = async (_, store) => {
  const stopper = newStopper();
  let hasSpoken = false;
  const card = await sweepStore(store, {
    launcher: ownLauncher(),
    stopper,
    say: (sentence) => (hasSpoken = true, say(sentence)),
  });
  if (wasCancelled(stopper)) say("Its job was cancelled, so the sweep ends here.");
  if (stopper.signal.aborted) return statusOfSignal(stopper) ?? 0;
  if (!card && !hasSpoken) say(`Nothing to do in mode ${store.settings.mode}.`);
  if (!card) return 0;
  const status = await runInvestigation(store, card, { isAutomatic: true, stopper }).catch((error) => {
    if (!(error instanceof JobWithdrawn)) throw error;
    return say(`${error.message}.`), 0;
  });
  // A patch that was not verified is a card's news, and no failure of the job that sweeps.
  return status === 1 ? 0 : status;
};

export const erase: ShadowCommand = async (_, store) => {
  const leftBehind = await eraseStore(store);
  if (leftBehind) say(leftBehind);
  say("All evidence, patches and settings are erased. The mode is off.");
  return 0;
};
