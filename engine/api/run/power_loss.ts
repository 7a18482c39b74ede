// `run --power-loss`: what `run` only warns of after a kill, it only warns of after a power cut.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Window } from "../../judge/rules/windows.ts";
import { type Plan, Survey } from "../../faults/power/judgement.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import { intermediateVersions } from "../../judge/rules/intermediate_versions.ts";

/** `broken` are the windows of a plain kill. */
export async function surveyWatched(
  broken: Window[],
  note: (what: string, paths: Bytes[]) => void,
  plan: Omit<Plan, "isExitAnAck" | "excuses">,
): Promise<Survey> {
  const versions = intermediateVersions(plan.recording, broken), incomplete = new Set<Bytes>();
  const survey = await Survey.of({
    ...plan,
    isExitAnAck: false,
    excuses({ rule, subject = "" }, world) {
      if (rule === "partial") return incomplete.add(subject), true;
      const found = world.lookup(subject);
      return !!found && !!versions.get(subject)?.some((version) => sameBytes(version, found.content));
    },
  });
  note("New, and a power cut can leave it incomplete", [...incomplete]);
  return survey;
}
