// What the observer asks of the store's past, and how it keeps that past within bounds.
import { tryGit } from "../git/git.ts";
import { faultsIn, modelsIn, type Subject } from "../store/event.ts";
import { isCrash, type NamedModel, nameOf } from "../store/fault_model.ts";
import { fingerprintUnder } from "../store/migration.ts";
import { applyRetention, bytesIn } from "../store/retention.ts";
import type { Store } from "../store/store.ts";

/** Whether the define has ended so since those faults last passed. */
export async function wasUnknownBefore(
  store: Store,
  { define, faults = [] }: Subject,
  reason: string,
): Promise<boolean> {
  for await (const event of store.eventsWith(define)) {
    if (event.kind !== "verdict") continue;
    if (event.outcome === "UNKNOWN" && event.note === reason) return true;
    if (event.outcome === "PASS" && faults.every((fault) => faultsIn(event).includes(fault))) return false;
  }
  return false;
}

/** The commits before `commit` that a card of this define can be based on: of its last finding, and its last clean one. */
export async function findingsBefore(store: Store, define: string, commit: string): Promise<string[]> {
  const seen = new Set<string>(), candidates = new Set<string>(), ancestors: string[] = [];
  for await (const event of store.eventsWith(define, '"finding"')) {
    const key = `${event.fingerprint} ${event.dirty}`;
    if (event.kind !== "finding" || seen.has(key)) continue;
    seen.add(key);
    if (event.commit && event.commit !== commit) candidates.add(event.commit);
  }
  for (const candidate of candidates) {
    const { code } = await tryGit(store.repository.top, ["merge-base", "--is-ancestor", candidate, commit]);
    if (code === 0) ancestors.push(candidate);
  }
  return ancestors;
}

/** The plain fingerprint is the kill's, unless an earlier release has given it to a power cut, whose card keeps its id. */
export async function fingerprintAmong(store: Store, model: NamedModel, plain: string): Promise<string> {
  if (!isCrash(model)) return plain;
  const own = await fingerprintUnder(model, plain);
  let owner = "kill";
  for await (const event of store.eventsWith(plain, '"version": 1,')) {
    if (event.kind === "finding") owner = nameOf(modelsIn(event)[0]);
  }
  return owner === nameOf(model) ? plain : own;
}

/** Nobody has to run `sweep` for the limit on bytes to hold. */
export async function keepWithinBytes(store: Store): Promise<void> {
  if (bytesIn(store) > store.settings["retention.bytes"]) await applyRetention(store);
}
