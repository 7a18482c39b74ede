// Judges crash states with the same rules and commands as a kill's worlds.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Comparisons } from "../../judge/rules/comparisons.ts";
import { examineSeries, type Verdicts } from "../../judge/checks/check_series.ts";
import type { CheckRunner } from "../../judge/checks/check_runner.ts";
import { Promises } from "../../judge/rules/promises.ts";
import type { Rulebook } from "../../judge/rules/rulebook.ts";
import type { Violation } from "../../judge/rules/windows.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { groupBy } from "../../support/maps.ts";
import type { Interruptible, TimeSlicer } from "../../support/time_slicer.ts";
import { type Journal, worldAt } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { Fingerprint } from "../../journal/fingerprint.ts";
import { type History, isAck } from "./atoms.ts";
import type { Ordering } from "./ordering.ts";
import type { CrashState } from "./sample.ts";
import { StateCursor } from "./state_cursor.ts";

export interface Judges {
  recording: Journal;
  rulebook: Rulebook;
  /** Every path that the run changed at some point. */
  touched: ReadonlySet<Bytes>;
  slicer: TimeSlicer;
  /** Where there is a check, or the invariant `rerun`. */
  commands?: { workspace: Workspace; checks: CheckRunner };
  /** Whether a built-in violation does not count. */
  excuses?(violation: Violation, world: Tree): boolean;
}

/** `violations` is only valid during the call. A state may come once for each judge. */
type OnFailure = (position: number, violations: Iterable<Violation>, judge: "built-in" | "commands") => void;

const FIRST_BATCH = 16;

export class StateJudge {
  /** The states that were judged, and those of them that failed. */
  readonly seen = new Set<string>();
  readonly failed = new Set<string>();
  readonly #judges: Judges;
  readonly #history: History;
  readonly #cursor: StateCursor;
  readonly #fingerprint?: Fingerprint;
  readonly #comparisons = new Comparisons();
  /** For each number of acks. */
  readonly #promises: ({ promises: Promises; isAtExit: boolean } | undefined)[];
  readonly #violations = new Map<Bytes, Violation>();
  /** What the commands said of each distinct tree. */
  readonly #verdicts = new Map<string, Violation[]>();
  #acks = -1;

  private constructor(history: History, judges: Judges, fingerprint?: Fingerprint) {
    this.#history = history;
    this.#judges = judges;
    this.#fingerprint = fingerprint;
    this.#cursor = new StateCursor(history);
    const ofAcks = history.events.filter(isAck).map(({ what, point }, index) => ({
      promises: new Promises(judges.rulebook, worldAt(judges.recording, point)),
      isAtExit: what === "exit" && index === 0,
    }));
    this.#promises = [undefined, ...ofAcks];
  }

  static async of(history: History, judges: Judges): Promise<StateJudge> {
    return new StateJudge(history, judges, judges.commands && await Fingerprint.from(history.base));
  }

  get distinctTrees(): number {
    return this.#verdicts.size;
  }

  async inspect(states: CrashState[], ordering: Ordering, onFailure: OnFailure): Promise<void> {
    const visits = await this.#judges.slicer.run(this.#judgeBuiltIn(states, ordering, onFailure));
    if (!this.#judges.commands) return;
    const unknown = new Map(visits.filter(({ tree }) => !this.#verdicts.has(tree)).map((visit) => [visit.tree, visit]));
    if (unknown.size) {
      await this.#examine([...unknown].map(([tree, { position }]) => [tree, states[position]]), ordering);
    }
    for (const { position, key, tree } of visits) {
      const violations = this.#verdicts.get(tree)!;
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
      await this.inspect(batch, ordering, (position, violations) => {
        if (position < first && [...violations].some(counts)) first = position;
      });
      if (first < Infinity) return batch[first];
    }
  }

  async violationsIn(state: CrashState, ordering: Ordering): Promise<Violation[]> {
    const found: Violation[] = [];
    await this.inspect([state], ordering, (_, violations) => {
      for (const violation of violations) found.push(violation);
    });
    return found;
  }

  *#judgeBuiltIn(
    states: CrashState[],
    ordering: Ordering,
    onFailure: OnFailure,
  ): Interruptible<{ position: number; key: string; tree: string }[]> {
    const visits = [];
    for (const positions of groupBy(states.keys(), (position) => states[position].kind).values()) {
      for (const position of positions) {
        this.#moveTo(states[position], ordering);
        const key = `${this.#cursor.key} ${this.#acks}`;
        this.seen.add(key);
        if (this.#fingerprint) visits.push({ position, key, tree: `${this.#fingerprint.value} ${this.#acks > 0}` });
        if (this.#violations.size) {
          this.failed.add(key);
          onFailure(position, this.#violations.values(), "built-in");
        }
        yield;
      }
    }
    return visits;
  }

  #moveTo(state: CrashState, ordering: Ordering): void {
    const { rulebook, touched } = this.#judges, acks = ordering.acksAt[state.cut];
    const change = this.#cursor.moveTo(state, ordering);
    this.#comparisons.note(change);
    this.#fingerprint?.update(this.#cursor.world, change);
    // An ack changes the rule for every path that the run changes.
    const paths = acks === this.#acks ? change.paths : [...change.paths, ...touched, ...this.#violations.keys()];
    this.#acks = acks;
    for (const path of paths) {
      this.#judge(path);
      const dependent = rulebook.dependentOf(path);
      if (dependent !== undefined) this.#judge(dependent);
    }
  }

  #judge(subject: Bytes): void {
    const { rulebook, excuses } = this.#judges, { world } = this.#cursor, ack = this.#promises[this.#acks];
    const rule = rulebook.judge(subject, world, ack !== undefined, this.#comparisons);
    const violation = rule ? { rule, subject } : ack?.promises.judge(subject, world, this.#comparisons);
    if (!violation || excuses?.(violation, world)) return void this.#violations.delete(subject);
    this.#violations.set(subject, { ...violation, isAfterExit: violation.rule === "not_durable" && ack!.isAtExit });
  }

  async #examine(trees: [string, CrashState][], ordering: Ordering): Promise<void> {
    const { workspace, checks } = this.#judges.commands!, verdicts: Verdicts = new Map();
    const cutOf = (number: number): number => trees[number][1].cut;
    await examineSeries(workspace, checks, {
      journal: this.#judges.recording,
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
      variablesOf: (number) => ({ SIDEEYE_ACKED: ordering.acksAt[cutOf(number)] ? "1" : "0" }),
    }, verdicts);
    for (const [number, violations] of verdicts) this.#verdicts.set(trees[number][0], violations);
  }
}
