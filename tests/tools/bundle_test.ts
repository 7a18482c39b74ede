import assert from "node:assert/strict";
import { render, say, turn } from "../engine/session/logs.ts";
import { configFor } from "../support/configs.ts";
import { assertVerdict, ROOT, scratchTest } from "../support/scratch.ts";

scratchTest("the bundle runs alone, with no compiler, no checkout and empty caches", async (s) => {
  const built = await s.run([Deno.execPath(), "task", "bundle", s.path("sideeye.js")], { cwd: ROOT });
  assert.equal(built.code, 0, built.stderr);
  assert.ok(!s.read("sideeye.js").includes(ROOT));
  // The bundler hoists these out of lazy modules, and every start then pays for them.
  assert.deepEqual(s.read("sideeye.js").match(/from ?"node:\w+/g), null);
  // Nor may the MCP SDK be there as code, which every start would parse.
  assert.ok(!s.read("sideeye.js").includes("jsonrpc"));
  // One character beyond ASCII slows every start, and the bundler escapes none in a regular expression.
  assert.deepEqual(s.read("sideeye.js").match(/.{0,40}\P{ASCII}/gu), null);
  const env = { PATH: "/nowhere", XDG_CACHE_HOME: `${s.root}/cache`, DENO_DIR: `${s.root}/deno` };
  const bundle = [Deno.execPath(), "run", "-A", "--no-config", "sideeye.js"];
  const report = JSON.parse((await s.run([...bundle, "demo", "--json", "-", "--html", "page.html"], { env })).stdout);
  assertVerdict(report, "FAIL");
  assert.match(s.read("page.html"), /key\.json/);
  assert.equal((await s.run(["/bin/sh", "-c", report.replay], { env, cwd: "/" })).code, 1);

  // A bundler can turn a cycle of imports into a deadlock, and each of these loads a part of its own.
  await s.sh("git init -q");
  s.write({ "a.toml": configFor("PASS", "a"), "b.toml": configFor("PASS", "b"), "a/a": "old\n", "b/a": "old\n" });
  s.write({ "log.jsonl": render("claude-code", [turn(), say()]) });
  for (const line of ["shadow status", "shadow sweep", "session inspect log.jsonl", "explore a.toml b.toml --jobs 2"]) {
    const { code, stdout, stderr } = await s.run([...bundle, ...line.split(" ")], { env: { DENO_DIR: env.DENO_DIR } });
    assert.equal(code, 0, `${line}: ${stdout}${stderr}`);
  }
  // Loading any of Node's library takes half as long as starting Deno.
  const logged = await s.run([...bundle.toSpliced(2, 0, "-L", "debug"), "explore", "a.toml"], {
    env: { DENO_DIR: env.DENO_DIR },
  });
  assert.deepEqual(logged.stderr.match(/(?<=code cache .*: )(\S*sideeye\.js|ext:deno_node)/g), [
    `file://${s.path("sideeye.js")}`,
  ]);
  // Over a thousand functions run, and the build has had V8 compile most of them with the script.
  const flags = "--v8-flags=--log-function-events,--logfile=v8.log,--no-logfile-per-isolate";
  await s.run([...bundle.toSpliced(2, 0, flags), "explore", "a.toml"], { env: { DENO_DIR: env.DENO_DIR } });
  const log = s.read("v8.log"), [id] = log.match(/(?<=^script-details,)\d+(?=,file:.*sideeye\.js)/m);
  const late = log.split(`\nfunction,parse-function,${id},`).length - 1;
  assert.ok(late > 0 && late < 400, `${late} functions were compiled at their first call`);
});

scratchTest("a project with its own deno.json can assert on a report from mod.ts", async (s) => {
  s.write({
    "deno.json": "{}",
    "state/a": "old",
    "crash_test.ts": `import { explore, type Report } from ${JSON.stringify(`${ROOT}/mod.ts`)};
      Deno.test("crashes", { sanitizeOps: true, sanitizeResources: true }, async () => {
        const report: Report = await explore({ state: "state", operation: ["sh", "-c", "echo new > state/a"] });
        if (report.earliest?.subject !== "a") throw new Error(report.message);
      });`,
  });
  const { code, stdout, stderr } = await s.run([Deno.execPath(), "test", "-A", "crash_test.ts"]);
  assert.equal(code, 0, stdout + stderr);
  assert.doesNotMatch(s.read("deno.lock"), /modelcontextprotocol/);
});
