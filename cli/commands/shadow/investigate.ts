import type { Card } from "../../../engine/shadow/store/cards.ts";
import { cardNamed, detailOf, readCards } from "../../../engine/shadow/inbox.ts";
import { investigate as investigateCard } from "../../../engine/shadow/repair/investigate.ts";
import type { JobOptions } from "../../../engine/shadow/repair/job.ts";
import { requestCancel } from "../../../engine/shadow/repair/job_lock.ts";
import type { Store } from "../../../engine/shadow/store/store.ts";
import { recheckAt } from "../../../engine/shadow/sweep.ts";
import { nextStep, siblingLines } from "../../output/shadow/card_words.ts";
import { ownLauncher } from "../../support/launcher.ts";
import type { ShadowCommand } from "./dispatch.ts";
import { say, tell } from "./say.ts";
import { newStopper, sayHowItEnded, statusOfSignal, wasCancelled } from "./stopping.ts";

const LINES_SHOWN = 10, LONGEST_LINE = 300;

export const investigate: ShadowCommand = async (args, store) =>
  await runInvestigation(store, await cardNamed(store, args.operands[0]), {
    isAutomatic: false,
    stopper: newStopper(),
  });

export const cancel: ShadowCommand = async (args, store) => {
  const card = await cardNamed(store, args.operands[0]), cancellation = await requestCancel(store, card);
  if (cancellation) sayHowItEnded(cancellation);
  else say(`No repair of ${card.id} is running.`);
  return 0;
};

/** Returns the exit status. */
export async function runInvestigation(
  store: Store,
  card: Card,
  { isAutomatic, stopper }: Omit<JobOptions, "launcher">,
): Promise<number> {
  tell(`Investigating ${card.id}: ${card.finding.title}`);
  const launcher = ownLauncher();
  const { receipt: { outcome, reason, clean_up, revisions: { base } }, output } = await investigateCard(store, card, {
    isAutomatic,
    launcher,
    stopper,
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
  if (outcome === "not-reproduced" && base !== card.basis.commit && !stopper.signal.aborted) {
    await recheckAt(base, store, card, { launcher, stopper, isAutomatic, say });
  }
  // The command that cancelled it may be about to erase the receipt.
  if (!wasCancelled(stopper)) {
    await sayWhatIsNext(store, card, outcome === "no-patch" && !store.settings["repair.command"]);
  }
  return statusOfSignal(stopper) ?? (outcome === "verified" ? 0 : 1);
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
