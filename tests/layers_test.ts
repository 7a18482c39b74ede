// Holds the direction of imports, those of types included.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { ROOT } from "./support/scratch.ts";

/** Each imports only from those after it. */
const LAYERS = [
  "cli",
  ..."shadow session api report verdict faults workspace judge record site state process journal define support"
    .split(" ").map((name) => `engine/${name}`),
  "ffi",
];

function sourcesIn(folder) {
  return Array.from(Deno.readDirSync(`${ROOT}/${folder}`)).flatMap(({ name, isDirectory }) =>
    isDirectory ? sourcesIn(`${folder}/${name}`) : /\.tsx?$/.test(name) ? `${folder}/${name}` : []
  );
}

const SOURCES = ["cli", "engine", "ffi"].flatMap(sourcesIn);
const IMPORTS = SOURCES.flatMap((from) =>
  Array.from(
    Deno.readTextFileSync(`${ROOT}/${from}`).matchAll(/(?:from |import |import\(\s*)"(\.[^"]+)"/g),
    ([, path]) => ({ from, to: join(dirname(from), path) }),
  )
);
const layerOf = (path) => LAYERS.findIndex((layer) => path.startsWith(`${layer}/`));

/** The folders on some cycle, in order. */
function findCycle(imports) {
  const next = Map.groupBy(
    imports.filter(({ from, to }) => dirname(from) !== dirname(to)),
    ({ from }) => dirname(from),
  );
  const done = new Set();
  const search = (folder, way) => {
    if (way.includes(folder)) return [...way.slice(way.indexOf(folder)), folder];
    if (done.has(folder)) return undefined;
    done.add(folder);
    for (const { to } of next.get(folder) ?? []) {
      const cycle = search(dirname(to), [...way, folder]);
      if (cycle) return cycle;
    }
  };
  return [...next.keys()].map((folder) => search(folder, [])).find(Boolean);
}

Deno.test("every source file lies in a layer, and imports only from its own and those below", () => {
  assert.ok(IMPORTS.length > 1000);
  assert.deepEqual(SOURCES.filter((path) => layerOf(path) < 0), []);
  assert.deepEqual(IMPORTS.filter(({ from, to }) => layerOf(to) < layerOf(from)), []);
});

Deno.test("no folder imports from one that imports from it, however far round", () => {
  assert.equal(findCycle(IMPORTS), undefined);
  const upwards = { from: "engine/journal/tree/tree.ts", to: "engine/journal/journal.ts" };
  assert.ok(findCycle([...IMPORTS, upwards]).includes("engine/journal/tree"));
});

Deno.test("the rules start no process and touch no file", () => {
  const isPure = (path) => /^(engine\/(judge\/rules|journal|define|support)\/|ffi\/bytes)/.test(path);
  assert.deepEqual(IMPORTS.filter(({ from, to }) => from.startsWith("engine/judge/rules/") && !isPure(to)), []);
});
