import assert from "node:assert/strict";
import { inspectLog } from "../../../../engine/session/inspect.ts";
import { call, raw, render, shell, turn, withLog } from "../logs.ts";

const inspect = (...steps) => withLog(render("codex", [turn(), steps]), inspectLog);
const event = (payload, second = 0) =>
  raw({ timestamp: new Date(1e12 + 1000 * second).toISOString(), type: "event_msg", payload });
const item = (item, second) => event({ type: "item_completed", item }, second);
const script = (id, source, events = [], status = "completed") => [
  call(id, "exec", source),
  events,
  raw({
    type: "response_item",
    payload: { type: "custom_tool_call_output", call_id: id, output: `Script ${status}\nOutput:\n` },
  }),
];
const PATCH = 'await tools.apply_patch("*** Begin Patch\\n+tools.exec_command()");',
  TEST = 'await tools.exec_command({ cmd: "npm test" });';
const changes = { "/project/a.js": { type: "update" } };
const patched = (status = "completed", second = 0) =>
  item({ type: "FileChange", id: "exec-1", status, changes }, second);
const ran = (exit_code, more = {}, second = 0) =>
  item({
    type: "CommandExecution",
    id: "exec-2",
    command: ["/bin/zsh", "-lc", "npm test"],
    cwd: "file:///project",
    status: exit_code ? "failed" : "completed",
    exit_code,
    ...more,
  }, second);
const factsOf = (
  { complete, summary, chronology },
) => [
  complete,
  summary.modifications,
  summary.uncheckedModifications,
  chronology.checks.map(({ state }) => state).join(),
];

Deno.test("a script's patches and commands are read from their items", async () => {
  const failing = await inspect(script("a", PATCH, patched()), script("b", TEST, ran(1)));
  assert.deepEqual(factsOf(failing), [true, 1, 1, "failure"]);
  assert.deepEqual([failing.coverage.raw, failing.summary.pendingRecords], [failing.coverage.parsed, 1]);
  assert.deepEqual(factsOf(await inspect(script("a", PATCH + TEST, [patched(), ran(0)]))), [true, 1, 0, "success"]);
  const declined = [patched("declined"), ran(-1, { status: "declined" })];
  assert.deepEqual(factsOf(await inspect(script("a", PATCH + TEST, declined))), [true, 0, 0, "cancelled"]);
});

Deno.test("a script whose items are missing makes the report incomplete", async () => {
  const lossesOf = async (...steps) => (await inspect(steps)).coverage.losses;
  const lost = [{ line: 3, what: "script-outcomes" }];
  assert.deepEqual(await lossesOf(script("a", TEST)), lost);
  assert.deepEqual(await lossesOf(script("a", TEST, [], "failed")), lost);
  assert.deepEqual(await lossesOf(script("a", PATCH + TEST, patched())), lost);
  assert.deepEqual(await lossesOf(script("a", TEST + TEST, ran(0))), lost);
  assert.deepEqual(await lossesOf(script("a", PATCH), script("b", TEST, ran(0))), lost);
  assert.deepEqual(await lossesOf(script("a", "text(1 + 1)")), []);
  assert.deepEqual(await lossesOf(script("a", PATCH, [], "failed"), script("b", TEST, ran(0))), []);
  assert.deepEqual(await lossesOf(script("a", TEST), script("b", "await tools.write_stdin({})", ran(0))), []);
});

Deno.test("the older event of a patch is read too", async () => {
  const end = event({ type: "patch_apply_end", call_id: "exec-1", success: true, changes });
  assert.deepEqual(factsOf(await inspect(script("a", PATCH, end), script("b", TEST))), [false, 1, 1, ""]);
});

Deno.test("the item of a direct call is not counted again", async () => {
  const [begun, ended] = shell("direct", "npm test");
  assert.equal((await inspect(script("a", "1"), begun, ran(0, { id: "direct" }), ended)).summary.checks, 1);
});

Deno.test("a test that began before a patch does not check it", async () => {
  const slow = ran(0, { duration: { secs: 30, nanos: 0 } }, 40);
  assert.deepEqual(factsOf(await inspect(script("a", TEST), script("b", PATCH, patched("completed", 20)), slow)), [
    true,
    1,
    1,
    "unknown",
  ]);
});
