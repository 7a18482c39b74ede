// Bash runs generated scripts of stand-in checks. Whatever is concluded from its exit status must be what happened.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { analyse, done } from "../engine/session/rules/entries.ts";
import { RUNS, SEED } from "./long_mode.ts";

const RUNNERS = "pytest mypy pylint jest mocha rspec oxlint pyright bats phpunit tox rubocop".split(" ");
/** Each exits with its argument, and says so on a descriptor that the scripts leave alone. */
const STAND_INS = RUNNERS.map((name) => `${name}() { echo "${name} $1" >&3; return $1; }; export -f ${name}`).join(
  "\n",
);

const { script } = fc.letrec((tie) => {
  const one = (make) => tie("script").map(make),
    two = (make) => fc.tuple(tie("script"), tie("script")).map((both) => make(...both));
  return {
    script: fc.oneof(
      { maxDepth: 4, depthSize: "max" },
      fc.constantFrom(
        "CHECK 0",
        "CHECK 0",
        "CHECK 0",
        "CHECK 1",
        "CHECK 1",
        "true",
        "false",
        "exit",
        "exit 0",
        "exit 1",
        "[ a = b ]",
        'echo "is $?"',
      ),
      ...["&&", "||", ";", ";"].map((operator) => two((a, b) => `${a} ${operator} ${b}`)),
      two((a, b) => `{ ${a}; } | { cat; ${b}; }`),
      two((a, b) => `if ${a}; then ${b}; fi`),
      two((a, b) => `${a}; code=$?; ${b}; exit $code`),
      one((a) => `( ${a} )`),
      one((a) => `! { ${a}; }`),
      one((a) => `for i in 1 2; do ${a}; done`),
    ),
  };
});
const options = fc.constantFrom("", "set -e; ", "set -o pipefail; ", "set -eo pipefail; ");

Deno.test("a check's outcome is the one that it had under Bash", async () => {
  let outcomes = 0;
  await fc.assert(
    fc.property(options, script, (options, body) => {
      let count = 0;
      const command = options + body.replaceAll("CHECK", () => RUNNERS[count++] ?? "true");
      const args = ["-c", `${STAND_INS}\nbash -c "$0" 3>&2 2>/dev/null`, command];
      const { success, stdout, stderr } = new Deno.Command("bash", { args, stdin: "null" }).outputSync();
      const [text, happened] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
      for (
        const { name, state } of analyse(done("bash", { command }, success ? "success" : "failure", { text })).checks
      ) {
        if (state === "unknown") continue;
        outcomes++;
        assert.ok(happened.includes(`${name} ${state === "success" ? 0 : 1}`), `${name}: ${state}`);
      }
    }),
    { numRuns: RUNS || 200, seed: SEED },
  );
  assert.ok(outcomes > 0);
});
