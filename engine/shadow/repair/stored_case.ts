import { type Case, caseSchema } from "../../report/cases/schema.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Card } from "../store/cards.ts";
import type { Store } from "../store/store.ts";

/** Its paths are relative to the top of the repository. Throws where the card has none. */
export async function caseOfCard(store: Store, { id, basis }: Card): Promise<Case> {
  const text = await store.blob(basis.blobs?.case), saved = text && caseSchema.safeParse(JSON.parse(text)).data;
  if (saved) return saved;
  throw new Refusal(
    "define_invalid",
    basis.blobs?.case
      ? `The case of card ${id} is missing or has been changed`
      : `Card ${id} has no case, so there is nothing to reproduce`,
    'Explore again in mode observe, or give a saved case to "sideeye shadow capture --case FILE".',
  );
}
