// Events of version 1, as this version reads them. Their files are never changed.
import { hashOfJson } from "../../support/hashes.ts";
import { modelsIn, type ShadowEvent } from "./event.ts";
import { type NamedModel, nameOf } from "./fault_model.ts";

/** The fingerprint of a crash's finding under `model`, where the plain one is another model's. */
export function fingerprintUnder(model: NamedModel, plain: string): Promise<string> {
  return hashOfJson([plain, nameOf(model)]);
}

/**
 * Version 1 gave a kill and a power cut one fingerprint. The first model to be seen keeps it, and with it the card's id.
 * A finding under another moves to a card of its own, with all that followed from it.
 */
export async function splitByModel(events: ShadowEvent[]): Promise<void> {
  const owners = new Map<string, string>(), movedTraces = new Map<string, string>();
  for (const event of events) {
    const { version, kind, fingerprint, finding, trace_id } = event;
    if (version !== 1 || !fingerprint) continue;
    if (finding?.detector === "fail") {
      const [model] = modelsIn(event), owner = owners.get(fingerprint) ?? nameOf(model);
      owners.set(fingerprint, owner);
      if (owner !== nameOf(model)) movedTraces.set(trace_id, await fingerprintUnder(model, fingerprint));
    } else if (kind === "finding" || kind === "decision") continue;
    event.fingerprint = movedTraces.get(trace_id) ?? fingerprint;
  }
}
