// Which paths the rules bind, and which violations are only worth a note.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Define } from "../../define/define.ts";
import { touchedPaths } from "../../journal/cursor.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { wholeVersionsIn } from "./intermediate_versions.ts";
import { Rulebook } from "./rulebook.ts";
import type { Violation } from "./windows.ts";

/** `incomplete` is a new file that is not yet whole, and `whole version` one between the old and the new. */
export type Excuse = "incomplete" | "whole version";

export interface Policy {
  rulebook: Rulebook;
  /** Every path that the run changed at some point. */
  touched: ReadonlySet<Bytes>;
  /** Whether a new file that is not whole fails. */
  bindsCreated: boolean;
  /** Whether the exit claims success, as a marker does. */
  isExitAClaim: boolean;
  excuse?(violation: Violation, world: Tree): Excuse | undefined;
}

export function* policyOfDefine(journal: Journal, { scratch, invariants }: Define): Interruptible<Policy> {
  const bindsCreated = invariants.includes("created");
  const rulebook = new Rulebook(journal.start, journal.final, { scratch, judgesCreated: bindsCreated });
  return {
    rulebook,
    touched: yield* touchedPaths(journal),
    bindsCreated,
    isExitAClaim: invariants.includes("durable"),
  };
}

/** For `sideeye run`, whose user has promised nothing. Its trees have the directories above a file only to hold it. */
export function* policyOfRun(journal: Journal, scratch: string[]): Interruptible<Policy> {
  const touched = yield* touchedPaths(journal), isWholeVersion = yield* wholeVersionsIn(journal);
  return {
    rulebook: new Rulebook(journal.start, journal.final, { scratch, judgesCreated: true, only: touched }),
    touched,
    bindsCreated: false,
    isExitAClaim: false,
    excuse: ({ rule, subject = "" }, world) =>
      rule === "partial" ? "incomplete" : isWholeVersion(subject, world) ? "whole version" : undefined,
  };
}

/** Whether a change of `path` that no step shows could hide a failure. */
export function binds({ rulebook, bindsCreated }: Policy, path: Bytes): boolean {
  return rulebook.isJudged(path) || (bindsCreated && rulebook.mustBeWhole(path));
}
