// Makes a fault's runs, side by side where they cannot disturb each other.
import type { InjectedFault } from "../../define/faults.ts";
import { type CheckSlot, FAILS_ONLY_BESIDE_OTHERS, ownSlot, withCheckSlots } from "../../judge/checks/check_slots.ts";
import { isBuiltIn, type Rule } from "../../judge/rules/rulebook.ts";
import { endsEveryRun, Refusal } from "../../support/refusal.ts";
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
  /** The runs that failed beside others. Each counts only as it goes when it is made again alone. */
  readonly #doubts: { attempt: Attempt<T>; rules: Rule[] }[] = [];
  readonly #passedBesideOthers: Attempt<T>[] = [];
  #obstacle?: string;
  /** Whether so many runs truly fail that more jobs would only make them twice. */
  #mostFail = false;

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
    const { recording, checks, workspace } = this.#exploration, waiting = [...attempts];
    const total = this.landed + attempts.length, missedBefore = this.missed.length;
    if (workspace.jobs > 1 && attempts.length > 1) {
      this.#obstacle ??= await obstacleToJobs(this.#exploration, this.#series.sharesOutside);
    }
    while (waiting.length) {
      const jobs = { name: "faulted run", count: this.#mostFail ? 1 : waiting.length, obstacle: this.#obstacle };
      try {
        await withCheckSlots(checks, recording, jobs, (slots) => this.#makeIn(slots, waiting, total));
      } catch (error) {
        if (error instanceof Refusal && !endsEveryRun(error)) await this.#settleDoubts();
        throw error;
      }
      await this.#settleDoubts();
      if (this.#obstacle === FAILS_ONLY_BESIDE_OTHERS) waiting.unshift(...this.#takeBackPasses());
    }
    // One at a time, since what kept a run from its point may have been the run beside it.
    for (let tries = 1; tries < MOST_TRIES; tries++) {
      for (const attempt of this.missed.splice(missedBefore)) await this.#make(attempt, ownSlot(checks));
    }
  }

  /** Jobs side by side stop early where most of their runs have to be made again. */
  async #makeIn(slots: CheckSlot[], waiting: Attempt<T>[], total: number): Promise<void> {
    const { fault } = this.#series, doubts = this.#doubts, landedBefore = this.landed, failures: unknown[] = [];
    const isWasteful = (): boolean =>
      doubts.length > this.landed - landedBefore + slots.length || doubts.some(({ rules }) => rules.includes("hang"));
    const work = async (slot: CheckSlot): Promise<void> => {
      for (let attempt; !failures.length && !(slot.copy && isWasteful()) && (attempt = waiting.shift());) {
        this.#exploration.workspace.progress({ phase: "judging", fault, done: this.landed, total });
        try {
          await this.#make(attempt, slot);
        } catch (error) {
          waiting.unshift(attempt);
          failures.push(error);
        }
      }
    };
    await Promise.all(slots.map(work));
    if (failures.length) throw failures[0];
  }

  async #settleDoubts(): Promise<void> {
    const doubts = this.#doubts.splice(0).sort((a, b) => a.attempt.order - b.attempt.order);
    let confirmed = 0;
    for (const { attempt, rules } of doubts) {
      const alone = await this.#make(attempt, ownSlot(this.#exploration.checks));
      if (alone.length) confirmed++;
      // A built-in rule may only have needed another clean run to compare with.
      if (rules.some((rule) => !isBuiltIn(rule) && !alone.includes(rule))) this.#obstacle ??= FAILS_ONLY_BESIDE_OTHERS;
    }
    this.#mostFail ||= confirmed * 2 > doubts.length;
  }

  /** Jobs that can make a run fail can also keep one from failing. */
  #takeBackPasses(): Attempt<T>[] {
    const attempts = this.#passedBesideOthers.splice(0).sort((a, b) => a.order - b.order);
    const orders = new Set(attempts.map(({ order }) => order));
    this.landed -= attempts.length;
    this.#results.count -= attempts.length;
    this.#further.push(...this.#further.splice(0).filter(({ order }) => !orders.has(order)));
    return attempts;
  }

  /** Resolves to the rules that the run broke. */
  async #make(attempt: Attempt<T>, slot: CheckSlot): Promise<Rule[]> {
    const { checks } = this.#exploration, { commands, copy } = slot;
    checks.keepRunsOf(commands);
    const judged = await this.#series.attempt(attempt, slot, this.patience);
    if (!judged) return this.missed.push(attempt), [];
    const rules = judged.violations.map(({ rule }) => rule);
    if (copy && rules.length) {
      this.#doubts.push({ attempt, rules });
      checks.discountRunsOf(commands);
      judged.discard();
      return rules;
    }
    if (copy) this.#passedBesideOthers.push(attempt);
    this.landed++;
    this.#results.add(attempt, judged);
    if (judged.nextWay) this.#further.push({ ...attempt, way: judged.nextWay });
    // The first hang has settled the verdict, and waiting as long at every point would take hours.
    if (rules.includes("hang")) this.patience = Math.min(this.patience, Math.ceil(1 + 3 * this.#series.usualSeconds));
    return rules;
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
