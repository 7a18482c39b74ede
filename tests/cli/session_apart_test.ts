import assert from "node:assert/strict";
import { dirname, resolve } from "node:path";
import { ROOT } from "../support/scratch.ts";

const STATIC_IMPORT = /^(?:import|export) (?!type )(?:[^;"]* from )?"(\.[^"]+)"/gm;

Deno.test("the crash explorer imports nothing of agents' logs or of shadow mode", () => {
  const commands = ["run", "explore", "replay", "evidence", "preflight", "init", "demo"];
  const starts = [
    "mod.ts",
    "cli/main.ts",
    "cli/commands/refuse.ts",
    ...commands.map((name) => `cli/commands/${name}.ts`),
  ];
  const loaded = new Set(starts.map((path) => `${ROOT}/${path}`));
  for (const path of loaded) {
    for (const [, target] of Deno.readTextFileSync(path).matchAll(STATIC_IMPORT)) {
      loaded.add(resolve(dirname(path), target));
    }
  }
  assert.ok(loaded.has(`${ROOT}/engine/support/words.ts`));
  assert.deepEqual([...loaded].filter((path) => path.startsWith(`${ROOT}/engine/session/`)), []);
  assert.deepEqual([...loaded].filter((path) => path.includes("/shadow/", ROOT.length)), []);
});
