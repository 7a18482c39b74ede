// The built-in rules over one world after another, for every fault model. Each world costs only what changed.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Change, type Position, WorldCursor } from "../../journal/cursor.ts";
import { type Journal, stepsInto, storesAmong } from "../../journal/journal.ts";
import { endsWith } from "../../journal/tree/compare.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { Comparisons } from "./comparisons.ts";
import { Copies } from "./copies.ts";
import type { Excuse, Policy } from "./policy.ts";
import { type Violation, type Window, WindowLog } from "./windows.ts";

export type Excused = Record<Excuse, Set<Bytes>>;

/** A world comes after so many claims of success: the run's acknowledgements, and then its exit where that is one. */
type Claims = number;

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
  readonly #losesWrites: boolean;
  #claims: Claims = 0;

  /** With `losesWrites`, the fault can take back what was written. */
  constructor(policy: Policy, losesWrites = false) {
    this.#policy = policy;
    this.#losesWrites = losesWrites;
    this.#copies = new Copies(policy.rulebook.before);
  }

  /** `change` is how `world` differs from the last. Returns the paths that were judged again. */
  update(world: Tree, change: Change, claims: Claims = 0): Set<Bytes> {
    const { rulebook, successors } = this.#policy, paths = new Set([...change.paths, ...change.restamped]);
    this.#comparisons.note(change);
    this.#copies.note(change.paths);
    for (const path of this.#moveTo(claims)) paths.add(path);
    for (const changed of change.paths) {
      const path = rulebook.databaseOf(changed) ?? changed;
      paths.add(path);
      for (const subject of this.#reliant.get(path) ?? []) paths.add(subject);
      this.#reliant.delete(path);
      for (const subject of this.#lost) if (successors.isAt(subject, path, world)) paths.add(subject);
    }
    for (const path of paths) this.#judge(path, world);
    return paths;
  }

  /** Whether the whole new state has been promised. */
  get #isAfterLast(): boolean {
    return this.#claims >= Math.max(1, this.#policy.acknowledgements);
  }

  /** Returns the paths for which that changes the rule. */
  #moveTo(claims: Claims): Bytes[] {
    const policy = this.#policy, earlier = this.#claims, wasAfterLast = this.#isAfterLast;
    this.#claims = claims;
    if (claims === earlier) return [];
    return wasAfterLast || this.#isAfterLast
      ? [...policy.touched, ...this.violations.keys()]
      : policy.promises.changedBetween(earlier, claims);
  }

  #violationOf(subject: Bytes, world: Tree): Violation | undefined {
    if (this.#isLost(subject, world)) return { rule: "lost", subject };
    const policy = this.#policy, rule = policy.rulebook.judge(subject, world, this.#isAfterLast, this.#comparisons);
    const violation = rule && { rule, subject }, asked = [subject, world, this.#claims, this.#comparisons] as const;
    if (this.#isAfterLast) return violation ?? (this.#losesWrites ? policy.promises.judgeLast(...asked) : undefined);
    if (policy.acknowledgements < 2) return violation;
    if ((rule === "hybrid" || rule === "missing") && policy.promises.isAcknowledged(...asked)) return undefined;
    // A whole version may still be older than what was acknowledged.
    const isWhole = !rule || (rule === "hybrid" && policy.isWholeVersion(subject, world));
    return (isWhole ? policy.promises.judge(...asked) : undefined) ?? violation;
  }

  #judge(subject: Bytes, world: Tree): void {
    const policy = this.#policy, earlier = this.violations.get(subject), violation = this.#violationOf(subject, world);
    if (!violation) return void this.violations.delete(subject);
    const left = world.lookup(subject);
    const found: Violation = {
      ...violation,
      size: left?.kind === "file" ? left.content.size : undefined,
      outcome: violation.outcome ?? policy.rulebook.outcomeOf(subject, violation.rule, world),
      isAfterExit: violation.rule === "not_durable" && this.#losesWrites && !policy.acknowledgements || undefined,
      survives: this.#survivalOf(violation, world, earlier),
    };
    const excuse = policy.excuse(found, this.#isAfterLast);
    if (excuse) {
      this.excused[excuse].add(subject);
      this.violations.delete(subject);
    } else if (!earlier || (["rule", "survives", "isAfterExit"] as const).some((key) => earlier[key] !== found[key])) {
      this.violations.set(subject, found);
    } else earlier.size = found.size;
  }

  #survivalOf(violation: Violation, world: Tree, earlier: Violation | undefined): Violation["survives"] {
    const { rule, subject = "" } = violation;
    if (rule === "hybrid" && this.#policy.isWholeVersion(subject, world)) return "whole version";
    // A copy that turns up later does not make up for the worlds without one.
    if (earlier?.rule === rule && !earlier.survives) return undefined;
    if (this.#hasCopy(violation, world)) return "copy";
    return rule === "hybrid" && this.#holdsOldBytes(subject, world) ? "old bytes within" : undefined;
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

  /** Once anything is acknowledged, the old bytes are no longer all that must be kept. */
  #holdsOldBytes(subject: Bytes, world: Tree): boolean {
    const { rulebook } = this.#policy, found = world.lookup(subject), old = rulebook.before.lookup(subject)?.content;
    if (this.#claims || !found || !old?.size || rulebook.isDatabase(subject)) return false;
    return this.#comparisons.startsWith(found, old) || endsWith(found.content, old);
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

/** Judges the world of each point, and those before each store and each change of mode. */
export function* judgeJournal(
  journal: Journal,
  policy: Policy,
): Interruptible<{ windows: Window[]; excused: Excused }> {
  const cursor = new WorldCursor(journal, true), judge = new BuiltInJudge(policy), log = new WindowLog();
  const open = new Map<
    Bytes,
    { violation: Violation; first: number; early?: number; from?: Position; size?: number }
  >();
  const counts = new Map<number, number>();
  const storesInto = (point: number): number =>
    getOrMake(counts, point, () => storesAmong(stepsInto(journal, point)).length);
  let last: { point: number; isEarly: boolean; position?: Position } = { point: 0, isEarly: false };
  const close = (path: Bytes): void => {
    const { violation, first, early, from, size } = open.get(path)!,
      hasWholeWorld = last.point > first || !last.isEarly;
    const span = from && { span: [from, last.position!] as [Position, Position] };
    const isAmongStores = from && from.stores < storesInto(first);
    log.add({ ...violation, size }, first, last.point, {
      early: hasWholeWorld && !isAmongStores ? undefined : early,
      endsEarly: last.isEarly,
      ...span,
    });
    open.delete(path);
  };
  for (let change; (change = cursor.advance());) {
    const { point, world, early, position } = cursor;
    for (const path of judge.update(world, change, cursor.acknowledgements)) {
      const earlier = open.get(path), violation = judge.violations.get(path);
      if (earlier?.violation === violation) continue;
      if (earlier) close(path);
      if (violation) open.set(path, { violation, first: point, early, from: position, size: violation.size });
    }
    last = { point, isEarly: early !== undefined, position };
    if ((position?.ordinal ?? point) % 256 === 0) yield;
  }
  [...open.keys()].forEach(close);
  return { windows: log.windows(), excused: judge.excused };
}

/** Judges what a real run left. */
export function judgeTree(world: Tree, policy: Policy, claims: Claims): Violation[] {
  const { before, after } = policy.rulebook, judge = new BuiltInJudge(policy), change = new Change();
  const differences = [before, ...claims ? [after] : []]
    .flatMap((tree) => diffTrees(tree, world, (a, b) => a.mode === b.mode));
  for (const { path } of differences) change.paths.add(path);
  judge.update(world, change, claims);
  return [...judge.violations.values()];
}
