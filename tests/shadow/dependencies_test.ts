import assert from "node:assert/strict";
import { untrackedPaths } from "../../engine/shadow/git/working_tree.ts";
import { dependenciesIn } from "../../engine/shadow/repair/installed/dependencies.ts";
import { scratchTest } from "../support/scratch.ts";
import { Project } from "./project.ts";

scratchTest("dependenciesIn finds what is installed, and no build product, secret or live source", async (s) => {
  await Project.in(s, { "vendor/own.rb": "", "a/b/c/main.js": "", "d/main.js": "" });
  const found = [".tox/py/pyvenv.cfg", "a/b/c/node_modules/x", "env/pyvenv.cfg", "vendor/bundle/x", ".yarn/cache/x"];
  const others = [".env", "vendor/.env", "vendor/local.yml", "dist/node_modules/x", "private/key"];
  s.write(Object.fromEntries([...found, ...others].map((path) => [path, ""])));
  await s.sh("ln -s ../private d/vendor; ln -s .. d/node_modules; ln -s nowhere node_modules");
  assert.deepEqual(
    dependenciesIn(s.dir, await untrackedPaths(s.dir)).sort(),
    found.map((path) => s.path(path.replace(/\/[^/]+$/, ""))).sort(),
  );
});
