// Makes a fault's runs, side by side where they cannot disturb each other.
import type { InjectedFault } from "../../define/faults.ts";
import { type CheckSlot, FAILS_ONLY_BESIDE_OTHERS, ownSlot, withCheckSlots } from "../../judge/checks/check_slots.ts";
import type { Rule } from "../../judge/rules/rulebook.ts";
import { CleanRuns } from "./clean_runs.ts";
import type { Injecting } from "./injected_model.ts";
import type { Attempt, Judged, Results } from "./results.ts";
import type { Target } from "./striker.ts";

export interface Series<T extends Target> {
  fault: InjectedFault;
  /** Those that take a run. */
  targets: T[];
  /** Those whose worlds are known without one, and what adds some of those worlds to the results. */
  answered?: { targets: T[]; addTo(results: Results<T>, targets: T[]): void };
  /** Completes "The operation", where there is no target. */
  lacks: string;
  /** Whether its runs use files outside the state besides those that the operation does. */
  sharesOutside?: boolean;
  /** Of a run in which nothing goes wrong. */
  usualSeconds: number;
  /** Undefined where the run never made the call. */
  attempt(attempt: Attempt<T>, slot: CheckSlot, timeoutSeconds: number): Promise<Judged | undefined>;
}

export const MOST_TRIES = 3;

export class Runs<T extends Target> {
  landed = 0;
  readonly missed: Attempt<T>[] = [];
  /** After so many seconds, a run has hung. */
  patience: number;
  readonly #exploration: Injecting;
  readonly #series: Series<T>;
  readonly #results: Results<T>;
  readonly #further: Attempt<T>[] = [];
  /** A run beside others counts as breaking a rule only once some run has broken that rule alone. */
  readonly #brokenAlone = new Set<Rule>();
  readonly #doubts: { attempt: Attempt<T>; rules: Rule[] }[] = [];
  #obstacle?: string;

  constructor(exploration: Injecting, series: Series<T>, results: Results<T>) {
    this.#exploration = exploration;
    this.#series = series;
    this.#results = results;
    this.patience = exploration.settings.timeout ?? Math.ceil(20 + 10 * series.usualSeconds);
  }

  async makeAll(attempts: Attempt<T>[]): Promise<void> {
    await this.#makeRound(attempts);
    if (this.#further.length) await this.#makeRound(this.#further.splice(0).sort((a, b) => a.order - b.order));
  }

  async #makeRound(attempts: Attempt<T>[]): Promise<void> {
    const { recording, checks, workspace } = this.#exploration, waiting = [...attempts], { fault } = this.#series;
    const total = this.landed + attempts.length, missedBefore = this.missed.length, doubts = this.#doubts;
    const work = async (slot: CheckSlot, failures: unknown[]): Promise<void> => {
      for (let attempt; !failures.length && !(slot.copy && doubts.length) && (attempt = waiting.shift());) {
        workspace.progress({ phase: "judging", fault, done: this.landed, total });
        try {
          if (!await this.#make(attempt, slot)) this.missed.push(attempt);
        } catch (error) {
          waiting.unshift(attempt);
          failures.push(error);
        }
      }
    };
    if (workspace.jobs > 1 && attempts.length > 1) {
      this.#obstacle ??= await obstacleToJobs(this.#exploration, this.#series.sharesOutside);
    }
    while (waiting.length) {
      const jobs = { name: "faulted run", count: waiting.length, obstacle: this.#obstacle };
      await withCheckSlots(checks, recording, jobs, async (slots) => {
        const failures: unknown[] = [];
        await Promise.all(slots.map((slot) => work(slot, failures)));
        if (failures.length) throw failures[0];
      });
      await this.#settleDoubts();
    }
    // One at a time, since what kept a run from its point may have been the run beside it.
    for (let tries = 1; tries < MOST_TRIES; tries++) {
      for (const attempt of this.missed.splice(missedBefore)) {
        if (!await this.#make(attempt, ownSlot(checks))) this.missed.push(attempt);
      }
    }
  }

  async #settleDoubts(): Promise<void> {
    for (const { attempt, rules } of this.#doubts.splice(0).sort((a, b) => a.attempt.order - b.attempt.order)) {
      if (!await this.#make(attempt, ownSlot(this.#exploration.checks))) this.missed.push(attempt);
      if (rules.some((rule) => !this.#brokenAlone.has(rule))) this.#obstacle ??= FAILS_ONLY_BESIDE_OTHERS;
    }
  }

  /** Whether the run reached its point. */
  async #make(attempt: Attempt<T>, slot: CheckSlot): Promise<boolean> {
    const judged = await this.#series.attempt(attempt, slot, this.patience);
    if (!judged) return false;
    const rules = judged.violations.map(({ rule }) => rule);
    if (!slot.copy) rules.forEach((rule) => this.#brokenAlone.add(rule));
    if (rules.some((rule) => !this.#brokenAlone.has(rule))) {
      this.#doubts.push({ attempt, rules });
      judged.discard();
      return true;
    }
    this.landed++;
    this.#results.add(attempt, judged);
    if (judged.nextWay) this.#further.push({ ...attempt, way: judged.nextWay });
    // The first hang has settled the verdict, and waiting as long at every point would take hours.
    if (judged.violations.some(({ rule }) => rule === "hang")) {
      this.patience = Math.min(this.patience, Math.ceil(1 + 3 * this.#series.usualSeconds));
    }
    return true;
  }
}

/** Names that two clean runs both use outside the state, they would share. */
async function obstacleToJobs(exploration: Injecting, sharesOutside = false): Promise<string | undefined> {
  const { recording, checks, workspace: { state } } = exploration, cleanRuns = CleanRuns.of(exploration);
  if (state.outside.linked.size) return "a file of the state has a name outside it too";
  if (sharesOutside) return "the rival uses files outside the state, which its runs would share";
  if (!recording.outsideNames.length) return undefined;
  if (cleanRuns.count < 2) await cleanRuns.runAnother(ownSlot(checks));
  const { outsideNames, outsideWrites } = cleanRuns.outside, first = new Set(recording.outsideNames);
  const isShared = state.outside.hasOperationFiles || outsideWrites.length ||
    outsideNames.some((name) => first.has(name));
  return isShared ? "the operation changes files outside the state, which its runs would share" : undefined;
}
