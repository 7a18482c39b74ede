// A window of failing worlds, as a report names it.
import type { Window } from "../judge/rules/windows.ts";
import type { ShowPath } from "../support/words.ts";
import type { Assess } from "../verdict/impact.ts";
import type { Exhibit, ReportedWindow } from "./schema.ts";

export const UNNAMED_SUBJECT = "(named by the checker, not by path)";

export function invariantName({ rule, isAfterExit }: Window, alsoCheck = false): Exhibit["invariant"] {
  if (isAfterExit) return "durable";
  if (rule === "checker") return "the checker (L2)";
  if (rule === "stuck") return "rerun";
  if (rule === "partial") return "created files";
  if (rule === "lost") return "a successor";
  if (rule === "too_open") return "modes";
  if (rule === "lost_update") return "one order or the other";
  if (rule === "hang") return "an end";
  if (rule === "not_durable" || rule === "silent_failure") {
    return alsoCheck ? "the post-success invariant, and the checker" : "the post-success invariant (L1)";
  }
  return alsoCheck ? "built-in atomicity, and the checker" : "built-in atomicity (L0)";
}

export function describeWindow(window: Window, assess: Assess, show: ShowPath): ReportedWindow {
  const { violation, ...place } = placeOfWindow(window, show);
  return { ...place, invariant: invariantName(window), violation, impact: assess(window).impact };
}

export function placeOfWindow(window: Window, show: ShowPath): Omit<ReportedWindow, "invariant" | "impact"> {
  const { first, last, span, subject, rule } = window;
  return {
    first,
    last,
    first_store: span?.[0].stores || undefined,
    last_store: lastStoreOf(window),
    subject: subject === undefined ? UNNAMED_SUBJECT : show(subject),
    violation: rule,
  };
}

/** Where a store ends the window, the one before that. */
export function lastStoreOf({ span, endsEarly }: Window): number | undefined {
  return endsEarly && span?.[1].stores || undefined;
}
