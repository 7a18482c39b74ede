// Finds a failing point again while the operation runs anew, so that it can be killed there.
import {
  type Call,
  callBefore,
  callsBefore,
  isPrinting,
  type Journal,
  partsInto,
  stepsInto,
} from "../../journal/journal.ts";
import type { KillSwitch } from "../../record/recorder.ts";
import type { Finding } from "../model/finding.ts";
import { callShaper, isSameShape, openerOf } from "../model/opener.ts";

/**
 * Kills as the opener returns; or, where the world needs changes or output that trailed it, just before the next call. With
 * `isCoarse`, any name that the run makes up may stand for any other.
 */
export function killSwitchFor(finding: Finding, isCoarse = false): KillSwitch {
  const { journal, point } = finding, { kind } = openerOf(finding);
  if (finding.early !== undefined) {
    const isOpener = point > 1 ? counterpartTest(journal, point, isCoarse) : undefined;
    return killSwitchAfter(isOpener, finding.early, partsInto(journal, point)[finding.early].some(isPrinting));
  }
  if (kind !== "call") {
    const wanted = kind === "start" ? 0 : journal.acknowledgements.at(-1)!.markers;
    return { beforeCall: (_next, _point, markers) => markers >= wanted };
  }
  const isOpener = counterpartTest(journal, point, isCoarse);
  const waitsForNextCall = stepsInto(journal, point).some(({ kind }) => kind !== "call" && kind !== "flush");
  let isArmed = false;
  return { beforeCall: () => isArmed, afterCall: (call) => (isArmed ||= isOpener(call)) && !waitsForNextCall };
}

/**
 * Kills in an early world: so many stores and changes of mode, owner or xattr after a call, or after the start. With
 * `waitsForOutput`, only once more has then been printed.
 */
export function killSwitchAfter(
  isOpener: ((call: Call) => boolean) | undefined,
  changes: number,
  waitsForOutput = false,
): KillSwitch {
  let isArmed = !isOpener, left = changes;
  return {
    beforeCall: () => isArmed,
    afterCall: (call) => (isArmed ||= isOpener!(call)) && !left && !waitsForOutput,
    afterChange: () => isArmed && --left <= (waitsForOutput ? -1 : 0),
    afterOutput: () => isArmed && !left,
  };
}

const pathsOf = ({ path, to }: Call): string => `${path}\0${to ?? ""}`;

/**
 * Given each call of a new run in turn, says whether it is the counterpart of the call before `point`. Paths that the journal
 * has too are not temporary, however they look, and stand for themselves. Others are paired in order of first use.
 */
function counterpartTest(journal: Journal, point: number, isCoarse: boolean): (call: Call) => boolean {
  const shapeOf = callShaper(journal, isCoarse), opener = callBefore(journal, point)!, shape = shapeOf(opener);
  const isAlike = (call: Call): boolean => call.op === opener.op && isSameShape(shapeOf(call), shape);
  const own = pathsOf(opener), known = new Set(journal.calls.filter(isAlike).map(pathsOf));
  const rank = [...known].indexOf(own), met = new Set<string>();
  const occurrence = callsBefore(journal, point).filter((call) => call.op === opener.op && pathsOf(call) === own)
    .length;
  let counterpart: string | undefined, seen = 0;
  return (call) => {
    if (!isAlike(call)) return false;
    const paths = pathsOf(call);
    met.add(paths);
    if (paths === own || (!known.has(paths) && met.size > rank)) counterpart ??= paths;
    return paths === counterpart && ++seen === occurrence;
  };
}
