import assert from "node:assert/strict";
import { loadConfig } from "../../../engine/define/config.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const CLEAN = `[world]
state = "./état"

[define]
cwd = "."
operation = ["./op.sh", "déjà vu"]
marker = "sauvé"
expected_status = 3
scratch = ["cache", "tmp/locks"]
`;

function utf16(text) {
  return new Uint8Array(Uint16Array.from(`\ufeff${text}`, (character) => character.charCodeAt(0)).buffer);
}

const SPELLINGS = {
  "a BOM": `\ufeff${CLEAN}`,
  "CRLF": CLEAN.replaceAll("\n", "\r\n"),
  "a BOM and CRLF, without a last newline": `\ufeff${CLEAN.trim().replaceAll("\n", "\r\n")}`,
  "UTF-16": utf16(CLEAN.replaceAll("\n", "\r\n")),
  "single quotes": CLEAN.replaceAll('"', "'"),
  "multi-line arrays with comments": CLEAN.replaceAll('["', '[ # first\n  "').replaceAll('"]', '",\n]'),
  "a quoted status": CLEAN.replace("= 3", '= "3"'),
  "escaped accents": CLEAN.replaceAll("é", "\\u00e9"),
  "trailing slashes": CLEAN.replace("./état", "état/").replace('"cache"', '"./cache/"'),
  "dotted keys": CLEAN.replace("[world]\n", "world.").replace("[define]\n", "").replace(
    /^(?!world)(?=\w)/gm,
    "define.",
  ),
};

for (const [name, text] of Object.entries(SPELLINGS)) {
  scratchTest(`loadConfig reads a file with ${name} as it reads a clean one`, (s) => {
    s.write({ "sideeye.toml": CLEAN });
    const clean = loadConfig(s.path("sideeye.toml"));
    assert.deepEqual([clean.state, clean.operation, clean.expectedStatus], [`${s.dir}/état`, [
      `${s.dir}/op.sh`,
      "déjà vu",
    ], 3]);
    s.write({ "sideeye.toml": text });
    assert.deepEqual(loadConfig(s.path("sideeye.toml")), clean);
  });
}

const HEAD = '[world]\nstate = "s"\n[define]\noperation = "true"\n';

const FAULTS = [
  ["a misspelt key", `${HEAD}chekc = "x"`, /:5: unknown key "chekc" in \[define\]/, /Did you mean "check"/],
  [
    "a misspelt required key",
    '[world]\nstate = "s"\n[define]\noperaton = "x"',
    /:4: unknown key "operaton"/,
    /"operation"/,
  ],
  ["a misspelt table", HEAD.replace("define", "defnie"), /:3: unknown key or table "defnie"/, /\[define\]/],
  [
    "a key in the wrong table",
    '[world]\nstate = "s"\noperation = "x"\n[define]',
    /:3: unknown key "operation"/,
    /under \[define\]/,
  ],
  ["a missing key", '[world]\nstate = "s"\n\n[define]\n', /:4: "operation" in \[define\] is missing/, /Add operation/],
  ["an empty file", "", /:1: \[world\] is missing, and with it "state"/, /Add \[world\]/],
  ["a wrong type", `${HEAD}setup = 5`, /:5: "setup" in \[define\] must be a string.*\(it is 5\)/, /Correct/],
  ["a number in a command", `${HEAD}check = [\n"a",\n5]`, /:5: "check" in \[define\] must be a string/, /Correct/],
  ["an empty command", `${HEAD}check = []`, /:5: "check".*must name a program/, /Correct/],
  ["a blank command", `${HEAD}check = "  "`, /:5: "check".*must not be empty/, /Correct/],
  ["a status out of range", `${HEAD}expected_status = 256`, /:5: "expected_status".*0 to 255/, /Correct/],
  ["a fractional status", `${HEAD}expected_status = 1.5`, /:5: "expected_status".*0 to 255/, /Correct/],
  ["a parent in scratch", `${HEAD}scratch = ["a/../.."]`, /:5: "scratch".*"\.\."/, /Correct/],
  ["an absolute scratch", `${HEAD}scratch = ["/a"]`, /:5: "scratch".*not absolute/, /Correct/],
  ["the state as scratch", `${HEAD}scratch = ["./"]`, /:5: "scratch".*not the state itself/, /Correct/],
  ["a misspelt invariant", `${HEAD}invariant = ["craeted"]`, /:5: "invariant".*one of created/, /"created"/],
  ["an unknown apparatus", `${HEAD}apparatus = ["TZ=UTC"]`, /:5: "apparatus".*env:NAME/, /Correct/],
  ["half a recovery", `${HEAD}[recovery]\ncommand = "x"`, /:5: "check" in \[recovery\] is missing/, /both/],
  ["an unquoted value", `${HEAD}check = ./check.sh`, /:5: not valid TOML at "check"/, /quotes/],
  ["curly quotes", `${HEAD}check = \u201cx\u201d`, /:5: not valid TOML at "check"/, /curly quotes/],
  ["a repeated key", `${HEAD}operation = "x"`, /:5: not valid TOML at "operation"/, /once/],
  [
    "Latin-1",
    Uint8Array.from(`${HEAD}marker = "\xe9"`, (byte) => byte.charCodeAt(0)),
    /:5: this line is not UTF-8/,
    /UTF-8/,
  ],
];

for (const [name, text, message, nextStep] of FAULTS) {
  scratchTest(`loadConfig names the line, the key and the next step for ${name}`, (s) => {
    s.write({ "sideeye.toml": text });
    assert.throws(() => loadConfig(s.path("sideeye.toml")), { reason: "define_invalid", message, nextStep });
  });
}

scratchTest("loadConfig resolves paths against the file, and leaves cwd as Sideeye's own", (s) => {
  s.write({ "sub/a.toml": '[world]\nstate = "../s"\n[define]\noperation = "bin/tool  ./arg"\ncheck = "cmp a b"' });
  const { state, operation, check, cwd } = loadConfig(s.path("sub/a.toml"));
  assert.deepEqual([state, operation, check, cwd], [
    `${s.dir}/s`,
    [`${s.dir}/sub/bin/tool`, "./arg"],
    ["cmp", "a", "b"],
    Deno.cwd(),
  ]);
});

scratchTest("loadConfig warns of a string that looks like shell, and of no other", (s) => {
  const warningsFor = (command) => {
    s.write({ "a.toml": `[world]\nstate = "s"\n[define]\noperation = ${JSON.stringify(command)}` });
    return loadConfig(s.path("a.toml")).warnings;
  };
  for (const command of ["a 'b c'", 'a "b"', "a && b", "a | b", "a; b", "a > b", "a $X", "a ~/b", "A=b c"]) {
    assert.ok(warningsFor(command)[0].includes(JSON.stringify(command.split(" ")).slice(-3)), command);
  }
  for (const command of ["tool --to=a/b.txt", "sed -i s/a$/b/ f", ["sh", "-c", "a | b"]]) {
    assert.deepEqual(warningsFor(command), []);
  }
});

scratchTest("explore verifies apparatus, and lists what it cannot verify", async (s) => {
  s.write({ "state/a": "old", "lib/hook.py": "" });
  const explore = (apparatus) =>
    s.explore({ operation: "echo new > state/t; mv state/t state/a", apparatus }, {
      environment: { PATH: Deno.env.get("PATH"), TZ: "UTC", PYTHONPATH: "/nowhere:lib" },
    });
  const report = await explore(["env:TZ", "env:TZ=UTC", "pythonpath:hook.py", "note:a quiet machine"]);
  assertVerdict(report, "PASS");
  assert.deepEqual([report.apparatus.length, report.apparatus_unchecked], [4, ["note:a quiet machine"]]);
  for (const miss of ["env:LANG", "env:TZ=CET", "pythonpath:other.py", "preload:libnotlisted.so"]) {
    const refused = await explore([miss]);
    assertVerdict(refused, "SETUP_ERROR", "environment");
    assert.ok(refused.message.includes(miss));
  }
});
