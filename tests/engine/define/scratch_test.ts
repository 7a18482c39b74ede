import assert from "node:assert/strict";
import { globTest as matcherOf } from "../../../engine/define/glob.ts";
import { literalPattern } from "../../../engine/define/scratch.ts";
import { fromText } from "../../../ffi/bytes.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const PATTERNS = [
  ["*.tmp", ["a.tmp", ".a.tmp", "é\n.tmp", "a.tmp/below"], ["d/a.tmp", "a.tmpx", "axtmp", ""]],
  ["**/*.lock", ["a.lock", ".git/refs/a.lock"], ["lock", ".git"]],
  ["log/?.[0-9]", ["log/é.1"], ["log", "log/ab.1", "log/a.x"]],
  ["*.{log,pid}", ["a.log", "a.pid"], ["a.db"]],
  ["{a,b}", ["{a,b}"], ["a"]],
  ["!(a)*", ["!(a)1"], ["b"]],
  ["a/**/b?", ["a/b1", "a/x/.y/b1"], ["a", "ab1", "a/xb1"]],
  ["a/**", ["a/b", "a/b/c"], ["a", "ab"]],
  ["a[!b-d][[:digit:]]", ["aa1", "a.1"], ["ac1", "a/1", "aax"]],
  ["{a/*,b{1,2}}.x", ["a/c.x", "b2.x"], ["b3.x", "a.x"]],
  ["{**/*.log,**/*.{tmp,pid}}", ["a.log", "d/e/a.log", "a.pid", "d/a.tmp"], ["a.db", "d"]],
  ["{a/**,b}/c", ["a/c", "a/x/c", "b/c"], ["b/x/c", "c"]],
  ["**/[{]a,b[}]", ["{a,b}", "d/{a,b}"], ["a", "{a"]],
  ["[\\]*", ["\\a"], ["a", "]a"]],
  ["{**/[a,b],x}", ["a", "d/b", "d/,", "x"], ["[a", "b]", "c"]],
  ["{**/a.log,{x}}", ["a.log", "d/a.log", "{x}"], ["x"]],
  ["a[+-9]b", ["a+b", "a.b", "a0b", "a9b"], ["a/b", "axb"]],
  ["a[!+-9]b", ["axb"], ["a/b", "a.b", "a5b"]],
  ["a[!-9.-]b", ["axb", "a5b"], ["a/b", "a-b", "a9b", "a.b"]],
  ["a[[:punct:]]b", ["a.b"], ["a/b", "axb"]],
  ["a[![:alpha:]]b", ["a.b"], ["a/b", "axb"]],
  ["a[[:alpha:]+-9]b", ["a.b", "axb"], ["a/b", "a_b"]],
  ["**/*[ab]?[!]]", ["xaxx", "d/bxx"], ["xax]", "a/x", "cxx"]],
  ["[z-a]*", [], ["a", "z"]],
  ["{a*[", ["{a*["], ["ab"]],
  ["**{a,b}", ["xa"], ["x/a"]],
  ["*{1..3}", ["a{1..3}"], ["a2"]],
  ['[+-.]\\(a|b)+"*', ['-\\(a|b)+"1'], ['-\\a"', "a"]],
  ["pages/[id].js", ["pages/[id].js", "pages/i.js"], ["pages/x.js"]],
];

for (const [pattern, matched, others] of PATTERNS) {
  Deno.test(`the scratch pattern ${pattern} matches what a shell user expects`, () => {
    const isScratch = matcherOf([pattern]);
    assert.deepEqual([...matched, ...others].filter((path) => isScratch(fromText(path))), matched);
  });
}

Deno.test("an escaped name matches itself and no other", () => {
  const names = ["a*", "ab", "a?", "[ab]", "a", "{a,b}*", "b*", "x\\*", "x/*", "+(a)?", "[]]", "[!a]", "**/a", "#[a]"];
  for (const name of names) assert.deepEqual(names.filter(matcherOf([literalPattern(name)])), [name]);
});

scratchTest("a glob in scratch is kept in a case of version 3, and suggested names are escaped", async (s) => {
  s.write({ "state/a.log": "old\n", "state/[ab]": "old\n", "state/a": "old\n" });
  const operation = "cd state; echo new > a.log; echo new > '[ab]'", check = "grep -q old state/a";
  const found = await s.explore({ operation, check, scratch: "*.log" });
  assert.deepEqual([found.earliest.subject, found.suggested_scratch], ["[ab]", ["*.log", "[[]ab]"]]);
  assert.equal(JSON.parse(s.read(found.case)).case_version, 3);
  assertVerdict(await s.explore({ operation, check, scratch: found.suggested_scratch }), "PASS");
});

scratchTest("run takes globs in a directory whose own name looks like one, and saves them", async (s) => {
  const cwd = s.path("[a]*{b,c}");
  s.write({ [`${cwd}/a.log`]: "old\n", [`${cwd}/[id]`]: "old\n", [`${cwd}/z`]: "old\n" });
  const flags = ["--scratch", `${cwd}/*.log`, "--scratch", "[id]"];
  const script = 'for f in a.log \'[id]\' z; do x=$(cat "$f"); echo $x$x > "$f"; done';
  const found = await s.report(["run", ...flags, "sh", "-c", script], { cwd });
  assert.deepEqual(found.windows.map(({ subject }) => subject), ["z"]);
  assert.match(s.read(found.saved_define), /^scratch = \["\*\.log", "\[id\]"\]$/m);
});
