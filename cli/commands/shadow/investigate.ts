import type { Card } from "../../../engine/shadow/store/cards.ts";
import { cardNamed, detailOf, readCards } from "../../../engine/shadow/inbox.ts";
import { investigate as investigateCard } from "../../../engine/shadow/repair/investigate.ts";
import { requestCancel } from "../../../engine/shadow/repair/job_lock.ts";
import type { Store } from "../../../engine/shadow/store/store.ts";
import { recheckAt } from "../../../engine/shadow/sweep.ts";
import { nextStep, siblingLines } from "../../output/shadow/card_words.ts";
import { ownLauncher } from "../../support/launcher.ts";
import { listenForStop, statusAfter, type StopSignal } from "../../support/signals.ts";
import type { ShadowCommand } from "./dispatch.ts";
import { say, tell } from "./say.ts";

const LINES_SHOWN = 10, LONGEST_LINE = 300;

export const investigate: ShadowCommand = async (args, store) =>
  await runInvestigation(store, await cardNamed(store, args.operands[0]), false);

export const cancel: ShadowCommand = async (args, store) => {
  const card = await cardNamed(store, args.operands[0]), job = await requestCancel(store, card);
  if (!job) return say(`No repair of ${card.id} is running.`), 0;
  const ending = (await store.read()).events.findLast(({ kind, fingerprint, time }) =>
    kind === job.account && fingerprint === job.fingerprint && Date.parse(time) >= job.started
  );
  const outcome = ending?.outcome ?? "cancelled";
  say(`The ${job.account} of ${card.id} ${outcome === "cancelled" ? "is cancelled" : `had just ended: ${outcome}`}.`);
  return 0;
};

/** Returns the exit status. */
export async function runInvestigation(store: Store, card: Card, isAutomatic: boolean): Promise<number> {
  const controller = new AbortController(), { signal } = controller;
  listenForStop((stop) => controller.abort(stop));
  tell(`Investigating ${card.id}: ${card.finding.title}`);
  const launcher = ownLauncher();
  let wasCancelled = false;
  const { receipt: { outcome, reason, clean_up, revisions: { base } }, output } = await investigateCard(store, card, {
    isAutomatic,
    launcher,
    signal,
    onCancel: () => wasCancelled = true,
    onStep: ({ name, result, detail }) => tell(`  ${name.padEnd(18)}  ${result.padEnd(7)}  ${detail}`),
  });
  // A sweep's terminal is often a CI log.
  const text = await store.redacted(output);
  for (const line of text.split("\n").filter((line) => line.trim()).slice(-LINES_SHOWN)) {
    tell(`    | ${line.slice(0, LONGEST_LINE)}`);
  }
  say(`${card.id} ${outcome}. ${reason}.`);
  if (!clean_up.is_clean) say(`The clean-up failed. ${clean_up.detail}`);
  // The bug may have been fixed since it was found, and only the head's own define can say.
  if (outcome === "not-reproduced" && base !== card.basis.commit) {
    await recheckAt(base, store, card, { launcher, signal, isAutomatic, say });
  }
  // The command that cancelled it may be about to erase the receipt.
  if (!wasCancelled) await sayWhatIsNext(store, card, outcome === "no-patch" && !store.settings["repair.command"]);
  return signal.aborted ? statusAfter(signal.reason as StopSignal) : outcome === "verified" ? 0 : 1;
}

async function sayWhatIsNext(store: Store, { id, fingerprint }: Card, needsAgent: boolean): Promise<void> {
  const card = (await readCards(store)).find((card) => card.fingerprint === fingerprint);
  // It was discarded or erased meanwhile.
  if (!card) return;
  const detail = await detailOf(store, card), command = nextStep(detail)?.command;
  if (detail.state === "verified") { for (const line of siblingLines(detail)) say(`Card ${line}.`); }
  say(`"sideeye shadow show ${id}" has the receipt.`);
  if (needsAgent) {
    say(`Next: name your agent with "sideeye shadow config repair.command COMMAND", and investigate again.`);
  } else if (command) say(`Next: ${command}`);
}
