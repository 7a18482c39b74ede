// Puts a verified patch in the working tree. The user's index, objects and HEAD are only read.
import { dirname } from "../../support/paths.ts";
import { causeOf, Refusal } from "../../support/refusal.ts";
import { headOf, revisionOf, tryGit } from "../git/git.ts";
import { withScratchGit } from "../promotion/scratch_git.ts";
import type { Card } from "../store/cards.ts";
import { type ProvedPatch, provedPatchOf } from "../store/proved_patch.ts";
import type { Store } from "../store/store.ts";
import { type Change, changesOf, type Conflict, sortOut } from "./conflicts.ts";
import { swapIn } from "./swap.ts";

export type Application =
  | {
    outcome: "applied" | "already applied";
    receipt: ProvedPatch["receipt"];
    hasHeadMoved: boolean;
    created: string[];
  }
  | { outcome: "conflict"; conflicts: Conflict[] };

/** Throws a Refusal, with nothing changed, where the card has no patch that may be applied or a file cannot be written. */
export async function applyPatch(store: Store, card: Card): Promise<Application> {
  const { top } = store.repository, { text, receipt } = await patchToApply(store, card), { base } = receipt.revisions;
  return await withScratchGit(top, async (scratch) => {
    const changes = await changesOf(scratch, base, text), { pending, conflicts } = await sortOut(top, scratch, changes);
    if (conflicts.length) return { outcome: "conflict", conflicts };
    const revision = await revisionOf(store.repository), { fingerprint, proved: parent } = card;
    if (pending.length) {
      await withStage(store, async (stage) => {
        // git converts line ends and runs filters, as for a checkout.
        const paths = pending.filter(({ after }) => after).map(({ path }) => `${path}\0`).join("");
        await scratch("patched", ["checkout-index", `--prefix=${stage}/new/`, "-z", "--stdin"], paths);
        swapOrRefuse(top, stage, pending);
      });
    }
    if (pending.length || card.events.at(-1)?.kind !== "application") {
      await store.append({ ...revision, kind: "application", outcome: "working-tree", fingerprint, parent });
    }
    const hasHeadMoved = await headOf(store.repository) !== base;
    const created = pending.filter(({ before }) => !before).map(({ path }) => path);
    return { outcome: pending.length ? "applied" : "already applied", receipt, hasHeadMoved, created };
  });
}

async function patchToApply(store: Store, { id, state, proved }: Card): Promise<ProvedPatch> {
  const refusal = (fault: string, nextStep = `Run "sideeye shadow investigate ${id}".`): Refusal =>
    new Refusal("define_invalid", fault, nextStep);
  if (state !== "verified" && state !== "promoted") {
    const fault = `Card ${id} is ${state}, and only a verified patch is applied`;
    throw refusal(fault, `"sideeye shadow show ${id}" ends with what to do next.`);
  }
  const patch = await provedPatchOf(store, proved);
  if (!patch) throw refusal(`The patch or the receipt of card ${id} is missing or has been changed`);
  if (!patch.receipt.clean_up.is_clean) throw refusal(`The clean-up after the repair of card ${id} failed`);
  const { base } = patch.receipt.revisions;
  if ((await tryGit(store.repository.top, ["cat-file", "-e", base])).code) {
    throw refusal(`The commit ${base.slice(0, 10)}, at which the patch was verified, is gone`);
  }
  return patch;
}

/** A directory from which a rename reaches the working tree, and out of sight where that can be. */
async function withStage({ repository }: Store, use: (stage: string) => Promise<void>): Promise<void> {
  const { top, storeDirectory } = repository, gitDirectory = dirname(storeDirectory);
  const dir = dirname(gitDirectory) === top && Deno.statSync(gitDirectory).dev === Deno.statSync(top).dev
    ? gitDirectory
    : top;
  const stage = Deno.makeTempDirSync({ dir, prefix: ".sideeye-apply-" });
  try {
    await use(stage);
  } finally {
    Deno.removeSync(stage, { recursive: true });
  }
}

function swapOrRefuse(top: string, stage: string, changes: Change[]): void {
  const failure = swapIn(top, stage, changes);
  if (!failure) return;
  const { path, error, notUndone } = failure, fault = `"${path}" cannot be changed: ${causeOf(error)}`;
  throw notUndone.length
    ? new Refusal("environment", `${fault}, and ${notUndone.join(", ")} could not be put back`, 'See "git status".')
    : new Refusal("environment", `${fault}. Nothing was changed`, "Remove that cause, and apply it again.");
}
