// What explore, replay, preflight and demo share: their options, their progress line, and stopping cleanly.
import type { Options } from "../../../engine/api/options.ts";
import { Refusal } from "../../../engine/support/refusal.ts";
import { refusalReport } from "../../../engine/report/report.ts";
import type { Report } from "../../../engine/report/schema.ts";
import type { Arguments } from "../../arguments/arguments.ts";
import { printedLauncher } from "../../support/launcher.ts";
import { Outputs, type Result } from "../../output/outputs.ts";
import { ProgressLine } from "../../output/progress.ts";
import { renderRows } from "../../output/text/rows.ts";
import { warningRows } from "../../output/text/report.ts";
import { listenForStop, statusAfter, type StopSignal } from "../../support/signals.ts";
import { stderr } from "../../support/terminal.ts";

export function outputsOf(args: Arguments): Outputs {
  return new Outputs((flag) => args.one(flag));
}

/** Runs `work`, and delivers its result. On a signal the engine puts the state back, and the status is the shell's. */
export async function runAndDeliver(
  args: Arguments,
  outputs: Outputs,
  work: (options: Options, clearProgress: () => void) => Promise<Result>,
  whenStopped: (stop: Report) => Result = (stop) => stop,
): Promise<number> {
  const controller = new AbortController(), progress = new ProgressLine(stderr), warnings: string[] = [];
  listenForStop((signal) => controller.abort(signal));
  const options: Options = {
    ...optionsOf(args),
    signal: controller.signal,
    onProgress: (step) => progress.update(step),
    onWarning: (warning) => warnings.push(warning),
    onExcerpt: outputs.onExcerpt,
  };
  try {
    return await outputs.deliver(await work(options, () => progress.clear()).finally(() => progress.close()));
  } catch (error) {
    if (!controller.signal.aborted || error !== controller.signal.reason) throw error;
    stderr.write(
      renderRows(["STOPPED", "yellow", `by ${error}; the state is as it was found`], warningRows({ warnings }), stderr),
    );
    // Or an earlier run's files would stand for this one.
    const stop = new Refusal("environment", `Sideeye was stopped by ${error}`, "Run it again, with more time.");
    await outputs.deliverFiles(whenStopped(refusalReport(stop)));
    return statusAfter(error as StopSignal);
  }
}

export function powerOptionsOf(args: Arguments): Pick<Options, "powerLoss" | "maxStates"> {
  return { powerLoss: args.one("power-loss") as Options["powerLoss"], maxStates: args.number("max-states") };
}

export function optionsOf(args: Arguments): Options {
  return {
    work: args.one("work"),
    observe: args.one("observe") as Options["observe"],
    strategy: args.one("strategy") as Options["strategy"],
    ...powerOptionsOf(args),
    confirm: args.number("confirm"),
    depth: args.number("depth"),
    exhaustive: args.has("exhaustive"),
    jobs: args.number("jobs"),
    oracle: args.has("oracle") || args.has("oracle-fs-usage"),
    allowUnverified: args.has("allow-unverified"),
    noHooks: args.has("no-hooks"),
    shim: args.one("shim"),
    timeout: args.number("timeout"),
    stateUnder: args.one("state-under"),
    stopWhenOrphaned: args.has("stop-when-orphaned"),
    freshState: args.has("fresh-state"),
    privateCopy: args.has("private-copy"),
    inPlace: args.has("in-place"),
    saveCase: args.one("save-case"),
    launcher: printedLauncher,
  };
}
