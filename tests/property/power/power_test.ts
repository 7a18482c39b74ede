// Generated programs, whose power-loss states are held against a brute-force enumeration.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { RUNS, SEED } from "../long_mode.ts";
import { programsFor } from "./programs.ts";
import { RARE_PROGRAMS } from "./rare_programs.ts";
import { assertFailureIsExplained } from "./repair_claims.ts";
import * as claims from "./state_claims.ts";
import { Subject } from "./subject.ts";

const QUICK_RUNS = 400;
/** The least share of programs that must reach each outcome, or the claims about it were hardly tried. */
const LEAST_SHARES = { failing: 0.25, repaired: 0.08, severalSyncs: 0.01, tear: 0.05, kill: 0.005 };

for (const model of ["posix", "ext4"]) {
  Deno.test(`under ${model}, the states, the smallest loss and the missing syncs agree with brute force`, async () => {
    const totals = { programs: 0, stores: 0, legal: 0, sampled: 0, missed: 0, missedAfterRepair: 0 },
      runs = RUNS || QUICK_RUNS;
    const tryProgram = async (program) => {
      const subject = new Subject(program, model);
      claims.assertSameAtoms(subject);
      const legal = claims.assertSameStatesAreLegal(subject);
      claims.assertCursorBuildsLegalTrees(subject, legal);
      claims.assertSampleIsTheSpecs(subject);
      for (const outcome of await assertFailureIsExplained(subject, legal)) {
        totals[outcome] = (totals[outcome] ?? 0) + 1;
      }
      totals.programs++;
      totals.stores += subject.journal.storeCount;
      totals.legal += legal.length;
      totals.sampled += subject.sample.states.length;
    };
    await fc.assert(
      fc.asyncProperty(programsFor(model), tryProgram),
      { numRuns: runs, seed: SEED, examples: RARE_PROGRAMS.map((program) => [program]), includeErrorInReport: true },
    );
    if (RUNS) console.log(`${model}, seed ${SEED}: ${JSON.stringify(totals)}`);
    if (runs < QUICK_RUNS) return;
    for (const [outcome, share] of Object.entries(LEAST_SHARES)) {
      assert(totals[outcome] >= share * runs, `too few programs reach "${outcome}": ${JSON.stringify(totals)}`);
    }
  });
}
