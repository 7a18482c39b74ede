// Names the mistake behind a finding, by fixed rules over the calls of its window. docs/patterns.md states them.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Finding } from "../faults/model/finding.ts";
import { type Call, callAt, callBefore, callsFrom, type Journal, stepsInto, storesAmong } from "../journal/journal.ts";
import { isSame } from "../journal/tree/diff.ts";
import { below, isWithin, join } from "../support/paths.ts";
import type { Pattern } from "./advice.ts";

interface Diagnosis {
  pattern: Pattern;
  /** What the advice is about, relative to the state. */
  path: Bytes;
}

type HasCopy = (path: Bytes) => boolean;

/** `hasCopy` says whether a path's old bytes are in a file that the run made. */
export function patternOf(finding: Finding, hasCopy: HasCopy): Diagnosis {
  const { rule, subject } = finding.window;
  const store = finding.stores && storesAmong(stepsInto(finding.journal, finding.point))[finding.stores - 1];
  if (
    store && (subject === undefined || rule === "hybrid" || rule === "rewritten" || finding.window.isAfterEarlierMarker)
  ) {
    return { pattern: "overwrite in place", path: subject ?? below(finding.journal.root, store.path) };
  }
  if (subject === undefined) return diagnoseCommand(finding, hasCopy);
  // What was there when it was acknowledged, and is gone after a kill, was destroyed by a later change.
  if (finding.window.isAfterEarlierMarker) return diagnosePath(finding, subject, hasCopy);
  if (rule === "not_durable") return { pattern: "success claimed early", path: subject };
  if (rule === "lost") return { pattern: "removed before its successor", path: subject };
  if (rule === "too_open") return { pattern: "mode set too late", path: subject };
  if (rule === "partial") return { pattern: "created then filled", path: subject };
  return diagnosePath(finding, subject, hasCopy);
}

/** The check and the next run name no path, so the one that the window's first call changed is the suspect. */
function diagnoseCommand(finding: Finding, hasCopy: HasCopy): Diagnosis {
  const { journal, window: { rule, last } } = finding, opener = openingCall(finding);
  const path = opener && changedPath(opener, journal);
  if (!opener || path === undefined) return { pattern: "several files out of step", path: "" };

  const before = journal.start.lookup(path), after = journal.final.lookup(path), absolute = join(journal.root, path);
  // Removing a journal or a lock ends one step, and leaves nothing over.
  if (!before && !after) {
    return { pattern: removes(opener, absolute) ? "several files out of step" : "leftover blocks the next run", path };
  }
  if (before && after && (removes(opener, absolute) || empties(opener)) && rule === "checker") {
    return diagnosePath(finding, path, hasCopy);
  }
  // A flag that a whole run sets and clears again blocks the next run as a lock file does.
  const isLeftover = !before || (after && isSame(before, after) && !removes(opener, absolute));
  if (rule === "stuck" && isLeftover) return { pattern: "leftover blocks the next run", path };

  const closer = callAt(journal, last);
  if (!after || !closer || !concerns(closer, absolute)) return { pattern: "several files out of step", path };
  return before ? diagnosePath(finding, path, hasCopy) : { pattern: "created then filled", path };
}

/** For a path that exists before and after the run. */
function diagnosePath(finding: Finding, path: Bytes, hasCopy: HasCopy): Diagnosis {
  const opener = openingCall(finding), absolute = join(finding.journal.root, path);
  if (opener && removes(opener, absolute)) return diagnoseAbsence(finding, path, hasCopy);
  const wasReplaced = opener?.effects.some(({ type }) => type === "name") && concerns(opener, absolute);
  if (wasReplaced) return { pattern: "replaced in several steps", path };
  if (hasCopy(path)) return { pattern: "backup then write", path };
  // Stores that were not seen one by one are put down to whichever call came before them, or to none.
  return { pattern: opener && empties(opener) ? "truncate then write" : "overwrite in place", path };
}

/** For a path that the window's first call took away: what matters is how it comes back. */
function diagnoseAbsence(finding: Finding, path: Bytes, hasCopy: HasCopy): Diagnosis {
  const { journal, window } = finding, { root, start, final } = journal, absolute = join(root, path);
  const { op: removal } = openingCall(finding)!;
  const restorer = callsFrom(journal, window.first).find((call) =>
    !call.failed && (call.op === "rename" ? isWithin(absolute, call.to!) : (call.to ?? call.path) === absolute)
  );
  if (restorer?.op === "rename" && restorer.to !== absolute) {
    return { pattern: "replaced in several steps", path: below(root, restorer.to!) };
  }
  // A rename does not replace a directory, so for one the removal was not needless.
  if ([start, final].every((tree) => tree.lookup(path)?.kind !== "directory")) {
    const op = restorer?.op;
    if (op === "open" && (removal === "rename" || hasCopy(path))) return { pattern: "backup then write", path };
    if (removal === "unlink" && (op === "rename" || op === "link")) return { pattern: "unlink then rename", path };
  }
  return { pattern: "replaced in several steps", path };
}

/** The call that led to the window's first world. */
function openingCall({ journal, window }: Finding): Call | undefined {
  return callBefore(journal, window.first);
}

/** Of a rename's two ends, the destination, unless the source is only set aside or leaves the state. */
function changedPath({ op, path, to }: Call, { root, start, final }: Journal): Bytes | undefined {
  const [source, destination] = [path, to].map((end) => end && isWithin(end, root) ? below(root, end) : undefined);
  const isSetAside = op === "rename" && source !== undefined && start.lookup(source) && final.lookup(source);
  return isSetAside ? source : destination ?? source;
}

function removes({ op, path, effects }: Call, absolute: Bytes): boolean {
  // An exchange is a rename that empties no name.
  return (op === "unlink" || op === "rmdir" || op === "rename") && isWithin(absolute, path) &&
    effects.some((effect) => effect.type === "name" && effect.inode === undefined);
}

function empties({ effects }: Call): boolean {
  return effects.some((effect) => effect.type === "resize" && effect.size === 0);
}

function concerns({ path, to }: Call, absolute: Bytes): boolean {
  return [path, to].some((end) => end && (isWithin(absolute, end) || isWithin(end, absolute)));
}
