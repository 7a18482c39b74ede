import assert from "node:assert/strict";
// deno-lint-ignore no-import-prefix
import { Ajv } from "npm:ajv@8.20.0";
import { FORMATS } from "../cli/arguments/grammar.ts";
import { configSchema, INVARIANTS } from "../engine/define/schema.ts";
import { parseToml } from "../engine/define/toml.ts";
import { schemaText } from "../tools/schemas/generate.ts";
import { ROOT, scratchTest } from "./support/scratch.ts";

const committed = (format) => Deno.readTextFileSync(`${ROOT}/schemas/${format}.schema.json`);
const ajv = new Ajv({ strictTypes: false, strictTuples: false });
const validators = Object.fromEntries(FORMATS.map((format) => [format, ajv.compile(JSON.parse(committed(format)))]));
const toml = (text) => parseToml(text, "sideeye.toml");
const withDefine = (keys) => ({ world: { state: "state" }, define: { operation: "true", ...keys } });

function assertValid(format, value) {
  assert.ok(validators[format](value), ajv.errorsText(validators[format].errors));
}

/** As a later release might write it: every object, at any depth, has one more field. */
function withNewFields(value) {
  const isObject = (part) => part?.constructor === Object;
  return JSON.parse(JSON.stringify(value), (_, part) => isObject(part) ? { ...part, added_later: 1 } : part);
}

Deno.test("the committed schemas are up to date", () => {
  for (const format of FORMATS) assert.ok(committed(format) === schemaText(format), 'Run "deno task schemas"');
});

Deno.test("every key of the config has a description", () => {
  const keysOf = ({ properties = {} }) => Object.entries(properties).flatMap((entry) => [entry, ...keysOf(entry[1])]);
  const keys = keysOf(JSON.parse(committed("config")));
  assert.ok(keys.some(([key]) => key === "operation"));
  assert.deepEqual(
    keys.filter(([, { description }]) => !/^\S+( \S+){3,}\.$/.test(description)).map(([key]) => key),
    [],
  );
});

Deno.test("the config's schema uses only keywords of draft 4, which is all that Taplo promises", () => {
  const draft4 = "$schema title description type required additionalProperties enum pattern minLength minItems " +
    "minimum maximum properties patternProperties items not allOf anyOf";
  const keywordsOf = (node) => [
    ...Object.keys(node),
    ...[Object.values(node.properties ?? {}), node.items, node.not, node.allOf, node.anyOf].flat().filter(Boolean)
      .flatMap(keywordsOf),
  ];
  assert.deepEqual(keywordsOf(JSON.parse(committed("config"))).filter((word) => !draft4.split(" ").includes(word)), []);
});

const VALUES = {
  operation: {
    good: ["a b", ["a"], ["a", ""]],
    bad: ["", " \t", "a\0", [], [""], ["", "a"], ["a", 1], ["a", "\0"], 1, {}],
  },
  marker: { good: ["Saved", " "], bad: ["", ["Saved"]] },
  expected_status: { good: [0, 255, "0", "007", "199", "255"], bad: [-1, 256, 1.5, "256", "1000", "", "one", true] },
  cwd: { good: ["."], bad: ["", ["."]] },
  env: {
    good: [{}, { HOME: "{state}", "a.b": "", constructor: "a=b" }],
    bad: [
      "A=b",
      ["A=b"],
      { A: 1 },
      { A: "\0" },
      ...["", "A=B", "A B", "A\0", "SIDEEYE_STATE_DIR", "__proto__"].map((name) => ({ [name]: "a" })),
    ],
  },
  scratch: {
    good: ["cache", [], ["a/b", "./c", "..d", "e..", "[]"], "*.tmp", "a?", "[ab]"],
    bad: ["/a", ["/a"], "..", "a/../b", "a/..", ".", "./", "", [1]],
  },
  apparatus: {
    good: ["env:A", ["env:A=", "env:A=b c", "preload:x.so", "pythonpath:a.py", "note:two\nlines"]],
    bad: ["env:", "env:=b", "env:A B", "note:", "path:x", ["A=b"]],
  },
  invariant: { good: ["rerun", ["created", "rerun"]], bad: ["atomic", ["create"]] },
  protect: { good: ["/srv", ["a", "../b"]], bad: ["", [""]] },
  chekc: { good: [], bad: ["true"] },
};

Deno.test("the config's schema and Sideeye accept and reject the same configs", () => {
  const configs = (kind) =>
    Object.entries(VALUES).flatMap(([key, values]) => values[kind].map((value) => withDefine({ [key]: value })));
  const { world, define } = withDefine({}), recovery = { command: "a", check: ["b"] };
  const bad = [
    { world },
    { define },
    { world: {}, define },
    { world, define: {} },
    { world: "state", define },
    { world: { ...world, cwd: "." }, define },
    { world, define, recover: recovery },
    { world, define, recovery: { command: "a" } },
    { world, define, recovery: { ...recovery, setup: "c" } },
    ...configs("bad"),
  ];
  for (const [isGood, list] of [[true, [{ world, define, recovery }, ...configs("good")]], [false, bad]]) {
    for (const config of list) {
      const found = { schema: validators.config(config), sideeye: configSchema(config).safeParse(config).success };
      assert.deepEqual({ config, ...found }, { config, schema: isGood, sideeye: isGood });
    }
  }
});

scratchTest("the config's schema offers just the invariants that a run takes", async (s) => {
  s.write({ "state/a": "old\n" });
  for (const invariant of INVARIANTS) {
    const { verdict } = await s.explore({ operation: "echo new > state/a", invariant });
    assert.equal(validators.config(withDefine({ invariant })), verdict !== "SETUP_ERROR", invariant);
  }
});

scratchTest("what init writes holds to the schema, also with its examples and a #:schema line", async (s) => {
  s.write({ "state/a": "old\n" });
  assert.equal((await s.sideeye(["init", "--", "sed", "-i", "s/old/new/", "state/a"])).code, 0);
  const text = `#:schema ./sideeye.schema.json\n${s.read("sideeye.toml")}`;
  const uncommented = toml(text.replace(/^# (?=\w+ = )/gm, ""));
  assert.ok(uncommented.define.invariant);
  for (const config of [toml(text), uncommented]) assertValid("config", config);
  s.write({ "sideeye.toml": text });
  assert.equal((await s.report(["explore"])).verdict, "PASS");
});

Deno.test("the manual's config and the stored samples hold to the schemas", () => {
  const read = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
  assertValid("config", toml(read("docs/reference/config.md").match(/```toml\n([^]*?)```/)[1]));
  assertValid("config", toml(read("tests/fixtures/case-v1/sideeye.toml")));
  for (const version of [1, 2, 3]) assertValid("case", JSON.parse(read(`tests/fixtures/case-v${version}/case.json`)));
});

scratchTest("real reports and cases hold to the schemas, with new fields too, and damaged ones do not", async (s) => {
  s.write({ "state/a": "old\n" });
  const check = "grep -qx -e old -e new state/a", recovery = { command: "true", check };
  const reports = [
    await s.explore({ operation: "sed -i s/old/new/ state/a" }),
    await s.explore({ operation: "echo new > state/a; echo ok", check, marker: "ok", scratch: "cache", recovery }),
    await s.explore({ operation: "exit 1" }),
    await s.explore({ operation: "true", setup: "exit 1" }),
    await s.report(["run", "--", "sh", "-c", "echo new > state/a"]),
  ];
  assert.deepEqual(reports.map(({ exit_code }) => exit_code), [0, 1, 2, 3, 1]);
  const failure = reports[1], saved = JSON.parse(s.read(failure.case));
  for (const [format, value] of [...reports.map((report) => ["report", report]), ["case", saved]]) {
    assertValid(format, value);
    assertValid(format, withNewFields(value));
  }
  for (const damage of [{ verdict: "OK" }, { explored: -1 }, { l0: undefined }, { earliest: { crash_point: 1 } }]) {
    assert.ok(!validators.report({ ...failure, ...damage }), JSON.stringify(damage));
  }
  for (const damage of [{ case_version: 99 }, { k: "1" }, { define: { ...saved.define, operation: [] } }]) {
    assert.ok(!validators.case({ ...saved, ...damage }), JSON.stringify(damage));
  }
});

scratchTest("a real suite holds to the schema, with new fields too, and a damaged one does not", async (s) => {
  const config = (operation) => `[world]\nstate = "../state"\n[define]\noperation = ["sh", "-c", "${operation}"]\n`;
  s.write({ "state/a": "old\n", "all/a.toml": config("echo new > state/a"), "all/b.toml": config("exit 1") });
  const suite = await s.report(["explore", "--config", "all"]);
  assert.deepEqual(suite.reports?.map(({ verdict }) => verdict), ["FAIL", "UNKNOWN"], suite.message);
  assertValid("suite", suite);
  assertValid("suite", withNewFields(suite));
  assert.ok(!validators.suite({ ...suite, reports: [{ verdict: "PASS" }] }));
});

scratchTest("schema prints each committed file, and names the nearest format to a wrong one", async (s) => {
  for (const format of FORMATS) {
    const { code, stdout } = await s.sideeye(["schema", format]);
    assert.deepEqual([code, stdout], [0, committed(format)]);
  }
  const { code, stdout, stderr } = await s.sideeye(["schema", "reprot"]);
  assert.equal(code, 3);
  assert.match(stdout + stderr, /not "reprot"[^]*Did you mean "report"\?/);
});
