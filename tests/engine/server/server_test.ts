import assert from "node:assert/strict";
import { evidence, preflight, replay } from "../../../mod.ts";
import { assertVerdict, exists, ROOT } from "../../support/scratch.ts";
import { CHECK, serverTest, sh } from "./support.ts";

serverTest("a sound server passes, and the report says what was proved of the check", async (s, explore) => {
  for (const options of [{}, { inPlace: true }, { privateCopy: true }, { strategy: "rerun" }, { powerLoss: "posix" }]) {
    const report = await explore({}, options);
    assertVerdict(report, "PASS");
    assert.equal(report.judge, "check");
    assert.equal(report.warnings, undefined);
    assert.match(report.checker, /^the server did not start on a corrupted state, and without it the check failed/);
    assert.ok(report.not_tested.some((line) => line.startsWith("whether the check notices")));
    assert.ok(!exists(s.path("state/list")));
  }
  assertVerdict(await explore({}, { observe: "wrappers", allowUnverified: true }), "PASS");
});

serverTest("init runs once and alone, and each other command has a started server", async (s, explore) => {
  const log = (name) => `echo ${name} $SIDEEYE_PORT $(./list_server ping 2> /dev/null) >> ${s.root}/log`;
  const report = await explore({
    server: {
      init: sh(`${log("init")}; echo '#list' > state/list`),
      stop: sh(`${log("stop")}; kill -INT $SIDEEYE_SERVER_PID`),
    },
    setup: `${log("setup")}; ./list_server add bread`,
    check: `${log("check")}; ${CHECK}`,
  });
  assertVerdict(report, "PASS");
  const lines = s.read(`${s.root}/log`).trim().split("\n"), port = lines[0].split(" ")[1];
  assert.match(port, /^\d{5}$/);
  assert.deepEqual(lines.slice(0, 3), [`init ${port}`, `setup ${port} OK`, `stop ${port} OK`]);
  // The one without a server is the test of the check.
  assert.deepEqual(new Set(lines.slice(3)), new Set([`check ${port}`, `check ${port} OK`, `stop ${port} OK`]));
});

serverTest("each job has a port of its own", async (s, explore) => {
  const check = `echo $SIDEEYE_PORT >> ${s.root}/ports; sleep 0.1; ${CHECK}`;
  const report = await explore({ check }, { jobs: 3 });
  assertVerdict(report, "PASS");
  if (!report.warnings) assert.equal(new Set(s.read(`${s.root}/ports`).trim().split("\n")).size, 4);
  else assert.match(report.warnings[0], /--jobs ran one check at a time/);
});

serverTest("a world on which the server exits is the finding, with or without a check", async (_, explore) => {
  for (const check of [CHECK, undefined]) {
    const report = await explore({ flaw: "in-place", check }), { earliest } = report;
    assertVerdict(report, "FAIL");
    assert.match(earliest.expected, /^The server becomes ready/);
    assert.match(earliest.observed, /the server exited with status 3 before it was ready: .*the list is damaged/);
    assert.equal(earliest.reproduced.kills, 1);
  }
});

serverTest("a world on which the server stays unready is the finding", async (_, explore) => {
  const command = sh("[ -s state/list ] || { echo recovering; exec sleep 600; }; exec ./list_server serve in-place");
  const report = await explore({ server: { command }, operation: "./list_server add milk" }, { timeout: 2 });
  assertVerdict(report, "FAIL");
  assert.match(report.earliest.observed, /the server was not ready after 2 s: recovering/);
});

serverTest("without a check, a PASS says that it is only about starting", async (_, explore) => {
  const report = await explore({ check: undefined });
  assertVerdict(report, "PASS");
  assert.match(report.checker, /^none configured: the server must become ready, which it did not on a corrupted/);
  assert.ok(report.not_tested.some((line) => line.startsWith("what the server holds")));
  const lenient = await explore({ check: undefined, flaw: "starts-anyway" });
  assertVerdict(lenient, "PASS");
  assert.match(lenient.warnings[0], /even with every file corrupted/);
});

serverTest("a server that does not start is no proof that the check can fail", async (_, explore) => {
  assertVerdict(await explore({ check: "true" }), "UNKNOWN", "checker_not_falsified");
  const lenient = { flaw: "starts-anyway" };
  assertVerdict(await explore({ ...lenient, check: "./list_server ping" }), "UNKNOWN", "checker_not_falsified");
  assert.match((await explore(lenient)).checker, /^failed on a corrupted state and passed on the clean one/);
});

serverTest("only the client's stdout acknowledges", async (_, explore) => {
  const report = await explore({ marker: "OK", operation: "./list_server add milk > /dev/null" });
  assertVerdict(report, "UNKNOWN", "marker_never_observed");
  const lost = await explore({ flaw: "no-sync", marker: "OK" }, { powerLoss: "posix" });
  assertVerdict(lost, "FAIL");
  assert.match(lost.earliest.observed, /milk is lost/);
});

serverTest("a server that misbehaves with no fault at all gets a refusal that says how", async (_, explore) => {
  const refused = async (keys, reason, pattern) => {
    const report = await explore(keys, { timeout: 2 });
    assert.equal(report.unknown_reason ?? report.setup_error_reason, reason, report.message);
    assert.match(`${report.message} ${report.next_step}`, pattern);
  };
  await refused(
    { server: { init: sh("echo no room; exit 7") } },
    "setup_failed",
    /init exited with status 7.*no room/s,
  );
  await refused({ server: { init: undefined } }, "setup_failed", /status 3 before it was ready.*list is damaged/s);
  await refused({ server: { command: ["no-such-server"] } }, "environment", /server cannot start.*not on PATH/);
  await refused({ server: { ready: ["no-such-client"] } }, "environment", /ready command cannot start/);
  await refused({ operation: ["no-such-client"] }, "environment", /operation cannot start/);
  await refused({ server: { ready: ["true"] } }, "define_invalid", /succeeded before the server was started/);
  await refused(
    { server: { ready: sh("echo wrong port; exit 1") } },
    "setup_failed",
    /not ready after 2 s.*wrong port/s,
  );
  await refused({ server: { stop: sh("echo denied; exit 1") } }, "setup_failed", /stop command exited.*denied/s);
  await refused(
    { flaw: "ignores-sigterm", setup: undefined },
    "recording_run_failed",
    /2 s after SIGTERM.*stop command/s,
  );
  await refused({ operation: "./list_server abort; sleep 600" }, "recording_run_failed", /SIGKILL while the operation/);
  await refused({ operation: "exit 9" }, "recording_run_failed", /operation exited with status 9/);
  await refused({ env: { SIDEEYE_PORT: "1" } }, "define_invalid", /always a free port/);
  const taken = sh("./list_server serve daemon; exec ./list_server serve");
  await refused({ server: { command: taken, ready: ["false"] } }, "environment", /address was in use/);
  for (const command of [["./list_server", "serve", "daemon"], sh("./list_server serve daemon; sleep 0.2")]) {
    const report = await explore({ server: { command }, setup: "sleep 0.5" });
    assertVerdict(report, "SETUP_ERROR", report.setup_error_reason);
    assert.match(report.next_step, /must stay in the foreground/);
  }
});

serverTest("a server may be stopped by its client, and started by a shell without exec", async (_, explore) => {
  assertVerdict(await explore({ operation: "./list_server add milk; ./list_server quit; sleep 0.1" }), "PASS");
  const report = await explore({ server: { command: sh("./list_server serve; true") } });
  assertVerdict(report, "PASS");
  assert.equal(report.warnings, undefined);
});

serverTest(
  "the repeated operation and the recovery's check have a server, and its command has none",
  async (_, explore) => {
    assertVerdict(await explore({ invariant: "rerun" }), "PASS");
    const recovery = { command: "! ./list_server ping && printf '#list\\nbread\\n' > state/list", check: CHECK };
    assert.equal((await explore({ flaw: "in-place", recovery })).earliest.recovery.result, "pass");
    const idle = await explore({ flaw: "in-place", recovery: { ...recovery, command: "true" } });
    assert.equal(idle.earliest.recovery.result, "fail");
    assert.match(idle.earliest.recovery.detail, /the server exited with status 3/);
  },
);

serverTest("a case of version 5 opens and replays, and so does one that is saved now", async (s) => {
  await s.sh(`cp -R '${ROOT}/tests/fixtures/case-v5/.' .`);
  assert.deepEqual(JSON.parse(JSON.stringify(evidence(s.path("case.json")))), JSON.parse(s.read("evidence.json")));
  assertVerdict(await replay(s.path("case.json"), { work: s.work }), "FAIL");
  assert.match(
    (await s.sideeye(["evidence", "case.json"])).stdout,
    /The server:\n+```text\n.\/list_server serve in-place/,
  );
  assert.equal((await preflight(s.path("sideeye.toml"), { work: s.work })).outcome, "recording_accepted");

  assertVerdict(await s.report(["explore", "--judge", "all", "--save-case", "new.json"]), "FAIL");
  const { case_version, define } = JSON.parse(s.read("new.json"));
  assert.deepEqual([case_version, define.judge, define.server.ready], [5, "all", ["./list_server", "ping"]]);
  s.write({ "new.json": s.read("new.json").replace('"in-place"', '"none"') });
  assertVerdict(await s.report(["replay", "new.json", "--or-explore"]), "PASS");
});

serverTest("a mistake in [server] is named with its line", async (s) => {
  const start = '[world]\nstate = "state"\n[define]\noperation = "true"\n[server]\ncommand = "true"\n';
  for (
    const [rest, pattern] of [
      ["", /"ready" in \[server\] is missing.*needs both command and ready/],
      ['redy = "true"', /:7: unknown key "redy" in \[server\].*"ready"/],
      ['ready = "true"\nstop = 3', /:8: "stop" in \[server\] must be a string/],
    ]
  ) {
    s.write({ "sideeye.toml": start + rest });
    const { message, next_step } = await s.report(["explore"]);
    assert.match(`${message} ${next_step}`, pattern);
  }
});

serverTest("a marker that no check learns of is no PASS", async (_, explore) => {
  assertVerdict(await explore({ marker: "OK", check: undefined }), "UNKNOWN", "nothing_could_fail");
  assertVerdict(await explore({ marker: "OK" }), "PASS");
});
