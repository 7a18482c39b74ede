// A proof in a sandbox gives way to a FAIL of the patch in the user's own tree.
import type { Revision } from "../git/git.ts";
import { tryGit } from "../git/git.ts";
import { cardsOf } from "../store/cards.ts";
import { modelsIn, type ShadowEvent } from "../store/event.ts";
import { covers, nameOf } from "../store/fault_model.ts";
import { provedPatchOf } from "../store/proved_patch.ts";
import type { Store } from "../store/store.ts";

/** Takes back the proof of each patch that the working tree holds, and that was said to pass what `found` fails. */
export async function refutePatches(store: Store, found: ShadowEvent): Promise<void> {
  if ((await store.eventsWith('"verified"').next()).done) return;
  const [failed] = modelsIn(found), revision: Revision = { commit: found.commit, dirty: found.dirty };
  for (const card of cardsOf((await store.read()).events, store.settings)) {
    const { state, basis, fingerprint, proved } = card, was = basis.subject, now = found.subject;
    if (state !== "verified" || was?.define !== now?.define || was?.guards !== now?.guards) continue;
    const patch = await provedPatchOf(store, proved);
    // The commit that was repaired is known to lack the patch.
    if (!patch || (!found.dirty && found.commit === patch.receipt.revisions.base)) continue;
    const passed = [...modelsIn(basis), ...patch.receipt.faults?.filter(({ after }) => after === "PASS") ?? []];
    // Another rival is another race.
    const isAsProved = failed.fault !== "race" || fingerprint === found.fingerprint;
    if (!isAsProved || !passed.some((model) => covers(model, failed))) continue;
    const undo = ["apply", "--check", "--reverse", "--unidiff-zero"];
    if ((await tryGit(store.repository.top, undo, { input: patch.text })).code) continue;
    const note = `An exploration with the patch in the working tree failed under ${nameOf(failed)}`;
    await store.append({ ...revision, kind: "patch", outcome: "refuted", fingerprint, parent: proved, note });
  }
}
