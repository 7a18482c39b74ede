// Which cards the faults make, and which PASS resolves them.
import assert from "node:assert/strict";
import { nameOf } from "../../engine/shadow/store/fault_model.ts";
import { assertVerdict, scratchTest } from "../support/scratch.ts";
import { CAREFUL, FILES, FIXED, LOGGED, Project, SAFE_RECOVERY } from "./project.ts";
import { assertNoneStored, PLANTED } from "./secrets.ts";

const onLinux = { ignore: Deno.build.os !== "linux" };
const configWith = (lines) => ({ "sideeye.toml": `${FILES["sideeye.toml"]}${lines}\n` });
const flagsFor = (...faults) => faults.flatMap((fault) => ["--fault", fault]);

async function observing(s, files) {
  const project = await Project.in(s, files);
  await project.shadow("mode", "observe");
  return project;
}

/** By their own fault. */
async function cardsIn(project) {
  const cards = await Promise.all((await project.cards()).map(({ id }) => project.card(id)));
  const byFault = Object.fromEntries(cards.map((card) => [nameOf(card.models[0]), card]));
  assert.equal(Object.keys(byFault).length, cards.length);
  return byFault;
}

const statesIn = async (project) =>
  Object.fromEntries(Object.entries(await cardsIn(project)).map(([fault, { state }]) => [fault, state]));

scratchTest("each fault has its own card, which only a PASS under that fault resolves", async (s) => {
  const project = await observing(s);
  await s.report(["explore"]);
  await s.report(["explore", ...flagsFor("kill", "disk-full", "read-error")]);
  const { kill, "read-error": read, "disk-full": full, ...rest } = await cardsIn(project);
  assert.deepEqual([kill.occurrences, kill.faults, full.faults, rest], [2, ["kill"], ["disk-full"], {}]);
  assert.match(await project.shadow("inbox"), new RegExp(`next +sideeye shadow investigate ${kill.id}`));
  assert.equal(read.title, "todo.txt has lost its old content after a read error");
  const shown = await project.shadow("show", read.id);
  assert.doesNotMatch(shown, /kill|crash/);
  assert.match(shown, /define +sideeye.toml\n +operation +.\/todo add milk\n +fault +read-error\n/);

  await project.commit({ todo: FIXED });
  assertVerdict(await s.report(["explore"]), "PASS");
  assert.deepEqual(await statesIn(project), { "kill": "resolved", "read-error": "observed", "disk-full": "observed" });

  await project.commit({ todo: CAREFUL });
  assertVerdict(await s.report(["explore", ...flagsFor("io-error", "read-error")]), "PASS");
  assert.deepEqual(await statesIn(project), { "kill": "resolved", "read-error": "resolved", "disk-full": "observed" });
}, onLinux);

scratchTest("each model of power loss has its own card, and leaves the kill's as it was", async (s) => {
  const project = await observing(s);
  await s.report(["explore"]);
  const { kill } = await cardsIn(project);
  for (const model of ["posix", "ext4"]) await s.report(["explore", "--power-loss", model]);
  const cards = await cardsIn(project);
  assert.deepEqual(cards.kill, kill);
  assert.match(cards["power-loss ext4"].title, /after a power cut \(ext4\)$/);

  await project.commit({ todo: FIXED });
  assertVerdict(await s.report(["explore", "--power-loss", "ext4"]), "PASS");
  assert.deepEqual(await statesIn(project), {
    "kill": "resolved",
    "power-loss ext4": "resolved",
    "power-loss posix": "observed",
  });
}, onLinux);

scratchTest("a failure that takes a second crash has its own card, which a PASS at depth 1 leaves open", async (s) => {
  const project = await observing(s, LOGGED);
  assertVerdict(await s.report(["explore", "--depth", "2"]), "FAIL");
  assert.match((await project.cards())[0].title, /after a second crash$/);
  await project.commit({ README: "later" });
  assertVerdict(await s.report(["explore"]), "PASS");
  assert.deepEqual(await statesIn(project), { "kill at depth 2": "observed" });
  await project.commit({ recover: SAFE_RECOVERY });
  assertVerdict(await s.report(["explore", "--depth", "2"]), "PASS");
  assert.deepEqual(await statesIn(project), { "kill at depth 2": "resolved" });
}, onLinux);

scratchTest("a fault's card has that fault's case, with no output, secret or local path", async (s) => {
  const rival = JSON.stringify(["./todo", "add", PLANTED.github.text, s.path("README")]);
  const project = await observing(s, {
    "todo": FIXED.replace("\nmv", "\necho private words >&2\nmv"),
    ...configWith(`faults = ["disk-full", "race"]\nrival = ${rival}`),
  });
  const report = await s.report(["explore"]), [full, race] = report.faults.map(({ finding }) => finding);
  assert.deepEqual([full.reaction.last_line.split(" | ").at(-1), race.rival_reaction.last_line], [
    "private words",
    "private words",
  ]);
  for (const { case: path } of [full, race]) await project.shadow("capture", "--case", path);
  await s.report(["replay", full.case]);
  assert.deepEqual(Object.values(await cardsIn(project)).map(({ occurrences }) => occurrences), [3, 2]);
  await assertNoneStored(project, ["private words", PLANTED.github.secret, s.dir]);
  const { events } = await project.store.read();
  const cases = await Promise.all(events.slice(0, 2).map(({ blobs }) => project.store.blob(blobs.case)));
  assert.deepEqual(cases.map((text) => JSON.parse(text)).map(({ fault, define }) => [fault, define.rival]), [
    ["race", ["./todo", "add", "[redacted]", { path: "./README" }]],
    ["disk-full", undefined],
  ]);
}, onLinux);

scratchTest("what a program printed before it hung is not stored", async (s) => {
  const waiting = CAREFUL.replace('> "$list.new"', '> "$list.new" || { echo private words >&2; exec sleep 60; }');
  const project = await observing(s, { todo: waiting.replace("\nmv", "\nexec mv") });
  const { earliest } = await s.report(["explore", "--fault", "io-error", "--timeout", "2"]);
  assert.match(earliest.observed, /private words/);
  assert.equal((await project.cards())[0].title, "The program hangs after an I/O error");
  await assertNoneStored(project, ["private words"]);
}, onLinux);

scratchTest("a race's card is not resolved by a PASS with another rival, or a changed one", async (s) => {
  const project = await observing(s, {
    "todo": CAREFUL,
    "rival.sh": "#!/bin/sh\nexec ./todo add tea\n",
    ...configWith('faults = ["race"]\nrival = "./rival.sh"'),
  });
  assertVerdict(await s.report(["explore"]), "FAIL");
  await project.commit({ "rival.sh": "#!/bin/sh\n" });
  assertVerdict(await s.report(["explore", "--rival", "true"]), "PASS");
  assert.deepEqual(await statesIn(project), { race: "observed" });
  assertVerdict(await s.report(["explore"]), "PASS");
  assert.deepEqual(await statesIn(project), { race: "invalidated" });
}, onLinux);

scratchTest("a fault that stays UNKNOWN becomes a card, although the kill passes beside it", async (s) => {
  const project = await observing(s, { todo: CAREFUL.replace('"$2"', '"$(date +%N)"') });
  const flags = ["--state", "state", "--setup", "./setup.sh", "--operation", "./todo", ...flagsFor("kill", "race")];
  for (const _ of [1, 2]) assertVerdict(await s.report(["explore", ...flags]), "UNKNOWN", "orders_not_repeatable");
  assert.deepEqual(await statesIn(project), { race: "observed" });
}, onLinux);
