// The define's `env`, as the commands see it and as users write it.
import assert from "node:assert/strict";
import { explore } from "../../../mod.ts";
import { assertVerdict, exists, scratchTest } from "../../support/scratch.ts";

const OPERATION = 'operation = ["sh", "-c", "env > seen; echo new > state/a"]';
const configWith = (text) => `[world]\nstate = "state"\n[define]\n${OPERATION}\n${text}\n`;

/** Removes the file, since one that was there before a run is put back. */
function seen(s, pattern) {
  const lines = s.read("seen").split("\n");
  Deno.removeSync(s.path("seen"));
  return lines.filter((line) => pattern.test(line)).sort();
}

scratchTest("every command gets env, with each {state} as the state's real path", async (s) => {
  // "$&" means something to String.replace.
  const real = s.path("réal $& state"), note = (role) => `printf %s "$BOTH" > ${role}`;
  s.write({ [`${real}/a`]: "old\n" });
  Deno.symlinkSync(real, s.path("link"));
  const check = "grep -qx -e old -e new link/a";
  const report = await s.explore({
    state: s.path("link"),
    env: { BOTH: "{state}/x={state} {other}" },
    setup: note("setup"),
    operation: `${note("operation")}; echo new > link/a`,
    check: `${note("check")}; ${check}`,
    recovery: { command: note("recovery"), check: `${note("recovery-check")}; ${check}` },
  });
  assertVerdict(report, "FAIL");
  for (const role of ["setup", "operation", "check", "recovery", "recovery-check"]) {
    assert.equal(s.read(role), `${real}/x=${real} {other}`, role);
  }
});

scratchTest("HOME in env drops the inherited XDG_*_HOME, and nothing else does", async (s) => {
  s.write({ "state/a": "old\n" });
  const inherited = { HOME: "/h", XDG_CONFIG_HOME: "/c", XDG_DATA_HOME: "/d", XDG_RUNTIME_DIR: "/r" };
  const seenWith = async (env) => {
    const environment = { PATH: Deno.env.get("PATH"), ...inherited };
    assertVerdict(await s.explore({ env, operation: "env > seen; echo new > state/a" }, { environment }), "FAIL");
    return seen(s, /^(HOME|XDG_)/).join(" ");
  };
  assert.equal(await seenWith({ HOME: "/own", XDG_DATA_HOME: "/x" }), "HOME=/own XDG_DATA_HOME=/x XDG_RUNTIME_DIR=/r");
  assert.equal(
    await seenWith({ XDG_DATA_HOME: "/x" }),
    "HOME=/h XDG_CONFIG_HOME=/c XDG_DATA_HOME=/x XDG_RUNTIME_DIR=/r",
  );
});

scratchTest("env replaces an inherited variable whose name is not ASCII", async (s) => {
  s.write({ "state/a": "old\n" });
  const environment = { PATH: Deno.env.get("PATH"), "É": "inherited" };
  const setup = ["cp", "/proc/self/environ", "seen"];
  await s.explore({ env: { "É": "own" }, setup, operation: "echo new > state/a" }, { environment });
  assert.deepEqual(s.read("seen").split("\0").filter((entry) => entry.startsWith("É")), ["É=own"]);
});

scratchTest("env keeps a program from the real home, and moves none of Sideeye's own directories", async (s) => {
  const env = ["HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "TMPDIR"].map((name) => `${name} = "{state}"`);
  s.write({
    [`${s.env.HOME}/.notes`]: "mine\n",
    "state/.notes": "old\n",
    "sideeye.toml": configWith(`[define.env]\n${env.join("\n")}`).replace(
      /operation.*/,
      'operation = ["sh", "-c", "ls -A ~ > seen; echo new > ~/.notes"]',
    ),
  });
  const report = await s.report(["explore"]);
  assertVerdict(report, "FAIL");
  assert.deepEqual([s.read(`${s.env.HOME}/.notes`), s.read("seen")], ["mine\n", ".notes\n"]);
  assert.ok(report.case.startsWith(`${s.env.TMPDIR}/`), report.case);
  assert.ok(exists(`${s.env.HOME}/.local/state/sideeye`));
});

scratchTest("PATH in env finds the commands, and apparatus sees env", async (s) => {
  s.write({ "state/a": "old\n", "bin/save": "#!/bin/sh\necho new > state/a\n" });
  const define = { operation: ["save"], env: { PATH: s.path("bin"), AT: "{state}" } };
  assertVerdict(await s.explore({ ...define, apparatus: `env:AT=${s.state}` }), "FAIL");
  assert.match((await s.explore({ ...define, apparatus: "env:AT=other" })).message, /AT has another value/);
  assert.match((await s.explore({ ...define, setup: ["true"] })).message, /"true" is not on PATH/);
});

scratchTest("env is the same as an inline table, a table of its own and dotted keys", async (s) => {
  for (const text of ['env = { A = "1", B = "" }', '[define.env]\nA = "1"\nB = ""', 'env.A = "1"\nenv.B = ""']) {
    s.write({ "state/a": "old\n", "sideeye.toml": configWith(text) });
    const report = await s.report(["explore"]);
    assert.deepEqual([seen(s, /^[AB]=/), report.define_warnings], [["A=1", "B="], undefined], text);
  }
});

scratchTest("a value that looks like shell, and a key that fell into env, get a warning", async (s) => {
  const text = '[define.env]\nA = "bin:$PATH"\nB = "~/x"\nC = "5$ ~ish"\ncheck = "false"';
  s.write({ "state/a": "old\n", "sideeye.toml": configWith(text) });
  const { define_warnings } = await s.report(["explore"]);
  assert.match(define_warnings.join("\n"), /^.* A in env is taken as written.*\n.* B in env .*\n"check" is in env.*$/);
  assert.deepEqual(seen(s, /^[AB]=/), ["A=bin:$PATH", "B=~/x"]);
});

const BAD_CONFIGS = [
  ['[define.env]\nA = "a"\nN = 1', /:7: "N" in env must be a string \(it is 1\)/, /in quotes/],
  ["env = { ON = true }", /:5: "ON" in env must be a string/, /in quotes/],
  ['env = { PATH = ["a", "b"] }', /:5: "PATH" in env must be a string/, /one string/],
  ['[define.env]\nlog.level = "a"', /:6: "log" in env must be a string/, /holds a dot/],
  ['env = { A = "\\u0000" }', /:5: "A" in env must not hold a NUL/, /Correct/],
  ['env = ["A=b"]', /:5: "env" in \[define\] must be a table, such as/, /Correct/],
  ['[env]\nA = "b"', /:5: unknown key or table "env"/, /\[define\.env\]/],
  ...['""', '"A=B"', '"A B"', '"A\\u0000"'].map((name) => [
    `[define.env]\nA = "a"\n${name} = "b"`,
    /:7: ".*" in env is not a variable's name/,
    /Rename/,
  ]),
  ['env = { __proto__ = "a" }', /:5: "__proto__" in env cannot be set/, /Rename/],
  ['env = { SIDEEYE_STATE_DIR = "a" }', /:5: "SIDEEYE_STATE_DIR" in env cannot be set/, /remove it/],
];

scratchTest("a bad env is refused with its line and a next step", async (s) => {
  for (const [text, message, nextStep] of BAD_CONFIGS) {
    s.write({ "sideeye.toml": configWith(text) });
    const report = await explore(s.path("sideeye.toml"), { work: s.work });
    assertVerdict(report, "SETUP_ERROR", "define_invalid");
    assert.match(report.message, message);
    assert.match(report.next_step, nextStep, text);
  }
  assert.match((await s.explore({ operation: "true", env: { N: 1 } })).message, /"env.N" must be a string/);
});

scratchTest("a bad --env is refused", async (s) => {
  const bad = [
    [["HOME"], /takes NAME=VALUE, not "HOME"/],
    [["=a"], /"" in --env is not a variable's name/],
    [["__proto__=a"], /"__proto__" in --env cannot be set/],
    [["A=1", "A=2"], /sets "A" twice/],
  ];
  for (const [values, message] of bad) {
    const flags = values.flatMap((value) => ["--env", value]);
    const report = await s.report(["explore", "--state", "state", "--operation", "true", ...flags]);
    assertVerdict(report, "SETUP_ERROR", "define_invalid");
    assert.match(report.message, message);
  }
});

scratchTest("--env reaches explore, the command that preflight prints, and the file that init writes", async (s) => {
  s.write({ "state/a": "old\n", "save": "#!/bin/bash\nenv > seen; echo new > state/a\n" });
  const flags = ["--state", "state", "--operation", "./save", "--env", `A=it's "a=b" {state}`, "--env=b.c="];
  const assertExplores = async (run) => {
    assert.equal((await run()).code, 1);
    assert.deepEqual(seen(s, /^(A|b\.c)=/), [`A=it's "a=b" ${s.state}`, "b.c="]);
  };
  await assertExplores(() => s.sideeye(["explore", ...flags]));
  const printed = (await s.report(["preflight", ...flags])).explore;
  await assertExplores(() => s.run(["sh", "-c", printed]));
  await s.sideeye(["init", ...flags]);
  await assertExplores(() => s.sideeye(["explore"]));
  assert.match(s.read("sideeye.toml"), /stored in cases as written.*\nenv = \{ A = /);
}, { needs: ["bash"] });
