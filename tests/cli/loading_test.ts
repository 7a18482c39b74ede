// Every module costs start-up time, so a command loads only its own.
import assert from "node:assert/strict";
import { configFor } from "../support/configs.ts";
import { ROOT, scratchTest } from "../support/scratch.ts";

/** Deno's debug log names each module that it compiles, its own included. */
async function modulesOf(s, words) {
  const { code, stderr } = await s.run([Deno.execPath(), "run", "-A", "-L", "debug", `${ROOT}/cli/main.ts`, ...words]);
  assert.equal(code, 0);
  return Array.from(
    stderr.matchAll(/code cache (?:hit )?for [\w ]+: (\S+),/g),
    ([, url]) => url.replace(`file://${ROOT}/`, ""),
  );
}

const UNUSED_BY_A_KILL = [
  /^node:/,
  /^engine\/define\/glob/,
  /^cli\/(mcp|web|workers|output\/(page|formats|audit|session|shadow))\//,
  /^engine\/(session|api\/(audit|run)|record\/(audit|watch)|faults\/(errors|injected|race|signals))\//,
  /^engine\/shadow\/(?!git\/repository)/,
  /^engine\/faults\/power\/(?!power_loss)/,
  /^engine\/report\/(cases\/|schema|exhibit|advice|world_map)/,
  /^engine\/(api\/failures|verdict\/confirmation|faults\/(rerun\/|kill\/(check_worlds|real_kill)))/,
  /^engine\/(record\/shim_gate|judge\/(rules\/databases|checks\/falsification)|site\/(describe|line_table))/,
  /^cli\/(commands\/shared\/suite|output\/text\/(suite|preflight))/,
];

scratchTest(
  "a plain exploration loads nothing of Node's library, of other commands, of other faults or of a failure",
  async (s) => {
    s.write({ "state/a": "old\n", "sideeye.toml": configFor("PASS") });
    const modules = await modulesOf(s, ["explore"]);
    assert.ok(modules.includes("engine/faults/kill/kill.ts"), modules.join("\n"));
    assert.deepEqual(modules.filter((name) => UNUSED_BY_A_KILL.some((pattern) => pattern.test(name))), []);
  },
);

scratchTest("version loads neither the engine nor a library", async (s) => {
  const modules = await modulesOf(s, ["version"]);
  assert.ok(modules.includes("cli/main.ts"), modules.join("\n"));
  assert.deepEqual(modules.filter((name) => /^(node:|ext:deno_node|file:|engine\/(api|record|report))/.test(name)), []);
});
