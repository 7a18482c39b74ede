import assert from "node:assert/strict";
import { ACTIONLINT, toolPath } from "../../tools/packaging/toolchain.ts";
import { ROOT, scratchTest } from "../support/scratch.ts";

scratchTest("actionlint accepts the workflows and the quickstart's, and would refuse a broken one", async (s) => {
  const actionlint = await toolPath(ACTIONLINT), folder = `${ROOT}/.github/workflows`;
  const workflows = Array.from(Deno.readDirSync(folder), ({ name }) => `${folder}/${name}`);
  s.write({ "quickstart.yml": /```yaml\n([^]*?)```/.exec(s.read(`${ROOT}/docs/guides/ci.md`))[1] });
  const { code, stdout } = await s.run([actionlint, ...workflows, "quickstart.yml"]);
  assert.equal(code, 0, stdout);
  s.write({ "broken.yml": s.read(workflows[0]).replace("runs-on", "run-on") });
  assert.equal((await s.run([actionlint, "broken.yml"])).code, 1);
}, { ignore: !Deno.env.get("SIDEEYE_TEST_PACKAGING") });

scratchTest("where a sandbox is required, a test file fails for lack of one, and is otherwise skipped", async (s) => {
  s.write({
    "sandbox_test.ts": `import { sandboxTest } from "${ROOT}/tests/shadow/sandboxes.ts"; sandboxTest("a", () => {});`,
    "mount_test.ts": `import "${ROOT}/tests/support/safety.ts";`,
  });
  for (const file of ["sandbox_test.ts", "mount_test.ts"]) {
    const argv = [Deno.execPath(), "test", "-A", "--no-check", "--config", `${ROOT}/deno.json`, file];
    const test = (value) => s.run(argv, { env: { PATH: "/nowhere", SIDEEYE_TEST_REQUIRE_SANDBOX: value } });
    assert.equal((await test("")).code, 0);
    const { code, stdout } = await test("1");
    assert.deepEqual([code, /SIDEEYE_TEST_REQUIRE_SANDBOX is set, but/.test(stdout)], [1, true], stdout);
  }
});

scratchTest("the checks pass over a clang-format of another version, and refuse one that is named", async (s) => {
  const reporting = (version) => `#!/bin/sh\necho "Ubuntu clang-format version ${version} (1ubuntu1)"`;
  s.write({
    "bin/clang-format-14": reporting("14.0.0"),
    "bin/clang-format": reporting("14.0.6"),
    new: reporting("18.1.3"),
  });
  const script = `console.log(await (await import("${ROOT}/tools/packaging/toolchain.ts")).clangFormatPath())`;
  const choose = (named) =>
    s.run([Deno.execPath(), "eval", script], { env: { PATH: s.path("bin"), SIDEEYE_CLANG_FORMAT: named } });
  assert.equal((await choose("")).stdout, "clang-format\n");
  assert.match((await choose(s.path("new"))).stderr, /is not clang-format 14\.0\.6/);
});
