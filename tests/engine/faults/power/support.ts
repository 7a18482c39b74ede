import { ROOT } from "../../../support/scratch.ts";

/** A define that runs steps.c on a state in which f holds "old". Its marker is set where the steps have an ack. */
export async function defineOfSteps(s, steps, more = {}) {
  s.program ??= await s.compile(`${ROOT}/tests/engine/faults/power/steps.c`);
  s.write({ "state/f": "old" });
  return { operation: [s.program, ...steps.split(" ")], marker: /\back\b/.test(steps) ? "ACK" : undefined, ...more };
}

export const fixOf = ({ earliest }) => earliest.missing_sync.map(({ description }) => description);
