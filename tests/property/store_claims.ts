// What must hold of a recording's stores, given real kills before each operation and within each copy.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { killSwitchFor } from "../../engine/faults/kill/kill_switch.ts";
import { WorldCursor } from "../../engine/journal/cursor.ts";
import { assertSamePicture, differenceOf, pictureOfDisk, pictureOfTree } from "./pictures.ts";

const STORING = ["byte", "word", "same", "memcpy", "memset", "movs", "stos", "read", "child"];
/** So many of a `rep` instruction's changes are each a store. Later ones are taken several at a time. */
const SINGLE_ELEMENTS = 64;

/** The last is from a run that got through the copy, and so was not killed. */
export function killsWithin(directory, index) {
  const pictures = [], stateAfter = (changes) => `${directory}/killed-${index}-${changes}/state`;
  while (existsSync(stateAfter(pictures.length + 2))) pictures.push(pictureOfDisk(stateAfter(pictures.length + 1)));
  return pictures;
}

/** For each operation, the worlds just after its stores. */
function storeWorldsOf(recording, steps, done) {
  const cursor = new WorldCursor(recording, true), worlds = steps.map(() => []);
  while (cursor.advance()) {
    const { point, early, position, world } = cursor, index = done[point - 2];
    if (!position?.stores || steps[index].startsWith("bulk")) continue;
    worlds[index].push({ point, early, picture: pictureOfTree(world) });
  }
  return worlds;
}

/** Returns the worlds that were compared. A bulk copy has too many for that, and is only compared at its end. */
export function assertStoresAreReal(recording, { setup, steps }, { done, killed, within }) {
  // A file of this name is not trapped.
  if (recording.storedUnseen.length && [...setup, ...steps].some((step) => step.includes("-shm"))) return [];
  return storeWorldsOf(recording, steps, done).flatMap((worlds, index) => {
    const step = `"${steps[index]}" (operation ${index})`, [name] = steps[index].split(" ");
    const states = STORING.includes(name) ? [killed[index], ...within[index], killed[index + 1]] : [];
    const real = states.filter((state, at) => at && differenceOf(state, states[at - 1]));
    const exact = name === "movs" && real.length > SINGLE_ELEMENTS ? SINGLE_ELEMENTS : Infinity;
    let next = 0;
    worlds.forEach(({ picture }, store) => {
      while (store >= exact && next < real.length - 1 && differenceOf(picture, real[next])) next++;
      assert.ok(next < real.length, `Store ${store + 1} of ${step} is one too many`);
      assertSamePicture(picture, real[next++], `Store ${store + 1} of ${step} and the real kill`);
    });
    assert.equal(next, real.length, `A kill within ${step} leaves a state that no store does`);
    return worlds;
  });
}

export async function assertKillLandsAtStore(workspace, journal, stores, dice) {
  const early = stores.filter(({ early }) => early !== undefined);
  if (!early.length) return;
  const { picture, ...place } = early[dice[2] % early.length],
    where = `store ${place.early} before call ${place.point}`;
  const killSwitch = killSwitchFor({ journal, ...place, window: { rule: "hybrid" } });
  assert.ok(await workspace.operation.recordUntilKilled(killSwitch), `No kill landed at ${where}`);
  assertSamePicture(pictureOfDisk(workspace.state.storage), picture, `Sideeye's kill and the real one at ${where}`);
}
