// What must hold of the smallest loss, and of the syncs that are proposed for it.
import assert from "node:assert/strict";
import { TimeSlicer } from "../../../engine/support/time_slicer.ts";
import { repair, shrink } from "../../../engine/faults/power/shrink.ts";
import { failureFor } from "./checks.ts";
import { withNeeds } from "./reference_rules.ts";
import { acksAt, cutsOf, isLegal, legalLosses, pictureAt } from "./reference_states.ts";
import { labelOf, Subject } from "./subject.ts";

/** Returns the names of the totals that the program counts towards. */
export async function assertFailureIsExplained(subject, legal) {
  const { reference, history, ordering, model, program } = subject, fails = failureFor(reference, program.dice);
  const failing = subject.firstFailing(fails);
  if (!failing) return legal.some(([cut, lost]) => failsAt(reference, fails, cut, lost)) ? ["missed"] : [];
  const find = (states, ordering) => Promise.resolve(subject.firstFailing(fails, states, ordering));
  const loss = await shrink(failing, history, ordering, find);
  assertLossIsSmallest(subject, fails, loss);
  const search = { history, model, mostStates: Infinity, slicer: new TimeSlicer(), find };
  const { syncs, obstacle } = await repair(loss, ordering, search);
  const repaired = new Subject(withSyncSteps(subject, syncs), model.name);
  if (obstacle) {
    assert.notEqual(obstacle.kind, "budget");
    assert(repaired.firstFailing(fails), `a ${obstacle.kind} is blamed, but the syncs are enough`);
    return ["failing", obstacle.kind];
  }
  assert(!repaired.firstFailing(fails), "a sampled state fails in spite of the syncs");
  assertLossIsPrevented(subject, repaired.reference, loss.state);
  const stillFails = cutsOf(repaired.reference).some((cut) =>
    legalLosses(repaired.reference, cut).some((lost) => failsAt(repaired.reference, fails, cut, lost))
  );
  return [
    "failing",
    "repaired",
    ...syncs.length > 1 ? ["severalSyncs"] : [],
    ...stillFails ? ["missedAfterRepair"] : [],
  ];
}

function failsAt(reference, fails, cut, lost) {
  return fails(pictureAt(reference, cut, lost), acksAt(reference, cut).length);
}

function assertLossIsSmallest(subject, fails, loss) {
  const { reference } = subject, { cut } = loss.state, lost = subject.lostIn(loss.state), label = labelOf(cut, lost);
  assert.deepEqual(loss.lost.map(({ index }) => index), [...lost].map(({ id }) => id));
  assert(isLegal(reference, cut, lost), `shrunk to ${label}, which is illegal`);
  assert(failsAt(reference, fails, cut, lost), `shrunk to ${label}, which holds`);
  for (const atom of lost) {
    assert(!failsAt(reference, fails, cut, lost.difference(withNeeds([atom]))), `${label} fails with ${atom.id} too`);
  }
  for (let earlier = ([...lost][0]?.event ?? cut) + 1; earlier < cut; earlier++) {
    assert(!failsAt(reference, fails, earlier, lost), `${label} already fails at cut ${earlier}`);
  }
}

function withSyncSteps({ program, history, reference }, syncs) {
  const syncsAfter = (step) => syncs.filter(({ after }) => reference.events[history.events.indexOf(after)] === step);
  const steps = program.steps.flatMap((
    step,
  ) => [step, ...syncsAfter(step).map(({ inode }) => ({ op: "fsync", inode }))]);
  return { ...program, steps };
}

function assertLossIsPrevented(subject, repaired, state) {
  const last = subject.reference.events[state.cut - 1], lost = subject.lostIn(state);
  const cut = 1 + repaired.events.findIndex((event) => event === last || event.only && event.only === last.only);
  assert(cut > 0);
  const sameLoss = new Set([...lost].map(({ id }) => repaired.atoms[id]));
  assert(!isLegal(repaired, cut, sameLoss), `the syncs still allow ${labelOf(state.cut, lost)}`);
}
