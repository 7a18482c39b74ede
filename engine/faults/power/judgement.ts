// One recording under one model: which sampled states fail, and for a failure, its smallest loss and its fix.
import { type Finding, findingAt } from "../model/finding.ts";
import { sortWindows, type Violation, type Window } from "../../judge/rules/windows.ts";
import { baselinePoint } from "../../journal/journal.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Facts } from "../../report/facts.ts";
import { count } from "../../support/words.ts";
import { type History, isAck } from "./atoms.ts";
import { describeLoss } from "./describe.ts";
import { historyOf } from "./history.ts";
import { type Judges, StateJudge } from "./state_judge.ts";
import type { PersistenceModel } from "../../define/persistence_models.ts";
import { EXT4_WITHOUT_RENAME_RULE, type Model, MODELS } from "./models.ts";
import { Ordering } from "./ordering.ts";
import { type CrashState, type Sample, sampleOf } from "./sample.ts";
import { type FindFailure, repair, shrink } from "./shrink.ts";
import { StateCursor } from "./state_cursor.ts";
import { WindowMarks } from "./window_marks.ts";

export const DEFAULT_MOST_STATES = 1_000_000;

export interface Plan extends Judges {
  model: PersistenceModel;
  mostStates?: number;
  isExitAnAck: boolean;
  facts: Facts;
  /** A fix spells its paths from here. */
  cwd: string;
}

export interface PowerFinding extends Finding {
  /** Builds the state anew and judges it again. Returns what it breaks. */
  rebuild(): Promise<Violation[]>;
}

const isOfCheck = ({ rule }: Violation): boolean => rule === "checker";

export class Survey {
  readonly #plan: Plan;
  readonly #model: Model;
  readonly #history: History;
  readonly #ordering: Ordering;
  readonly #stateJudge: StateJudge;
  readonly #sample: Sample;
  readonly #marks: WindowMarks;
  /** Positions in the sample. */
  readonly #failing = new Set<number>();
  readonly #failingCheck = new Set<number>();

  private constructor(plan: Plan, history: History, ordering: Ordering, stateJudge: StateJudge) {
    this.#plan = plan;
    this.#model = MODELS[plan.model];
    this.#history = history;
    this.#ordering = ordering;
    this.#stateJudge = stateJudge;
    this.#sample = sampleOf(ordering, this.#mostStates);
    this.#marks = new WindowMarks(baselinePoint(plan.recording));
  }

  /** Judges the whole sample, and notes the counts in the plan's facts. */
  static async of(plan: Plan): Promise<Survey> {
    const { recording, slicer, facts } = plan, model = MODELS[plan.model];
    const history = await slicer.run(historyOf(recording, model.block, plan.isExitAnAck));
    const ordering = await slicer.run(Ordering.of(history.events, model)),
      stateJudge = await StateJudge.of(history, plan);
    const survey = new Survey(plan, history, ordering, stateJudge);
    await survey.#judgeSample();
    facts.explored = stateJudge.seen.size;
    facts.violations = stateJudge.failed.size;
    facts.distinctWorlds = stateJudge.distinctTrees;
    facts.windows = survey.#marks.windows();
    return survey;
  }

  get hasAck(): boolean {
    return this.#history.events.some(isAck);
  }

  get hasFailure(): boolean {
    return this.#failing.size > 0;
  }

  /** What a whole run breaks with nothing lost. */
  async baselineFailure(): Promise<Window | undefined> {
    const whole: CrashState = {
      cut: this.#history.events.length,
      kind: "nothing",
      fill: (kept) => kept.fill(1, 0, this.#history.atoms.length),
    };
    const [violation] = await this.#stateJudge.violationsIn(whole, this.#ordering),
      point = baselinePoint(this.#plan.recording);
    return violation && { ...violation, first: point, last: point };
  }

  /** The earliest failure; or the first at `point`, where there is one. */
  async earliest(point?: number): Promise<PowerFinding> {
    const failing = this.#statesAt(this.#failing);
    const chosen = failing.find(({ cut }) => this.#ordering.pointOf(cut) === point) ?? failing[0];
    if (!this.#sample.isWhole) this.#plan.facts.warn(`${this.#budgetMessage()}, so there may be later failures`);
    return await this.#explain(chosen);
  }

  async earliestOfCheck(): Promise<PowerFinding | undefined> {
    const [first] = this.#statesAt(this.#failingCheck);
    return first && await this.#explain(first, isOfCheck);
  }

  /** Throws where the sample was cut short, and notes whether a PASS leans on ext4's rename rule. */
  async vouchForPass(): Promise<void> {
    const { facts, slicer } = this.#plan;
    if (!this.#sample.isWhole) {
      throw new Refusal(
        "budget_exhausted",
        `${this.#budgetMessage()}. None of those failed`,
        `Give the operation a smaller input${
          this.#sample.states.length === this.#mostStates ? ", or raise --max-states" : ""
        }.`,
      );
    }
    if (this.#model.name !== "ext4") return;
    const without = await slicer.run(Ordering.of(this.#history.events, EXT4_WITHOUT_RENAME_RULE));
    facts.leansOnRenameRule = false;
    // Where names need nothing more for the rule, it forbids no state.
    if (without.structuralAt.every((cut, atom) => cut === this.#ordering.structuralAt[atom])) return;
    const { states, isWhole } = sampleOf(without, this.#mostStates);
    facts.leansOnRenameRule = await this.#stateJudge.first(states, without) !== undefined || !isWhole;
    if (!facts.leansOnRenameRule) return;
    facts.warn(
      "This PASS leans on ext4's rename rule (auto_da_alloc: a rename onto an existing name flushes its source), " +
        "which is not dependable. --power-loss posix names the fsync to add.",
    );
  }

  get #mostStates(): number {
    return this.#plan.mostStates ?? DEFAULT_MOST_STATES;
  }

  #budgetMessage(): string {
    const { states } = this.#sample, reached = this.#ordering.pointOf(states.at(-1)?.cut ?? 0);
    return `The budget ran out after ${count(states.length, "sampled state")}, at crash point ${reached} of ${
      baselinePoint(this.#plan.recording)
    }`;
  }

  #statesAt(positions: Set<number>): CrashState[] {
    return this.#sample.states.filter((_, position) => positions.has(position));
  }

  async #judgeSample(): Promise<void> {
    const { states } = this.#sample;
    await this.#stateJudge.inspect(states, this.#ordering, (position, violations, judge) => {
      this.#failing.add(position);
      if (judge === "commands" && [...violations].some(isOfCheck)) this.#failingCheck.add(position);
      this.#marks.mark(this.#ordering.pointOf(states[position].cut), violations);
    });
  }

  async #explain(failing: CrashState, counts?: (violation: Violation) => boolean): Promise<PowerFinding> {
    const plan = this.#plan, { recording, slicer, facts } = plan, history = this.#history, ordering = this.#ordering;
    const findSame: FindFailure = (states, ordering) => this.#stateJudge.first(states, ordering, counts);
    const find: FindFailure = (states, ordering) => this.#stateJudge.first(states, ordering);
    const loss = await shrink(failing, history, ordering, findSame),
      { state } = loss,
      point = ordering.pointOf(state.cut);
    const fix = await repair(loss, ordering, {
      history,
      model: this.#model,
      mostStates: this.#mostStates,
      slicer,
      find,
    });
    const violations = await this.#stateJudge.violationsIn(state, ordering), cursor = new StateCursor(history);
    cursor.moveTo(state, ordering);
    // The smallest loss need not be in the sample.
    this.#marks.mark(point, violations);
    facts.windows = this.#marks.windows();
    const windows = violations.map((violation): Window => {
      const isIt = ({ rule, subject, first, last }: Window): boolean =>
        rule === violation.rule && subject === violation.subject && first <= point && point <= last;
      return { ...violation, first: point, last: facts.windows.find(isIt)?.last ?? point };
    });
    return {
      ...findingAt(recording, sortWindows(windows), point)!,
      loss: { crashed: cursor.world, described: await describeLoss(loss, fix, ordering, recording, plan.cwd) },
      rebuild: async () => await (await StateJudge.of(history, plan)).violationsIn(state, ordering),
    };
  }
}
