import { evidenceOf } from "../report/cases/evidence.ts";
import { loadCase } from "../report/cases/load.ts";
import type { Evidence } from "../report/cases/schema.ts";
import type { Options } from "./options.ts";

/** Reads what a saved case shows, and runs nothing. Throws where the case cannot be read. */
export function evidence(reference: string | number, options: Pick<Options, "work"> = {}): Evidence {
  return evidenceOf(loadCase(reference, options.work).saved);
}
