import assert from "node:assert/strict";
import { SUMMARIES } from "../../../../../engine/session/rules/checks/summaries.ts";

Deno.test("every summary's pattern means the same when joined to the others", () => {
  for (const pattern of SUMMARIES.flatMap(({ passed, failed }) => [passed, failed]).filter(Boolean)) {
    assert.equal(pattern.flags, "");
    assert.doesNotMatch(pattern.source, /\\[1-9k]/);
  }
});
