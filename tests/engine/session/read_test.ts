import assert from "node:assert/strict";
import * as fc from "fast-check";
import { PLATFORMS } from "../../../engine/session/model/entry.ts";
import { SessionError } from "../../../engine/session/model/log.ts";
import { call, edit, jsonl, raw, read, render, result, say, shell, turn } from "./logs.ts";

const STATES = ["success", "failure", "running", "cancelled"];
const SCRIPT = [
  turn(),
  STATES.map((state) => shell(state, "npm test", state)),
  edit("e", "/a", "failure"),
  say("é€😀\ufffd"),
];
const encode = (text) => new TextEncoder().encode(text);

for (const platform of PLATFORMS) {
  const text = render(platform, SCRIPT);

  Deno.test(`readLog detects ${platform} after records that say nothing`, async () => {
    const log = await read(jsonl([{}, { type: "title" }, { type: "user" }, { type: "message" }]) + text);
    assert.deepEqual([log.platform, log.sessionId, log.directory], [platform, "synthetic-session", "/project"]);
    assert.deepEqual(log.entries.flatMap((entry) => entry.state ?? []), [...STATES, "failure"]);
    assert.deepEqual(log.entries.map((entry) => [entry.line, entry.messageIndex]).at(-1), [17, 12]);
    assert.equal(log.entries[1].time - log.entries[0].time, 1000);
    assert.equal(log.coverage.ignoredRecords, platform === "claude-code" ? 5 : 4);
    assert.deepEqual([log.coverage.raw, log.coverage.losses], [log.coverage.parsed, []]);
  });

  Deno.test(`readLog takes any type in any field of ${platform}`, async () => {
    const records = text.trim().split("\n");
    const replace = (line, target, other) => {
      let index = 0;
      return JSON.stringify(JSON.parse(line), (_, value) => index++ === target ? other : value);
    };
    for (const other of [null, 7, true, "", "__proto__", [], [null, [1]], {}, { toString: 1, type: {} }]) {
      const changed = records.flatMap((line) => Array.from({ length: 20 }, (_, at) => replace(line, at + 1, other)));
      for (const { kind, id = "", tool = "", text = "", time = 0 } of (await read(jsonl(changed))).entries) {
        assert.deepEqual([kind, id, tool, text].map((value) => typeof value), Array(4).fill("string"));
        assert.ok(Number.isFinite(time));
      }
    }
  });
}

Deno.test("readLog allows BOM, CRLF, blank lines and no last LF", async () => {
  const lines = [], text = `\ufeff${render("omp", [turn(), raw(" \t"), say()]).trim().replaceAll("\n", "\r\n")}`;
  const { entries, coverage } = await read(text, { onLine: (...line) => lines.push(line) });
  assert.deepEqual(entries.map((entry) => entry.line), [2, 4]);
  assert.deepEqual([coverage.lines, coverage.records, coverage.losses], [4, 3, []]);
  assert.deepEqual(lines[2], [3, lines[1][1] + lines[1][2] + 1, 3]);
});

Deno.test("readLog skips a last line cut at any byte", async () => {
  const whole = encode(render("codex", [turn(), say("é€😀")])), start = whole.lastIndexOf(10, -2) + 1;
  for (let end = start + 1; end < whole.length - 1; end++) {
    assert.deepEqual((await read(whole.subarray(0, end))).coverage.losses, [{ line: 3, what: "half-written" }]);
  }
});

Deno.test("readLog takes deep nesting", async () => {
  const deep = "[".repeat(100_000) + "]".repeat(100_000);
  const { entries } = await read(render("claude-code", [turn("DEEP"), say()]).replace('"DEEP"', deep));
  assert.equal(entries.length, 2);
});

Deno.test("readLog says why it refuses a file, and quotes none of it", async () => {
  const good = render("omp", [turn("SECRET")]);
  const cases = [
    ["", "NO_MESSAGES", /no whole record/],
    ["\n\n", "NO_MESSAGES", /no whole record/],
    [render("codex", []), "NO_MESSAGES", /header/],
    ['{"SECRET":1}\n', "UNSUPPORTED_PLATFORM", /No record/],
    ["SECRET", "MALFORMED_LINE", /Line 1 /],
    [`${good}\n{"SECRET\n`, "MALFORMED_LINE", /Line 4 is not valid JSON/],
    [`${good}["SECRET"]`, "MALFORMED_LINE", /Line 3 is not a JSON object/],
    [`${good}null\n`, "MALFORMED_LINE", /Line 3 /],
    [Uint8Array.of(0x1f, 0x8b, 8, 0), "INVALID_ENCODING", /Line 1 /],
    [Uint8Array.of(...encode(`${good}{"SECRET`), 0xff, 0x41), "INVALID_ENCODING", /Line 3 /],
    [good + render("codex", [turn()]), "AMBIGUOUS_PLATFORM", /line 4 .*--platform/],
    [good, "NO_MESSAGES", /no message of codex, but has some of omp/, "codex"],
    [good, "UNSUPPORTED_PLATFORM", /no such platform/, "SECRET"],
  ];
  for (const [content, code, message, platform] of cases) {
    await assert.rejects(read(content, { platform }), { code, message });
    await assert.rejects(read(content, { platform }), (error) => !/SECRET|sideeye-log/.test(error.message));
  }
});

Deno.test("readLog throws only its own error for arbitrary bytes", () =>
  fc.assert(fc.asyncProperty(fc.uint8Array(), (bytes) => assert.rejects(read(bytes), SessionError)), { seed: 1 }));

Deno.test("a rejected patch and a command sent to the background are no successes", async () => {
  const stateOf = async (platform, tool, args, text) =>
    (await read(render(platform, [turn(), call("a", tool, args), result("a", "success", { text })]))).entries.at(-1)
      .state;
  assert.equal(await stateOf("codex", "apply_patch", "*** Begin Patch", "patch rejected by user"), "unknown");
  assert.equal(await stateOf("claude-code", "Bash", {}, "Command running in background with ID: b1"), "running");
});
