import assert from "node:assert/strict";
import { parseArguments } from "../../../cli/mcp/parameters.ts";

Deno.test("an argument of a command may be empty, but not its program", () => {
  assert.deepEqual(parseArguments(["command"], { command: ["a", ""] }), { command: ["a", ""] });
  assert.throws(() => parseArguments(["command"], { command: [""] }), /the program first/);
});
