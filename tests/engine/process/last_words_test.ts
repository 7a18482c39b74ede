import assert from "node:assert/strict";
import { lastWords } from "../../../engine/process/last_words.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { A_IS_WHOLE, PAIR, REPLACE_BOTH } from "../judge/support.ts";

const UNITTEST = "import unittest\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(1, 2)\n";
const PANIC = 'fn main() { assert_eq!(1, 2, "no key"); }';

/** Each has a command, the name and text of its file, and what should be quoted. */
const FAILURES = [
  ["sh a", "a", "echo reading; echo no key; echo; exit 1", /^no key$/],
  ["sh a", "a", "echo 'FAILED (failures=1)'; exit 1", /^FAILED \(failures=1\)$/],
  ["sh a", "a", "echo '  at least one key is lost'; echo 'exit status 1'", /^at least one key is lost$/],
  ["node a.js", "a.js", 'JSON.parse("")', /^SyntaxError: Unexpected end of JSON input$/],
  ["node a.js", "a.js", 'require("fs").readFileSync("key")', /^Error: ENOENT.*'key'$/],
  ["node a.js", "a.js", 'require("assert").deepStrictEqual([1], [2])', /^AssertionError.*\+ +1 /],
  ["node a.js", "a.js", 'throw "no key"', /^no key$/],
  ["node a.js", "a.js", 'throw new Error("no key", { cause: new Error("inner") })', /^Error: no key$/],
  ["node --test a.js", "a.js", 'require("node:test")("t", () => { throw new Error("no key"); })', /no key/],
  ["deno run a.js", "a.js", 'throw new Error("no key")', /^error: Uncaught .*Error: no key$/],
  ["npm --no-update-notifier run check", "package.json", "{}", /Missing script: "check"$/],
  ["python3 a.py", "a.py", 'raise ValueError("no key")', /^ValueError: no key$/],
  ["python3 a.py", "a.py", "key = 0\nassert key", /^assert key \| AssertionError$/],
  ["python3 -m unittest a", "a.py", UNITTEST, /^AssertionError: 1 != 2$/],
  ["pytest a.py", "a.py", UNITTEST, /^FAILED a.py::T::test - AssertionError: 1 != 2$/],
  ["ruby a.rb", "a.rb", 'def f; raise "no key"; end; f', /no key \(RuntimeError\)$/],
  ["perl a.pl", "a.pl", 'use Carp; sub f { confess "no key" } f', /^no key at a.pl line 1.$/],
  ["make", "Makefile", "all:\n\t@echo no key; exit 1\n", /^no key$/],
  ["go run a.go", "a.go", 'package main\nfunc main() { panic("no key") }', /^panic: no key$/],
  ["rustc a.rs; RUST_BACKTRACE=0 ./a; RUST_BACKTRACE=1 ./a", "a.rs", PANIC, /^thread.*no key \| left: 1 \| right: 2$/],
  ["rustc a.rs; RUST_BACKTRACE=0 ./a", "a.rs", PANIC, /^thread.*no key \| left: 1 \| right: 2$/],
  [
    "java A.java",
    "A.java",
    'class A { public static void main(String[] a) { throw new Error("no key"); } }',
    /Error: no key$/,
  ],
];

for (const [command, name, text, expected] of FAILURES) {
  scratchTest(`lastWords of ${command} match ${expected}`, async (s) => {
    s.write({ [name]: text });
    // Toolchains are found, and keep their caches, under the real home directory.
    const env = { HOME: Deno.env.get("HOME"), npm_config_cache: s.path("npm") };
    const { stdout } = await s.run(["sh", "-c", `exec 2>&1; ${command}`], { env });
    assert.match(lastWords(stdout), expected, stdout);
  }, { needs: [command.split(" ")[0]] });
}

scratchTest("a report quotes a check's error, and not Node's banner", async (s) => {
  s.write({ ...PAIR, "fail.js": 'throw new Error("a and b disagree")' });
  const check = `${A_IS_WHOLE}; cmp -s state/a state/b || node fail.js`;
  const report = await s.explore({ operation: REPLACE_BOTH, check });
  assertVerdict(report, "FAIL");
  assert.equal(report.earliest.check_last_line, "Error: a and b disagree");
}, { needs: ["node"] });
