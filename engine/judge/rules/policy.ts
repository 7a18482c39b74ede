// Which paths the rules bind, and which violations are only worth a note.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Define } from "../../define/define.ts";
import type { Journal, Observations } from "../../journal/journal.ts";
import { diffTrees, isSame } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { baseName } from "../../support/paths.ts";
import type { Changes } from "./changes.ts";
import type { Databases } from "./databases.ts";
import { type Version, wholeVersionsIn } from "./intermediate_versions.ts";
import { Promises } from "./promises.ts";
import { Rulebook, type RuleOptions } from "./rulebook.ts";
import { Successors } from "./successors.ts";
import type { Violation } from "./windows.ts";

/** `incomplete` is a new file that is not yet whole, and `whole version` one between the old and the new. */
export type Excuse = "incomplete" | "whole version" | "disposable";

export interface Terms
  extends Partial<Pick<Define, "invariants" | "judge">>, Pick<RuleOptions, "isScratch" | "distrusted" | "unstable"> {
  /** For `sideeye run`, whose trees have the directories above a file only to hold it. */
  isWatched?: boolean;
  databases?: Databases;
  /** For a file that was read and removed, its successor outside the state. */
  exports?: ReadonlyMap<Bytes, Bytes>;
  isInCache?(path: Bytes): boolean;
  isIgnored?(path: Bytes): boolean;
}

const LOCK_OR_PID = /^(LOCK|lock|lockfile|pid)$|\.(pid|lck|lock)$/, LOG = /^LOG$|\.log(\.\d+)?$/;
const IN_GIT = /(^|\/)\.git\//;
/** A larger one, such as yarn.lock, records something. */
const LARGEST_LOCK = 256;

export class Policy {
  readonly rulebook: Rulebook;
  readonly changes: Changes;
  readonly successors: Successors;
  readonly databases?: Databases;
  readonly exports: ReadonlyMap<Bytes, Bytes>;
  /** Whether a new file that is not whole fails. */
  readonly bindsCreated: boolean;
  /** Whether the exit claims success, as a marker does. */
  readonly isExitAClaim: boolean;
  readonly #journal: Journal & Pick<Observations, "firstReads">;
  readonly #terms: Terms;
  #changesData?: boolean;
  #promises?: Promises;
  #wholeVersions?: Map<Bytes, Version[]>;

  constructor(journal: Journal & Pick<Observations, "firstReads">, changes: Changes, terms: Terms = {}) {
    const { isScratch, invariants = [], judge, isWatched, distrusted } = terms, { touched } = changes;
    this.#journal = journal;
    this.#terms = terms;
    this.changes = changes;
    this.exports = terms.exports ?? new Map();
    this.bindsCreated = invariants.includes("created");
    this.isExitAClaim = invariants.includes("durable");
    const databases = this.databases = terms.databases;
    const rulebook = this.rulebook = new Rulebook(journal.start, journal.final, {
      ...{ isScratch, databases, distrusted, unstable: terms.unstable, appended: changes.appended },
      judgesCreated: this.bindsCreated || isWatched,
      leavesAll: judge === "check",
      only: isWatched ? touched : undefined,
    });
    const isData = (path: Bytes): boolean =>
      !rulebook.leavesAll && !rulebook.isExempt(path) && !this.isLockOrPid(path) && !IN_GIT.test(path);
    const mayBeSource = (path: Bytes): boolean => isData(path) && !this.exports.has(path);
    const maySucceed = (path: Bytes): boolean => isData(path) && !LOG.test(baseName(path));
    this.successors = new Successors({ journal, touched, databases, distrusted, mayBeSource, maySucceed });
  }

  /** The same for worlds that come from other runs, in which these paths end otherwise. */
  withUnstable(unstable: ReadonlySet<Bytes>): Policy {
    return new Policy(this.#journal, this.changes, { ...this.#terms, unstable });
  }

  /** The paths that another whole run has left otherwise than this one did. */
  differingPaths(other: Tree): Bytes[] {
    const { rulebook, databases } = this;
    return diffTrees(rulebook.after, other).map(({ path }) => rulebook.databaseOf(path) ?? path)
      .filter((path) => !rulebook.isDatabase(path) || databases!.stateOf(path, other) !== "new");
  }

  /** Every path that the run changed at some point. */
  get touched(): ReadonlySet<Bytes> {
    return this.changes.touched;
  }

  /** How many times the run claimed success with the marker. Those that reached stdout together count as one. */
  get acknowledgements(): number {
    return this.#journal.acknowledgements.length;
  }

  get promises(): Promises {
    const { rulebook, databases } = this, completedAt = this.#completedAt.bind(this);
    return this.#promises ??= new Promises(this.#journal, { rulebook, databases, completedAt });
  }

  /** Whether a change of `path` that no step shows could hide a failure. */
  binds(path: Bytes): boolean {
    return this.rulebook.isJudged(path) || (this.bindsCreated && this.rulebook.mustBeWhole(path));
  }

  wasRead(path: Bytes): boolean {
    return wasRead(this.#journal, this.touched, path);
  }

  isDisposable(path: Bytes): boolean {
    const { isInCache, isIgnored } = this.#terms;
    // A process id means nothing after a crash, and a locked pid file is opened for reading whether or not it is read.
    if (isInCache?.(path) || (path.endsWith(".pid") && this.isLockOrPid(path))) return true;
    return !this.wasRead(path) &&
      (IN_GIT.test(path) || this.isLockOrPid(path) || LOG.test(baseName(path)) || isIgnored?.(path) === true);
  }

  /** Whether the policy takes no interest in what becomes of a path. */
  disregards(path: Bytes): boolean {
    return this.#terms.judge === "data" && this.isDisposable(path);
  }

  /** Whether it is a cache or a log that only goes with the change for which the user ran the command. */
  isIncidental(path: Bytes): boolean {
    if (this.disregards(path)) return true;
    const { rulebook } = this, { before, after } = rulebook;
    this.#changesData ??= diffTrees(before, after).some(({ path }) =>
      after.lookup(path)?.kind !== "directory" && !rulebook.isExempt(path) && !this.isDisposable(path)
    );
    const files = [...after.walk(path)].filter(([, { kind }]) => kind !== "directory").map(([one]) => one);
    return this.#changesData && (files.length ? files : [path]).every((one) => this.isDisposable(one));
  }

  /** Whether a path holds a version that the run completed there, by a rename or a commit. */
  isWholeVersion(path: Bytes, world: Tree): boolean {
    return this.#completedAt(path, world) !== undefined;
  }

  /** Once success is claimed, no version but the last will do. */
  excuse({ rule, subject = "", survives }: Violation, isClaimed: boolean): Excuse | undefined {
    if (rule === "not_durable" || rule === "rewritten") return undefined;
    if (this.disregards(subject)) return "disposable";
    if (rule === "partial" && !this.bindsCreated) return "incomplete";
    return this.#terms.judge === "data" && survives === "whole version" && !isClaimed ? survives : undefined;
  }

  #completedAt(path: Bytes, world: Tree): number | undefined {
    const found = world.lookup(path);
    if (!found || (this.#terms.distrusted?.has(path) && isSame(found, this.rulebook.after.lookup(path)!))) return;
    return (this.rulebook.isDatabase(path) ? this.databases!.commitPointOf(path, world) : undefined) ??
      this.#versions.get(path)?.findLast((version) => isSame(version, found))?.point;
  }

  get #versions(): Map<Bytes, Version[]> {
    return this.#wholeVersions ??= wholeVersionsIn(this.#journal);
  }

  isLockOrPid(path: Bytes): boolean {
    const { start, final } = this.#journal;
    return LOCK_OR_PID.test(baseName(path)) &&
      [start, final].every((tree) => (tree.lookup(path)?.content.size ?? 0) <= LARGEST_LOCK);
  }
}

/** Whether the old bytes may have gone into the new. Where reads were not seen, those of every file may have. */
export function wasRead(
  { start, firstReads }: Journal & Pick<Observations, "firstReads">,
  touched: ReadonlySet<Bytes>,
  path: Bytes,
): boolean {
  // Make reads an object's list of dependencies, but the compiler writes that afresh with the object.
  if (path.endsWith(".d") && touched.has(path.replace(/d$/, "o"))) return false;
  const old = start.lookup(path);
  return !!old?.content.size && (firstReads?.has(old.id) ?? true);
}
