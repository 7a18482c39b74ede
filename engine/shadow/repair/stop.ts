import type { Receipt } from "../store/receipt.ts";

/** Ends a repair short of a proof. The message goes in the receipt; `output` is a command's own, and is never stored. */
export class Stop extends Error {
  override name = "Stop";

  constructor(readonly outcome: Exclude<Receipt["outcome"], "verified">, message: string, readonly output = "") {
    super(message);
  }
}
