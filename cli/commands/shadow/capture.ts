import { Refusal } from "../../../engine/support/refusal.ts";
import { readCards } from "../../../engine/shadow/inbox.ts";
import { captureFinding } from "../../../engine/shadow/observer/capture.ts";
import { UsageError } from "../../arguments/arguments.ts";
import { stdout } from "../../support/terminal.ts";
import type { ShadowCommand } from "./dispatch.ts";

export const capture: ShadowCommand = async (args, store) => {
  const note = args.one("note"), casePath = args.one("case"), attachmentPath = args.one("attach");
  if (!note?.trim() && casePath === undefined && attachmentPath === undefined) {
    throw new UsageError("There is nothing to capture", "Give --note, --case or --attach.");
  }
  const fingerprint = await captureFinding(store, { note, casePath, attachmentPath });
  const card = (await readCards(store)).find((card) => card.fingerprint === fingerprint);
  if (!card) throw new Refusal("environment", "The card does not fit within retention.bytes", "Raise that setting.");
  stdout.write(`${card.id}\n`);
  return 0;
};
