// Which of the checks after an edit decides whether it is checked.
import { groupBy } from "../../support/maps.ts";
import type { Check } from "../model/analysis.ts";
import { COMPILES } from "./checks/runners.ts";

export interface Candidate {
  check: Check;
  isSuspect: boolean;
  /** Whether another edit followed it, so that it speaks of code that has changed since. */
  isStale: boolean;
}

/** Checks with one key stand in for each other. Nothing says what a check of no known kind covers. */
export function kindKeyOf({ kind, name }: Check): string {
  return kind === "other" ? name : kind;
}

/** The last of each kind, with those that began in the same record. `checks` are in record order. */
export function latestOfEachKind<Item extends { check: Check }>(checks: Item[]): Item[] {
  return [...groupBy(checks, ({ check }) => kindKeyOf(check)).values()]
    .flatMap((alike) => alike.filter(({ check }) => check.call.line === alike.at(-1)!.check.call.line));
}

/** The worst of the latest checks. A pass only if no other stands against it. */
export function decidingAmong<Item extends Candidate>(latest: Item[]): Item | undefined {
  const passes = latest.filter(({ check }) => check.state === "success");
  const against = latest.filter((item) => item.check.state !== "success" && !isSuperseded(item, passes));
  return against.findLast(({ check }) => check.state === "failure") ?? against.at(-1) ?? passes.at(-1);
}

function isSuperseded({ check, isSuspect, isStale }: Candidate, passes: Candidate[]): boolean {
  if (!isStale || check.kind === "test") return false;
  const later = passes.filter((pass) => !pass.isStale);
  if (check.state !== "failure" && !isSuspect) return later.length > 0;
  return check.kind === "build" && COMPILES.test(check.name) && later.some((pass) => pass.check.kind === "test");
}
