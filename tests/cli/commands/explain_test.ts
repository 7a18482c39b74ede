import assert from "node:assert/strict";
import { renderManual } from "../../../cli/output/text/manual.ts";
import { languageOf } from "../../../cli/support/languages.ts";
import { ALL_PATTERNS, recipeFor } from "../../../cli/support/recipes.ts";
import { scratchTest } from "../../support/scratch.ts";

scratchTest("explain takes hyphens or spaces, quoted or not, and shows one language", async (s) => {
  const { code, stdout } = await s.sideeye(["explain", "unsafe-clean-up", "--lang", "js"]);
  assert.equal(code, 0);
  assert.match(stdout, /^unsafe clean-up\n-+\n[^]*^- Language: Node$[^]*^ {4}function replaceFrom\(/m);
  assert.doesNotMatch(stdout, /Language: (?!Node)|^ +(def|fn|func) /m);
  for (const words of [["unsafe clean-up", "--lang=node"], ["--lang", "TypeScript", "Unsafe", "clean-up"]]) {
    assert.equal((await s.sideeye(["explain", ...words])).stdout, stdout);
  }
  assert.match((await s.sideeye(["explain", "torn-write"])).stdout, /^C:$[^]*^Ruby:$[^]*add --lang/m);
});

scratchTest("explain lists the patterns, and says what was meant by a wrong one", async (s) => {
  assert.equal((await s.sideeye(["explain"])).stdout.match(/^ {2}[a-z-]+$/gm).length, ALL_PATTERNS.length);
  const mistakes = [
    [["trunkate-then-write"], /Did you mean "truncate-then-write"\?/],
    [["error", "ignored"], /"write-error-ignored" or "sync-error-ignored"\?/],
    [["torn-write", "--lang", "cobol"], /recipes for c, go, .*not "cobol"/],
  ];
  for (const [words, complaint] of mistakes) {
    const { code, stdout, stderr } = await s.sideeye(["explain", ...words]);
    assert.deepEqual([code, stdout], [3, ""]);
    assert.match(stderr, complaint);
  }
});

Deno.test("every pattern reads in a narrow terminal, with no link, fence or table left", async () => {
  for (const pattern of ALL_PATTERNS) {
    const text = renderManual(await recipeFor(pattern), { hasColour: false, columns: 60 });
    const prose = text.replace(/^ {4}.*\n/gm, "");
    assert.doesNotMatch(prose, /\]\(|\.md\b|```|^[#|]|^.{60}/m, pattern);
  }
});

Deno.test("a call site's language is its interpreter's, or else that of its file, its script or a caller", () => {
  const sites = [
    [{ process: "tool", file: "src/main.rs" }, "rust"],
    [{ process: "python3.11", file: "Modules/_io/fileio.c" }, "python"],
    [{ process: "save.sh" }, "sh"],
    [{ process: "todo", file: "bin/todo", stack: [{ file: "bin/todo" }, { file: "lib/cli.rb" }] }, "ruby"],
    [{ process: "sed", module: "/usr/bin/sed" }, undefined],
  ];
  for (const [site, language] of sites) assert.equal(languageOf(site), language);
});

scratchTest("every output of a failure gives the command that prints its fix, and cites no page", async (s) => {
  s.write({ "state/a": "old", "save.rb": 'File.write("state/a", "new")' });
  const files = ["html", "junit", "sarif"], env = { GITHUB_STEP_SUMMARY: s.path("summary") };
  const flags = ["--state", "state", "--save-case", "case.json", ...files.flatMap((name) => [`--${name}`, name])];
  const { stdout } = await s.sideeye(["explore", ...flags, "--", "ruby", "save.rb"], { env });
  const evidence = (await s.sideeye(["evidence", "case.json"])).stdout;
  const command = "sideeye explain truncate-then-write --lang ruby";
  for (const text of [stdout, evidence, ...[...files, "summary"].map((name) => s.read(name))]) {
    assert.deepEqual([text.includes(command), /docs\/.*\.md/.test(text)], [true, false], text);
  }
  assert.match((await s.sideeye(command.split(" ").slice(1))).stdout, /^ {4}def replace\(path, data\)$/m);
}, { needs: ["ruby"] });
