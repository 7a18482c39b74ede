// Names the mistake behind what an error or a signal left. docs/patterns.md states the rules.
import type { Bytes } from "../../../ffi/bytes.ts";
import {
  baselinePoint,
  type Call,
  callsBefore,
  callsFrom,
  type Journal,
  pointAfter,
  worldAt,
} from "../../journal/journal.ts";
import { startsWith } from "../../journal/tree/compare.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Inode, Tree } from "../../journal/tree/tree.ts";
import type { Window } from "../../judge/rules/windows.ts";
import { below, isWithin } from "../../support/paths.ts";
import type { FaultPattern } from "../model/patterns.ts";
import { type Change, changesTo, destinationOf, type Suspect, suspectsIn } from "./changes.ts";
import type { Strike } from "./striker.ts";

export type Mistake =
  /** `path` is what the advice is about, relative to the state. */
  | { pattern: FaultPattern; path?: Bytes }
  /**
   * A kill would have shown it too, from this point on, so the kill's rules name it. `cleanRun` has the same calls up to
   * there, and shows how the program meant to go on.
   */
  | { damagedFrom: number; cleanRun?: Journal };

export interface FaultedRun {
  journal: Journal;
  strike: Strike;
  hasClaimed: boolean;
  /** Whether the program printed the error. */
  hasComplained: boolean;
  /** The run with no fault. */
  clean: Journal;
  /** For a write that was cut short: whether the run in which it failed outright broke a rule too. */
  alsoFailsOutright?: boolean;
}

/** One faulted run, as it bears on the path that the finding is about. */
interface Evidence extends FaultedRun {
  left: Tree;
  destination?: Bytes;
  suspect?: Suspect;
  /** The changes to the suspect, up to and with the struck call; and the later ones. */
  before: Change[];
  after: Change[];
}

export function mistakeOf(run: FaultedRun, window: Window): Mistake {
  const { journal, strike, clean } = run, { rule } = window;
  if (rule === "hang") return { pattern: "waiting without end" };
  if (rule === "not_durable" || rule === "too_open") return { damagedFrom: strike.point };
  if (window.survives === "old content" && (run.hasComplained || strike.call.op === "read")) {
    return { pattern: "failure with a status of success", path: window.subject };
  }

  const evidence = gather(run, window), { suspect, destination, before, after } = evidence;
  const isLeftover = rule === "stuck" && suspect?.standing === "left over";
  if (isLeftover || onlyStopped(evidence) || (rule !== "silent_failure" && wasUnprotected(evidence))) {
    const { point } = before[0] ?? after[0] ?? strike;
    return { damagedFrom: point, cleanRun: agreeBefore(run, point) ? clean : undefined };
  }
  const pattern = reactionTo(evidence), path = suspect?.path ?? diffTrees(journal.start, journal.final)[0]?.path;
  return { pattern, path: pattern === "unsafe clean-up" ? path : destination ?? path };
}

function gather(run: FaultedRun, { rule, subject }: Window): Evidence {
  const { journal, strike } = run;
  const left = worldAt(journal, baselinePoint(journal)), destination = destinationOf(journal, strike);
  const suspects = suspectsIn(left, journal, destination);
  // The journal does not show what a failed sync has lost.
  const known = subject ?? (strike.how.unsynced_bytes_lost ? destination : undefined);
  const leftover = rule === "stuck" ? suspects.find(({ standing }) => standing === "left over") : undefined;
  const suspect: Suspect | undefined = known === undefined
    ? leftover ?? suspects[0]
    : { path: known, standing: "damaged" };
  const changes = suspect ? changesTo(suspect.path, journal) : [], struck = pointAfterStrike(strike);
  const before = changes.filter(({ point }) => point <= struck), after = changes.slice(before.length);
  return { ...run, left, destination, suspect, before, after };
}

/** A signal's point is already the one after its call. A read, and a call outside the state, have none of their own. */
function pointAfterStrike({ call, how, point }: Strike): number {
  return how.signal || call.op === "read" || call.home !== undefined ? point : pointAfter(point);
}

/** Whether the program gave up, or was still writing the file, and did no more to it than a clean run does. */
function onlyStopped(evidence: Evidence): boolean {
  const { strike, hasClaimed, suspect, after } = evidence, last = after.at(-1);
  if (hasClaimed) return false;
  if (!last || suspect?.standing === "whole" || suspect?.standing === "left over") return true;
  // Most runtimes make a few more calls before they act on a signal.
  if (strike.how.signal && agreeBefore(evidence, last.point, true)) return true;
  return strike.call.op !== "read" && last.kind === "written";
}

/** Temporary names differ from run to run, and so may sizes. */
function agreeBefore({ journal, clean }: FaultedRun, point: number, comparesSizes = false): boolean {
  const { root, start } = journal;
  const shape = ({ op, path, size }: Call): string =>
    [op, isWithin(path, root) && start.lookup(below(root, path)) ? path : "", comparesSizes && size].join("\0");
  return callsBefore(journal, point).every((call, index) =>
    index < clean.calls.length && shape(call) === shape(clean.calls[index])
  );
}

/** Whether the old content was given up before the new was safe, so that no handling of the fault could have saved it. */
function wasUnprotected({ journal, strike, hasClaimed, left, suspect, before, after }: Evidence): boolean {
  if (suspect?.standing !== "damaged") return false;
  const old = journal.start.lookup(suspect.path), found = left.lookup(suspect.path);
  if (!old) return false;
  const hasOld = (file?: Inode): boolean => file !== undefined && startsWith(file.content, old.content);
  const struckWorld = worldAt(journal, pointAfterStrike(strike)), whenStruck = struckWorld.lookup(suspect.path);
  // A backup did protect it, until the program took the failed call for a success and removed that.
  const hasDroppedBackup = hasClaimed && old.content.size > 0 && !strike.how.signal &&
    diffTrees(journal.start, struckWorld).some(({ path }) => hasOld(struckWorld.lookup(path)) && !left.lookup(path));
  if (hasDroppedBackup) return false;
  if (!hasOld(whenStruck) && before.some(({ kind }) => kind !== "named")) return true;
  // A disk that filled earlier also cuts short what is then written under the file's own name.
  return found !== undefined && !hasOld(found) && after.at(-1)?.kind !== "named" &&
    journal.calls.some(({ leftUnwritten }) => leftUnwritten === found.id);
}

function reactionTo({ journal, strike, hasClaimed, alsoFailsOutright, after: [harm] }: Evidence): FaultPattern {
  const { call, how } = strike;
  if (how.signal) return "unsafe clean-up";
  const isOnWayOut = !hasClaimed && !callsFrom(journal, harm.point).some(isNewWork);
  if (call.op === "read") {
    return isOnWayOut && harm.kind === "removed" ? "unsafe clean-up" : "read error taken for empty";
  }
  if (isOnWayOut) return "unsafe clean-up";
  // A failed second write is no sign that the program was told: libuv makes one, drops its error and returns the count.
  if (how.written_bytes !== undefined && !alsoFailsOutright) return "short write ignored";
  return call.op === "fsync" ? "sync error ignored" : "write error ignored";
}

function isNewWork({ op }: Call): boolean {
  return op === "open" || op === "write" || op === "mkdir";
}
