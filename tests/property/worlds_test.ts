// Generated programs, recorded once and really killed at every step.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseDefine } from "../../engine/define/define.ts";
import { withWorkspace } from "../../engine/workspace/workspace.ts";
import { ROOT, scratchTest } from "../support/scratch.ts";
import { RUNS, SEED } from "./long_mode.ts";
import { pictureOfDisk } from "./pictures.ts";
import { mappingPrograms, programs } from "./programs.ts";
import * as claims from "./claims.ts";
import { assertKillLandsAtStore, assertStoresAreReal, killsWithin } from "./store_claims.ts";

/** The gate, the programs, and how many of them the quick mode tries. */
const TRIALS = [
  ["syscalls", "generated program", programs, 80],
  ["wrappers", "generated program", programs, 40],
  ["syscalls", "program that stores through mappings", mappingPrograms, 40],
  ["wrappers", "program that stores through mappings", mappingPrograms, 10],
];

const isMarker = (step) => step.startsWith("marker");

async function tryProgram(s, interpreter, observe, program, totals) {
  const { setup, steps, dice } = program, directory = Deno.makeTempDirSync({ dir: s.dir });
  try {
    s.write({ [`${directory}/setup`]: setup.join("\n"), [`${directory}/steps`]: steps.join("\n") });
    const rehearsal = await s.run([interpreter, "rehearse", "setup", "steps"], { cwd: directory });
    if (rehearsal.code !== 0) throw new Error(rehearsal.stderr);
    const killed = [...steps, "end"].map((_, count) => pictureOfDisk(`${directory}/killed-${count}/state`));
    const define = parseDefine({
      state: `${directory}/live/state`,
      cwd: `${directory}/live`,
      operation: [interpreter, "run", `${directory}/steps`],
      // It never runs. With a check, the stores to every file matter.
      check: ["true"],
      marker: steps.some(isMarker) ? "DONE" : undefined,
    });
    const options = { work: s.work, observe };
    await withWorkspace(define, options, { warn() {} }, async (workspace) => {
      const recording = await workspace.operation.recordFirst();
      const done = claims.stepsDoneByPoint(recording, steps), real = done.map((count) => killed[count]);
      claims.assertCallsAreCounted(recording, steps, done, killed);
      claims.assertWorldsAreReal(recording, real);
      if (observe === "syscalls") {
        const within = steps.map((_, index) => killsWithin(directory, index));
        const stores = assertStoresAreReal(recording, program, { done, killed, within });
        totals.stores += stores.length;
        totals.bulkStores += recording.storeCount - stores.length;
        totals.kills += within.flat().length;
        if (!program.mayLeave) await assertKillLandsAtStore(workspace, recording, stores, dice);
      }
      const markerPoints = steps.flatMap((step, index) => isMarker(step) ? 1 + done.indexOf(index + 1) : []);
      totals.violating += claims.assertJudgesAgree(recording, real, { ...program, markerPoints });
      await claims.assertFingerprintsTellWorldsApart(recording, real);
      totals.staged += claims.assertWriterShowsWorlds(workspace, recording, real, dice);
      // What a first run made outside stays there.
      if (!program.mayLeave) await claims.assertConfirmationLands(workspace, recording, real, dice);
      totals.programs++;
      totals.kills += killed.length;
      totals.points += real.length;
    });
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}

for (const [observe, what, arbitrary, quickRuns] of TRIALS) {
  scratchTest(`under ${observe}, every world and verdict of a ${what} is that of a real kill`, async (s) => {
    const interpreter = await s.compile(`${ROOT}/tests/property/interpreter.c`, ["-O1"]);
    const totals = { programs: 0, kills: 0, points: 0, stores: 0, bulkStores: 0, violating: 0, staged: 0 };
    await fc.assert(
      fc.asyncProperty(arbitrary, (program) => tryProgram(s, interpreter, observe, program, totals)),
      { numRuns: RUNS || quickRuns, seed: SEED, includeErrorInReport: true },
    );
    if (RUNS) console.log(`seed ${SEED}: ${JSON.stringify(totals)}`);
    if (observe === "syscalls" && arbitrary === mappingPrograms) {
      assert(totals.stores >= totals.programs, `too few stores were compared: ${JSON.stringify(totals)}`);
    }
  });
}
