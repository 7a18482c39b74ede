import assert from "node:assert/strict";
import { analyse, done, shell } from "./entries.ts";

const SIGNS = { success: "+", failure: "-", unknown: "?" };
const signsOf = (entries) => analyse(entries).checks.map(({ state }) => SIGNS[state]).join("");

/** Each check's outcome if the call succeeds, and if it fails. */
const BY_STATUS = [
  ["pytest > out.log 2>&1", "+", "-"],
  ["cd x && go build", "+", "-"],
  ["cd x || exit 1; pytest", "+", "-"],
  ["ruff check && pytest", "++", "??"],
  ["make lint test", "++", "??"],
  ["pytest && echo done", "+", "-"],
  ["pytest && git commit", "+", "?"],
  ["ruff check; pytest", "?+", "?-"],
  ["pytest\nls", "?", "?"],
  ["pytest || true", "?", "?"],
  ["pytest || exit 1; echo fine", "+", "-"],
  ["ls || pytest", "?", "-"],
  ["pytest | tail", "?", "?"],
  ["set -o pipefail; pytest | tail", "+", "?"],
  ["(set -o pipefail); pytest | tail", "?", "?"],
  ["set -o pipefail; bash -c 'pytest | tail'", "?", "?"],
  ["set -euo pipefail\nruff check\npytest | tee log\nls", "++", "??"],
  ["set -e; pytest && ls; ls", "?", "?"],
  ["set -e; set +e; pytest; ls", "?", "?"],
  ["set -e; (pytest; ls) && ls", "?", "?"],
  ["! pytest", "-", "?"],
  ["set -e; (! { pytest; mypy; })", "??", "??"],
  ["set -e; while read f; do ls $f; done; pytest", "+", "?"],
  ["pytest &", "?", "?"],
  ["pytest & wait", "?", "?"],
  ["(cd x; pytest)", "+", "-"],
  ["{ pytest; } 2>&1", "+", "-"],
  ["bash -lc 'pytest; true'", "?", "?"],
  ["timeout 60 bash -ec 'pytest; true'", "+", "-"],
  ["if pytest; then echo a; else exit 1; fi", "+", "-"],
  ["if pytest; then echo a; fi", "?", "?"],
  ["for d in a b; do pytest $d; done", "?", "-"],
  ["for d in a b; do pytest $d || exit 1; done", "+", "-"],
  ["until pytest; do sleep 1; done", "?", "?"],
  ["echo $(pytest)", "?", "?"],
  ["run() { pytest; }", "?", "?"],
  ["pytest > log; rc=$?; tail log; exit $rc", "+", "-"],
  ["pytest; rc=$?; rc=0; exit $rc", "?", "?"],
  ["pytest; rc=$?; (mypy; rc=$?); exit $rc", "+?", "-?"],
  ["exit 0; pytest", "", "?"],
  ["ruff check --exit-zero", "?", "-"],
  ["npm test --if-present", "?", "-"],
  ["make -i test", "?", "-"],
  [Array(12).fill("pytest").join("; "), "?".repeat(12), "?".repeat(12)],
];

Deno.test("a check's state is only what the exit status proves", () => {
  for (const [command, ...wanted] of BY_STATUS) {
    assert.deepEqual(["success", "failure"].map((state) => signsOf(shell(command, state))), wanted, command);
  }
});

const GO_OK = "ok  \texample/a\t0.1s\n";
/** The call succeeded in each. */
const BY_OUTPUT = [
  ["pytest | tail -1", "\x1b[32m=== 5 passed, 1 skipped in 0.12s ===\x1b[0m", "+"],
  ["pytest | grep passed", "1 failed, 4 passed in 0.12s", "-"],
  ["pytest | tail", "4 passed, 1 error in 0.12s", "-"],
  ["pytest | tail", "FAIL Required test coverage of 90% not reached\n4 passed in 0.1s", "-"],
  ["pytest | tail", "!!!! KeyboardInterrupt !!!!\n4 passed in 0.1s", "?"],
  ["pytest | tail", "no tests ran in 0.01s", "?"],
  ["pytest | grep -o '4 passed.*'", "4 passed in 0.1s", "?"],
  ["pytest > out 2>&1; tail -3 out", "4 passed in 0.1s", "+"],
  ["pytest | wc -l; cat old.log", "9\n4 passed in 0.1s", "?"],
  ["pytest > /dev/null; echo '4 passed in 0.1s'", "4 passed in 0.1s", "?"],
  ["pytest a | tail -1; pytest b | tail -1", "4 passed in 0.1s\n1 passed in 1s", "++"],
  ["pytest a | tail -1; pytest b | tail -1", "4 passed in 0.1s\nImportError", "??"],
  ["ruff check | tail; pytest | tail", "All checks passed!\n1 failed in 1s", "+-"],
  ["go test ./... 2>&1 | tail -3", GO_OK.repeat(3), "+"],
  ["go test ./... 2>&1 | tail -3", `${GO_OK.repeat(2)}FAIL`, "-"],
  ["go test ./... 2>&1 | head -3", GO_OK.repeat(3), "?"],
  ["go test ./... 2>&1 | head -30", GO_OK.repeat(3), "+"],
  ["go test ./... 2>&1 | head -9000", `${GO_OK}... [400 lines truncated] ...`, "?"],
  ["go test ./... | grep ok", GO_OK, "?"],
  ["go test ./... | grep -E '^(ok|FAIL)'", GO_OK, "+"],
  ["timeout 5 go test ./... | tail", GO_OK, "?"],
  ["go test -run X | tail", "ok  \texample/a\t0.1s [no tests to run]", "?"],
  ["cargo test 2>&1 | tail", "test result: ok. 3 passed; 0 failed", "+"],
  ["cargo test 2>&1 | tail", "test result: ok. 3 passed; 0 failed\nerror: test failed, to rerun pass `--lib`", "-"],
  ["npx jest 2>&1 | tail -5", "Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total", "-"],
  ["npx jest 2>&1 | tail -2", "Tests:       3 passed, 3 total\nTime: 1 s", "?"],
  ["npm test | tail", " Test Files  2 passed (2)\n      Tests  9 passed (9)", "+"],
  ["npm test | tail", "  3 passing (5ms)\n  1 failing", "-"],
  ["npm test | grep passing", "  3 passing (5ms)", "?"],
  ["npm test | tail", "\u2139 pass 3\n\u2139 fail 0", "+"],
  ["npm test | tail", "3 passing\nsrc/a.ts(1,1): error TS2304: Cannot find name", "?"],
  ["make test 2>&1 | tail", "4 passed in 0.1s\nmake: *** [Makefile:3: test] Error 1", "-"],
  ["mise run lint 2>&1 | tail", "[lint:go] 0 issues.", "+"],
  ["go build ./... 2>&1 | head", "", "+"],
  ["go build ./... 2>&1 | head", "./a.go:3:1: undefined: x", "-"],
  ["go build ./... 2>/dev/null | head", "", "?"],
  ["tsc | grep mine.ts", "", "?"],
  ["ls x && tsc | head; true", "", "?"],
  ["npm run typecheck 2>&1 | tail", "\n> app@1.0.0 typecheck\n> tsc --noEmit\n", "+"],
  ['npm test; echo "exit: $?"', "x\nexit: 0", "+"],
  ['npm test; echo "exit: $?"', "x\nexit: 2", "-"],
  ['npm test | tail; echo "exit: $?"', "x\nexit: 0", "?"],
  ['npm test | tail; echo "exit: ${PIPESTATUS[0]}"', "x\nexit: 1", "-"],
  ['echo "is $?" | cat; pytest && echo "is $?"; true', "is 0", "?"],
  ["tsc && echo GOOD || echo BAD", "GOOD", "+"],
  ["tsc && echo GOOD || echo BAD", "x\nBAD", "-"],
  ["tsc | tail && echo GOOD", "x\nGOOD", "?"],
  ["tox | tail", "5 passed in 1s\npy39: FAIL code 1 (1 seconds)\nevaluation failed :( (3 seconds)", "-"],
  ["nox 2>&1 | tail", "5 passed in 1s\nnox > * tests-3.9: failed\nnox > * tests-3.12: success", "-"],
  ["mise run test | tail", `${GO_OK}DONE 40 tests, 1 failure in 3s`, "-"],
  ["rspec 2>&1 | tail", "3 examples, 0 failures\nSimpleCov failed with exit 2", "-"],
  ["playwright test | tail -2", "[chromium] \u203a b.spec.ts:3:1 \u203a b\n4 passed (3.0s)", "?"],
  ["playwright test | tail -2", "\u2713 4 [chromium] \u203a b.spec.ts:3:1 \u203a b\n4 passed (3.0s)", "+"],
  ["npm run build 2>&1 | tail", "\u2713 built in 1s\nError: ENOENT\nNode.js v22.1.0", "?"],
  ["npm run build 2>&1 | tail", "\u25cb  (Static)  prerendered as static content", "+"],
  ["npm test --workspaces 2>&1 | tail -2", "Test Files  2 passed (2)\nTests  9 passed (9)", "?"],
  ["pytest -q | tail", "..s.  [100%]", "+"],
  ["pytest -q | tail", "..F. [ 90%]\n.. [100%]\n=== FAILURES ===", "-"],
  ["pytest -q | head -1", ".. [100%]", "?"],
  ["timeout 60 vitest run | tail", "Test Files  2 passed (2)\nTests  9 passed (9)", "+"],
  ["npm test | grep -E 'passing|FAIL'", "3 passing (5ms)", "?"],
  ["npm test | grep -E 'passing|failing'", "3 passing (5ms)", "+"],
  ["npm test | grep -E '^(Tests|Test Suites):'", "Test Suites: 2 passed, 2 total\nTests: 3 passed, 3 total", "+"],
  ["npm test | grep Tests:", "Time\nTests: 3 passed, 3 total", "?"],
  ["npm test | grep -E '^# (pass|fail)'", "# pass 4\n# fail 0", "+"],
  ["npm test | grep 'fail 0'", "# fail 0", "?"],
  ["cargo test 2>&1 | grep 'test result'", "test result: ok. 3 passed; 0 failed", "+"],
  ["cargo test 2>&1 | grep 'test result: ok'", "test result: ok. 3 passed; 0 failed", "?"],
  ["go test ./... | grep -E '^(ok|FAIL)|panic'", GO_OK, "+"],
  ["go test ./... | grep -E '^ok|--- (PASS|FAIL)'", GO_OK, "?"],
  ["go test ./... | grep -v 'no test files'", GO_OK, "+"],
  ["go test ./... | grep -v FAIL", GO_OK, "?"],
  ["go test ./... | grep -v '^[A-Z]'", GO_OK, "?"],
  ["tsc | head -20; pytest | tail", "4 passed in 1s", "++"],
  ["tsc | head -20; pytest | tail", "This is not the tsc command you are looking for\n4 passed in 1s", "?+"],
  ["tsc | tail -1; pytest | tail", "Type 'a' is not assignable\n4 passed in 1s", "?+"],
  ["go vet 2>&1 | head; echo ---; go test | tail", `---\n${GO_OK}`, "++"],
  ["go vet 2>&1 | head; echo ---; go test | tail", `go: no main module\n---\n${GO_OK}`, "?+"],
];

Deno.test("where the status is lost, the output decides only if it could not hide a failure", () => {
  const found = BY_OUTPUT.map((
    [command, text],
  ) => [command, text, signsOf(done("bash", { command }, "success", { text }))]);
  assert.deepEqual(found, BY_OUTPUT);
});

Deno.test("an outcome says what it rests on", () => {
  const evidenceOf = (command, state, text) =>
    analyse(done("bash", { command }, state, { text })).checks.map((check) => [check.state, check.evidence]);
  assert.deepEqual(evidenceOf("tsc && pytest | tail", "success", "1 passed in 1s"), [["success", "exit-status"], [
    "success",
    "output",
  ]]);
  assert.deepEqual(evidenceOf("tsc && pytest", "failure", "1 failed in 1s"), [["success", "output"], [
    "failure",
    "output",
  ]]);
});
