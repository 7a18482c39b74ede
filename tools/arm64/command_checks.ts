// The bundle's command line, as a user would run it.
import assert from "node:assert/strict";
import { OBSERVE_MODES } from "../../engine/define/settings.ts";
import type { Exhibit, Verdict } from "../../mod.ts";
import { ROOT } from "../task.ts";
import type { Check } from "./check.ts";
import type { Outcome } from "./protocol.ts";

function lineWith(text: string, source: string): number {
  return Deno.readTextFileSync(`${ROOT}/${source}`).split("\n").findIndex((line) => line.includes(text)) + 1;
}

const UNLINK_LINE = lineWith("must(unlink(", "demo/keyring.c");
const SIGNED_RETURN = "tools/arm64/signed_return.c";

const UNSORTED = String.raw`mkdir state; printf 'b\na\n' > state/list`;
const explore = (operation: string): string => `sideeye explore --json - --state state --operation '${operation}'`;

function assertVerdict({ report, status }: Outcome, verdict: Verdict): void {
  assert.equal(report.verdict, verdict, `${report.verdict}: ${report.message ?? report.earliest?.observed ?? ""}`);
  assert.equal(status, report.exit_code);
}

function failureOf(outcome: Outcome): Exhibit {
  assertVerdict(outcome, "FAIL");
  assert.ok(outcome.report.earliest);
  return outcome.report.earliest;
}

function assertKeyIsLost(outcome: Outcome): void {
  const { crash_point, subject, after, before, reproduced } = failureOf(outcome);
  assert.deepEqual([crash_point, outcome.report.crash_points], [5, 5]);
  assert.deepEqual([subject, after.op, before.op, reproduced.kills], ["key.json", "unlink", "rename", 1]);
  assert.match(after.call_site?.file ?? "no file", /(^|\/)keyring\.c$/);
  assert.deepEqual([after.call_site?.function, after.call_site?.line], ["rotate", UNLINK_LINE]);
}

function assertListIsEmptied(outcome: Outcome): void {
  const { subject, violation, after, paths } = failureOf(outcome);
  assert.match(subject, /(^|\/)list$/);
  assert.deepEqual([violation, after.op, paths[0].crashed.size], ["hybrid", "truncate", 0]);
}

export const COMMAND_CHECKS: Check[] = [
  ...OBSERVE_MODES.map((observe): Check => ({
    name: `demo --observe ${observe} fails at point 5 of 5, by a real kill, at keyring.c:${UNLINK_LINE}`,
    action: `sideeye demo --json - --observe ${observe}`,
    verify(outcome) {
      assertKeyIsLost(outcome);
      assert.equal(outcome.report.observe, observe);
    },
  })),
  {
    name: "a call site is found through signed return addresses",
    program: { source: SIGNED_RETURN, flags: ["-O0", "-g", "-ffunction-sections", "-mbranch-protection=standard"] },
    action: `${UNSORTED}; ${explore("./signed_return")}`,
    verify(outcome) {
      const site = failureOf(outcome).after.call_site;
      assert.deepEqual([site?.function, site?.line], ["main", lineWith("remove_list() != 0", SIGNED_RETURN)]);
    },
  },
  {
    name: "replay of the demo's case fails again",
    action: "sideeye demo --save-case case.json >&2 || test $? = 1; sideeye replay --json - case.json",
    verify: assertKeyIsLost,
  },
  {
    name: "explore passes sed -i",
    action: `${UNSORTED}; ${explore("sed -i s/a/c/ state/list")}`,
    verify(outcome) {
      assertVerdict(outcome, "PASS");
      assert.deepEqual([outcome.report.crash_points, outcome.report.oracle_verified], [3, true]);
    },
  },
  {
    name: "explore fails sort -o, by a real kill",
    action: `${UNSORTED}; ${explore("sort -o state/list state/list")}`,
    verify(outcome) {
      assertListIsEmptied(outcome);
      assert.equal(failureOf(outcome).reproduced.kills, 1);
    },
  },
  {
    name: "run passes sed -i",
    action: `${UNSORTED}; sideeye run --json - -- sed -i s/a/c/ state/list`,
    verify(outcome) {
      assertVerdict(outcome, "PASS");
      assert.deepEqual([outcome.report.crash_points, outcome.report.command_exit_code], [3, 0]);
    },
  },
  {
    name: "run fails sort -o",
    action: `${UNSORTED}; sideeye run --json - -- sort -o state/list state/list`,
    verify: assertListIsEmptied,
  },
  {
    name: "explore denies io_uring_setup, which this kernel has",
    program: { source: "tests/programs/io_uring_is_denied.c", flags: [] },
    // The program demands ENOSYS, so it must fail by itself: or else the kernel, not Sideeye, denied the call.
    action: `mkdir state; echo old > state/a
      if ./io_uring_is_denied >&2; then echo 'This kernel has no io_uring' >&2; exit 9; fi
      ${explore("./io_uring_is_denied")}`,
    verify(outcome) {
      assertVerdict(outcome, "PASS");
      assert.match(JSON.stringify(outcome.report), /io_uring_setup got ENOSYS/);
    },
  },
];
