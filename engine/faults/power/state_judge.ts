// Judges crash states with the same rules and commands as a kill's worlds.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Fingerprint } from "../../journal/fingerprint.ts";
import type { Circumstances } from "../../judge/checks/circumstances.ts";
import { checkSeries, type Verdicts } from "../../judge/checks/check_series.ts";
import { BuiltInJudge, type Excused } from "../../judge/rules/built_in.ts";
import type { Violation } from "../../judge/rules/windows.ts";
import { groupBy } from "../../support/maps.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import type { Exploration } from "../model/fault_model.ts";
import type { History } from "./atoms.ts";
import type { Ordering } from "./ordering.ts";
import type { CrashState } from "./sample.ts";
import { StateCursor } from "./state_cursor.ts";

/** `violations` is only valid during the call. A state may come once for each judge. */
type OnFailure = (position: number, violations: Iterable<Violation>, judge: "built-in" | "commands") => void;

interface Visit {
  position: number;
  /** Equal for states with the same atoms, and `tree` for those with the same files. */
  key: string;
  tree: string;
}

const FIRST_BATCH = 16;

export class StateJudge {
  /** The states that were judged, and those of them that failed. */
  readonly seen = new Set<string>();
  readonly failed = new Set<string>();
  /** One for each world that the commands judged. */
  readonly checked: CrashState[] = [];
  readonly #exploration: Exploration;
  readonly #history: History;
  readonly #cursor: StateCursor;
  readonly #builtIn: BuiltInJudge;
  /** Only where commands judge too. */
  readonly #fingerprint?: Fingerprint;
  /** What the commands said of each distinct tree. */
  readonly #verdicts = new Map<string, Violation[]>();

  private constructor(history: History, exploration: Exploration, fingerprint?: Fingerprint) {
    this.#history = history;
    this.#exploration = exploration;
    this.#fingerprint = fingerprint;
    this.#cursor = new StateCursor(history);
    this.#builtIn = new BuiltInJudge(exploration.policy, true);
  }

  static async of(history: History, exploration: Exploration): Promise<StateJudge> {
    return new StateJudge(
      history,
      exploration,
      exploration.checks?.isUsed ? await Fingerprint.from(history.base) : undefined,
    );
  }

  get excused(): Excused {
    return this.#builtIn.excused;
  }

  get distinctTrees(): number {
    return this.#verdicts.size;
  }

  async judge(states: CrashState[], ordering: Ordering, onFailure: OnFailure): Promise<void> {
    const visits = await this.#exploration.slicer.run(this.#judgeBuiltIn(states, ordering, onFailure));
    if (!this.#fingerprint) return;
    const checks = this.#exploration.checks!;
    const worldOf = ({ tree, position }: Visit): string =>
      checks.readsOutput ? `${tree} ${ordering.outputAt[states[position].cut]}` : tree;
    // A check may turn out to read the output only in some state, and then none of its verdicts counts any more.
    for (let unknown; (unknown = visits.filter((visit) => !this.#verdicts.has(worldOf(visit)))).length;) {
      await this.#check([...new Map(unknown.map((visit) => [worldOf(visit), states[visit.position]]))], ordering);
    }
    for (const visit of visits) {
      const violations = this.#verdicts.get(worldOf(visit))!, { position, key } = visit;
      if (!violations.length) continue;
      this.failed.add(key);
      onFailure(position, violations, "commands");
    }
  }

  /** The first of `states` with a violation that `counts`. Few after it are judged. */
  async first(
    states: CrashState[],
    ordering: Ordering,
    counts: (violation: Violation) => boolean = () => true,
  ): Promise<CrashState | undefined> {
    for (let from = 0, size = FIRST_BATCH; from < states.length; from += size, size *= 2) {
      const batch = states.slice(from, from + size);
      let first = Infinity;
      await this.judge(batch, ordering, (position, violations) => {
        if (position < first && [...violations].some(counts)) first = position;
      });
      if (first < Infinity) return batch[first];
    }
  }

  async violationsIn(state: CrashState, ordering: Ordering): Promise<Violation[]> {
    const found: Violation[] = [];
    await this.judge([state], ordering, (_, violations) => {
      for (const violation of violations) found.push(violation);
    });
    return found;
  }

  circumstancesAt(cut: number, { outputAt, acksAt }: Ordering): Circumstances {
    const { recording: { stdout }, circumstances } = this.#exploration;
    return circumstances ??
      { stdout: stdout?.subarray(0, outputAt[cut]), variables: { SIDEEYE_ACKED: acksAt[cut] ? "1" : "0" } };
  }

  *#judgeBuiltIn(
    states: CrashState[],
    ordering: Ordering,
    onFailure: OnFailure,
  ): Interruptible<Visit[]> {
    const visits = [];
    for (const positions of groupBy(states.keys(), (position) => states[position].kind).values()) {
      for (const position of positions) {
        const state = states[position], acks = ordering.acksAt[state.cut], { world } = this.#cursor;
        const change = this.#cursor.moveTo(state, ordering);
        const key = `${this.#cursor.key} ${acks} ${
          this.#exploration.checks?.readsOutput && ordering.outputAt[state.cut]
        }`;
        this.#fingerprint?.update(world, change);
        this.#builtIn.update(world, change, acks);
        this.seen.add(key);
        if (this.#fingerprint) visits.push({ position, key, tree: `${this.#fingerprint.value} ${acks > 0}` });
        if (this.#builtIn.violations.size) {
          this.failed.add(key);
          onFailure(position, this.#builtIn.violations.values(), "built-in");
        }
        yield;
      }
    }
    return visits;
  }

  async #check(trees: [string, CrashState][], ordering: Ordering): Promise<void> {
    const verdicts: Verdicts = new Map();
    const cutOf = (number: number): number => trees[number][1].cut;
    await checkSeries(this.#exploration.checks!, {
      journal: this.#exploration.recording,
      numbers: [...trees.keys()],
      open: () => {
        const cursor = new StateCursor(this.#history);
        const moveTo = (number: number): Bytes[] => {
          const { paths, restamped } = cursor.moveTo(trees[number][1], ordering);
          return [...paths, ...restamped];
        };
        return { world: cursor.world, moveTo };
      },
      pointOf: (number) => ordering.pointOf(cutOf(number)),
      circumstancesOf: (number) => this.circumstancesAt(cutOf(number), ordering),
    }, verdicts);
    for (const [, state] of trees) this.checked.push(state);
    for (const [number, violations] of verdicts) this.#verdicts.set(trees[number][0], violations);
  }
}
