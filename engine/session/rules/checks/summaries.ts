// The lines in which runners say how they ended. Each pattern is for one line, trimmed and without colours.
import type { CheckKind } from "../../model/analysis.ts";

export interface Summary {
  kind: CheckKind;
  passed?: RegExp;
  failed?: RegExp;
  /** Whether its one line speaks for the whole run, so that no other can tell of a failure. */
  isTotal?: boolean;
  /** Whether the line before it may tell of a failure that it does not count. */
  followsFileCount?: boolean;
  /** Whether it is printed for each package, so that a run which is killed half way has printed some. */
  isPartial?: boolean;
  /** Lines that a failing run prints, with N for a number. A search must keep one, or it could hide a failure. */
  onFailure?: string[];
}

const FAILED_FILE = ["FAIL ", "Test Suites: N failed", " Test Files  N failed"];

export const SUMMARIES: Summary[] = [
  // pytest
  {
    kind: "test",
    passed:
      /^(=+ )?\d+ passed(, \d+ (skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests passed))* in [\d.]+ ?s/,
    failed: /^(=+ )?(\d+ \w+, )*[1-9]\d* (failed|errors?)\b.* in [\d.]+ ?s|^(FAILED|ERROR) \S+\.py\b/,
    isTotal: true,
    onFailure: ["FAILED ", "N failed in "],
  },
  // pytest -qq, which is what -q gives in a project that sets it too, prints no totals
  { kind: "test", passed: /^[.sx]*\.[.sx]* +\[100%\]$/, failed: /^=+ (FAILURES|ERRORS) =+$/, isPartial: true },
  // tox and nox, which go on to the next environment; gotestsum; SimpleCov
  { kind: "test", failed: /^evaluation failed :\(|^nox > (\* \S+: failed|Session \S+ failed)/ },
  { kind: "test", failed: /^DONE \d+ tests?, .*\b[1-9]\d* (failure|error)|^SimpleCov failed with exit/ },
  // unittest
  {
    kind: "test",
    passed: /^OK( \((skipped|expected failures)=.*\))?$/,
    failed: /^FAILED \((failures|errors)=/,
    onFailure: ["FAILED ("],
  },
  // go test, with Jest's and Vitest's mark on a file
  {
    kind: "test",
    passed: /^ok\s+\S+\s+([\d.]+s|\(cached\))(?!.*no tests to run)/,
    failed: /^FAIL(\s|$)|^--- FAIL: /,
    isPartial: true,
    onFailure: ["FAIL"],
  },
  // cargo test, and nextest
  {
    kind: "test",
    passed: /^test result: ok\. /,
    failed: /^test result: FAILED|^error: (test|doctest)( run)? failed/,
    isPartial: true,
    onFailure: ["test result: FAILED. N passed; N failed"],
  },
  { kind: "test", passed: /^Summary \[.*\] \d+ tests? run: \d+ passed(?!.*(failed|timed out))/, isTotal: true },
  // Jest and Vitest
  {
    kind: "test",
    passed: /^Test (Suites:|Files) +(\d+ skipped, )?\d+ passed/,
    failed: /^Test (Suites:|Files) +\d+ failed/,
    onFailure: FAILED_FILE,
  },
  {
    kind: "test",
    passed: /^Tests:? +(\d+ (skipped|todo), )*\d+ passed/,
    failed: /^Tests:? +\d+ failed|^Errors +\d+ error|^Jest: .*threshold/,
    followsFileCount: true,
    onFailure: FAILED_FILE,
  },
  // Mocha; node --test; Bun; Deno; Playwright
  { kind: "test", passed: /^[1-9]\d* passing\b/, failed: /^[1-9]\d* failing$/, onFailure: ["  N failing"] },
  {
    kind: "test",
    passed: /^[#\u2139] fail 0$/,
    failed: /^[#\u2139] (fail|cancelled) [1-9]|^\u2716 failing tests/,
    onFailure: ["# fail N", "\u2139 fail N"],
  },
  { kind: "test", passed: /^0 fail$/, failed: /^[1-9]\d* (fail|errors?)$/, onFailure: [" N fail"] },
  {
    kind: "test",
    passed: /^ok \| [1-9]\d* passed/,
    failed: /^FAILED \| \d+ passed|^error: Test failed/,
    onFailure: ["FAILED | N passed | N failed"],
    isTotal: true,
  },
  { kind: "test", passed: /^\d+ passed \([\d.]+m?s?\)$/, failed: /^[1-9]\d* failed$/, followsFileCount: true },
  // RSpec and ExUnit; Minitest; PHPUnit; dotnet; CTest; XCTest
  {
    kind: "test",
    passed: /^(\d+ doctests?, )?[1-9]\d* (examples?|tests?), 0 failures(?!.*(error|invalid))/,
    failed: /^(\d+ doctests?, )?\d+ (examples?|tests?), [1-9]\d* failures?/,
    isTotal: true,
  },
  {
    kind: "test",
    passed: /^[1-9]\d* runs, \d+ assertions, 0 failures, 0 errors/,
    failed: /^\d+ runs, \d+ assertions, (?!0 failures, 0 errors)/,
    isTotal: true,
  },
  { kind: "test", passed: /^OK \(\d+ tests?, /, failed: /^(FAILURES|ERRORS)!$/, isTotal: true },
  { kind: "test", passed: /^Passed! +- Failed: +0,/, failed: /^Failed! +- Failed:/, isPartial: true },
  { kind: "test", passed: /^100% tests passed/, failed: /^\d+% tests passed, [1-9]/, isTotal: true },
  {
    kind: "test",
    passed: /^\*\* TEST SUCCEEDED|^Test Suite 'All tests' passed/,
    failed: /^\*\* TEST FAILED|^Test Suite '.*' failed/,
  },

  // Ruff; golangci-lint; ESLint, Biome and oxlint; Prettier; RuboCop
  {
    kind: "lint",
    passed: /^All checks passed!$|^\d+ files? already formatted$/,
    failed: /^\d+ files? would be reformatted/,
    isTotal: true,
  },
  { kind: "lint", passed: /^0 issues\.$/, failed: /^[1-9]\d* issues?:$/, isTotal: true },
  {
    kind: "lint",
    passed:
      /^\u2716 \d+ problems? \(0 errors|^Found \d+ warnings? and 0 errors|^Checked \d+ files? in .*No fixes applied/,
    failed:
      /^\u2716 \d+ problems? \([1-9]|^ESLint found too many warnings|^Found (\d+ warnings? and )?[1-9]\d* errors?\.$/,
  },
  {
    kind: "lint",
    passed: /^All matched files use Prettier|^\u2714 No ESLint warnings/,
    failed: /^\[warn\] Code style issues/,
  },
  { kind: "lint", passed: /^\d+ files? inspected, no offenses/, failed: /^\d+ files? inspected, [1-9]/, isTotal: true },

  // mypy; Pyright; tsc; Vite and Next; dotnet, Swift and Xcode
  { kind: "build", passed: /^Success: no issues found/, failed: /^Found [1-9]\d* errors? in /, isTotal: true },
  { kind: "build", passed: /^0 errors, \d+ warnings?, /, failed: /^[1-9]\d* errors?, \d+ warnings?, /, isTotal: true },
  { kind: "build", failed: /\berror TS\d+: / },
  {
    kind: "build",
    passed: /^\u2713 built in |^\S +\((Static|Dynamic)\) +(prerendered|server-rendered)/,
    failed: /^error during build|^Failed to compile/,
  },
  {
    kind: "build",
    passed: /^Build (succeeded|complete!)|^\*\* BUILD SUCCEEDED/,
    failed: /^Build FAILED|^\*\* BUILD FAILED/,
  },

  // Cargo's and Go's compilers, Gradle and Maven say the same whatever they were asked to do.
  ...(["lint", "build"] as const).map((kind) => (
    { kind, passed: /^Finished .* target\(s\) in /, failed: /^error: could not compile|^(vet: )?\S+\.go:\d+:\d+: / }
  )),
  ...(["test", "lint", "build"] as const).map((kind) => (
    {
      kind,
      passed: /^BUILD SUCCESSFUL\b|^\[INFO\] BUILD SUCCESS$/,
      failed: /^BUILD FAILED\b|^\[INFO\] BUILD FAILURE$/,
      onFailure: ["BUILD FAILED", "[INFO] BUILD FAILURE"],
      isTotal: true,
    }
  )),
];

/** Most lines are no summary, which one pattern tells sooner than all of them in turn. */
export const ANY_PASSED = anyOf(SUMMARIES.map(({ passed }) => passed));
export const ANY_FAILED = anyOf(SUMMARIES.map(({ failed }) => failed));

/** For patterns with no flags and no back-references. */
function anyOf(patterns: (RegExp | undefined)[]): RegExp {
  return new RegExp(patterns.flatMap((pattern) => pattern?.source ?? []).join("|"));
}

/** A task runner's own word that its task failed. */
export const TASK_FAILED =
  /^(npm (ERR!|error) |g?make(\[\d+\])?: \*\*\* |ELIFECYCLE\b|ERR_PNPM_|error Command failed|error: (script|Recipe|recipe) .*(exited|failed)|task: Failed to run|(\[\S+\] |mise )?ERROR task failed|error: could not compile)/;

/**
 * Not proof of a failure, since a test may print it, but a reason not to believe a pass.
 * A bare `file:1:2 › title` is from Playwright's list of the tests that did not pass.
 */
export const TROUBLE =
  /^(INTERNALERROR>|Node\.js v\d|FATAL ERROR: |(\u203a )?\S+:\d+:\d+ \u203a |panic: |Killed\b|Terminated\b|Segmentation fault|error(\[E\d+\])?: |ERROR: |!+ .*Interrupt)|: command not found|\bNo such file or directory$/;
