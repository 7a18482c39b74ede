import assert from "node:assert/strict";
import { deferringUnused } from "../../tools/packaging/deferred.ts";
import { startingModulesDirectly } from "../../tools/packaging/module_starts.ts";
import { scratchTest } from "../support/scratch.ts";

const MODULES = {
  "main.js": `import { count, log } from "./common.js";
    const commands = { a: () => import("./a.js"), b: () => import("./b.js") };
    for (const name of Deno.args) log.push(await (await commands[name]()).run(), count);
    console.log(JSON.stringify(log));`,
  "common.js": `export const log = ["start"]; export let count = 0;
    export function bump() { return ++count; }`,
  "shared.js": `import { bump, log } from "./common.js"; import { early } from "./circle.js";
    log.push(early()); export let calls = 0;
    export class Shared { constructor() { calls++; bump(); } }
    export function hoisted() { return "hoisted"; }`,
  "circle.js": `import { hoisted } from "./shared.js"; const seen = hoisted();
    export function early() { return seen; }`,
  "a.js": `import { calls, Shared } from "./shared.js";
    function marked() { return "of a"; }
    export async function run() { return [(await import("./b.js")).make() instanceof Shared, calls, marked(), marked()]; }`,
  "b.js": `import { calls, Shared } from "./shared.js";
    export function make() { return new Shared(); }
    export function run() { const key = "k"; return { key, [key]: make() && calls }; }`,
};

async function bundled(s) {
  s.write(MODULES);
  await s.run([Deno.execPath(), "bundle", "--no-config", "--minify", "--output", "plain.js", "main.js"]);
  s.write({ "deferred.js": deferringUnused(startingModulesDirectly(s.read("plain.js")), new Set()) });
}

scratchTest("a bundle gives the same once its unused imports are deferred, in whichever order they come", async (s) => {
  await bundled(s);
  for (const commands of [[], ["a"], ["b"], ["a", "b", "a"], ["b", "a"]]) {
    const [plain, deferred] = await Promise.all(
      ["plain.js", "deferred.js"].map((script) => s.run([Deno.execPath(), "run", "--no-config", script, ...commands])),
    );
    assert.match(plain.stdout, /^\["start"/, plain.stderr);
    assert.equal(deferred.stdout, plain.stdout, deferred.stderr);
  }
});

scratchTest("V8 creates a deferred function only once an import needs it", async (s) => {
  await bundled(s);
  const isCreated = async (script, command) => {
    const coverage = `coverage-${script}-${command}`, at = s.read(script).indexOf("of a");
    await s.run([Deno.execPath(), "run", "--no-config", `--coverage=${coverage}`, script, command]);
    const { functions } = [...Deno.readDirSync(s.path(coverage))].filter(({ name }) => name.endsWith(".json"))
      .map(({ name }) => JSON.parse(s.read(`${coverage}/${name}`))).find(({ url }) => url.endsWith(script));
    return functions.some(({ ranges: [{ startOffset, endOffset }] }) => startOffset < at && endOffset === at + 6);
  };
  assert.deepEqual(
    [await isCreated("plain.js", "b"), await isCreated("deferred.js", "b"), await isCreated("deferred.js", "a")],
    [true, false, true],
  );
});
