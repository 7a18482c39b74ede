import assert from "node:assert/strict";
import { inspectLog } from "../../../engine/session/inspect.ts";
import { edit, raw, read, render, shell, turn, withLog } from "./logs.ts";

const logOf = (platform, ...steps) => render(platform, [turn(), edit("e", "/project/a.js"), steps]);
const uncheckedIn = async (log) => (await withLog(log, inspectLog)).summary.uncheckedModifications;

for (const platform of ["claude-code", "codex", "omp"]) {
  Deno.test(`in a log of ${platform}, the usual commands check an edit, and a shell edits`, async () => {
    const COMMANDS = [
      "npm test 2>&1",
      "uv run pytest",
      "make check",
      "CI=1 npm test",
      "pnpm -r test",
      "bun run test",
      "npm run test:unit",
      "npx vitest run",
      "mise run test",
      "cd web && npm test",
      "npm run lint && npm test",
      "go vet ./... 2>&1 | head",
    ];
    for (const command of COMMANDS) {
      assert.equal(await uncheckedIn(logOf(platform, shell("c", command, "success", { text: "" }))), 0, command);
    }
    const edits = ["sed -i s/b/c/ a.js", "cat > b.js <<'E'\nx(\nE", "ls > /elsewhere/f"].map((command, at) =>
      shell(`s${at}`, command)
    );
    assert.equal(await uncheckedIn(logOf(platform, shell("c", "npm test"), edits)), 2);
  });
}

Deno.test("an exit status that Claude Code excuses as grep's proves no pass", async () => {
  const [call] = shell("c", "go build && grep x f"),
    content = [{ type: "tool_result", tool_use_id: "c", content: "", is_error: false }];
  const excused = raw({
    type: "user",
    message: { content },
    toolUseResult: { returnCodeInterpretation: "No matches found" },
  });
  assert.equal(await uncheckedIn(logOf("claude-code", call, excused)), 1);
});

Deno.test("several records on one line are all read", async () => {
  const joined = logOf("claude-code", shell("c", 'npm test -- "}{\\\\"')).replaceAll("\n", "");
  const report = await withLog(`${joined}\n`, inspectLog);
  assert.deepEqual([report.complete, report.summary.modifications, report.summary.uncheckedModifications], [
    true,
    1,
    0,
  ]);
  const cut = await read(`${joined} {"type":"us`);
  assert.deepEqual([cut.coverage.records, cut.coverage.losses], [6, [{ line: 1, what: "half-written" }]]);
  await assert.rejects(read(`${joined} and more\n`), { code: "MALFORMED_LINE" });
});
