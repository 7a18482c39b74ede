// The repair loop: reproduce, have it repaired, prove the patch, and leave a receipt.
import { messageOf, Refusal } from "../../support/refusal.ts";
import { headOf, tryGit } from "../git/git.ts";
import { caseOfCard } from "../observer/case.ts";
import type { Card } from "../store/cards.ts";
import type { ShadowEvent } from "../store/event.ts";
import { provedPatchOf } from "../store/proved_patch.ts";
import { type Receipt, receiptSchema } from "../store/receipt.ts";
import type { Draft, Store } from "../store/store.ts";
import { carryOver } from "./earlier_patch.ts";
import { modelOfCase, tryOtherFaults } from "./fault_proof.ts";
import { type Job, type JobOptions, withJob } from "./job.ts";
import { type Check, ReceiptDraft } from "./receipt_draft.ts";
import { obtainPatch } from "./repairer.ts";
import { type Attempt, type Original, reproduce } from "./reproduce.ts";
import { Source } from "./source.ts";
import { StepRunner } from "./step_runner.ts";
import { Stop } from "./stop.ts";
import { verify } from "./verify.ts";

export interface InvestigateOptions extends JobOptions {
  /** Told of each check as it ends. */
  onStep?(check: Check): void;
}

export interface Investigation {
  receipt: Receipt;
  /** The end of what a failing command printed. It is not redacted, and never stored. */
  output: string;
}

interface Tried {
  /** Undefined where the patch is verified. */
  stop?: Stop;
  proofs: StepRunner["proofs"];
}

type Note = (draft: Omit<Draft, "commit" | "dirty">) => Promise<ShadowEvent>;

/** Throws a Refusal where nothing could be tried; every other ending has a receipt. */
export async function investigate(store: Store, card: Card, options: InvestigateOptions): Promise<Investigation> {
  if (card.state === "resolved") {
    const next = '"sideeye explore" shows whether the bug is back.';
    throw new Refusal("define_invalid", `Card ${card.id} is resolved, so there is nothing to repair`, next);
  }
  const saved = await caseOfCard(store, card), commit = await commitToRepair(store, card), { fingerprint } = card;
  const proved = await provedPatchOf(store, card.proved);
  // At the commit where it was verified, a person who asks again wants another patch.
  const earlier = proved?.receipt.revisions.base === commit ? undefined : proved;
  const { settings } = store, receiptDraft = new ReceiptDraft(options.onStep);
  let attempt: ShadowEvent | undefined;
  const note: Note = (draft) =>
    store.append({ ...draft, fingerprint, parent: attempt ?? card.basis, commit, dirty: false });

  const work = async (job: Job): Promise<Tried> => {
    attempt = await note({ kind: "attempt", outcome: options.isAutomatic ? "automatic" : "manual" });
    const runner = new StepRunner(job, settings, saved), { proofs } = runner;
    const means = { store, runner, receiptDraft, earlier, isAtFinding: commit === card.basis.commit };
    const stop = await takeSteps(means, commit, note).catch((error) => {
      if (error instanceof Stop) return error;
      // Ctrl-C also reaches git.
      if (job.signal.aborted) return new Stop("cancelled", "It was cancelled");
      if (!proofs.length) throw error;
      return new Stop("error", messageOf(error), error instanceof Refusal ? error.nextStep : "");
    });
    return { stop: stop ?? undefined, proofs };
  };

  return await withJob(store, card, "repair", options, work, async ({ stop, proofs }, { cleanUp, seconds }) => {
    const receipt: Receipt = {
      schema: "sideeye/shadow-receipt",
      version: 2,
      fingerprint,
      outcome: stop?.outcome ?? "verified",
      reason: stop?.message ?? "The commit fails, and with the patch every check that was run passes",
      revisions: { base: commit, patched_tree: receiptDraft.patchedTree },
      patch: receiptDraft.patch,
      sandbox: {
        kind: settings["repair.sandbox"],
        proofs,
        mounts: settings["repair.mounts"],
        env: settings["repair.env"],
        network: settings["repair.network"],
      },
      checks: receiptDraft.checks,
      fault: modelOfCase(saved).fault,
      faults: receiptDraft.faults,
      not_tried: receiptDraft.notTried,
      earlier_patch: receiptDraft.earlierPatch,
      timelines: receiptDraft.timelines,
      seconds,
      agent: receiptDraft.agent,
      clean_up: cleanUp,
    };
    await keepReceipt(store, receipt, note);
    return { receipt, output: stop?.output ?? "" };
  });
}

async function takeSteps(means: Omit<Attempt, "source">, commit: string, note: Note): Promise<void> {
  const source = await Source.fetch(means.store.repository.top, commit, means.runner.job.directory);
  const attempt = { ...means, source };
  const original = await reproduce(attempt).catch(async (error) => {
    if (error instanceof Stop && error.outcome === "not-reproduced") {
      await note({ kind: "reproduction", outcome: "not-reproduced", note: error.message });
    }
    throw error;
  });
  await note({ kind: "reproduction", outcome: "reproduced" });
  if (means.earlier || means.runner.settings["repair.command"]) await tryOtherFaults(attempt, original);
  if (await provesEarlierPatch(attempt, original, note)) return;
  const { hash, tree } = await obtainPatch(attempt, original);
  await note({ kind: "patch", outcome: "taken", blobs: { patch: hash } });
  await verify(attempt, original, tree);
}

async function provesEarlierPatch(attempt: Attempt, original: Original, note: Note): Promise<boolean> {
  const { earlier, receiptDraft } = attempt;
  if (!earlier) return false;
  const { base } = receiptDraft.earlierPatch = { base: earlier.receipt.revisions.base };
  try {
    const { hash, tree } = await carryOver(attempt, original, earlier);
    await note({ kind: "patch", outcome: "taken", blobs: { patch: hash }, note: `From ${base.slice(0, 10)}` });
    await verify(attempt, original, tree);
    return true;
  } catch (error) {
    // A time-out or a cancel says nothing against the patch.
    if (!(error instanceof Stop) || (error.outcome !== "patch-refused" && error.outcome !== "not-verified")) {
      throw error;
    }
    await note({ kind: "patch", outcome: "refuted", note: error.message });
    receiptDraft.earlierPatch = { base, fault: error.message };
    receiptDraft.forgetPatch();
    return false;
  }
}

async function keepReceipt(store: Store, receipt: Receipt, note: Note): Promise<void> {
  const { hash, redacted } = await store.putJson(receiptSchema.parse(receipt));
  await note({
    kind: "repair",
    outcome: receipt.outcome,
    note: receipt.reason,
    duration_ms: receipt.seconds * 1000,
    redacted,
    blobs: { receipt: hash, patch: receipt.patch?.sha256 },
  });
}

/** The head, where a patch is of use. A card that has none, from another line of history, is repaired where it was found. */
async function commitToRepair({ repository }: Store, card: Card): Promise<string> {
  const found = cleanCommitOf(card), head = await headOf(repository);
  if (!head || head === found) return found;
  // 1 is git's "no". Anything else is a commit that has gone, as after a rebase.
  const isElsewhere = (await tryGit(repository.top, ["merge-base", "--is-ancestor", found, head])).code === 1;
  return isElsewhere && !card.proved ? found : head;
}

function cleanCommitOf({ id, basis: { commit, dirty } }: Card): string {
  if (commit && !dirty) return commit;
  const where = commit ? "in a dirty tree" : "before the first commit";
  const fault = `Card ${id} was found ${where}, so no commit is known to have its bug`;
  throw new Refusal("environment", fault, "Commit your changes, and explore again.");
}
