import assert from "node:assert/strict";
import { parseArguments } from "../../../cli/arguments/parse.ts";
import { COMMANDS } from "../../../cli/arguments/grammar.ts";
import { WITHOUT_PRIVILEGE } from "../../support/safety.ts";
import { assertVerdict, exists, scratchTest, SIDEEYE } from "../../support/scratch.ts";

const DEFINE = ["explore", "--state", "state", "--operation"];

const MISTAKES = [
  [["exlpore"], /Unknown command "exlpore"[^]*Did you mean "explore"/],
  [["explore", "--confg", "x"], /Unknown flag "--confg"[^]*Did you mean "--config"/],
  [["explore", "--twice"], /"--twice" for explore[^]*belongs to preflight/],
  [["explore", "--observe", "wrapers"], /one of syscalls[^]*Did you mean "wrappers"/],
  [["explore", "--timeout", "soon"], /--timeout takes a number/],
  [["explore", "--confirm", "-1"], /--confirm takes a whole number/],
  [["explore", "--state", "--operation", "true"], /--state needs a value/],
  [["explore", "--state", "a", "--state", "b"], /--state is given twice/],
  [["explore", "--state", "a"], /--operation is missing/],
  [["preflight", "a.toml"], /Write --config a.toml/],
  [[...DEFINE, "./tool", "save"], /does not take "save"[^]*Quote a value/],
  [["explore", "--shard", "0/2"], /--shard takes I\/N/],
  [["explore", "--shard", "3/2"], /--shard takes I\/N/],
  [[...DEFINE, "true", "--shard", "1/2"], /--shard splits configs/],
  [["explore", "state"], /holds no config/],
  [["replay", "state"], /holds no case/],
  [["explore", "a.toml", "b.toml", "--html", "x"], /--html is for one config/],
  [["explore", "--junit", "x", "--sarif", "x"], /name one file/],
  [["explore"], /no config at[^]*sideeye init/],
  [["explore", "--config", "a.toml", "--setup", "true"], /--config and --setup cannot be used together/],
  [["explore", "--config", "a.toml", "--", "true"], /command is given twice/],
  [["explore", "a.toml", "--", "true"], /does not take "a.toml" with a command/],
  [["explore", "--judge", "dta"], /Did you mean "data"/],
  [["init", "--judge", "check", "true"], /judge = "check".*has none/],
  [[...DEFINE, "true", "--recovery", "true"], /--recovery-check is missing/],
  [[...DEFINE, "true", "--expect-status", "300"], /--expect-status must be an exit status/],
  [[...DEFINE, "true", "--invariant", "rerum"], /Did you mean "rerun"/],
  [[...DEFINE, "no-such-program"], /"no-such-program" is not on PATH/],
  [[...DEFINE, "./absent.sh"], /absent.sh" does not exist/],
  [[...DEFINE, "true", "--cwd", "absent"], /cannot enter/],
  [["explore", "--json", "x", "--save-case", "./x"], /name one file/],
  [["init", "--setup", "./s.sh"], /--setup needs a command/],
  [["replay"], /replay needs CASE/],
  [["replay", "7"], /no case at .*000007.json/],
  [["evidence", "absent.json"], /no case at/],
  [["run"], /run needs CMD/],
  [["run", "--", "no-such-program"], /"no-such-program" is not on PATH/],
  [["completions", "bsah"], /Did you mean "bash"/],
  [["help", "replya"], /Did you mean "replay"/],
  [["help", "replay", "more"], /help does not take "more"/],
];

for (const [args, message] of MISTAKES) {
  scratchTest(`sideeye ${args.join(" ")} exits 3 with the cause and the next step`, async (s) => {
    const { code, stdout, stderr } = await s.sideeye(args);
    assert.equal(code, 3);
    assert.match(stdout + stderr, message);
    assert.match(stdout + stderr, /^SETUP ERROR {2}\w+\n {2}cause .*\n {2}next step /);
  });
}

scratchTest("a script that cannot start is told apart by its cause", async (s) => {
  s.write({ "plain.sh": "true", "crlf.sh": "#!/bin/sh\r\ntrue\r\n" });
  assert.match((await s.report([...DEFINE, "./plain.sh"])).next_step, /chmod \+x/);
  assert.match((await s.report([...DEFINE, "./crlf.sh"])).next_step, /CRLF/);
});

scratchTest("a closed directory on PATH does not make a missing program look unexecutable", async (s) => {
  await s.sh("mkdir -m 0 closed");
  const env = { PATH: `${s.path("closed")}:${Deno.env.get("PATH")}` };
  const { stdout } = await s.run([...WITHOUT_PRIVILEGE, ...SIDEEYE, ...DEFINE, "no-such-program"], { env });
  assert.match(stdout, /is not on PATH/);
});

scratchTest("a failing setup is reported with its status or signal, and its last output", async (s) => {
  const failed = await s.explore({ setup: "echo no such user >&2; exit 7", operation: "true" });
  assertVerdict(failed, "SETUP_ERROR", "setup_failed");
  assert.equal(failed.setup_exit_code, 7);
  assert.match(failed.message, /no such user/);
  assert.equal((await s.explore({ setup: "kill -TERM $$", operation: "true" })).setup_signal, 15);
});

scratchTest("a usage error still gives the JSON that was asked for", async (s) => {
  assertVerdict(await s.report(["explore", "--nope"]), "SETUP_ERROR", "define_invalid");
});

scratchTest("--json replaces an earlier report, and refuses anything else before the setup runs", async (s) => {
  s.write({ "state/a": "old", "package.json": '{"name": "mine"}' });
  const explore = (path) => s.sideeye([...DEFINE, "cp package.json state/a", "--setup", "touch ran", "--json", path]);
  Deno.symlinkSync("package.json", s.path("link.json"));
  for (const path of ["package.json", "link.json", "state", "absent/report.json"]) {
    assert.equal((await explore(path)).code, 3);
  }
  assert.equal(s.read("package.json"), '{"name": "mine"}');
  assert.ok(!exists(s.path("ran")));
  for (const _ of [1, 2]) assert.equal((await explore("report.json")).code, 1);
  assert.match(JSON.parse(s.read("report.json")).case, /000002/);
});

scratchTest("version and help work in every spelling", async (s) => {
  for (const word of ["version", "--version"]) {
    assert.match((await s.sideeye([word])).stdout, /^sideeye \d+\.\d+\.\d+\n$/);
  }
  const overview = await s.sideeye(["help"]);
  for (const { name } of COMMANDS) assert.match(overview.stdout, new RegExp(`^ {2}${name} `, "m"));
  const [byCommand, byFlag] = await Promise.all([s.sideeye(["help", "replay"]), s.sideeye(["replay", "--help"])]);
  assert.deepEqual(byFlag, byCommand);
  assert.match(byFlag.stdout, /--or-explore/);
  assert.deepEqual([overview.code, byFlag.code, (await s.sideeye([])).code], [0, 0, 3]);
});

scratchTest("a group's help lists its subcommands, and each has its own", async (s) => {
  for (const [words, text] of [[["session"], /^ {2}inspect /m], [["session", "evidence"], /--line N .*required/]]) {
    const [byCommand, byFlag] = await Promise.all([s.sideeye(["help", ...words]), s.sideeye([...words, "--help"])]);
    assert.deepEqual(byFlag, byCommand);
    assert.equal(byFlag.code, 0);
    assert.match(byFlag.stdout, text);
  }
});

Deno.test("parseArguments() counts and checks operands as the grammar gives them", () => {
  const parse = (operands, ...words) => parseArguments({ name: "group verb", operands, flags: [] }, words).operands;
  const pair = ["KEY", "VALUE"].map((name) => ({ name, isOptional: true }));
  const choice = [{ choices: ["off", "on"], isOptional: true }];
  for (const words of [[], ["a"], ["a", "b"]]) assert.deepEqual(parse(pair, ...words), words);
  assert.throws(() => parse(pair, "a", "b", "c"), /does not take "c"/);
  assert.throws(() => parse([{ name: "ID" }]), /needs ID/);
  assert.throws(() => parse([{ name: "FROM" }, { name: "TO" }], "a"), /needs FROM TO/);
  for (const words of [[], ["off"]]) assert.deepEqual(parse(choice, ...words), words);
  assert.throws(() => parse(choice, "offf"), { message: /one of off, on/, nextStep: /"off"/ });
});

Deno.test("parseArguments() leaves a command line's own flags alone", () => {
  const run = COMMANDS.find(({ name }) => name === "run"), line = ["git", "-ab", "--state", "x", "--", "--help"];
  for (const before of [[], ["--"], ["--state", "s"], ["--state=s", "--"]]) {
    assert.deepEqual(parseArguments(run, [...before, ...line]).operands, line);
  }
  assert.throws(() => parseArguments(run, ["--state", "--", "true"]), /--state needs a value/);
  assert.throws(() => parseArguments(run, ["-state", "s", "true"]), /Unknown flag "-state"/);
});
