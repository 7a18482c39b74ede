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
