// What must hold of a recording, given `real`: for each of its points, what a real SIGKILL left.
import assert from "node:assert/strict";
import { spellingTest } from "../../engine/define/scratch.ts";
import { killSwitchFor } from "../../engine/faults/kill/kill_switch.ts";
import { WorldCursor } from "../../engine/journal/cursor.ts";
import { Fingerprint } from "../../engine/journal/fingerprint.ts";
import { worldAt } from "../../engine/journal/journal.ts";
import { judgeJournal, judgeTree } from "../../engine/judge/rules/built_in.ts";
import { covers } from "../../engine/judge/rules/windows.ts";
import { WorldWriter } from "../../engine/state/world_writer.ts";
import { changesOf } from "../../engine/judge/rules/changes.ts";
import { Policy } from "../../engine/judge/rules/policy.ts";
import { runToEnd } from "../../engine/support/time_slicer.ts";
import { judgeNaively } from "./naive_judge.ts";
import { assertSamePicture, differenceOf, pictureOfDisk, pictureOfTree } from "./pictures.ts";
import { OPERATIONS } from "./programs.ts";

const isTick = ({ path }) => path.endsWith("/tick/tick");

/** For each point, how many of the program's steps are done. Each step is a tick, and then at most one call. */
export function stepsDoneByPoint({ calls }, steps) {
  let ticks = 0;
  const done = calls.map((call) => isTick(call) ? ticks++ : ticks - 1);
  assert.equal(ticks, steps.length);
  return [...done, steps.length];
}

export function assertCallsAreCounted({ calls }, steps, done, killed) {
  steps.forEach((step, index) => {
    const name = step.split(" ")[0], op = OPERATIONS[name][1];
    const seen = calls.filter((call, at) => done[at] === index && !isTick(call)).map((call) => call.op);
    const hasChanged = differenceOf(killed[index], killed[index + 1]) !== undefined;
    if (seen.length || (op && hasChanged)) assert.deepEqual(seen, [op], `The calls of "${step}" were [${seen}]`);
  });
}

export function assertWorldsAreReal(recording, real) {
  real.forEach((picture, index) => {
    assertSamePicture(pictureOfTree(worldAt(recording, index + 1)), picture, `World ${index + 1} and the real kill`);
  });
}

/** Returns how many worlds broke a rule. */
export function assertJudgesAgree(recording, real, { markerPoints, scratch, judgesCreated }) {
  // The naive judge sees only pictures: no reads, no appends, and no rows of a database.
  const changes = { ...runToEnd(changesOf(recording)), appended: new Set() };
  const terms = { isScratch: spellingTest(scratch), invariants: judgesCreated ? ["created"] : [] };
  const policy = new Policy({ ...recording, firstReads: undefined }, changes, terms);
  const { windows } = runToEnd(judgeJournal(recording, policy));
  const named = (violations) =>
    violations.filter(({ rule }) => rule !== "too_open").map(({ rule, subject }) => `${rule} ${subject}`).sort();
  // A missing directory may stand for what it held.
  const topmost = (names) =>
    names.filter((name) => !names.some((other) => other.startsWith("missing ") && name.startsWith(`${other}/`)));
  const acknowledged = markerPoints.map((point) => real[point - 1]);
  const hasRenames = recording.calls.some(({ op, failed }) => !failed && (op === "rename" || op === "link"));
  return real.filter((picture, index) => {
    const point = index + 1, markers = markerPoints.filter((marker) => marker <= point).length;
    const given = { acknowledged, markers, hasRenames, scratch, judgesCreated };
    const naive = judgeNaively(real[0], real.at(-1), picture, given);
    const sure = (names) => names.filter((name) => !naive.includes(name.replace(/^\S+/, "unsure"))),
      expected = sure(naive);
    const open = windows.filter((window) => covers(window, point) && !(window.endsEarly && window.last === point));
    assert.deepEqual(topmost(sure(named(open))), topmost(expected));
    assert.deepEqual(sure(named(judgeTree(worldAt(recording, point), policy, markers))), expected);
    return expected.length > 0;
  }).length;
}

export async function assertFingerprintsTellWorldsApart(recording, real) {
  const cursor = new WorldCursor(recording), fingerprint = await Fingerprint.from(recording.start);
  const distinct = new Map([[fingerprint.value, real[0]]]);
  for (let change; (change = cursor.advance());) {
    fingerprint.update(cursor.world, change);
    const picture = real[cursor.point - 1], twin = distinct.get(fingerprint.value);
    if (twin) assertSamePicture(picture, twin, `World ${cursor.point} and one with its fingerprint`);
    else {
      const isNew = [...distinct.values()].every((other) => differenceOf(picture, other));
      assert.ok(isNew, `World ${cursor.point} equals an earlier one, with another fingerprint`);
      distinct.set(fingerprint.value, picture);
    }
  }
}

/** What a check may do to an entry. None follows a symlink. */
const MISCHIEF = [
  () => {},
  (path) => Deno.removeSync(path, { recursive: true }),
  (path) => Deno.renameSync(path, `${path}-moved`),
  (path, { kind }) => kind !== "symlink" && Deno.chmodSync(path, 0o711),
  (path, { kind }) => kind === "file" && Deno.linkSync(path, `${path}-linked`),
  (path, { kind }) => kind === "directory" && Deno.writeTextFileSync(`${path}/litter`, "litter"),
  (path, { kind, bytes }) => {
    if (kind !== "file") return;
    const { atime, mtime } = Deno.statSync(path);
    Deno.writeFileSync(path, new Uint8Array(bytes.length).fill(63));
    Deno.utimeSync(path, atime, mtime);
  },
];

/** Returns how many worlds were put on disk. */
export function assertWriterShowsWorlds(workspace, recording, real, dice) {
  const cursor = new WorldCursor(recording), writer = new WorldWriter(workspace.state, dice[0] % 4 > 0);
  let unshown = [], shown = 0;
  try {
    for (let change; (change = cursor.advance());) {
      unshown.push(...change.paths, ...change.restamped);
      const roll = dice[cursor.point % dice.length] + cursor.point, picture = real[cursor.point - 1];
      if (roll % 3) continue;
      writer.show(cursor.world, unshown);
      unshown = [];
      shown++;
      assertSamePicture(pictureOfDisk(workspace.state.storage), picture, `The writer and world ${cursor.point}`);
      const [path, entry] = [...picture][roll % picture.size];
      if (path) MISCHIEF[roll % MISCHIEF.length](`${workspace.state.storage}/${path}`, entry);
    }
  } finally {
    writer.close();
  }
  return shown;
}

export async function assertConfirmationLands(workspace, recording, real, dice) {
  if (!recording.calls.length) return;
  const point = dice[1] % recording.calls.length + 1;
  const killed = await workspace.operation.recordUntilKilled(
    killSwitchFor({ journal: recording, point, window: { rule: "hybrid" } }),
  );
  assert.ok(killed, `No kill landed at point ${point}`);
  assertSamePicture(
    pictureOfDisk(workspace.state.storage),
    real[point - 1],
    `Sideeye's kill and the real one at ${point}`,
  );
}
