// Shows that a check can fail, by running it on a state that is corrupted on purpose.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import { Signal } from "../../../ffi/process.ts";
import type { Define } from "../../define/define.ts";
import type { Recording } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { didNotRun, type Ran } from "../../process/command.ts";
import { describeEnding, showOutput } from "../../process/ending.ts";
import type { Role } from "../../record/command_runner.ts";
import type { HeldState } from "../../state/held_state.ts";
import { corrupted } from "../../state/probe.ts";
import { Refusal } from "../../support/refusal.ts";
import { some } from "../../support/words.ts";
import type { Circumstances } from "./circumstances.ts";
import type { Proof } from "./proof.ts";
import { sparedPaths } from "./spared.ts";

interface Subject {
  define: Define;
  state: HeldState;
  recording: Recording;
  touched: ReadonlySet<Bytes>;
  /** It may turn true during a run. */
  readsOutput(): boolean;
}

export async function falsify(
  { define, state, recording, touched, readsOutput }: Subject,
  role: Role,
  run: (circumstances: Circumstances) => Promise<Ran>,
): Promise<Proof> {
  const { start, final, stdout } = recording;
  // A check may read only what the operation creates, and the starting state has none of that to corrupt.
  const createsFiles = [...touched].some((path) => isLeaf(final, path) && !isLeaf(start, path));
  const isOnlyStart = role === "check" && !define.check;
  let ran: Ran | undefined, hasStarted = true;
  for (const tree of [start, final]) {
    // And it may ask only for what was acknowledged.
    if (tree === final && !createsFiles && !(readsOutput() && stdout?.length)) break;
    const probe = corrupted(tree, sparedPaths(define, state.path, tree, touched));
    if (!probe) continue;
    state.show(probe);
    const printed = tree === final ? stdout : undefined;
    ran = await run({ stdout: printed, probe: "served" });
    hasStarted = ran.server?.wasReady ?? true;
    if (!hasStarted && isOnlyStart) return "start";
    if (!hasStarted) {
      // The check has not run at all. One that passes here too, with no server, can never fail.
      state.show(probe);
      ran = await run({ stdout: printed, probe: "alone" }).catch(asKilled);
    }
    // A server that dies there says nothing of the check.
    if (ran.ending.code !== 0) break;
  }
  if (isOnlyStart) return "nothing";
  if (!ran) {
    throw new Refusal(
      "checker_not_falsified",
      `The state holds no file, before or after the operation, that could be corrupted to test the ${role}`,
      "Have setup write a file that the check reads.",
    );
  }
  if (ran.ending.code === 0 || didNotRun(ran)) throw notFalsified(role, ran, hasStarted);
  return hasStarted ? "check" : "absence";
}

function isLeaf(tree: Tree, path: Bytes): boolean {
  const kind = tree.lookup(path)?.kind;
  return kind === "file" || kind === "symlink";
}

function asKilled(error: unknown): Ran {
  if (!(error instanceof Refusal) || error.reason !== "child_timed_out") throw error;
  return { ending: { signal: Signal.SIGKILL }, output: "" };
}

const FIX_MISSING_COMMAND = "A command in it was not found or cannot run. Run it by hand, and correct that.";

function notFalsified(role: string, ran: Ran, hasStarted: boolean): Refusal {
  if (didNotRun(ran)) {
    const message = `On a corrupted state the ${role} ${describeEnding(ran.ending)}, which proves nothing${
      afterwards(ran)
    }`;
    return new Refusal("checker_not_falsified", message, FIX_MISSING_COMMAND);
  }
  const advice = ran.server || !hasStarted
    ? "Make it ask the server at $SIDEEYE_PORT for what setup stored, and exit non-zero when that is wrong"
    : "Make it read the files under $SIDEEYE_STATE_DIR, and exit non-zero when they are wrong";
  return new Refusal(
    "checker_not_falsified",
    `The ${role} passed although every file in the state was corrupted${
      hasStarted ? "" : " and no server was running"
    }, so it cannot fail`,
    `${advice} (in a script, use set -e).`,
  );
}

export function rejectsStart(ran: Ran, outsideWrites: Bytes[]): Refusal {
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
