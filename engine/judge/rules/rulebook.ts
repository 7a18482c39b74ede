// The built-in invariants, for one path in one world.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { ScratchTest } from "../../define/scratch.ts";
import { startsWith } from "../../journal/tree/compare.ts";
import type { Inode, Tree } from "../../journal/tree/tree.ts";
import { join } from "../../support/paths.ts";
import type { Comparisons } from "./comparisons.ts";
import type { Databases } from "./databases.ts";
import { databaseOfSidecar } from "./sqlite_files.ts";

/** In the order in which they are reported, where several break at once. */
export const RULES = [
  "missing",
  "rewritten",
  "hybrid",
  "lost",
  "not_durable",
  "silent_failure",
  "lost_update",
  "partial",
  "too_open",
  "checker",
  "stuck",
  "hang",
] as const;
export type Rule = typeof RULES[number];

export function isBuiltIn(rule: Rule): boolean {
  return rule !== "checker" && rule !== "stuck" && rule !== "hang";
}

/** Whether a rule compares with the new state, which a killed run can only borrow from another. */
export function needsNewState(rule: Rule): boolean {
  return rule === "hybrid" || rule === "lost" || rule === "not_durable" || rule === "partial";
}

export interface RuleOptions {
  isScratch?: ScratchTest;
  judgesCreated?: boolean;
  /** Without this, every path that exists before and after is judged. */
  only?: ReadonlySet<Bytes>;
  /** Paths whose new state differs from run to run, where worlds come from other runs than `after`. */
  unstable?: ReadonlySet<Bytes>;
  /** Paths whose new state is not to be taken as whole, each with why. */
  distrusted?: ReadonlyMap<Bytes, string>;
  /** Empty files that were only appended to. */
  appended?: ReadonlySet<Bytes>;
  databases?: Databases;
  /** Whether the check alone judges, and the invariant `created` where that is asked for. */
  leavesAll?: boolean;
}

interface Expectation {
  before?: Inode;
  after?: Inode;
  isLog: boolean;
}

/** The bits of a mode that give something to others than the owner. */
export const OPEN_BITS = 0o6077;

export const octal = (mode: number): string => mode.toString(8).padStart(4, "0");

export class Rulebook {
  readonly before: Tree;
  readonly after: Tree;
  readonly #options: RuleOptions;
  readonly #expectations = new Map<Bytes, Expectation | undefined>();

  constructor(before: Tree, after: Tree, options: RuleOptions = {}) {
    this.before = before;
    this.after = after;
    this.#options = options;
  }

  get leavesAll(): boolean {
    return this.#options.leavesAll === true;
  }

  isUnstable(path: Bytes): boolean {
    return this.#options.unstable?.has(path) === true;
  }

  isAnyUnstable(paths: ReadonlySet<Bytes>): boolean {
    return [...this.#options.unstable ?? []].some((path) => paths.has(path));
  }

  /** Whether built-in atomicity judges a path. The state itself is judged through what it holds. */
  isJudged(path: Bytes): boolean {
    return this.#wouldJudge(path) && !!this.before.lookup(path) && !!this.after.lookup(path);
  }

  /** Sorted. */
  judgedPaths(): Bytes[] {
    const { before, after } = this,
      paths: Bytes[] = [],
      pending = [{ path: "", old: before.lookup(""), now: after.lookup("") }];
    for (const { path, old, now } of pending) {
      for (const name of old?.entries?.keys() ?? []) {
        const id = now?.entries?.get(name);
        if (id === undefined) continue;
        const inner = join(path, name), inode = after.get(id);
        if (this.#wouldJudge(inner)) paths.push(inner);
        if (inode.entries) pending.push({ path: inner, old: before.at({ directory: old!.id, name }), now: inode });
      }
    }
    return paths.sort();
  }

  #wouldJudge(path: Bytes): boolean {
    return !this.leavesAll && this.#options.only?.has(path) !== false && path !== "" && !this.isExempt(path);
  }

  /** Whether it is there before the run or after it, and is not exempt. */
  isCovered(path: Bytes): boolean {
    return this.#expect(path) !== undefined;
  }

  isCreated(path: Bytes): boolean {
    const expected = this.#expect(path);
    return expected !== undefined && !expected.before;
  }

  /** Whether the invariant `created` judges a path. */
  mustBeWhole(path: Bytes): boolean {
    return this.#options.judgesCreated === true && this.isCreated(path) && this.#expect(path)!.after!.kind === "file";
  }

  isDeleted(path: Bytes): boolean {
    const expected = this.#expect(path);
    return expected !== undefined && !expected.after;
  }

  isLog(path: Bytes): boolean {
    return this.#expect(path)?.isLog === true;
  }

  isExempt(path: Bytes): boolean {
    return this.#options.isScratch?.(path) === true || this.databaseOf(path) !== undefined;
  }

  isDatabase(path: Bytes): boolean {
    return this.#options.databases?.paths.has(path) === true;
  }

  /** The database whose verdict depends on this path, as its sidecar. */
  databaseOf(path: Bytes): Bytes | undefined {
    const database = this.#options.databases && databaseOfSidecar(path);
    return database !== undefined && this.isDatabase(database) ? database : undefined;
  }

  /** Every rule but `lost`, which is about several paths. */
  judge(path: Bytes, world: Tree, hasMarker: boolean, comparisons: Comparisons): Rule | undefined {
    const expected = this.#expect(path);
    if (!expected || (this.leavesAll && !this.mustBeWhole(path))) return undefined;
    const { before, after } = expected, found = world.lookup(path), isUnstable = this.isUnstable(path);
    if (before && after && !found) return "missing";
    if (!found || !after) return hasMarker && !isUnstable && !found !== !after ? "not_durable" : undefined;
    const ofContent = this.isDatabase(path) && found.kind === "file" && after.kind === "file"
      ? this.#judgeDatabase(path, world, hasMarker)
      : this.#judgeBytes(path, found, hasMarker, comparisons);
    if (ofContent || ![before, after, found].every((inode) => inode?.kind === "file")) return ofContent;
    const allowed = before!.attributes.mode | after.attributes.mode;
    return found.attributes.mode & ~allowed & OPEN_BITS ? "too_open" : undefined;
  }

  /** What the subject did, where the rule's own sentence would not be true. */
  outcomeOf(path: Bytes, rule: Rule, world: Tree): string | undefined {
    if (rule !== "hybrid" && rule !== "not_durable" && rule !== "partial") return undefined;
    const found = world.lookup(path), after = this.after.lookup(path), cause = this.#options.distrusted?.get(path);
    if (cause) return `${after!.content.size ? "is incomplete" : "is empty"} even with no crash: ${cause}`;
    if (!this.isDatabase(path) || !found?.content.size || after?.kind !== "file") return undefined;
    if (this.#options.databases!.stateOf(path, world) === "corrupt") return "is a database that SQLite finds corrupt";
    return rule === "hybrid"
      ? "holds neither its old nor its new rows once SQLite has recovered it"
      : "will be without a commit once SQLite has recovered it";
  }

  #judgeBytes(path: Bytes, found: Inode, hasMarker: boolean, comparisons: Comparisons): Rule | undefined {
    const { before, after, isLog } = this.#expect(path)!;
    if (isLog && (found.kind !== "file" || !comparisons.startsWith(found, before!.content))) return "rewritten";
    if (isLog) return hasMarker && found.content.size === before!.content.size ? "not_durable" : undefined;
    // Of content that differs from run to run, only that it is not empty is known.
    const isNew = this.isUnstable(path)
      ? (found.content.size > 0 || !after!.content.size) && !(before && comparisons.equals(found, before))
      : !this.#options.distrusted?.has(path) && comparisons.equals(found, after!);
    if (isNew) return undefined;
    if (!before) return this.mustBeWhole(path) ? "partial" : undefined;
    if (!comparisons.equals(found, before)) return "hybrid";
    return hasMarker && !(this.isUnstable(path) && comparisons.equals(found, after!)) ? "not_durable" : undefined;
  }

  #judgeDatabase(path: Bytes, world: Tree, hasMarker: boolean): Rule | undefined {
    const isCreated = !this.before.lookup(path);
    if (isCreated && !hasMarker && !this.mustBeWhole(path)) return undefined;
    const state = this.#options.databases!.stateOf(path, world), isEmpty = !world.lookup(path)!.content.size;
    if (state === "new" && this.#options.distrusted?.has(path)) return "hybrid";
    if (state === "new" || state === "unknown" || (state === "other" && this.isUnstable(path) && !isEmpty)) return;
    if (hasMarker && (isCreated || (state !== "corrupt" && !isEmpty))) return "not_durable";
    return isCreated ? "partial" : state === "old" ? undefined : "hybrid";
  }

  /** Undefined for a path that no rule covers. */
  #expect(path: Bytes): Expectation | undefined {
    if (this.#expectations.has(path)) return this.#expectations.get(path);
    const before = this.before.lookup(path), after = this.after.lookup(path);
    const isLog = before?.kind === "file" && after?.kind === "file" && !this.isDatabase(path) &&
      (before.content.size > 0 || this.#options.appended?.has(path) === true) &&
      after.content.size > before.content.size && startsWith(after.content, before.content);
    const isCovered = path !== "" && (before || after) && !this.isExempt(path);
    const expectation = isCovered ? { before, after, isLog } : undefined;
    this.#expectations.set(path, expectation);
    return expectation;
  }
}
