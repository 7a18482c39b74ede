// The built-in invariants, for one path in one world.
import type { Bytes } from "../../../ffi/bytes.ts";
import { scratchTest } from "../../define/scratch.ts";
import { startsWith } from "../../journal/tree/compare.ts";
import type { Inode, Tree } from "../../journal/tree/tree.ts";
import type { Comparisons } from "./comparisons.ts";
import { isDatabase } from "./sqlite.ts";

/** In the order in which they are reported, where several break at once. */
export const RULES = ["missing", "rewritten", "hybrid", "not_durable", "partial", "checker", "stuck"] as const;
export type Rule = typeof RULES[number];

export function isBuiltIn(rule: Rule): boolean {
  return rule !== "checker" && rule !== "stuck";
}

/** Whether a rule compares with the new state, which a killed run can only borrow from another. */
export function needsNewState(rule: Rule): boolean {
  return rule === "hybrid" || rule === "not_durable" || rule === "partial";
}

export interface RuleOptions {
  scratch?: readonly string[];
  judgesCreated?: boolean;
  /** Without this, every path that exists before and after is judged. */
  only?: ReadonlySet<Bytes>;
  /** Paths whose new state differs from run to run, where worlds come from other runs than `after`. */
  unstable?: ReadonlySet<Bytes>;
}

interface Expectation {
  before?: Inode;
  after?: Inode;
  isLog: boolean;
  isDatabase: boolean;
}

const SQLITE_SIDECAR = /-(journal|wal|shm)$/;

export class Rulebook {
  readonly before: Tree;
  readonly after: Tree;
  /** SQLite databases whose bytes were left unjudged in some world. */
  readonly leftToSqlite = new Set<Bytes>();
  readonly #isScratch: (path: Bytes) => boolean;
  readonly #options: RuleOptions;
  readonly #expectations = new Map<Bytes, Expectation | undefined>();

  constructor(before: Tree, after: Tree, options: RuleOptions = {}) {
    this.before = before;
    this.after = after;
    this.#isScratch = scratchTest(options.scratch ?? []);
    this.#options = options;
  }

  /** The same rules for worlds that come from other runs, in which these paths end otherwise. */
  withUnstable(unstable: ReadonlySet<Bytes>): Rulebook {
    const rulebook = new Rulebook(this.before, this.after, { ...this.#options, unstable });
    return Object.assign(rulebook, { leftToSqlite: this.leftToSqlite });
  }

  /** Whether built-in atomicity judges a path. The state itself is judged through what it holds. */
  isJudged(path: Bytes): boolean {
    if (this.#options.only?.has(path) === false) return false;
    return path !== "" && !this.#isExempt(path) && !!this.before.lookup(path) && !!this.after.lookup(path);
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

  /** The path whose verdict depends on this one: a journal's database. */
  dependentOf(path: Bytes): Bytes | undefined {
    const database = path.replace(SQLITE_SIDECAR, "");
    return database !== path && this.#isDatabase(database) ? database : undefined;
  }

  judge(path: Bytes, world: Tree, hasMarker: boolean, comparisons: Comparisons): Rule | undefined {
    const expected = this.#expect(path);
    if (!expected) return undefined;
    const { before, after, isLog } = expected, found = world.lookup(path);
    if (before && after && !found) return "missing";
    if (found && isLog && (found.kind !== "file" || !comparisons.startsWith(found, before!.content))) {
      if (!this.#isMidTransaction(path, expected, world)) return "rewritten";
    }
    if (this.#options.unstable?.has(path)) return undefined;
    if (!found || !after) return hasMarker && !found !== !after ? "not_durable" : undefined;
    if (this.#isMidTransaction(path, expected, world)) return undefined;
    if (isLog) return hasMarker && found.content.size === before!.content.size ? "not_durable" : undefined;
    if (!before) return this.mustBeWhole(path) && !comparisons.equals(found, after) ? "partial" : undefined;
    if (comparisons.equals(found, after)) return undefined;
    if (!comparisons.equals(found, before)) return "hybrid";
    return hasMarker ? "not_durable" : undefined;
  }

  /** Undefined for a path that no rule covers. */
  #expect(path: Bytes): Expectation | undefined {
    if (this.#expectations.has(path)) return this.#expectations.get(path);
    const before = this.before.lookup(path), after = this.after.lookup(path);
    const isLog = before?.kind === "file" && after?.kind === "file" && before.content.size > 0 &&
      after.content.size > before.content.size && startsWith(after.content, before.content);
    const isCovered = path !== "" && (before || after) && !this.#isExempt(path);
    const expectation = isCovered ? { before, after, isLog, isDatabase: this.#isDatabase(path) } : undefined;
    this.#expectations.set(path, expectation);
    return expectation;
  }

  #isExempt(path: Bytes): boolean {
    return this.#isScratch(path) || this.dependentOf(path) !== undefined;
  }

  #isDatabase(path: Bytes): boolean {
    return [this.before, this.after].some((tree) => {
      const content = tree.lookup(path)?.content;
      return content !== undefined && isDatabase(content);
    });
  }

  /** SQLite repairs such a database when it next opens it, so its bytes say nothing. */
  #isMidTransaction(path: Bytes, expected: Expectation, world: Tree): boolean {
    if (!expected.isDatabase || world.lookup(path)?.kind !== "file") return false;
    if (!["-journal", "-wal"].some((suffix) => world.lookup(path + suffix)?.content.size)) return false;
    this.leftToSqlite.add(path);
    return true;
  }
}
