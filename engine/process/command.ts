// Runs a command that is not recorded, and waits for it.
import type { Bytes } from "../../ffi/bytes.ts";
import { untilReadable } from "../../ffi/process.ts";
import { type Ending, Refusal } from "../support/refusal.ts";
import type { TimeSlicer } from "../support/time_slicer.ts";
import { some } from "../support/words.ts";
import { showOutput } from "./ending.ts";
import { describeProcess, Keeper, type Launch } from "./keeper.ts";
import { readReport, secondsAround, type Served, type ServerLaunch, supervised } from "./supervisor.ts";

export interface CommandSetting {
  keeperPath: string;
  environment: readonly Bytes[];
  cwd?: string;
  /** Whether other commands run at the same time, so that waiting must not block. */
  isConcurrent?: boolean;
  timeoutSeconds: number;
  /** Started before the command, and stopped after it. */
  server?: ServerLaunch;
  slicer: TimeSlicer;
  /** Warnings with one `topic` are given once. */
  warn(warning: string, topic?: string): void;
}

export interface Ran {
  ending: Ending;
  /** The end of stdout and stderr together. */
  output: string;
  server?: Served;
}

/** By the shell's statuses for a command that cannot run or is not found. */
export function didNotRun({ ending }: Ran): boolean {
  return ending.code === 126 || ending.code === 127;
}

const WAIT_MILLISECONDS = 20;

/** With `repeats`, one keeper serves every run, since starting one costs more than a small check. */
export class Command {
  readonly #launch: Launch;
  readonly #setting: CommandSetting;
  #keeper?: Keeper;

  constructor(launch: Omit<Launch, "environment" | "cwd">, setting: CommandSetting) {
    this.#launch = { ...launch, environment: setting.environment, cwd: setting.cwd };
    this.#setting = setting;
  }

  /** Nothing that the command started is alive when this returns or throws. */
  async run(): Promise<Ran> {
    const { role, repeats } = this.#launch,
      setting = this.#setting,
      { isConcurrent, slicer, server, keeperPath } = setting;
    const deadline = performance.now() + (setting.timeoutSeconds + secondsAround(server)) * 1000;
    this.#keeper?.repeat();
    const keeper = this.#keeper ??= new Keeper(keeperPath, supervised(this.#launch, server, keeperPath));
    try {
      while (!keeper.ending) {
        if (slicer.isDue) await slicer.pause();
        if (isConcurrent) await untilReadable(keeper.control, WAIT_MILLISECONDS);
        keeper.listen(isConcurrent ? 0 : WAIT_MILLISECONDS);
        if (!keeper.ending && performance.now() > deadline) throw timedOut(role, setting, keeper.close());
      }
      warnOfSurvivors(role, keeper.survivors().map(describeProcess), setting);
      const output = repeats && keeper.isIdle ? keeper.takeOutput() : keeper.close();
      return { ending: keeper.ending, ...readReport(output, this.#launch, server) };
    } finally {
      if (!keeper.isIdle) this.close();
    }
  }

  close(): void {
    this.#keeper?.close();
    this.#keeper = undefined;
  }
}

export function warnOfSurvivors(role: string, survivors: string[], { warn }: CommandSetting): void {
  if (!survivors.length) return;
  warn(`The ${role} left processes running, which were killed: ${some(survivors)}`, `${role} survivors`);
}

export function timedOut(role: string, { timeoutSeconds }: CommandSetting, output: string): Refusal {
  return new Refusal(
    "child_timed_out",
    `The ${role} was still running after ${timeoutSeconds} s${showOutput(output)}`,
    "Raise --timeout if it is slow. If it hangs, note that its stdin is empty and that it has no terminal.",
  );
}
