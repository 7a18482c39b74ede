// What each acknowledgement promises: that what the files held at that moment lasts, or else a later version of it.
import type { Bytes } from "../../../ffi/bytes.ts";
import { applyNoting, Change } from "../../journal/cursor.ts";
import { effectsOf, type Journal } from "../../journal/journal.ts";
import { startsWith } from "../../journal/tree/compare.ts";
import { Content } from "../../journal/tree/content.ts";
import type { Inode, Kind, Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Comparisons } from "./comparisons.ts";
import type { Databases } from "./databases.ts";
import type { Rulebook } from "./rulebook.ts";
import type { Violation } from "./windows.ts";

/** What a path held from one acknowledgement on. The final state counts as one more, after the last. */
interface Version {
  /** The acknowledgement's number, from 1. */
  since: number;
  /** Undefined where the path was absent. */
  kind?: Kind;
  target?: Bytes;
  size: number;
  /** Starts with the version's bytes. Those of a growing file share it, or a log would cost the square of its size. */
  bytes: { content: Content };
  /** Whether the next version starts with this one; and, for the first, whether it starts with the old content. */
  grows?: boolean;
  extendsOld?: boolean;
}

interface Context {
  rulebook: Rulebook;
  databases?: Databases;
  /** The last point at which the run completed what a path holds in `world`, by a rename or a commit. */
  completedAt(path: Bytes, world: Tree): number | undefined;
}

export class Promises {
  readonly #journal: Journal;
  readonly #context: Context;
  readonly #versions = new Map<Bytes, Version[]>();
  /** For each acknowledgement, the paths that have a new version there. */
  readonly #changed: Bytes[][] = [[]];

  constructor(journal: Journal, context: Context) {
    this.#journal = journal;
    this.#context = context;
    const world = journal.start.fork();
    let change = new Change();
    for (const step of journal.steps) {
      for (const effect of effectsOf([step])) applyNoting(world, effect, change);
      if (step.kind === "acknowledgement") this.#addVersions(world, change), change = new Change();
    }
    this.#addVersions(world, change);
  }

  /** The paths of which two acknowledgements promise different things. */
  changedBetween(one: number, other: number): Bytes[] {
    const { rulebook } = this.#context;
    return this.#changed.slice(Math.min(one, other) + 1, Math.max(one, other) + 1).flat()
      .map((path) => rulebook.databaseOf(path) ?? path);
  }

  /** Whether a path is as the program acknowledged it, at acknowledgement `number` or at a later one. */
  isAcknowledged(path: Bytes, world: Tree, number: number, comparisons: Comparisons): boolean {
    const { rulebook, databases } = this.#context, found = world.lookup(path), { acknowledgements } = this.#journal;
    if (found && rulebook.isDatabase(path)) {
      const committed = databases!.commitPointOf(path, world) ?? Infinity;
      const next = acknowledgements.find(({ point }, index) => index >= number - 1 && point >= committed);
      return next !== undefined && databases!.lastCommitBy(path, next.point) === committed;
    }
    const [first] = this.#versions.get(path) ?? [], old = rulebook.before.lookup(path);
    // Until its first acknowledged version, a log is its old bytes and a tail.
    const extendsOld = first?.since > number && first.extendsOld && found?.kind === "file" &&
      comparisons.startsWith(found, old!.content);
    return extendsOld || this.#holdsVersion(path, found, number, comparisons);
  }

  /** For a world that comes after acknowledgement `number`, which is not the last. */
  judge(subject: Bytes, world: Tree, number: number, comparisons: Comparisons): Violation | undefined {
    if (!number || this.#isKept(subject, world, number, comparisons)) return undefined;
    const outcome = !world.lookup(subject)
      ? "does not exist"
      : this.#versionAt(subject, number)?.kind === undefined && !this.#context.rulebook.isDatabase(subject)
      ? "is still there"
      : "holds neither what it held then nor a later version";
    return { rule: "not_durable", subject, outcome, isAfterEarlierMarker: true };
  }

  /** After the last claim, the rulebook asks for the new state. Of a log or a new file, it asks only for the name. */
  judgeLast(subject: Bytes, world: Tree, number: number, comparisons: Comparisons): Violation | undefined {
    const { rulebook } = this.#context, then = this.#versionAt(subject, number), found = world.lookup(subject);
    if (then?.kind !== "file" || !found || rulebook.isDatabase(subject) || rulebook.leavesAll) return undefined;
    const lasts = then.bytes === this.#versions.get(subject)!.at(-1)!.bytes;
    if (!lasts || !(rulebook.isLog(subject) || rulebook.isCreated(subject))) return undefined;
    if (comparisons.startsWith(found, then.bytes.content, then.size)) return undefined;
    return { rule: "not_durable", subject, outcome: "does not hold what had been written to it by then" };
  }

  #isKept(path: Bytes, world: Tree, number: number, comparisons: Comparisons): boolean {
    const { rulebook, databases, completedAt } = this.#context, found = world.lookup(path);
    const { point } = this.#journal.acknowledgements[number - 1], then = this.#versionAt(path, number);
    if (rulebook.leavesAll || !rulebook.isCovered(path)) return true;
    if (found && rulebook.isDatabase(path)) {
      const committed = databases!.lastCommitBy(path, point);
      return !committed || ["new", "unknown"].includes(databases!.stateOf(path, world)) ||
        (completedAt(path, world) ?? 0) >= committed || (rulebook.isUnstable(path) && found.content.size > 0);
    }
    if (!then) return true;
    if (found && rulebook.isUnstable(path)) return found.content.size > 0 || !then.size;
    // A file that is made afterwards may be incomplete, like any new file.
    const isMadeLater = !then.kind && !rulebook.before.lookup(path);
    const old = rulebook.before.lookup(path), isRolledBack = found && old && comparisons.equals(found, old);
    return isMadeLater || this.#holdsVersion(path, found, number, comparisons) ||
      (!isRolledBack && (completedAt(path, world) ?? 0) > point);
  }

  #versionAt(path: Bytes, number: number): Version | undefined {
    const versions = this.#versions.get(path) ?? [];
    return versions[indexAt(versions, number)];
  }

  /** The version at an acknowledgement, or a later one. */
  #holdsVersion(path: Bytes, found: Inode | undefined, number: number, comparisons: Comparisons): boolean {
    const versions = this.#versions.get(path) ?? [];
    for (let at = Math.max(0, indexAt(versions, number)); at < versions.length; at++) {
      if (holds(found, versions[at], comparisons)) return true;
    }
    return false;
  }

  #addVersions(world: Tree, { paths }: Change): void {
    const since = this.#changed.push([...paths]) - 1;
    for (const path of paths) {
      if (!this.#context.rulebook.isCovered(path)) continue;
      const versions = getOrMake(this.#versions, path, () => []), last = versions.at(-1), found = world.lookup(path);
      const content = found?.content.clone() ?? new Content();
      const grows = last?.kind === "file" && found?.kind === "file" && startsWith(content, last.bytes.content);
      if (grows) last.grows = true, last.bytes.content = content;
      const old = this.#context.rulebook.before.lookup(path);
      const extendsOld = !last && old?.kind === "file" && found?.kind === "file" && startsWith(content, old.content);
      const bytes = grows ? last.bytes : { content };
      versions.push({ since, kind: found?.kind, target: found?.target, size: content.size, bytes, extendsOld });
    }
  }
}

/** Negative where the path had not changed by then. */
function indexAt(versions: Version[], number: number): number {
  let low = 0;
  for (let high = versions.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (versions[middle].since <= number) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** What is appended to a version is not judged, as in a log. Everything starts with an empty one, so that must grow. */
function holds(
  found: Inode | undefined,
  { kind, target, size, bytes, grows }: Version,
  comparisons: Comparisons,
): boolean {
  if (!found || found.kind !== kind) return found?.kind === kind;
  return found.target === target && (size > 0 || !!grows || !found.content.size) &&
    comparisons.startsWith(found, bytes.content, size);
}
