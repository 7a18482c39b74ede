import { loadEvidence } from "../report/cases/load.ts";
import type { Evidence } from "../report/cases/schema.ts";
import type { Options } from "./options.ts";

/** Reads what a saved case or its evidence file shows, and runs nothing. Throws where the file cannot be read. */
export function evidence(reference: string | number, options: Pick<Options, "work"> = {}): Evidence {
  return loadEvidence(reference, options.work);
}
