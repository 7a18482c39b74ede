import assert from "node:assert/strict";
import { caseSchema } from "../../engine/report/cases/schema.ts";
import { bytesIn } from "../../engine/shadow/store/retention.ts";
import { withServer } from "../cli/mcp/support.ts";
import { render, shell, turn } from "../engine/session/logs.ts";
import { assertVerdict, exists, scratchTest, SIDEEYE } from "../support/scratch.ts";
import { FILES, FIXED, Project } from "./project.ts";
import { assertNoneStored, PLANTED, storeText } from "./secrets.ts";

async function observing(s, files) {
  const project = await Project.in(s, files);
  await project.shadow("mode", "observe");
  return project;
}

const eventsOf = async (project) => (await project.store.read()).events;
const tally = async (project) => (await project.cards()).map(({ state, occurrences }) => `${state} ${occurrences}`);
const detectorOf = async (project) => (await eventsOf(project)).at(-1).finding.detector;
const failing = (command, times) =>
  render("claude-code", [turn(), ...Array.from({ length: times }, (_, at) => shell(`c${at}`, command, "failure"))]);

scratchTest("a FAIL is one card, whether explored, replayed, in a suite or through MCP", async (s) => {
  const project = await observing(s), report = await s.report(["explore"]);
  await project.commit({});
  await s.report(["explore"]);
  assert.deepEqual(await tally(project), ["observed 2"]);
  await s.report(["replay", report.case]);
  await s.report(["explore", "."]);
  await withServer(s, SIDEEYE, {}, async ({ call }) => {
    await call("explore_config", { config_path: "sideeye.toml" });
  });
  assert.deepEqual(await tally(project), ["observed 5"]);
  assert.equal((await project.cards())[0].revisions.length, 2);
});

scratchTest("a flag that is added to a config makes another define, whose case holds all of it", async (s) => {
  const project = await observing(s);
  await s.report(["explore"]);
  await s.report(["explore", "--judge", "data"]);
  assert.deepEqual(await tally(project), ["observed 1", "observed 1"]);
  const { blobs } = (await eventsOf(project)).at(-1);
  s.write({ "case.json": await project.store.blob(blobs.case) });
  const { case_version, define } = JSON.parse(s.read("case.json"));
  assert.deepEqual([case_version, define.judge, define.config], [3, "data", undefined]);
});

scratchTest("the stored case replays in a clone, which is off until switched on, and has the same card", async (s) => {
  const operation = `operation = ["./todo", "add", "milk", "${s.state}/a", "--at=${s.state}"]`;
  const project = await observing(s, { "sideeye.toml": FILES["sideeye.toml"].replace(/operation.*/, operation) });
  await s.report(["explore"]);
  const [{ blobs, fingerprint }] = await eventsOf(project), cwd = `${s.root}/clone`;
  assert.ok(!(await storeText(project)).includes(s.dir));
  await s.sh("git clone -q . ../clone");
  s.write({ [`${cwd}/case.json`]: await project.store.blob(blobs.case) });
  const report = await s.report(["replay", "case.json"], { cwd });
  assertVerdict(report, "FAIL");
  assert.equal(report.state, `${cwd}/state`);
  assert.ok(!exists(`${cwd}/.git/sideeye`));
  await s.sideeye(["shadow", "mode", "observe"], { cwd });
  await s.report(["replay", "case.json"], { cwd });
  assert.ok((await s.sideeye(["shadow", "inbox", "--json"], { cwd })).stdout.includes(fingerprint.slice(0, 10)));
});

scratchTest("temporary names of the state and of a new file make no new card", async (s) => {
  const project = await observing(s, { make: '#!/bin/sh\necho a > "$(mktemp "$1/note.XXXXXXXX")"\n' });
  for (const state of [`${s.root}/one`, `${s.root}/two`]) {
    const flags = ["--state", state, "--operation", `./make ${state}`, "--invariant", "created"];
    assertVerdict(await s.report(["explore", ...flags]), "FAIL");
  }
  assert.deepEqual(await tally(project), ["observed 2"]);
});

scratchTest("only a PASS of a clean, later commit resolves a card", async (s) => {
  const project = await observing(s), report = await s.report(["explore"]);
  s.write({ todo: FIXED });
  assertVerdict(await s.report(["explore"]), "PASS");
  await s.sh("git checkout -q --orphan unrelated && git commit -qam unrelated");
  assertVerdict(await s.report(["explore"]), "PASS");
  assert.deepEqual(await tally(project), ["observed 1"]);
  await s.sh("git checkout -q main");
  await project.commit({ todo: FIXED });
  assertVerdict(await s.report(["replay", report.case, "--or-explore"]), "PASS");
  assert.deepEqual(await tally(project), ["resolved 1"]);
  assert.deepEqual((await eventsOf(project)).map(({ dirty }) => dirty), [false, true, false, false]);
});

scratchTest("an untracked config is no dirty tree", async (s) => {
  const project = await observing(s);
  s.write({ "other.toml": FILES["sideeye.toml"] });
  await s.report(["explore", "other.toml"]);
  assert.equal((await eventsOf(project))[0].dirty, false);
});

scratchTest("a time-out is a finding at once", async (s) => {
  const project = await observing(s, { todo: "#!/bin/sh\nexec sleep 60\n" });
  assertVerdict(await s.report(["explore", "--timeout", "1"]), "UNKNOWN", "child_timed_out");
  assert.equal(await detectorOf(project), "time-out");
});

scratchTest("an UNKNOWN is a finding the second time, without the output", async (s) => {
  const project = await observing(s, { todo: "#!/bin/sh\necho private words\nexit 1\n" });
  await s.report(["explore"]);
  assert.deepEqual(await tally(project), []);
  await s.report(["explore"]);
  assert.equal(await detectorOf(project), "repeated-unknown");
  await assertNoneStored(project, ["private words"]);
});

scratchTest("run is observed, and demo is not", async (s) => {
  const project = await observing(s);
  await s.sideeye(["demo"]);
  for (const old of ["one", "two"]) {
    s.write({ "state/a": old });
    assert.equal((await s.sideeye(["run", "--state", "state", "--", "sh", "-c", "echo new > state/a"])).code, 1);
  }
  assert.deepEqual(await tally(project), ["observed 2"]);
});

scratchTest("a command that keeps failing in a log counts once for each log", async (s) => {
  const project = await observing(s), command = `./private-tool ${PLANTED.github.text}`;
  s.write({ once: failing(command, 1), thrice: failing(command, 3), more: failing(command, 4) });
  for (const log of ["once", "thrice", "thrice", "more"]) await s.sideeye(["session", "inspect", log]);
  assert.deepEqual(await tally(project), ["observed 2"]);
  assert.equal(await detectorOf(project), "repeated-command-failure");
  await assertNoneStored(project, ["private-tool", PLANTED.github.secret]);
});

scratchTest("off records nothing, and asks git only for the impact of a failure", async (s) => {
  const project = await Project.in(s), env = { PATH: `${s.root}/bin:${Deno.env.get("PATH")}` };
  s.write({ [`${s.root}/bin/git`]: `#!/bin/sh\necho "$*" >> ${s.root}/ran\n`, log: failing("make", 3) });
  const useAll = async () => {
    assertVerdict(await s.report(["explore"], { env }), "FAIL");
    await s.sideeye(["run", "--", "true"], { env });
    await s.sideeye(["session", "inspect", "log"], { env });
  };
  await useAll();
  assert.ok(!exists(s.path(".git/sideeye")));
  await project.shadow("mode", "off");
  const before = await storeText(project);
  await useAll();
  assert.equal(await storeText(project), before);
  assert.match(s.read(`${s.root}/ran`), /^(.* (check-ignore|cat-file|--show-object-format).*\n)+$/);
});

scratchTest("a store that cannot be written is a warning, and the verdict stands", async (s) => {
  await observing(s);
  s.write({ ".git/sideeye/events": "in the way" });
  const { code, stderr } = await s.sideeye(["explore"]);
  assert.equal(code, 1);
  assert.match(stderr, /shadow mode could not record/);
});

scratchTest("a state that holds the store is put back before anything is recorded", async (s) => {
  const project = await observing(s, { "a": "old\n", "save": "#!/bin/sh\necho new > a\n" });
  for (const _ of [1, 2]) assertVerdict(await s.report(["explore", "--state", ".", "--operation", "./save"]), "FAIL");
  assert.deepEqual(await tally(project), ["observed 2"]);
  assert.equal(await s.sh("git status --porcelain"), "");
});

scratchTest("the store stays within retention.bytes without a sweep", async (s) => {
  const project = await observing(s, { todo: FIXED });
  await project.shadow("config", "retention.bytes", "1600");
  for (const _ of [1, 2, 3]) await s.report(["explore"]);
  assert.ok(bytesIn(project.store) <= 1600 && (await eventsOf(project)).length > 0);
});

scratchTest("no secret in an argument or a file's name, no output and no state reaches the store", async (s) => {
  const name = `${PLANTED.github.text}.txt`, named = (text) => text.replaceAll("todo.txt", name);
  const argv = JSON.stringify(["./todo", "add", "milk", ...Object.values(PLANTED).map(({ text }) => text)]);
  const project = await observing(s, {
    "todo": named(FILES.todo),
    "setup.sh": named(FILES["setup.sh"]),
    "check.sh": named(FILES["check.sh"]).replace("grep", "echo private words\ngrep"),
    "sideeye.toml": FILES["sideeye.toml"].replace(/operation.*/, `operation = ${argv}`),
    "recover": "#!/bin/sh\necho private words\nexit 1\n",
  });
  assert.equal((await s.report(["explore"])).earliest.check_last_line, "private words");
  const flags = ["--state", "state", "--setup", "./setup.sh", "--operation", "./todo add tea", "--check", "./check.sh"];
  const recovery = ["--recovery", "./recover", "--recovery-check", "./check.sh"];
  const { earliest } = await s.report(["explore", ...flags, "--scratch", name, ...recovery]);
  assert.match(earliest.observed, /private words/);
  assert.equal((await project.cards()).length, 2);
  await assertNoneStored(project, ["private words", "pay rent", ...Object.values(PLANTED).map(({ secret }) => secret)]);
});

scratchTest("a secret in the define's env is not stored, whether observed or captured", async (s) => {
  const project = await observing(s, { save: '#!/bin/sh\necho new > "$DATA/$SHOP_KEY"\n' });
  s.write({ "state/plainwords": "old\n" });
  const env = ["SHOP_KEY=plainwords", `OTHER=${PLANTED.github.text}`, "DB_PASSWORD=sideeye", `DATA=${s.state}`];
  const flags = ["--state", "state", "--operation", "./save", ...env.flatMap((value) => ["--env", value])];
  const report = await s.report(["explore", ...flags, "--env", "SSH_KEY={state}/id"]);
  assert.equal(report.earliest.subject, "plainwords");
  s.write({ "log.txt": "it used plainwords" });
  await project.shadow("capture", "--case", report.case, "--note", "about plainwords", "--attach", "log.txt");
  await assertNoneStored(project, ["plainwords", PLANTED.github.secret, s.dir]);
  const events = await eventsOf(project);
  assert.equal(events.length, 2);
  for (const { blobs } of events) {
    const { case_version, define } = caseSchema.parse(JSON.parse(await project.store.blob(blobs.case)));
    const hidden = { SHOP_KEY: "[redacted]", OTHER: "[redacted]", DB_PASSWORD: "[redacted]" };
    assert.deepEqual([case_version, define.env], [3, { ...hidden, DATA: "{state}", SSH_KEY: "{state}/id" }]);
  }
});
