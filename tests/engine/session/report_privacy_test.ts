import assert from "node:assert/strict";
import * as fc from "fast-check";
import { renderSession } from "../../../cli/output/session/text.ts";
import { PLATFORMS } from "../../../engine/session/model/entry.ts";
import { inspectLog } from "../../../engine/session/inspect.ts";
import { SessionError } from "../../../engine/session/model/log.ts";
import { summaryOf } from "../../../engine/session/report_summary.ts";
import { call, edit, jsonl, render, result, say, shell, turn, withLog } from "./logs.ts";

const SECRET = "hunter2", SEED = Number(Deno.env.get("SIDEEYE_PROPERTY_SEED") ?? 9);

/** Fills every part of a report. */
const SCRIPT = [
  turn(),
  shell("check", "npm run lint", "success"),
  edit("bad", "/project/a", "failure"),
  edit("good", "/project/a", "success", "newer"),
  shell("job", "cd /project && pytest -k a", "running"),
  call("poll", "write_stdin", { session_id: 1, chars: "y" }),
  result("poll", "failure", { exitCode: 2 }),
  result("orphan", "failure"),
  call("open", "read", { path: "/project/b" }),
  say(),
];

/** Every way to change one place of `value` so that it holds the secret, also inside JSON text. */
function* plantings(value) {
  yield* [SECRET, [SECRET], { [SECRET]: SECRET }];
  if (typeof value === "string") {
    yield* [value + SECRET, SECRET + value, `${value} ${SECRET}`, `${value}:${SECRET}`];
    for (const { index } of value.matchAll(/\s/g)) yield value.slice(0, index) + SECRET + value.slice(index);
    if (value.startsWith("{")) { for (const inner of plantings(JSON.parse(value))) yield JSON.stringify(inner); }
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) for (const inner of plantings(item)) yield value.with(index, inner);
  } else if (value && typeof value === "object") {
    yield { ...value, [SECRET]: SECRET };
    for (const [key, field] of Object.entries(value)) {
      const { [key]: _, ...others } = value;
      yield { ...others, [key + SECRET]: field };
      for (const inner of plantings(field)) yield { ...value, [key]: inner };
    }
  }
}

async function everythingSaidOf(content) {
  try {
    const report = await withLog(content, inspectLog);
    return JSON.stringify([report, summaryOf(report)]) + renderSession(report, { hasColour: false });
  } catch (error) {
    assert.ok(error instanceof SessionError, error);
    return error.message;
  }
}

for (const platform of PLATFORMS) {
  const records = render(platform, SCRIPT).trimEnd().split("\n").map((line) => JSON.parse(line));
  const changes = records.flatMap((record, index) => Array.from(plantings(record), (planted) => [index, planted]));
  const logWith = (some) =>
    jsonl(
      some.reduce((log, [index, planted]) => log.with(index, planted), records).map((record) => JSON.stringify(record)),
    );

  Deno.test(`a secret in any one field or key of a log of ${platform} is never repeated`, async () => {
    for (const change of changes) {
      assert.ok(!(await everythingSaidOf(logWith([change]))).includes(SECRET), JSON.stringify(change));
    }
  });

  Deno.test(`secrets in several places of a log of ${platform}, cut anywhere, are never repeated`, async () => {
    const property = fc.asyncProperty(
      fc.array(fc.nat(changes.length - 1), { minLength: 1, maxLength: 12 }),
      fc.option(fc.nat(4000), { freq: 2 }),
      async (picks, cut) => {
        const log = logWith(picks.map((pick) => changes[pick]));
        assert.ok(!(await everythingSaidOf(cut === null ? log : log.slice(0, cut) + SECRET)).includes(SECRET));
      },
    );
    await fc.assert(property, { numRuns: 300, seed: SEED, includeErrorInReport: true });
  });
}
