// The worlds that a fault has left so far, as windows and findings.
import { isBuiltIn } from "../../judge/rules/rulebook.ts";
import { covers, SURVIVALS, type Violation, type Window, WindowLog } from "../../judge/rules/windows.ts";
import type { Finding } from "../model/finding.ts";
import type { Target, Way } from "./striker.ts";

export interface Attempt<T extends Target = Target> {
  target: T;
  way: Way;
  /** Its place among the fault's attempts. */
  order: number;
}

/** One world that the fault leaves. */
export interface Judged {
  point: number;
  violations: Violation[];
  /** Another way of striking the same call, which this run has shown to be worth trying. */
  nextWay?: Way;
  describe(window: Window): Promise<Omit<Finding, "window" | "check" | "builtIn">>;
  discard(): void;
}

interface Result<T extends Target> {
  attempt: Attempt<T>;
  judged: Judged;
  violation: Violation;
}

/** Only the first world of each kind of violation can be reported, so only those keep their bytes. */
export class Results<T extends Target> {
  count = 0;
  failures = 0;
  readonly #pieces: Window[] = [];
  readonly #firsts = new Map<string, Result<T>>();
  /** Of how many kinds each world is the first. */
  readonly #uses = new Map<Judged, number>();
  readonly #findings = new Map<Result<T>, Finding>();

  add(attempt: Attempt<T>, judged: Judged): void {
    this.count++;
    if (judged.violations.length) this.failures++;
    for (const violation of judged.violations) this.addWindow(attempt, judged, violation, judged.point);
    if (!this.#uses.has(judged)) judged.discard();
  }

  /** For a violation that lasts from the point of `judged` up to `last`. It counts no world. */
  addWindow(attempt: Attempt<T>, judged: Judged, violation: Violation, last: number): void {
    const key = keyOf(violation, violation.survives), first = this.#firsts.get(key), uses = this.#uses;
    this.#pieces.push({ ...violation, first: judged.point, last });
    if (first && !isBefore({ attempt, judged }, first)) return;
    this.#firsts.set(key, { attempt, judged, violation });
    uses.set(judged, (uses.get(judged) ?? 0) + 1);
    if (!first) return;
    uses.set(first.judged, uses.get(first.judged)! - 1);
    if (!uses.get(first.judged)) first.judged.discard();
  }

  windows(): Window[] {
    const log = new WindowLog();
    for (const piece of this.#pieces.toSorted((a, b) => a.first - b.first)) log.add(piece, piece.first, piece.last);
    return log.windows();
  }

  async findingOf(window: Window): Promise<Finding | undefined> {
    const result = [window.survives, undefined, ...SURVIVALS].map((survives) =>
      this.#firsts.get(keyOf(window, survives))
    )
      .find((one) => one && covers(window, one.judged.point));
    if (!result || this.#findings.has(result)) return result && this.#findings.get(result);
    const { judged, violation } = result, { point } = judged, own = { ...window, ...violation };
    const here = judged.violations.map((one): Window =>
      keyOf(one) === keyOf(violation) ? own : { ...one, first: point, last: point }
    );
    const [builtIn, check] = [here.filter(({ rule }) => isBuiltIn(rule)), here.find(({ rule }) => rule === "checker")];
    const finding = { ...await judged.describe(own), window: own, builtIn, check };
    this.#findings.set(result, finding);
    return finding;
  }

  attemptOf(finding: Finding): Attempt<T> {
    return [...this.#findings].find(([, one]) => one === finding)![0].attempt;
  }
}

function keyOf({ rule, subject }: Violation, survives?: string): string {
  return `${rule} ${survives} ${subject}`;
}

/** Jobs end in any order, and must report what one alone would. */
function isBefore<T extends Target>(a: Omit<Result<T>, "violation">, b: typeof a): boolean {
  return (a.judged.point - b.judged.point || a.attempt.order - b.attempt.order) < 0;
}
