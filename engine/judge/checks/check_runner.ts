// The rules that run a command on what is on disk: the check, and the invariant `rerun`.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Define } from "../../define/define.ts";
import { faultsOf } from "../../define/faults.ts";
import type { Progress } from "../../define/settings.ts";
import type { Recording } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import type { Ran } from "../../process/command.ts";
import { describeEnding, sameEnding } from "../../process/ending.ts";
import { lastWords } from "../../process/last_words.ts";
import { failureOf, lastLinesOf, refuseTrouble } from "../../process/server_trouble.ts";
import type { CommandRunner, Manner, Role } from "../../record/command_runner.ts";
import type { HeldState } from "../../state/held_state.ts";
import { LIMITS } from "../../support/limits.ts";
import { type Ending, Refusal } from "../../support/refusal.ts";
import type { Violation } from "../rules/windows.ts";
import type { Circumstances } from "./circumstances.ts";
import { LEFT_UNPROVED, type Proof } from "./proof.ts";

/** All that checks may use. They cannot record or kill the operation. */
export interface CheckSetting {
  define: Define;
  state: HeldState;
  commands: CommandRunner;
  jobs: number;
  timeoutSeconds: number;
  warn(warning: string, topic?: string): void;
  progress(progress: Progress): void;
}

export const ROLES = ["operation", "rival"] as const;
export type RaceRole = typeof ROLES[number];

/** Tells the check which commands of a race reported success. */
export function succeeded(roles: readonly RaceRole[]): Record<string, Bytes> {
  return { SIDEEYE_SUCCEEDED: roles.join(" ") };
}

const NO_OUTPUT = new Uint8Array();

export class CheckRunner {
  readonly setting: CheckSetting;
  /** How many times the check has run. */
  runs = 0;
  /** For each job, how many of those runs it may still take back. */
  readonly #provisionalRuns = new WeakMap<CommandRunner, number>();
  /** What a corrupted state showed. It is set once the clean state has passed too. */
  proof?: Proof;
  /** What the check is known to miss, where it is the only judge. */
  notTested: string[] = [];
  readonly #recording: Recording;
  readonly #touched: ReadonlySet<Bytes>;
  #cleanEndings: Ending[] = [];
  #proving?: Promise<void>;

  constructor(setting: CheckSetting, recording: Recording, touched: ReadonlySet<Bytes>) {
    this.setting = setting;
    this.#recording = recording;
    this.#touched = touched;
  }

  /** That a server becomes ready is a check too. */
  get hasCheck(): boolean {
    const { check, server } = this.setting.define;
    return check !== undefined || server !== undefined;
  }

  /** Whether the check itself failed on a corrupted state, and passed on the clean one. */
  get isProved(): boolean {
    return this.proof === "check";
  }

  /** The check with its server, as a plan for `trials.run` that is good for the next run. */
  recordable({ stdout = NO_OUTPUT, variables }: Circumstances): Manner & { role: Role; argv: readonly string[] } {
    const { define, commands: { server, outputFile } } = this.setting;
    outputFile.show(stdout);
    const told = { ...succeeded([]), ...variables, SIDEEYE_OUTPUT: outputFile.path };
    return { role: "check", argv: define.check ?? [], server: server?.onWorld(), variables: told };
  }

  /** Until it does, equal states are one world whatever was printed. */
  get readsOutput(): boolean {
    return this.setting.commands.hasUsedOutput;
  }

  get reruns(): boolean {
    return this.setting.define.invariants.includes("rerun");
  }

  /** Whether any command judges the worlds. */
  get isUsed(): boolean {
    return this.hasCheck || this.reruns;
  }

  /**
   * Proves that the check can fail and can pass, and learns how a clean second run ends. `reachStart` brings about the
   * starting state together with the files outside it.
   */
  prove(reachStart?: () => Promise<unknown>): Promise<void> {
    return this.#proving ??= this.#prove(reachStart);
  }

  async #prove(reachStart?: () => Promise<unknown>): Promise<void> {
    const { define, state, progress, warn } = this.setting, { start, final, outsideWrites } = this.#recording;
    if (this.hasCheck) {
      progress({ phase: "testing the check" });
      const proof = await this.falsify("check", async (circumstances) => {
        const ran = await this.#runCheck(undefined, circumstances);
        // A check for a race may ask nothing of a command that did not succeed.
        return hasPassed(ran) && this.#races
          ? await this.#runCheck(undefined, { ...circumstances, variables: succeeded(ROLES) })
          : ran;
      });
      state.show(start);
      let clean = await this.#runCheck();
      if (!hasPassed(clean) && outsideWrites.length && reachStart) {
        clean = await reachStart().then(() => this.#runCheck());
      }
      refuseTrouble(clean.server, "check", "checker_rejects_initial_state", "On the clean starting state");
      if (!hasPassed(clean)) throw (await import("./falsification.ts")).rejectsStart(clean, outsideWrites);
      this.proof = proof;
      this.notTested = [...LEFT_UNPROVED[proof]];
      if (proof === "nothing") {
        warn("The server becomes ready even with every file corrupted, so that says little of a world. Add a check");
      } else if (define.judge === "check") {
        this.notTested.push(
          ...await (await import("./unnoticed.ts")).unnoticedCorruptions(
            this.#recording,
            this.#touched,
            (world, isFinal) => this.#passesOn(world, isFinal ? this.#recording.stdout : undefined),
          ),
        );
      }
    }
    if (!this.reruns) return;
    state.show(final);
    state.outside.putBackOperation();
    this.#cleanEndings = [{ code: define.expectedStatus }, (await this.#runOperation()).ending];
  }

  /** Throws unless `run` fails on a corrupted state, or is only a server's start. */
  async falsify(role: Role, run: (circumstances: Circumstances) => Promise<Ran>): Promise<Proof> {
    const { falsify } = await import("./falsification.ts");
    const { define, state } = this.setting, readsOutput = (): boolean => this.readsOutput;
    return await falsify({ define, state, recording: this.#recording, touched: this.#touched, readsOutput }, role, run);
  }

  async check(commands?: CommandRunner, circumstances?: Circumstances): Promise<Violation | undefined> {
    const ran = await this.#runCheck(commands, circumstances);
    if (ran.server && !ran.server.wasReady && !ran.server.endedAlone) this.setting.commands.server!.hasStalled = true;
    return violationOfCheck(ran);
  }

  async rerun(commands?: CommandRunner): Promise<Violation | undefined> {
    try {
      const ran = await this.#runOperation(commands);
      const isClean = this.#cleanEndings.some((clean) => sameEnding(clean, ran.ending));
      return isClean && !failureOf(ran.server, "operation") ? undefined : violation("stuck", ran);
    } catch (error) {
      // Waiting for ever on a stale lock is the commonest way to be stuck.
      if (!(error instanceof Refusal) || error.reason !== "child_timed_out") throw error;
      return { rule: "stuck", outcome: `was still running after ${this.setting.timeoutSeconds} s` };
    }
  }

  /**
   * Runs each of the two that is configured. `showAgain` undoes whatever the check changed. Without `commands`, the
   * world is what a real kill left, and so are the files outside it.
   */
  async judge(
    showAgain: () => void,
    commands?: CommandRunner,
    circumstances?: Circumstances,
  ): Promise<Violation[]> {
    const failure = this.hasCheck ? await this.check(commands, circumstances) : undefined;
    if (this.hasCheck && this.reruns) showAgain();
    if (this.reruns && commands === this.setting.commands) this.setting.state.outside.putBackOperation();
    return [failure ?? [], (this.reruns ? await this.rerun(commands) : undefined) ?? []].flat();
  }

  /** For the check, and the recovery's. */
  async runAsCheck(
    role: Role,
    argv: readonly string[],
    { stdout = NO_OUTPUT, variables, probe }: Circumstances = {},
    commands = this.setting.commands,
  ): Promise<Ran> {
    const file = commands.outputFile;
    file.show(stdout);
    const told = { ...succeeded([]), ...variables, SIDEEYE_OUTPUT: file.path };
    const manner = { ...mannerOn(probe, commands), variables: told };
    const ran = await commands.run(role, argv, manner);
    this.setting.commands.hasUsedOutput ||= file.wasUsed;
    if (stdout.length >= LIMITS.outputBytes && file.wasUsed) throw outputTooLong(role);
    return ran;
  }

  keepRunsOf(commands: CommandRunner): void {
    this.#provisionalRuns.delete(commands);
  }

  /** For a job's runs since {@link keepRunsOf}, where their world is going to be judged again. */
  discountRunsOf(commands: CommandRunner): void {
    this.runs -= this.#provisionalRuns.get(commands) ?? 0;
    this.keepRunsOf(commands);
  }

  /** A check that hangs on a corrupted file has not passed it. */
  async #passesOn(world: Tree, stdout?: Uint8Array): Promise<boolean> {
    this.setting.state.show(world);
    try {
      return hasPassed(await this.#runCheck(undefined, { stdout, probe: "served" }));
    } catch (error) {
      if (!(error instanceof Refusal) || error.reason !== "child_timed_out") throw error;
      return false;
    }
  }

  #runCheck(commands?: CommandRunner, circumstances: Circumstances = {}): Promise<Ran> {
    this.runs++;
    if (commands) this.#provisionalRuns.set(commands, (this.#provisionalRuns.get(commands) ?? 0) + 1);
    return this.runAsCheck("check", this.setting.define.check ?? [], circumstances, commands);
  }

  get #races(): boolean {
    return faultsOf(this.setting.define).includes("race");
  }

  #runOperation(commands = this.setting.commands): Promise<Ran> {
    return commands.run("repeated operation", this.setting.define.operation, mannerOn(undefined, commands));
  }
}

function mannerOn(probe: Circumstances["probe"], { server }: CommandRunner): Manner {
  // A client may wait for ever for a server that is not there.
  if (probe === "alone") return { timeoutSeconds: server?.onProbe().startSeconds };
  return { server: probe ? server?.onProbe() : server?.onWorld() };
}

function hasPassed({ ending, server }: Ran): boolean {
  return ending.code === 0 && !failureOf(server, "check");
}

export function violationOfCheck(ran: Ran): Violation | undefined {
  return hasPassed(ran) ? undefined : violation("checker", ran);
}

function violation(rule: Violation["rule"], { ending, output, server }: Ran): Violation {
  const failure = failureOf(server, rule === "checker" ? "check" : "operation");
  if (failure) return { rule, outcome: `failed, since the server ${failure}`, lastLine: lastLinesOf(server!) };
  return { rule, outcome: describeEnding(ending), lastLine: lastWords(output) };
}

function outputTooLong(role: string): Refusal {
  return new Refusal(
    "budget_exhausted",
    `The ${role} reads $SIDEEYE_OUTPUT, and the operation printed more than the ${
      LIMITS.outputBytes / 2 ** 20
    } MiB that it can hold`,
    "Have the operation print only its acknowledgements on stdout.",
  );
}
