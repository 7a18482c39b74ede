// One failure under one fault model, as the event that makes its card.
import type { Exhibit } from "../../report/schema.ts";
import { modelsIn, type ShadowEvent, type Subject } from "../store/event.ts";
import type { Store } from "../store/store.ts";
import { failFinding, type Names } from "./findings.ts";
import { failFingerprint } from "./fingerprints.ts";
import { fingerprintAmong } from "./history.ts";

type FailDraft = Required<Pick<ShadowEvent, "kind" | "outcome" | "subject" | "fingerprint" | "finding">>;

export async function failDraft(
  store: Store,
  exhibit: Exhibit,
  explored: Subject,
  { top, names }: { top: string; names: Names },
): Promise<FailDraft> {
  // What fails at the first crash is the same finding at any depth.
  const subject: Subject = { ...explored, depth: exhibit.second_crash && 2 }, [model] = modelsIn({ subject });
  const fingerprint = await fingerprintAmong(store, model, await failFingerprint(subject, exhibit, top));
  const finding = { ...failFinding(exhibit, subject.model), ...names };
  return { kind: "finding", outcome: "FAIL", subject, fingerprint, finding };
}
