// A card's patch, with the receipt that vouches for it.
import type { ShadowEvent } from "./event.ts";
import { type Receipt, receiptSchema } from "./receipt.ts";
import type { Store } from "./store.ts";

export interface ProvedPatch {
  text: string;
  receipt: Receipt & { patch: NonNullable<Receipt["patch"]> };
}

/** Undefined unless the `repair` event verified a patch, and both that and the receipt are as they were stored. */
export async function provedPatchOf(store: Store, repair: ShadowEvent | undefined): Promise<ProvedPatch | undefined> {
  const [stored, text] = await Promise.all([store.blob(repair?.blobs?.receipt), store.blob(repair?.blobs?.patch)]);
  const receipt = stored === undefined ? undefined : receiptSchema.safeParse(JSON.parse(stored)).data;
  if (text === undefined || receipt?.outcome !== "verified" || !receipt.patch) return undefined;
  if (receipt.patch.sha256 !== repair?.blobs?.patch) return undefined;
  return { text, receipt: { ...receipt, patch: receipt.patch } };
}
