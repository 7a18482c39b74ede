import assert from "node:assert/strict";
import { parentOf } from "../../../engine/session/children.ts";

Deno.test("parentOf follows each platform's layout", () => {
  const families = [
    [{ path: "/c/s.jsonl" }, { path: "/c/s/subagents/agent-1.jsonl" }, {
      path: "/c/s/subagents/workflows/w/agent-2.jsonl",
      platform: "claude-code",
    }],
    [{ path: "/o/s.jsonl", platform: "omp" }, { path: "/o/s/Scout.jsonl", platform: "omp" }],
    [{ path: "/x/a.jsonl", platform: "codex", sessionId: "a" }, {
      path: "/y/b.jsonl",
      platform: "codex",
      parentSessionId: "a",
    }],
    [{ path: "/c/s/other.jsonl", platform: "claude-code" }],
    [{ path: "/x/a/c.jsonl", platform: "codex" }],
    [{ path: "/x/d.jsonl", platform: "codex", sessionId: "d", parentSessionId: "d" }],
  ];
  const logs = families.flat();
  for (const [parent, ...children] of families) {
    assert.equal(parentOf(parent, logs), undefined);
    assert.deepEqual(logs.filter((log) => parentOf(log, logs) === parent), children);
    for (const child of children) assert.equal(parentOf(child, logs), parent);
  }
});
