// What must hold of the states that the engine allows, samples and builds.
import assert from "node:assert/strict";
import { stateKeeping } from "../../../engine/faults/power/sample.ts";
import { differingPaths, pictureOfTree } from "./pictures.ts";
import { referenceSample } from "./reference_sample.ts";
import { acksAt, atomsUpTo, cutsOf, isLegal, pictureAt, subsetsOf } from "./reference_states.ts";
import { labelOf } from "./subject.ts";

/** Beside the sample, since shrinking visits states outside it. */
const UNSAMPLED_VISITS = 12;

export function assertSameAtoms({ reference, history, ordering }) {
  assert.deepEqual(
    history.atoms.map(({ kind, index }) => `${kind} of event ${ordering.eventOf[index]}`),
    reference.atoms.map(({ kind, event }) => `${kind} of event ${event}`),
  );
  assert.deepEqual([...ordering.acksAt], cutsOf(reference).map((cut) => acksAt(reference, cut).length));
}

/** Returns every legal state, as [cut, lost]. */
export function assertSameStatesAreLegal(subject) {
  const { reference, ordering } = subject, legal = [];
  for (const cut of cutsOf(reference)) {
    for (const lost of subsetsOf(atomsUpTo(reference, cut))) {
      const kept = subject.keptWithout(cut, lost), closed = kept.slice();
      ordering.loseDependents(closed, 0, cut);
      const isAllowed = kept.every((bit, id) => bit === closed[id] && (bit || ordering.pinnedAt[id] > cut));
      if (isAllowed !== isLegal(reference, cut, lost)) {
        assert.fail(`only the ${isAllowed ? "engine" : "reference"} allows ${labelOf(cut, lost)}`);
      }
      if (isAllowed) legal.push([cut, lost]);
    }
  }
  return legal;
}

export function assertSampleIsTheSpecs(subject) {
  const { reference, sample: { states, isWhole } } = subject, cuts = states.map(({ cut }) => cut);
  assert(isWhole);
  // Cut 0 belongs to no event.
  assert(states.length <= 1 + 11 * reference.events.length);
  assert.deepEqual(cuts, cuts.toSorted((a, b) => a - b));
  assert.deepEqual(
    new Set(states.map((state) => labelOf(state.cut, subject.lostIn(state)))),
    new Set(referenceSample(reference).map(([cut, lost]) => labelOf(cut, lost))),
  );
}

export function assertCursorBuildsLegalTrees(subject, legal) {
  const { reference, ordering, cursor, sample, program } = subject;
  let roll = program.dice + 1;
  const shuffled = (items) =>
    items.map((item) => [roll = roll * 48271 % (2 ** 31 - 1), item]).sort(([a], [b]) => a - b).map(([, item]) => item);
  const others = shuffled(legal).slice(0, UNSAMPLED_VISITS)
    .map(([cut, lost]) => stateKeeping(subject.keptWithout(cut, lost), cut, ordering));
  const byKey = new Map();
  let before = pictureOfTree(cursor.world);
  for (const state of shuffled([...sample.states, ...others])) {
    const lost = subject.lostIn(state), label = labelOf(state.cut, lost);
    assert(isLegal(reference, state.cut, lost), `${label} is illegal`);
    const change = cursor.moveTo(state, ordering), picture = pictureOfTree(cursor.world);
    assert.deepEqual({ label, picture }, { label, picture: pictureAt(reference, state.cut, lost) });
    for (const path of differingPaths(before, picture)) assert(change.paths.has(path), `${label} hides ${path}`);
    assert.deepEqual(picture, byKey.get(cursor.key) ?? picture, `${label} has the key of another tree`);
    byKey.set(cursor.key, before = picture);
  }
}
