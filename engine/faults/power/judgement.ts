// One recording under one model: which sampled states fail, and for a failure, its smallest loss and its fix.
import type { PersistenceModel } from "../../define/persistence_models.ts";
import { baselinePoint } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { type Excused, judgeJournal, judgeTree } from "../../judge/rules/built_in.ts";
import { sortWindows, type Violation, type Window, WindowLog } from "../../judge/rules/windows.ts";
import { Refusal } from "../../support/refusal.ts";
import { count } from "../../support/words.ts";
import {
  type Crash,
  type Exploration,
  type Judgement,
  lastStepFinder,
  type Reproduction,
} from "../model/fault_model.ts";
import { crashedWorldOf, type Finding, findingAt } from "../model/finding.ts";
import { type History, isAck } from "./atoms.ts";
import { describeLoss, describeLost } from "./describe.ts";
import { historyOf } from "./history.ts";
import { EXT4_WITHOUT_RENAME_RULE, type Model, MODELS } from "./models.ts";
import { Ordering } from "./ordering.ts";
import { type CrashState, keptIn, MOST_ROWS, type Sample, sampleOf } from "./sample.ts";
import { type FindFailure, repair, shrink } from "./shrink.ts";
import { StateCursor } from "./state_cursor.ts";
import { StateJudge } from "./state_judge.ts";

const DEFAULT_MOST_STATES = 1_000_000;

const isOfCheck = ({ rule }: Violation): boolean => rule === "checker";

export class PowerLossJudgement implements Judgement {
  readonly proof = "rebuild";
  readonly warnings: string[] = [];
  explored = 0;
  violations = 0;
  distinctWorlds = 0;
  baseline?: Window;
  reliesOnRenameRule?: boolean;
  readonly #exploration: Exploration;
  readonly #model: Model;
  readonly #history: History;
  readonly #ordering: Ordering;
  readonly #stateJudge: StateJudge;
  readonly #sample: Sample;
  readonly #log = new WindowLog();
  /** Positions in the sample. */
  readonly #failing = new Set<number>();
  readonly #failingCheck = new Set<number>();
  readonly #statesOfFindings = new Map<Finding, CrashState>();
  /** For each rule and subject, the first position that breaks it. */
  readonly #firstPositions = new Map<string, number>();
  /** Those of files that are too open before a change of mode. A power cut can leave whatever a kill can. */
  #ofModes: Window[] = [];
  #focus?: number;

  private constructor(
    exploration: Exploration,
    model: Model,
    history: History,
    ordering: Ordering,
    stateJudge: StateJudge,
  ) {
    this.#exploration = exploration;
    this.#model = model;
    this.#history = history;
    this.#ordering = ordering;
    this.#stateJudge = stateJudge;
    const { states, ...extent } = sampleOf(ordering, this.#mostStates),
      points = exploration.points && new Set(exploration.points);
    this.#sample = { states: states.filter(({ cut }) => points?.has(ordering.pointOf(cut)) ?? true), ...extent };
  }

  static async of(exploration: Exploration, name: PersistenceModel, focus?: number): Promise<PowerLossJudgement> {
    const { recording, policy, slicer } = exploration, model = MODELS[name];
    const history = await slicer.run(historyOf(recording, model.block, policy.isExitAClaim));
    const ordering = await slicer.run(Ordering.of(history.events, model));
    const judgement = new PowerLossJudgement(
      exploration,
      model,
      history,
      ordering,
      await StateJudge.of(history, exploration),
    );
    judgement.#focus = focus;
    await judgement.#judgeSample();
    await judgement.#judgeModes();
    return judgement;
  }

  get windows(): Window[] {
    const isListed = ({ rule, subject }: Window): boolean =>
      rule === "too_open" && this.#ofModes.some((window) => window.subject === subject);
    return sortWindows([...this.#log.windows().filter((window) => !isListed(window)), ...this.#ofModes]);
  }

  get unjudgedFrom(): number | undefined {
    const { states, isWhole } = this.#sample;
    return isWhole ? undefined : this.#ordering.pointOf(states.at(-1)?.cut ?? 0);
  }

  get hasWorldsAfterClaim(): boolean {
    return this.#history.events.some(isAck);
  }

  get notTested(): string[] {
    return this.#sample.isThinned
      ? [
        `losses at each store: they were sampled at about ${
          count(MOST_ROWS, "row")
        } of stores, though each store's own state was judged`,
      ]
      : [];
  }

  get excused(): Excused {
    return this.#stateJudge.excused;
  }

  /** Only one, since shrinking it and searching for its fix cost as much as the sample. */
  async *findings(): AsyncIterable<Finding> {
    const failing = this.#statesAt(this.#failing), [first] = this.windows;
    if (this.#ofModes.includes(first)) return yield (await this.findingOf(first))!;
    if (!this.#sample.isWhole) this.warnings.push(`${this.#budgetMessage()}, so there may be later failures`);
    yield await this.#explain(failing.find(({ cut }) => this.#ordering.pointOf(cut) === this.#focus) ?? failing[0]);
  }

  async firstFindingOfCheck(): Promise<Finding | undefined> {
    const [first] = this.#statesAt(this.#failingCheck);
    return first && await this.#explain(first, isOfCheck);
  }

  async findingOf(window: Window): Promise<Finding | undefined> {
    const { rule, subject, first, early } = window;
    if (this.#ofModes.includes(window)) {
      return findingAt(this.#exploration.recording, this.#ofModes, first, window, early);
    }
    const state = this.#sample.states[this.#firstPositions.get(`${rule} ${subject}`) ?? -1];
    const isIt = (other: Violation): boolean => other.rule === rule && other.subject === subject;
    const finding = state && await this.#explain(state, isIt);
    return finding && Object.assign(finding, { window: finding.builtIn.find(isIt) ?? finding.check ?? finding.window });
  }

  crashes(): Promise<Crash[]> {
    const { recording: journal } = this.#exploration, history = this.#history, ordering = this.#ordering;
    const lastStepBefore = lastStepFinder(journal);
    return Promise.resolve(
      this.#stateJudge.checked.toSorted((a, b) => a.cut - b.cut).map((state): Crash => {
        const point = ordering.pointOf(state.cut), stores = ordering.events[state.cut - 1]?.stores;
        return {
          point,
          call: lastStepBefore(point, stores),
          role: state.kind,
          circumstances: this.#stateJudge.circumstancesAt(state.cut, ordering),
          world: () => this.#worldOf(state),
          async describe() {
            const kept = keptIn(state, ordering);
            const lost = history.atoms.filter(({ index }) => index < ordering.atomsAt[state.cut] && !kept[index]);
            return {
              journal,
              point,
              stores,
              explanation: lost.length ? await describeLost(lost, ordering, journal) : {},
            };
          },
        };
      }),
    );
  }

  /** No kill can make such a state, so it is built again and judged again. */
  async reproduce(finding: Finding): Promise<Reproduction> {
    const exploration = this.#exploration,
      { rule, subject } = finding.window,
      state = this.#statesOfFindings.get(finding);
    const violations = state
      ? await (await StateJudge.of(this.#history, exploration)).violationsIn(state, this.#ordering)
      : judgeTree(crashedWorldOf(finding), exploration.policy, 0);
    return {
      own: violations.some((found) => found.rule === rule && found.subject === subject),
      check: violations.some(isOfCheck),
    };
  }

  /** Throws where the sample was cut short, and notes whether a PASS leans on ext4's rename rule. */
  async vouch(): Promise<void> {
    const { slicer } = this.#exploration;
    if (!this.#sample.isWhole) {
      throw new Refusal(
        "budget_exhausted",
        `${this.#budgetMessage()}. None of those failed`,
        `Give the operation a smaller input${
          this.#sample.states.length === this.#mostStates ? ", or raise --max-states" : ""
        }.`,
      );
    }
    if (this.#model.name !== "ext4" || this.#exploration.circumstances) return;
    const without = await slicer.run(Ordering.of(this.#history.events, EXT4_WITHOUT_RENAME_RULE));
    this.reliesOnRenameRule = false;
    // Where names need nothing more for the rule, it forbids no state.
    if (without.structuralAt.every((cut, atom) => cut === this.#ordering.structuralAt[atom])) return;
    const { states, isWhole } = sampleOf(without, this.#mostStates);
    this.reliesOnRenameRule = await this.#stateJudge.first(states, without) !== undefined || !isWhole;
    if (!this.reliesOnRenameRule) return;
    this.warnings.push(
      "This PASS leans on ext4's rename rule (auto_da_alloc: a rename onto an existing name flushes its source), " +
        "which is not dependable. --power-loss posix names the fsync to add.",
    );
  }

  get #mostStates(): number {
    return this.#exploration.settings.maxStates ?? DEFAULT_MOST_STATES;
  }

  #budgetMessage(): string {
    const { states } = this.#sample, reached = this.#ordering.pointOf(states.at(-1)?.cut ?? 0);
    return `The budget ran out after ${count(states.length, "sampled state")}, at crash point ${reached} of ${
      baselinePoint(this.#exploration.recording)
    }`;
  }

  #worldOf(state: CrashState): Tree {
    const cursor = new StateCursor(this.#history);
    cursor.moveTo(state, this.#ordering);
    return cursor.world;
  }

  #statesAt(positions: Set<number>): CrashState[] {
    return this.#sample.states.filter((_, position) => positions.has(position));
  }

  async #judgeSample(): Promise<void> {
    const { states } = this.#sample;
    await this.#stateJudge.judge(states, this.#ordering, (position, violations, judge) => {
      this.#failing.add(position);
      if (judge === "commands" && [...violations].some(isOfCheck)) this.#failingCheck.add(position);
      for (const violation of violations) {
        const key = `${violation.rule} ${violation.subject}`;
        this.#log.add(violation, this.#ordering.pointOf(states[position].cut));
        this.#firstPositions.set(key, Math.min(position, this.#firstPositions.get(key) ?? position));
      }
    });
    const { seen, failed, distinctTrees } = this.#stateJudge, { events, atoms } = this.#history;
    [this.explored, this.violations, this.distinctWorlds] = [seen.size, failed.size, distinctTrees];
    const whole: CrashState = { cut: events.length, kind: "nothing", fill: (kept) => kept.fill(1, 0, atoms.length) };
    const [violation] = await this.#stateJudge.violationsIn(whole, this.#ordering),
      last = baselinePoint(this.#exploration.recording);
    this.baseline = violation && { ...violation, first: last, last };
  }

  async #judgeModes(): Promise<void> {
    const { recording, policy, slicer } = this.#exploration;
    if (!recording.steps.some((step) => step.kind === "metadata" && step.changesAccess)) return;
    const { windows } = await slicer.run(judgeJournal(recording, policy));
    this.#ofModes = windows.filter(({ rule }) => rule === "too_open").map((window) => ({ ...window, span: undefined }));
    const early = this.#ofModes.filter(({ endsEarly }) => endsEarly).length;
    this.explored += early;
    this.violations += early;
  }

  async #explain(failing: CrashState, counts?: (violation: Violation) => boolean): Promise<Finding> {
    const { recording, slicer, cwd } = this.#exploration, history = this.#history, ordering = this.#ordering;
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
    const violations = await this.#stateJudge.violationsIn(state, ordering);
    // The smallest loss need not be in the sample.
    for (const violation of violations) this.#log.add(violation, point);
    const all = this.windows;
    const windows = violations.map((violation): Window => {
      const isIt = ({ rule, subject, first, last }: Window): boolean =>
        rule === violation.rule && subject === violation.subject && first <= point && point <= last;
      return { ...violation, first: point, last: all.find(isIt)?.last ?? point };
    });
    const explanation = await describeLoss(loss, fix, ordering, recording, cwd);
    const stdout = recording.stdout?.subarray(0, ordering.outputAt[state.cut]);
    const finding = {
      ...findingAt(recording, sortWindows(windows), point)!,
      stores: ordering.events[state.cut - 1]?.stores,
      crashed: this.#worldOf(state),
      stdout,
      explanation,
    };
    this.#statesOfFindings.set(finding, state);
    return finding;
  }
}
