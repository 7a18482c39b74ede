// A define made ready to explore: its state locked, isolated and set up, with the means to run its commands there.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { BY_PATH, close, Open, tryOpen } from "../../ffi/files.ts";
import { withHelper } from "../../ffi/helper.ts";
import type { NativeParts } from "../../ffi/native_parts.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { verifyApparatus } from "../define/apparatus.ts";
import type { Define } from "../define/define.ts";
import { faultsOf } from "../define/faults.ts";
import {
  DEFAULT_TIMEOUT_SECONDS,
  type Progress,
  refuseBadOptions,
  refuseIdleDepth,
  type Settings,
} from "../define/settings.ts";
import type { CheckSetting } from "../judge/checks/check_runner.ts";
import { describeEnding, showOutput } from "../process/ending.ts";
import { Server } from "../process/server.ts";
import { refuseTrouble } from "../process/server_trouble.ts";
import { CommandRunner, type Role } from "../record/command_runner.ts";
import { withHooks } from "../site/runtimes/hooks.ts";
import type { Snapshot } from "../state/disk/read_tree.ts";
import { Spool } from "../state/disk/stores.ts";
import { HeldState, type Holding } from "../state/held_state.ts";
import { storagePathOf } from "../state/private_copy.ts";
import { refuseUnsafeState, surroundings } from "../state/unsafe_states.ts";
import { commandEnvironment, inheritedEnvironment } from "../support/environment.ts";
import { dirname, resolve } from "../support/paths.ts";
import { makeLastingDirectory, makeWorkDirectory, realPath, workPath } from "../support/places.ts";
import { refuseMissingGate, refuseOtherPlatforms } from "../support/platform.ts";
import { Refusal } from "../support/refusal.ts";
import { TimeSlicer } from "../support/time_slicer.ts";
import { OperationRunner } from "./operation_runner.ts";
import { TrialRunner, TrialSpools } from "./trial_runner.ts";

export interface Workspace extends CheckSetting {
  settings: Settings;
  /** The work directory. */
  work: string;
  /** That of the commands. */
  environment: readonly Bytes[];
  slicer: TimeSlicer;
  operation: OperationRunner;
  trials: TrialRunner;
  warn(warning: string, topic?: string): void;
}

export type WorkspaceListener = Pick<Holding, "onIsolation" | "onOutside"> & Pick<Workspace, "warn">;

/** Validates, locks and sets up; runs `use`; and leaves everything as it was found, whatever happened. */
export async function withWorkspace<T>(
  define: Define,
  settings: Settings,
  listener: WorkspaceListener,
  use: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  refuseOtherPlatforms();
  refuseBadOptions(settings);
  refuseIdleDepth(define, settings);
  refuseMissingGate(settings);
  const { jobs = 1, timeout: timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, beforeOutsideChange } = settings,
    { warn } = listener;
  const slicer = new TimeSlicer(settings), progress = (progress: Progress): void => settings.onProgress?.(progress);
  return await withHelper(async (parts) => {
    const work = workPath(settings.work), statePath = realPath(define.state), keeperPath = parts.keeper;
    refuseUnsafeState(statePath, surroundings(work, dirname(dirname(parts.helper)), settings.stateUnder));
    const environment = commandEnvironment(inheritedEnvironment(settings.environment), define.env, statePath);
    verifyApparatus(define, environment, ["env"]);
    makeWorkDirectory(work);
    const wanted = faultsOf(define).includes("read-error") ? "all" : "changes";
    const hooked = settings.noHooks ? environment : await withHooks(environment, parts, wanted);
    const spool = Spool.temporary(work), trialSpools = new TrialSpools(work), shim = openShim(settings, parts);
    const isolation = settings.privateCopy ? "private-copy" : settings.inPlace ? "in-place" : undefined;
    try {
      settings.signal?.throwIfAborted();
      progress({ phase: "copying" });
      const lasting = makeLastingDirectory(work);
      const holding: Holding = {
        ...listener,
        lasting,
        work,
        keeperPath,
        isolation,
        spool,
        slicer,
        beforeOutsideChange,
      };
      return await HeldState.during(statePath, holding, async (state) => {
        const setting = { keeperPath, environment, cwd: define.cwd, timeoutSeconds, slicer, warn };
        const server = define.server && new Server(define.server, settings.timeout);
        const commands = new CommandRunner(state, setting, shim.path, server);
        const means = { define, settings, state, commands, progress };
        try {
          const start = await setUp(means, environment);
          const operation = new OperationRunner({
            ...means,
            setting: { ...setting, environment: hooked },
            start,
            spool,
            shimPath: shim.path,
          });
          const trials = new TrialRunner(operation, trialSpools);
          return await use({ ...means, work, environment, slicer, operation, trials, jobs, timeoutSeconds, warn });
        } finally {
          commands.close();
          server?.ports.close();
          progress({ phase: "restoring" });
        }
      });
    } finally {
      spool.close();
      trialSpools.close();
      shim.close();
    }
  });
}

function openShim({ shim }: Settings, parts: NativeParts): { path: string; close(): void } {
  if (shim === undefined) return { path: parts.shim, close: () => {} };
  const path = resolve(shim), fd = tryOpen(BY_PATH, fromText(path), Open.READ | Open.FOLLOW);
  if (fd < 0) {
    const nextStep = "Correct --shim, or drop it to use the built-in one.";
    throw new Refusal("environment", `The shim "${path}" cannot be read`, nextStep);
  }
  // LD_PRELOAD splits its value at spaces and colons.
  return { path: !IS_MACOS && /[\s:]/.test(path) ? `/proc/${Deno.pid}/fd/${fd}` : path, close: () => close(fd) };
}

type Means = Pick<Workspace, "define" | "settings" | "state" | "commands" | "progress">;

async function setUp({ define, settings, state, commands, progress }: Means, environment: Bytes[]): Promise<Snapshot> {
  if (settings.freshState) state.empty();
  const steps: [Role, string[] | undefined][] = [["server's init", define.server?.init], ["setup", define.setup]];
  for (const [role, argv] of steps) {
    if (!argv) continue;
    progress({ phase: "setup" });
    const manner = { server: role === "setup" ? commands.server?.onCleanState(true) : undefined };
    const { ending, output, server } = await commands.run(role, argv, manner);
    refuseTrouble(server, role, "setup_failed", "During setup");
    if (ending.code !== 0) {
      const variables = `SIDEEYE_STATE_DIR${Object.keys(define.env).length ? " and the define's env" : ""}`;
      const nextStep = `Run it by hand in "${define.cwd}" with ${variables} set, and correct it. ` +
        "It starts from what the state holds now.";
      throw new Refusal("setup_failed", `The ${role} ${describeEnding(ending)}${showOutput(output)}`, nextStep, ending);
    }
  }
  verifyApparatus(define, environment, ["preload", "pythonpath"], (path) => storagePathOf(state.directory, path));
  return await state.readStart(steps.some(([, argv]) => argv) || settings.freshState === true);
}
