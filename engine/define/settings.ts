import { Refusal } from "../support/refusal.ts";
import { z } from "../support/zod.ts";
import { butIs, firstComplaint } from "./complaints.ts";
import type { Define } from "./define.ts";
import { faultsOf, type InjectedFault } from "./faults.ts";
import { PERSISTENCE_MODELS, type PersistenceModel } from "./persistence_models.ts";

export const OBSERVE_MODES = ["syscalls", "supervised", "wrappers"] as const;
export type Observe = typeof OBSERVE_MODES[number];

export const STRATEGIES = ["journal", "rerun"] as const;
export type Strategy = typeof STRATEGIES[number];

export interface Progress {
  phase:
    | "copying"
    | "setup"
    | "recording"
    | "testing the check"
    | "judging"
    | "recording recoveries"
    | "confirming"
    | "recovery"
    | "restoring";
  /** The one that is being injected. */
  fault?: InjectedFault;
  done?: number;
  total?: number;
}

/** How a define is run. Each is the command line's flag of the same name. */
export interface Settings {
  /** Where cases and evidence go. Default: `$TMPDIR/sideeye-UID`. */
  work?: string;
  /** Default: `syscalls`, or `wrappers` where ptrace is denied. */
  observe?: Observe;
  /** Default: `journal`. */
  strategy?: Strategy;
  /** Judge what a power cut could leave under this model, and not only a kill. */
  powerLoss?: PersistenceModel;
  /** With `powerLoss`, how many states may be sampled. Default: 1,000,000. */
  maxStates?: number;
  /** Exactly this many real kills at the reported point. Default: until one reproduces, at most 5. */
  confirm?: number;
  /** With 2, the check is recorded on crashed worlds and crashed in its turn. Default: 1. */
  depth?: number;
  /** Inject a fault at every point, even where there are more than 100. */
  exhaustive?: boolean;
  /** How many checks or faulted runs go at once, each on its own copy of the state. Default: 1. */
  jobs?: number;
  /** Refuse to run without the kernel gate. */
  oracle?: boolean;
  /** Permit a PASS from the shim alone. */
  allowUnverified?: boolean;
  /** Load no hook into Node, and read no frames of Python or Ruby. Their calls then have no line. */
  noHooks?: boolean;
  /** Another preload library than the built-in one. */
  shim?: string;
  /** Seconds that each command may take. Default: 300. */
  timeout?: number;
  /** The state must lie strictly inside this directory. */
  stateUnder?: string;
  /** Stop once the parent process is gone. */
  stopWhenOrphaned?: boolean;
  /** Empty the state before setup. */
  freshState?: boolean;
  /** Give the commands a private copy even of an absent or empty state, and refuse where there can be none. */
  privateCopy?: boolean;
  /** Back the real directory up and work there, with no private copy. */
  inPlace?: boolean;
  /** On a FAIL, also write the case here, with paths relative to it. */
  saveCase?: string;
  /** What the commands inherit, before the define's `env` is applied. Default: this process's own. */
  environment?: Record<string, string>;
  /** The words that start Sideeye, for the commands that a report prints; or a function that finds them. */
  launcher?: string[] | (() => string[]);
  /** Aborting kills the commands, restores the state, and rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** @internal For the members of a suite that run side by side. */
  beforeOutsideChange?(): void;
}

export const DEFAULT_TIMEOUT_SECONDS = 300;

/** Each is built only for an option that is given. */
const OPTION_SCHEMAS = {
  observe: () => z.enum(OBSERVE_MODES, `must be one of ${OBSERVE_MODES.join(", ")}`),
  strategy: () => z.enum(STRATEGIES, `must be one of ${STRATEGIES.join(", ")}`),
  powerLoss: () => z.enum(PERSISTENCE_MODELS, `must be one of ${PERSISTENCE_MODELS.join(", ")}`),
  maxStates: () => z.int("must be a whole number").check(z.gte(1, "must be at least 1")),
  depth: () => z.literal([1, 2], "must be 1 or 2"),
  confirm: () => z.int("must be a whole number").check(z.gte(0, "must not be negative")),
  jobs: () => z.int("must be a whole number").check(z.gte(1, "must be at least 1")),
  timeout: () => z.number("must be a number of seconds").check(z.gt(0, "must be above 0")),
};

/** A second crash comes after a kill or a power cut, and while the check runs. */
export function refuseIdleDepth(define: Define, { depth, powerLoss }: Settings): void {
  if (depth !== 2) return;
  if (!define.check && !define.server) {
    throw new Refusal(
      "define_invalid",
      "--depth 2 crashes the check while it repairs a crashed world, and the define has no check",
      "Add a check that opens the files as the program does, or drop --depth 2.",
    );
  }
  if (!powerLoss && !faultsOf(define).includes("kill")) {
    throw new Refusal(
      "define_invalid",
      "--depth 2 follows a kill or a power cut, and neither is among the faults",
      "Add --fault kill or --power-loss, or drop --depth 2.",
    );
  }
}

export function refuseBadOptions(options: Settings): void {
  for (const [key, schema] of Object.entries(OPTION_SCHEMAS)) {
    if (options[key as keyof Settings] === undefined) continue;
    const parsed = z.object({ [key]: schema() }).safeParse(options);
    if (parsed.success) continue;
    const fault = firstComplaint(parsed.error.issues, options);
    throw new Refusal(
      "define_invalid",
      `The option "${fault.keys[0]}" ${fault.complaint}${butIs(fault)}`,
      "Correct that value.",
    );
  }
  if (options.powerLoss && options.strategy === "rerun") {
    throw new Refusal(
      "define_invalid",
      "--power-loss builds its states from one journal, and --strategy rerun from real kills, which lose nothing",
      "Drop one of the two flags.",
    );
  }
  if (options.privateCopy && options.inPlace) {
    throw new Refusal(
      "define_invalid",
      "--private-copy keeps the commands out of the real directory, and --in-place runs them there",
      "Drop one of the two flags.",
    );
  }
  if (options.oracle && options.observe === "wrappers") {
    throw new Refusal(
      "platform_unsupported",
      "--oracle demands a kernel witness, and --observe wrappers has none",
      "Drop one of the two flags.",
    );
  }
}
