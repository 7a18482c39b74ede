import assert from "node:assert/strict";
import { filesNamedBy } from "../../../engine/judge/checks/command_files.ts";

for (
  const [argv, expected] of [
    [["./check", "data.json"], ["/p/check"]],
    [["cat", "data.py"], []],
    [["python3", "check.py", "data.py"], ["/p/check.py"]],
    [["python3", "-W", "error", "check.py"], ["/p/error", "/p/check.py"]],
    [["python3", "-m", "py_compile", "data.py"], ["/p/py_compile.py", "/p/py_compile/__main__.py"]],
    [["node", "--check", "data.js"], []],
    [["deno", "run", "-A", "check.ts"], ["/p/check.ts"]],
    [["timeout", "5", "bash", "-e", "check"], ["/p/check"]],
    [["sh", "-n", "data.sh"], []],
    [["jq", "-ef", "check.jq", "data.json"], ["/p/check.jq"]],
    [["sh", "-ec", "test -s a && python3 'my check.py' | cat"], ["/p/my check.py"]],
    [["sh", "-c", 'cd "${SIDEEYE_STATE_DIR}"; . ./library; bin/verify'], ["/s/library", "/s/bin/verify"]],
  ]
) {
  Deno.test(`filesNamedBy tells code from data in ${JSON.stringify(argv)}`, () => {
    assert.deepEqual(filesNamedBy(argv, "/p", "/s").filter(({ isRun }) => isRun).map(({ path }) => path), expected);
  });
}
