// The built-in rules over one world after another, for every fault model. Each world costs only what changed.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Change, WorldCursor } from "../../journal/cursor.ts";
import type { Journal } from "../../journal/journal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { Comparisons } from "./comparisons.ts";
import { Copies } from "./copies.ts";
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
  /** Those of the present world, by subject. A violation stays one object for as long as it is the same. */
  readonly violations = new Map<Bytes, Violation>();
  /** The paths that were excused in any world so far. */
  readonly excused: Excused = { "incomplete": new Set(), "whole version": new Set(), "disposable": new Set() };
  readonly #policy: Policy;
  readonly #comparisons = new Comparisons();
  readonly #copies: Copies;
  /** For a path, the subjects whose copy or successor it holds. */
  readonly #reliant = new Map<Bytes, Set<Bytes>>();
  readonly #lost = new Set<Bytes>();
  #claim?: Claim;

  constructor(policy: Policy) {
    this.#policy = policy;
    this.#copies = new Copies(policy.rulebook.before);
  }

  /** `change` is how `world` differs from the last. Returns the paths that were judged again. */
  update(world: Tree, change: Change, claim?: Claim): Set<Bytes> {
    const { rulebook, touched, successors } = this.#policy, paths = new Set([...change.paths, ...change.restamped]);
    this.#comparisons.note(change);
    this.#copies.note(change.paths);
    // A claim changes the rule for every path that the run changes, then or later.
    if (claim !== this.#claim) { for (const path of [...touched, ...this.violations.keys()]) paths.add(path); }
    this.#claim = claim;
    for (const changed of change.paths) {
      const path = rulebook.databaseOf(changed) ?? changed;
      paths.add(path);
      for (const subject of this.#reliant.get(path) ?? []) paths.add(subject);
      this.#reliant.delete(path);
      for (const subject of this.#lost) if (successors.isAt(subject, path, world)) paths.add(subject);
    }
    for (const path of paths) this.#judge(path, world, claim);
    return paths;
  }

  #judge(subject: Bytes, world: Tree, claim?: Claim): void {
    const policy = this.#policy, earlier = this.violations.get(subject);
    const rule = this.#isLost(subject, world)
      ? "lost"
      : policy.rulebook.judge(subject, world, claim !== undefined, this.#comparisons);
    const violation = rule ? { rule, subject } : claim?.promises?.judge(subject, world, this.#comparisons);
    if (!violation) return void this.violations.delete(subject);
    // A copy that turns up later does not make up for the worlds without one.
    const isHopeless = earlier?.rule === violation.rule && !earlier.survives;
    const found: Violation = {
      ...violation,
      outcome: violation.outcome ?? policy.rulebook.outcomeOf(subject, violation.rule, world),
      isAfterExit: violation.rule === "not_durable" && claim!.isTheExit || undefined,
      survives: violation.rule === "hybrid" && policy.isWholeVersion(subject, world)
        ? "whole version"
        : !isHopeless && this.#hasCopy(violation, world)
        ? "copy"
        : undefined,
    };
    const excuse = policy.excuse(found, claim !== undefined);
    if (excuse) {
      this.excused[excuse].add(subject);
      this.violations.delete(subject);
    } else if (!earlier || (["rule", "survives", "isAfterExit"] as const).some((key) => earlier[key] !== found[key])) {
      this.violations.set(subject, found);
    }
  }

  #isLost(subject: Bytes, world: Tree): boolean {
    const { successors, rulebook } = this.#policy;
    if (!successors.subjects.has(subject)) return false;
    this.#lost.delete(subject);
    const found = world.lookup(subject);
    if (found && this.#comparisons.startsWith(found, rulebook.before.lookup(subject)!.content)) return false;
    if (rulebook.isAnyUnstable(successors.paths)) return false;
    for (const candidates of [successors.likelyPaths(subject, world), this.#copies.changed]) {
      for (const path of candidates) if (successors.isAt(subject, path, world)) return !this.#rely(subject, path);
    }
    if (this.#rely(subject, this.#copies.find(rulebook.before.lookup(subject), world, () => true))) return false;
    this.#lost.add(subject);
    return true;
  }

  #hasCopy({ rule, subject = "" }: Violation, world: Tree): boolean {
    const { before, after } = this.#policy.rulebook;
    if (rule === "lost" || rule === "too_open" || rule === "partial") return false;
    // The old bytes are no comfort to someone who was told that the new ones are saved.
    const old = rule === "not_durable" ? undefined : before.lookup(subject);
    return this.#rely(
      subject,
      this.#copies.find(old, world, (path) => path !== subject) ??
        // A file that lasts holds its own new bytes, which are no rescue for this one's even where they are equal.
        this.#copies.find(after.lookup(subject), world, (path) => !after.lookup(path)),
    );
  }

  #rely(subject: Bytes, path: Bytes | undefined): boolean {
    if (path === undefined) return false;
    getOrMake(this.#reliant, this.#policy.rulebook.databaseOf(path) ?? path, () => new Set()).add(subject);
    return true;
  }
}

/** Judges the world of each point, and those before a change of mode. */
export function* judgeJournal(
  journal: Journal,
  policy: Policy,
): Interruptible<{ windows: Window[]; excused: Excused }> {
  const cursor = new WorldCursor(journal, true), judge = new BuiltInJudge(policy), log = new WindowLog();
  const open = new Map<Bytes, { violation: Violation; first: number; early?: number }>();
  let last = { point: 0, isEarly: false };
  const close = (path: Bytes): void => {
    const { violation, first, early } = open.get(path)!, hasWholeWorld = last.point > first || !last.isEarly;
    log.add(violation, first, last.point, { early: hasWholeWorld ? undefined : early, endsEarly: last.isEarly });
    open.delete(path);
  };
  for (let change; (change = cursor.advance());) {
    const { point, world, early } = cursor;
    for (const path of judge.update(world, change, cursor.hasMarker ? MARKER : undefined)) {
      const earlier = open.get(path), violation = judge.violations.get(path);
      if (earlier?.violation === violation) continue;
      if (earlier) close(path);
      if (violation) open.set(path, { violation, first: point, early });
    }
    last = { point, isEarly: early !== undefined };
    if (point % 256 === 0) yield;
  }
  [...open.keys()].forEach(close);
  return { windows: log.windows(), excused: judge.excused };
}

/** Judges what a real run left. */
export function judgeTree(world: Tree, policy: Policy, hasMarker: boolean): Violation[] {
  const { before, after } = policy.rulebook, judge = new BuiltInJudge(policy), change = new Change();
  const differences = [before, ...hasMarker ? [after] : []]
    .flatMap((tree) => diffTrees(tree, world, (a, b) => a.mode === b.mode));
  for (const { path } of differences) change.paths.add(path);
  judge.update(world, change, hasMarker ? MARKER : undefined);
  return [...judge.violations.values()];
}
