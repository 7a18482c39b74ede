// The recorder's table of toy programs, as checks.
import assert from "node:assert/strict";
import type { OBSERVE_MODES } from "../../engine/define/settings.ts";
import type { Options, Report } from "../../mod.ts";
import { BEHAVIOURS } from "../../tests/engine/record/behaviours.ts";
import type { Check } from "./check.ts";
import type { Outcome } from "./protocol.ts";

/** The table describes these fields. */
interface Expected {
  verdict: string | RegExp;
  calls?: string | RegExp;
  inAnyOrder?: boolean;
  says?: RegExp;
  omits?: RegExp;
}

interface Row extends Expected, Pick<Options, "strategy" | "confirm" | "inPlace"> {
  program: string;
  args?: string[];
  flags?: string[];
  setup?: string;
  isProbed?: boolean;
  wrappers?: Expected;
}

/** zig has no sanitizer runtimes to match gcc's, and the table's `ignore` is about the host, so it marks x86's rows. */
function runsOnArm(row: Row): boolean {
  return !("ignore" in row) && !row.flags?.some((flag) => flag.startsWith("-fsanitize"));
}

type Mode = typeof OBSERVE_MODES[number];

export function toyChecks(modes: readonly Mode[]): Check[] {
  return (BEHAVIOURS as Row[]).filter(runsOnArm).flatMap((row) => checksOf(row, modes));
}

function checksOf(row: Row, modes: readonly Mode[]): Check[] {
  const { program, args = [], flags = [], setup = "", strategy, confirm, inPlace, isProbed = false } = row;
  return modes.map((observe): Check => ({
    name: ["toy", program, ...args, ...flags, ...setup ? [`after ${setup}`] : [], `(${observe})`].join(" "),
    program: { source: `tests/programs/${program}.c`, flags },
    action: { program, args, setup, options: { observe, strategy, confirm, inPlace }, isProbed },
    verify(outcome) {
      assertBehaviour(outcome, observe === "wrappers" && row.wrappers || row);
      const { report } = outcome;
      assert.equal(report.observe, observe);
      if (report.earliest && confirm !== 0) assert.equal(report.earliest.reproduced.kills, 1, "No kill shows it");
    },
  }));
}

function assertBehaviour({ report, calls }: Outcome, expected: Expected): void {
  const verdict = verdictOf(report);
  const context = `Found ${verdict}; ${calls?.join(" ").slice(0, 300) ?? "no calls"}; ${report.message ?? ""}`;
  if (expected.verdict instanceof RegExp) assert.match(verdict, expected.verdict, context);
  else assert.equal(verdict, expected.verdict, context);
  if (expected.calls instanceof RegExp) assert.match(calls?.join(" ") ?? "", expected.calls, context);
  else {
    const wanted = expected.calls === undefined ? undefined : expand(expected.calls);
    if (expected.inAnyOrder) assert.deepEqual(calls?.toSorted(), wanted?.toSorted(), context);
    else assert.deepEqual(calls, wanted, context);
  }
  if (expected.says) assert.match(JSON.stringify(report), expected.says);
  if (expected.omits) assert.doesNotMatch(JSON.stringify(report), expected.omits);
}

function verdictOf({ verdict, earliest, unknown_reason, setup_error_reason }: Report): string {
  if (earliest) return `FAIL ${earliest.subject} ${earliest.violation} at ${earliest.crash_point}`;
  return [verdict, unknown_reason ?? setup_error_reason ?? []].flat().join(" ");
}

function expand(calls: string): string[] {
  return calls.split(" ").flatMap((word) => {
    const [op, times = 1] = word.split("*");
    return Array<string>(Number(times)).fill(op);
  });
}
