// What differs between runs in which nothing goes wrong. Such content is no reason to fail, unless it is plainly broken.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Recording } from "../../journal/journal.ts";
import { diffTrees, isSame } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import type { CheckSlot } from "../../judge/checks/check_slots.ts";
import { timedOut } from "../../process/command.ts";
import { refuseTrouble } from "../../process/server_trouble.ts";
import { runFailed } from "../../workspace/operation_runner.ts";
import type { Exploration } from "../model/fault_model.ts";
import { type Edges, hasEdges, sharedEdges } from "./edges.ts";
import type { Injecting } from "./injected_model.ts";

/** What a faulted run left. */
export interface Left {
  world: Tree;
  /** The files whose bytes the fault hit, and which were never made good. */
  spoilt: ReadonlySet<Bytes>;
  /** Those in which other bytes took the place of the failed ones. Only the size tells whether they are a retry. */
  rewritten?: ReadonlySet<Bytes>;
  /** The file that the run failed to read. */
  unread?: Bytes;
}

/** Enough to tell how much a file's size varies. */
const ENOUGH_RUNS = 8;
/** A time or a number may be this much shorter than in every run so far. */
const SLACK_BYTES = 8;

const known = new WeakMap<Exploration, CleanRuns>();

export class CleanRuns {
  readonly unstable = new Set<Bytes>();
  /** The names outside the state that the latest run touched. */
  outside: Pick<Recording, "outsideNames" | "outsideWrites">;
  readonly #exploration: Injecting;
  /** For each run, the size of each file that it made or changed. */
  readonly #sizes: Map<Bytes, number>[] = [];
  /** For the files that were there before. */
  readonly #edges = new Map<Bytes, Edges>();
  #varying?: number[][];

  private constructor(exploration: Injecting) {
    this.#exploration = exploration;
    this.outside = exploration.recording;
    this.#add(exploration.recording.final);
  }

  static of(exploration: Injecting): CleanRuns {
    if (!known.has(exploration.shared)) known.set(exploration.shared, new CleanRuns(exploration));
    return known.get(exploration.shared)!;
  }

  get count(): number {
    return this.#sizes.length;
  }

  get areEnough(): boolean {
    return this.count >= ENOUGH_RUNS;
  }

  async runAnother(slot: CheckSlot): Promise<void> {
    const { workspace: { trials, define, operation }, policy } = this.#exploration;
    const { run, left: { tree }, removeLeftovers, discard } = await trials.run(slot, {
      server: slot.commands.server?.onCleanState(false),
    });
    removeLeftovers();
    if (run.hasHung) throw timedOut("operation", operation.plan.setting, run.output);
    refuseTrouble(run.server, "operation", "baseline_run_failed", "Run again from the same state");
    if (run.ending.code !== define.expectedStatus) {
      throw runFailed("baseline_run_failed", "Run again from the same state", define, run, false);
    }
    for (const path of policy.differingPaths(tree)) this.unstable.add(path);
    policy.databases?.forgetWorlds();
    this.#add(tree);
    this.outside = { outsideNames: run.outsideNames, outsideWrites: run.outsideWrites };
    discard();
  }

  /** Whether a file is damaged, whatever more runs might show. */
  isPlainlyBroken(path: Bytes, { world, spoilt }: Left): boolean {
    const size = world.lookup(path)?.content.size;
    // SQLite mends a database from its journal.
    return (spoilt.has(path) && !this.#isDatabase(path)) ||
      (size === 0 && this.#sizes.every((sizes) => sizes.get(path)));
  }

  /** Whether a file holds something that no run so far has shown, and that may yet be whole. */
  mayBeWhole(path: Bytes, left: Left): boolean {
    const { start } = this.#exploration.recording, found = left.world.lookup(path), old = start.lookup(path);
    if (found && this.#isDatabase(path)) return true;
    if (found?.kind !== "file" || (old && isSame(old, found)) || this.isPlainlyBroken(path, left)) return false;
    const edges = path === left.unread && this.#edges.get(path);
    if (edges && !hasEdges(found.content, edges)) return false;
    const sizes = this.#isNamedAlike(path) ? this.#sizes.map((sizes) => sizes.get(path)!) : this.#varyingSizes().flat();
    const least = sizes.reduce((a, b) => Math.min(a, b), sizes[0] ?? 0),
      most = sizes.reduce((a, b) => Math.max(a, b), 0);
    return found.content.size >=
      Math.max(Math.min(least, 1), least - Math.max(2 * (most - least), left.rewritten?.has(path) ? 0 : SLACK_BYTES));
  }

  /**
   * The unstable paths that are not to be compared with the first run in this world. The others are damaged, or not yet
   * new, and comparing them says how. With `isComplete`, the run must have made all the files that a clean one does.
   */
  excusedIn(left: Left, isComplete: boolean): Bytes[] {
    const { start, final } = this.#exploration.recording;
    const counts = this.#varyingSizes().map(({ length }) => length), fewest = Math.min(...counts);
    const needed = isComplete && fewest === Math.max(...counts) ? fewest : Math.min(fewest, 1);
    const hasStandIns = needed === 0 || this.standInsIn(left).length >= needed;
    return [...this.unstable].filter((path) => {
      if (this.#isDatabase(path) || final.lookup(path)?.kind !== "file") return true;
      if (this.#isNamedAlike(path)) return this.mayBeWhole(path, left);
      if (!start.lookup(path)) return hasStandIns;
      return this.mayBeWhole(path, left);
    });
  }

  /** Whether some clean run left a path as it was. */
  mayStay(path: Bytes): boolean {
    return this.unstable.has(path) && !!this.#exploration.recording.start.lookup(path) && !this.#isNamedAlike(path) &&
      this.#sizes.some((sizes) => sizes.has(path));
  }

  /** The files that may stand for those whose names differ from run to run. */
  standInsIn(left: Left): Bytes[] {
    return [...this.#changedFiles(left.world).keys()].filter((path) =>
      !this.#isNamedAlike(path) && this.mayBeWhole(path, left)
    );
  }

  #add(tree: Tree): void {
    const sizes = this.#changedFiles(tree);
    this.#sizes.push(sizes);
    this.#varying = undefined;
    for (const path of sizes.keys()) {
      if (!this.#exploration.recording.start.lookup(path)) continue;
      this.#edges.set(path, sharedEdges(this.#edges.get(path), tree.lookup(path)!.content));
    }
  }

  #isDatabase(path: Bytes): boolean {
    return this.#exploration.policy.rulebook.isDatabase(path);
  }

  #isNamedAlike(path: Bytes): boolean {
    return this.#sizes.every((sizes) => sizes.has(path));
  }

  /** For each run, the sizes of the files that not every run wrote. */
  #varyingSizes(): number[][] {
    return this.#varying ??= this.#sizes.map((sizes) =>
      [...sizes].filter(([path]) => !this.#isNamedAlike(path)).map(([, size]) => size)
    );
  }

  #changedFiles(tree: Tree): Map<Bytes, number> {
    const { recording: { start }, policy } = this.#exploration;
    return new Map(
      diffTrees(start, tree).flatMap(({ path }): [Bytes, number][] => {
        const found = tree.lookup(path);
        return found?.kind === "file" && !policy.rulebook.isExempt(path) ? [[path, found.content.size]] : [];
      }),
    );
  }
}
