// Runs the commands that are not recorded: setup, checks and recovery.
import type { Bytes } from "../../ffi/bytes.ts";
import { untilReadable } from "../../ffi/process.ts";
import type { Pace } from "../pace.ts";
import { type Ending, Refusal } from "../refusal.ts";
import { some } from "../words.ts";
import { showOutput } from "./ending.ts";
import { describeProcess, Keeper, type PrivateMount } from "./keeper.ts";

export interface CommandSetting {
  keeperPath: string;
  environment: readonly Bytes[];
  cwd?: string;
  /** Commands with a mount of their own run side by side. */
  mount?: PrivateMount;
  timeoutSeconds: number;
  pace: Pace;
  /** Warnings with one `topic` are given once. */
  warn(warning: string, topic?: string): void;
}

export interface Ran {
  ending: Ending;
  /** The end of stdout and stderr together. */
  output: string;
}

/** By the shell's statuses for a command that cannot run or is not found. */
export function didNotRun({ ending }: Ran): boolean {
  return ending.code === 126 || ending.code === 127;
}

const WAIT_MILLISECONDS = 20;

/** A command that may run many times. Starting a keeper costs more than a small check, so one serves every run. */
export class RepeatedCommand {
  readonly #role: string;
  readonly #argv: readonly string[];
  readonly #setting: CommandSetting;
  #keeper?: Keeper;

  constructor(role: string, argv: readonly string[], setting: CommandSetting) {
    this.#role = role;
    this.#argv = argv;
    this.#setting = setting;
  }

  /** Nothing that the command started is alive when this returns or throws. */
  async run(): Promise<Ran> {
    const role = this.#role, setting = this.#setting, { environment, cwd, mount, pace } = setting;
    const deadline = performance.now() + setting.timeoutSeconds * 1000;
    this.#keeper?.repeat();
    const keeper = this.#keeper ??= new Keeper(setting.keeperPath, {
      role,
      argv: this.#argv,
      environment,
      cwd,
      mount,
      repeats: true,
    });
    try {
      while (!keeper.ending) {
        if (pace.isDue) await pace.pause();
        if (mount) await untilReadable(keeper.control, WAIT_MILLISECONDS);
        keeper.listen(mount ? 0 : WAIT_MILLISECONDS);
        if (!keeper.ending && performance.now() > deadline) throw timedOut(role, setting, keeper.close());
      }
      const survivors = keeper.survivors().map(describeProcess);
      if (survivors.length) {
        setting.warn(`The ${role} left processes running, which were killed: ${some(survivors)}`, `${role} survivors`);
      }
      return { ending: keeper.ending, output: keeper.isIdle ? keeper.takeOutput() : keeper.close() };
    } finally {
      if (!keeper.isIdle) this.close();
    }
  }

  close(): void {
    this.#keeper?.close();
    this.#keeper = undefined;
  }
}

export async function runCommand(role: string, argv: readonly string[], setting: CommandSetting): Promise<Ran> {
  const command = new RepeatedCommand(role, argv, setting);
  try {
    return await command.run();
  } finally {
    command.close();
  }
}

export function timedOut(role: string, { timeoutSeconds }: CommandSetting, output: string): Refusal {
  return new Refusal(
    "child_timed_out",
    `The ${role} was still running after ${timeoutSeconds} s${showOutput(output)}`,
    "Raise --timeout if it is slow. If it hangs, note that its stdin is empty and that it has no terminal.",
  );
}
