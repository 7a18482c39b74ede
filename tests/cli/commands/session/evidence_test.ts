import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { render, say, turn } from "../../../engine/session/logs.ts";
import { scratchTest } from "../../../support/scratch.ts";

const LOG = `\ufeff${render("omp", [turn("é😀語\u009b ##[x]".repeat(1500)), say()])}\n`.replaceAll("\n", "\r\n");
const LINES = LOG.split("\n");
const hashOf = (text) => createHash("sha256").update(text).digest("hex");

async function evidence(s, flags, content = LOG) {
  s.write({ "log.jsonl": content });
  const words = Object.entries({ sha256: hashOf(LOG), ...flags }).map(([name, value]) => `--${name}=${value}`);
  const { code, stdout } = await s.sideeye(["session", "evidence", "log.jsonl", ...words]);
  assert.doesNotMatch(stdout, /\u009b|##\[/);
  const answer = JSON.parse(stdout);
  assert.deepEqual([code, answer.kind], answer.error ? [3, "error"] : [0, "evidence"]);
  return answer;
}

scratchTest("evidence is the raw line, with its BOM and CR", async (s) => {
  for (const line of [1, 3, 4]) {
    const { content, truncated, nextOffset, warning } = await evidence(s, { line, sha256: hashOf(LOG).toUpperCase() });
    assert.deepEqual([content, truncated, nextOffset], [LINES[line - 1], false, null]);
    assert.match(warning, /secrets/);
  }
});

scratchTest("pages end between characters, and add up to the line", async (s) => {
  let text = "";
  for (let offset = 0; offset !== null;) {
    const page = await evidence(s, { line: 2, offset });
    assert.ok(page.returnedBytes <= 4096 && (!page.truncated || page.returnedBytes > 4092));
    assert.equal(page.totalBytes, new TextEncoder().encode(LINES[1]).length);
    [text, offset] = [text + page.content, page.nextOffset];
  }
  assert.equal(text, LINES[1]);
  assert.equal((await evidence(s, { line: 2, offset: LINES[1].indexOf("é"), "max-bytes": 5 })).content, "é");
});

scratchTest("each wrong request has its code", async (s) => {
  const requests = [
    [{ line: 5 }, "LINE_OUT_OF_RANGE"],
    [{ line: 1, offset: 9999 }, "OFFSET_OUT_OF_RANGE"],
    [{ line: 1, offset: 1 }, "INVALID_OFFSET"],
    [{ line: 1, platform: "other" }, "UNSUPPORTED_PLATFORM"],
    [{ line: 1, platform: "codex" }, "NO_MESSAGES"],
    ...[{}, { line: 0 }, { line: "x" }, { line: 1, sha256: "abc" }, { line: 1, offset: -1 }]
      .map((flags) => [flags, "INVALID_ARGUMENT"]),
    ...[3, 16385].map((most) => [{ line: 1, "max-bytes": most }, "INVALID_ARGUMENT"]),
  ];
  for (const [flags, code] of requests) {
    assert.equal((await evidence(s, flags)).error?.code, code, JSON.stringify(flags));
  }
});

scratchTest("a changed file is refused before anything is said of its content", async (s) => {
  for (const [line, content] of [[1, `${LOG}\n`], [99, `${LOG}\n`], [1, "no log\n"]]) {
    assert.equal((await evidence(s, { line }, content)).error.code, "SOURCE_HASH_MISMATCH");
  }
});
