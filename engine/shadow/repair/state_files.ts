// Which files of the repository are the operation's data, which no patch may hold, where the program lies among them.
import type { Define } from "../../define/define.ts";
import { isWithin, join } from "../../support/paths.ts";
import { isCode } from "../observer/file_kinds.ts";
import { stateHoldsProgram } from "../observer/guards.ts";
import { originsOfState } from "../observer/run_case.ts";
import type { Overlay } from "./overlay.ts";
import type { Listing } from "./listing.ts";
import type { Probe } from "./probe_protocol.ts";

/** The result takes a path relative to `copy`, which `define` is spelt from. `probe` is the original's. */
export function dataTest(
  define: Define,
  copy: string,
  { plan: { top }, lookupIn }: Overlay,
  probe: Probe,
  before: Listing,
): (path: string) => boolean {
  const { state, configPath } = define, lookup = lookupIn(copy), holdsProgram = stateHoldsProgram(define, copy, lookup);
  const places = [state, ...originsOfState(define)], inCopy = (path: string): string => lookup.lead(path) ?? path;
  const names = [...probe.changes, ...probe.timeline].map(({ path }) => path);
  // A formatter's data is code too.
  const written = new Set(places.flatMap((place) => names.map((name) => inCopy(join(place, name)))));
  const isAmongData = (path: string): boolean => places.some((place) => isWithin(path, place) || isWithin(top, place));
  // Settled before the repairer runs, which could otherwise make data look like a script.
  const wasCode = new Map(
    [...before.keys()].map((name) => join(copy, name)).filter(isAmongData)
      .map((path) => [path, path === configPath || isCode(path)]),
  );
  return (name) => {
    const path = join(copy, name);
    if (isWithin(path, state) && !holdsProgram) return true;
    return isAmongData(path) && (written.has(path) || !(wasCode.get(path) ?? isCode(path)));
  };
}
