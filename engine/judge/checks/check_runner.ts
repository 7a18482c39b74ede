// The invariants that run a command on what is on disk: the check, and `rerun`.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import { describeEnding, lastLines, sameEnding, showOutput } from "../../process/ending.ts";
import { didNotRun, type Ran } from "../../process/command.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { CommandRunner } from "../../record/command_runner.ts";
import type { Recording } from "../../journal/journal.ts";
import { type Ending, Refusal } from "../../support/refusal.ts";
import { corrupted } from "../../state/probe.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { some } from "../../support/words.ts";
import { killAt } from "../../faults/rerun/rerun.ts";
import { sparedPaths } from "./spared.ts";
import type { Violation } from "../rules/windows.ts";

export class CheckRunner {
  readonly #workspace: Workspace;
  readonly #recording: Recording;
  readonly #touched: ReadonlySet<Bytes>;
  #cleanEndings: Ending[] = [];

  constructor(workspace: Workspace, recording: Recording, touched: ReadonlySet<Bytes>) {
    this.#workspace = workspace;
    this.#recording = recording;
    this.#touched = touched;
  }

  get hasCheck(): boolean {
    return this.#workspace.define.check !== undefined;
  }

  get reruns(): boolean {
    return this.#workspace.define.invariants.includes("rerun");
  }

  /** Proves that the check can fail and can pass, and learns how a clean second run ends. */
  async prepare(): Promise<void> {
    const workspace = this.#workspace, { check, expectedStatus } = workspace.define;
    if (check) {
      workspace.progress({ phase: "testing the check" });
      await this.falsify("check", () => this.#runCheck());
      const clean = await this.#checkStart();
      if (clean.ending.code !== 0) throw rejectsStart(clean, this.#recording.outsideWrites);
      workspace.facts.isCheckProved = true;
    }
    if (!this.reruns) return;
    workspace.state.show(this.#recording.final);
    workspace.state.outside.putBackOperation();
    this.#cleanEndings = [{ code: expectedStatus }, (await this.#runOperation()).ending];
  }

  /** Throws unless `run` fails on a corrupted state. */
  async falsify(role: string, run: () => Promise<Ran>): Promise<void> {
    const { define, state } = this.#workspace, { start, final } = this.#recording;
    // A check may read only what the operation creates, and the starting state has none of that to corrupt.
    const createsFiles = [...this.#touched].some((path) => isLeaf(final, path) && !isLeaf(start, path));
    let ran: Ran | undefined;
    for (const tree of createsFiles ? [start, final] : [start]) {
      const probe = corrupted(tree, sparedPaths(define, state.path, tree, this.#touched));
      if (!probe) continue;
      state.show(probe);
      ran = await run();
      if (ran.ending.code !== 0) break;
    }
    if (!ran) {
      throw new Refusal(
        "checker_not_falsified",
        `The state holds no file, before or after the operation, that could be corrupted to test the ${role}`,
        "Have setup write a file that the check reads.",
      );
    }
    if (ran.ending.code === 0 || didNotRun(ran)) throw notFalsified(role, ran);
  }

  async check(commands?: CommandRunner, variables?: Record<string, Bytes>): Promise<Violation | undefined> {
    const ran = await this.#runCheck(commands, variables);
    return ran.ending.code === 0 ? undefined : violation("checker", ran);
  }

  async rerun(commands?: CommandRunner): Promise<Violation | undefined> {
    try {
      const ran = await this.#runOperation(commands);
      return this.#cleanEndings.some((clean) => sameEnding(clean, ran.ending)) ? undefined : violation("stuck", ran);
    } catch (error) {
      // Waiting for ever on a stale lock is the commonest way to be stuck.
      if (!(error instanceof Refusal) || error.reason !== "child_timed_out") throw error;
      return { rule: "stuck", outcome: `was still running after ${this.#workspace.setting.timeoutSeconds} s` };
    }
  }

  /**
   * Runs each of the two that is configured. `showAgain` undoes whatever the check changed. Without `commands`, the
   * world is what a real kill left, and so are the files outside it.
   */
  async examine(
    showAgain: () => void,
    commands?: CommandRunner,
    variables?: Record<string, Bytes>,
  ): Promise<Violation[]> {
    const failure = this.hasCheck ? await this.check(commands, variables) : undefined;
    if (this.hasCheck && this.reruns) showAgain();
    if (this.reruns && commands === this.#workspace.commands) this.#workspace.state.outside.putBackOperation();
    return [failure ?? [], (this.reruns ? await this.rerun(commands) : undefined) ?? []].flat();
  }

  async #checkStart(): Promise<Ran> {
    const workspace = this.#workspace, recording = this.#recording;
    workspace.state.show(recording.start);
    const ran = await this.#runCheck();
    if (ran.ending.code === 0 || workspace.facts.strategy !== "rerun" || !recording.outsideWrites.length) return ran;
    // The files outside are as a whole run left them. A kill before the first call shows both sides at one moment.
    await workspace.state.read((await killAt(workspace, recording, 1)).run.final);
    return await this.#runCheck();
  }

  #runCheck(commands = this.#workspace.commands, variables?: Record<string, Bytes>): Promise<Ran> {
    this.#workspace.facts.checks++;
    return commands.run("check", this.#workspace.define.check!, variables);
  }

  #runOperation(commands = this.#workspace.commands): Promise<Ran> {
    return commands.run("repeated operation", this.#workspace.define.operation);
  }
}

function isLeaf(tree: Tree, path: Bytes): boolean {
  const kind = tree.lookup(path)?.kind;
  return kind === "file" || kind === "symlink";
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

function rejectsStart(ran: Ran, outsideWrites: Bytes[]): Refusal {
  const outside = outsideWrites.length
    ? ` It sees ${some(outsideWrites.map(toText))} as the whole run left that: if it reads there, use a larger state.`
    : "";
  return new Refusal(
    "checker_rejects_initial_state",
    `On the clean starting state the check ${describeEnding(ran.ending)}${showOutput(ran.output)}`,
    didNotRun(ran)
      ? FIX_MISSING_COMMAND
      : `A kill can come before anything is written, so the check must accept the old state as well as the new.${outside}`,
  );
}

function afterwards({ output }: Ran): string {
  return output.trim() ? showOutput(output) : "";
}
