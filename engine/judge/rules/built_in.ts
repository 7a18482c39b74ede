// The built-in rules over one world after another, for every fault model. Each world costs only what changed.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Change, WorldCursor } from "../../journal/cursor.ts";
import { baselinePoint, isAfterMarker, type Journal } from "../../journal/journal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { Comparisons } from "./comparisons.ts";
import type { Excuse, Policy } from "./policy.ts";
import type { Promises } from "./promises.ts";
import { type Violation, type Window, WindowLog } from "./windows.ts";

/** A claim of success that a world comes after. */
export interface Claim {
  /** What must then last, where a crash can take back what was written. */
  promises?: Promises;
  isTheExit?: boolean;
}

export type Excused = Record<Excuse, Set<Bytes>>;

const MARKER: Claim = {};

export class BuiltInJudge {
  /** Those of the present world, by subject. */
  readonly violations = new Map<Bytes, Violation>();
  /** The paths that were excused in any world so far. */
  readonly excused: Excused = { "incomplete": new Set(), "whole version": new Set() };
  readonly #policy: Policy;
  readonly #comparisons = new Comparisons();
  #claim?: Claim;

  constructor(policy: Policy) {
    this.#policy = policy;
  }

  /** `change` is how `world` differs from the last. Returns the paths that were judged again. */
  update(world: Tree, change: Change, claim?: Claim): Bytes[] {
    const { rulebook, touched } = this.#policy;
    this.#comparisons.note(change);
    // A claim changes the rule for every path that the run changes, then or later.
    const paths = claim === this.#claim ? [...change.paths] : [...change.paths, ...touched, ...this.violations.keys()];
    this.#claim = claim;
    for (const path of paths) {
      const dependent = rulebook.dependentOf(path);
      if (dependent !== undefined) paths.push(dependent);
      this.#judge(path, world, claim);
    }
    return paths;
  }

  #judge(subject: Bytes, world: Tree, claim?: Claim): void {
    const rule = this.#policy.rulebook.judge(subject, world, claim !== undefined, this.#comparisons);
    const violation = rule ? { rule, subject } : claim?.promises?.judge(subject, world, this.#comparisons);
    const excuse = violation && this.#policy.excuse?.(violation, world);
    if (excuse) this.excused[excuse].add(subject);
    if (!violation || excuse) return void this.violations.delete(subject);
    this.violations.set(
      subject,
      violation.rule === "not_durable" && claim!.isTheExit ? { ...violation, isAfterExit: true } : violation,
    );
  }
}

/** Judges the world of each point. */
export function* judgeJournal(
  journal: Journal,
  policy: Policy,
): Interruptible<{ windows: Window[]; excused: Excused }> {
  const cursor = new WorldCursor(journal), judge = new BuiltInJudge(policy), log = new WindowLog();
  const open = new Map<Bytes, { violation: Violation; first: number }>();
  for (let change; (change = cursor.advance());) {
    const { point, world } = cursor;
    for (const path of judge.update(world, change, isAfterMarker(journal, point) ? MARKER : undefined)) {
      const earlier = open.get(path), violation = judge.violations.get(path);
      if (earlier?.violation.rule === violation?.rule) continue;
      if (earlier) log.add(earlier.violation, earlier.first, point - 1);
      if (violation) open.set(path, { violation, first: point });
      else open.delete(path);
    }
    if (point % 256 === 0) yield;
  }
  for (const { violation, first } of open.values()) log.add(violation, first, baselinePoint(journal));
  return { windows: log.windows(), excused: judge.excused };
}

/** Judges what a real run left. */
export function judgeTree(world: Tree, policy: Policy, hasMarker: boolean): Violation[] {
  const { before, after } = policy.rulebook, judge = new BuiltInJudge(policy), change = new Change();
  for (const { path } of [...diffTrees(before, world), ...hasMarker ? diffTrees(after, world) : []]) {
    change.paths.add(path);
  }
  judge.update(world, change, hasMarker ? MARKER : undefined);
  return [...judge.violations.values()];
}
