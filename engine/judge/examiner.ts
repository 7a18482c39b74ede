// The invariants that run a command on what is on disk: the check, and `rerun`.
import type { Bytes } from "../../ffi/bytes.ts";
import { describeEnding, lastLines, sameEnding, showOutput } from "../commands/ending.ts";
import { type Ran, runCommand } from "../commands/runner.ts";
import type { Lab } from "../lab.ts";
import type { Journal } from "../record/journal.ts";
import { type Ending, Refusal } from "../refusal.ts";
import { corrupted } from "../state/probe.ts";
import type { Tree } from "../tree/tree.ts";
import { sparedPaths } from "./spared.ts";
import type { Violation } from "./windows.ts";

/** The shell's statuses for a command that cannot run or is not found. */
const didNotRun = ({ ending }: Ran): boolean => ending.code === 126 || ending.code === 127;

export class Examiner {
  readonly #lab: Lab;
  readonly #journal: Journal;
  readonly #touched: ReadonlySet<Bytes>;
  #cleanEndings: Ending[] = [];

  constructor(lab: Lab, journal: Journal, touched: ReadonlySet<Bytes>) {
    this.#lab = lab;
    this.#journal = journal;
    this.#touched = touched;
  }

  get hasCheck(): boolean {
    return this.#lab.define.check !== undefined;
  }

  get reruns(): boolean {
    return this.#lab.define.invariants.includes("rerun");
  }

  /** Proves that the check can fail and can pass, and learns how a clean second run ends. */
  async prepare(): Promise<void> {
    const lab = this.#lab, { check, expectedStatus } = lab.define;
    if (check) {
      lab.progress({ phase: "testing the check" });
      await this.falsify("check", () => this.#runCheck());
      lab.state.show(this.#journal.start);
      const clean = await this.#runCheck();
      if (clean.ending.code !== 0) throw rejectsStart(clean);
      lab.facts.isCheckProved = true;
    }
    if (!this.reruns) return;
    lab.state.show(this.#journal.final);
    this.#cleanEndings = [{ code: expectedStatus }, (await this.#runOperation()).ending];
  }

  /** Throws unless `run` fails on a corrupted state. */
  async falsify(role: string, run: () => Promise<Ran>): Promise<void> {
    const { define, state } = this.#lab;
    const corrupt = (tree: Tree): Tree | undefined =>
      corrupted(tree, sparedPaths(define, state.path, tree, this.#touched));
    const probe = corrupt(this.#journal.start) ?? corrupt(this.#journal.final);
    if (!probe) {
      throw new Refusal(
        "checker_not_falsified",
        `The state holds no file, before or after the operation, that could be corrupted to test the ${role}`,
        "Have setup write a file that the check reads.",
      );
    }
    state.show(probe);
    const ran = await run();
    if (ran.ending.code === 0 || didNotRun(ran)) throw notFalsified(role, ran);
  }

  async check(): Promise<Violation | undefined> {
    const ran = await this.#runCheck();
    return ran.ending.code === 0 ? undefined : violation("checker", ran);
  }

  async rerun(): Promise<Violation | undefined> {
    try {
      const ran = await this.#runOperation();
      return this.#cleanEndings.some((clean) => sameEnding(clean, ran.ending)) ? undefined : violation("stuck", ran);
    } catch (error) {
      // Waiting for ever on a stale lock is the commonest way to be stuck.
      if (!(error instanceof Refusal) || error.reason !== "child_timed_out") throw error;
      return { rule: "stuck", outcome: `was still running after ${this.#lab.setting.timeoutSeconds} s` };
    }
  }

  /** Runs each of the two that is configured. `showAgain` undoes whatever the check changed. */
  async examine(showAgain: () => void): Promise<Violation[]> {
    const failure = this.hasCheck ? await this.check() : undefined;
    if (this.hasCheck && this.reruns) showAgain();
    return [failure ?? [], (this.reruns ? await this.rerun() : undefined) ?? []].flat();
  }

  #runCheck(): Promise<Ran> {
    this.#lab.facts.checks++;
    return runCommand("check", this.#lab.define.check!, this.#lab.setting);
  }

  #runOperation(): Promise<Ran> {
    return runCommand("repeated operation", this.#lab.define.operation, this.#lab.setting);
  }
}

function violation(rule: Violation["rule"], { ending, output }: Ran): Violation {
  return { rule, outcome: describeEnding(ending), lastLine: lastLines(output, 1)[0] };
}

const FIX_MISSING_COMMAND = "A command in it was not found or cannot run. Run it by hand, and correct that.";

function notFalsified(role: string, ran: Ran): Refusal {
  if (didNotRun(ran)) {
    const message = `On a corrupted state the ${role} ${describeEnding(ran.ending)}, which proves nothing${
      afterwards(ran)
    }`;
    return new Refusal("checker_not_falsified", message, FIX_MISSING_COMMAND);
  }
  return new Refusal(
    "checker_not_falsified",
    `The ${role} passed although every file in the state was corrupted, so it cannot fail`,
    "Make it read the files under $SIDEEYE_STATE_DIR, and exit non-zero when they are wrong (in a script, use set -e).",
  );
}

function rejectsStart(ran: Ran): Refusal {
  return new Refusal(
    "checker_rejects_initial_state",
    `On the clean starting state the check ${describeEnding(ran.ending)}${showOutput(ran.output)}`,
    didNotRun(ran)
      ? FIX_MISSING_COMMAND
      : "A kill can come before anything is written, so the check must accept the old state as well as the new.",
  );
}

function afterwards({ output }: Ran): string {
  return output.trim() ? showOutput(output) : "";
}
