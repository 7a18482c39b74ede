// Runs the commands that are not judged call by call: setup, checks, recovery, and the operation run again after a crash.
// Each is watched as closely as the safety of the user's files needs, and no more.
import { PART_FILES } from "../../ffi/build.ts";
import type { Bytes } from "../../ffi/bytes.ts";
import { birthTime, BY_PATH } from "../../ffi/files.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { Command, type CommandSetting, type Ran, warnOfSurvivors } from "../process/command.ts";
import { GateDenied, MountDenied } from "../process/keeper.ts";
import type { Server } from "../process/server.ts";
import { type Patience, PORT_VARIABLE, type ServerLaunch } from "../process/supervisor.ts";
import { cacheTest } from "../state/caches.ts";
import type { HeldState } from "../state/held_state.ts";
import type { Run } from "../state/made_files.ts";
import type { PrivateCopy } from "../state/private_copy.ts";
import { NeedsOneJob, NeedsRealDirectory, NeedsToRunAlone, type StateDirectory } from "../state/state_directory.ts";
import { withVariables } from "../support/environment.ts";
import { getOrMake } from "../support/maps.ts";
import { Refusal } from "../support/refusal.ts";
import { CallGuard } from "./call_guard.ts";
import { answerCall, commandFilter } from "./command_calls.ts";
import { OutputFile } from "./output_file.ts";
import { forTracing, record } from "./record.ts";
import type { SharedNames } from "./shared_names.ts";

export type Role = "server's init" | "setup" | "check" | "repeated operation" | "recovery command" | "recovery check";

export interface Manner {
  variables?: Record<string, Bytes>;
  /** Has the define's server started for the command. */
  server?: Patience;
  timeoutSeconds?: number;
}

/** One of several that run at once. They are numbered from 1. */
interface Job {
  number: number;
  copy: PrivateCopy;
  /** One for them all. */
  names: SharedNames;
}

/** What makes the recorder give up. A command that needs no verdict then runs without it. */
const BEYOND_THE_RECORDER: Refusal["reason"][] = [
  "unsupported_syscall_observed",
  "unresolvable_path",
  "unsupported_state_entry",
  "state_tree_too_large",
  "trace_too_large",
];

export class CommandRunner {
  /** Whether any check has used $SIDEEYE_OUTPUT, in whichever job. */
  hasUsedOutput = false;
  readonly server?: Server;
  readonly #job?: Job;
  readonly #state: HeldState;
  readonly #setting: CommandSetting;
  readonly #shimPath: string;
  readonly #copy?: PrivateCopy;
  readonly #isCache: (path: Bytes) => boolean;
  readonly #unwatched = new Set<Role>();
  /** Those that run many times, by role and manner. */
  readonly #commands = new Map<string, Command>();
  #mountedOn?: string;
  /** The first way of watching that this machine has not refused. */
  #watcher: "keeper" | "kernel gate" | "shim" = IS_MACOS ? "shim" : "keeper";
  #guard?: CallGuard;
  #outputFile?: OutputFile;

  /** With `job`, the commands get its copy in place of the state, and one that needs the real directory throws. */
  constructor(state: HeldState, setting: CommandSetting, shimPath: string, server?: Server, job?: Job) {
    this.#state = state;
    this.#setting = setting;
    this.#shimPath = shimPath;
    this.server = server;
    this.#job = job;
    this.#copy = job?.copy;
    this.#isCache = cacheTest(setting.environment, state.root);
  }

  on(job: Job): CommandRunner {
    return new CommandRunner(this.#state, { ...this.#setting, isConcurrent: true }, this.#shimPath, this.server, job);
  }

  /** For the setting of a command that is to have the server, on this runner's port. */
  serverLaunch(patience: Patience | undefined): ServerLaunch | undefined {
    return patience && this.server?.launch(this.#job?.number ?? 0, patience);
  }

  /** Nothing that the command started is alive when this returns or throws. */
  run(role: Role, argv: readonly string[], manner: Manner = {}): Promise<Ran> {
    return this.startingOver(async () => {
      try {
        return await this.#runOnce(role, argv, manner);
      } catch (error) {
        if (error instanceof NeedsRealDirectory && error.mustRunUnwatched) this.#unwatched.add(role);
        throw error;
      }
    });
  }

  /** Calls `run` again, from the same state, where it turns out to need the real directory. */
  async startingOver<T>(run: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        this.#guard = undefined;
        return await run();
      } catch (error) {
        if (error instanceof MountDenied) throw stateIsGone(this.#state.path, error);
        if (![NeedsRealDirectory, NeedsOneJob, NeedsToRunAlone].some((kind) => error instanceof kind)) throw error;
        this.close();
        this.#guard?.undo();
        if (this.#copy || !(error instanceof NeedsRealDirectory)) throw error;
        await this.#state.startOver(error);
      }
    }
  }

  /** For the next run of a command. */
  newGuard(role: string, run: Run): CallGuard {
    const state = this.#state, directory = this.#directory;
    return this.#guard = new CallGuard({ ...run, role, state, directory, isCache: this.#isCache, job: this.#job });
  }

  get outputFile(): OutputFile {
    return this.#outputFile ??= new OutputFile(this.#state.makeTemporaryDirectory());
  }

  close(): void {
    this.#outputFile?.close();
    for (const command of this.#commands.values()) command.close();
    this.#commands.clear();
  }

  get #directory(): StateDirectory {
    return this.#copy ?? this.#state.directory;
  }

  async #runOnce(role: Role, argv: readonly string[], manner: Manner): Promise<Ran> {
    const state = this.#state, directory = this.#directory;
    if (this.#unwatched.has(role)) {
      state.ownWrites!.hasBlindSpot = true;
      return await new Command({ role, argv, watchdog: state.watchdog }, this.#settingFor(manner)).run();
    }
    // Where others may write to the same files, only the very bytes tell whose a change is.
    const needsBytes = (directory.isolation === "in-place" && directory.isShared) ||
      (role === "repeated operation" && state.outside.hasOperationFiles && !this.#copy);
    const watcher = this.#watcher === "keeper" && needsBytes ? "kernel gate" : this.#watcher;
    try {
      return watcher === "keeper"
        ? await this.#runUnderKeeper(role, argv, manner)
        : await this.#runUnderRecorder(role, argv, this.#settingFor(manner), watcher === "shim");
    } catch (error) {
      if (!(error instanceof GateDenied)) throw error;
      this.#watcher = watcher === "keeper" ? "kernel gate" : "shim";
      throw new NeedsRealDirectory(`commands cannot be watched here (${error.message})`);
    }
  }

  #settingFor(manner: Manner): CommandSetting {
    const port = this.server && { [PORT_VARIABLE]: String(this.server.ports.of(this.#job?.number ?? 0)) };
    return {
      ...this.#setting,
      environment: withVariables(this.#setting.environment, { ...port, ...manner.variables }),
      timeoutSeconds: manner.timeoutSeconds ?? this.#setting.timeoutSeconds,
      server: this.serverLaunch(manner.server),
    };
  }

  async #runUnderKeeper(role: Role, argv: readonly string[], manner: Manner): Promise<Ran> {
    const directory = this.#directory, repeats = role === "check" || role === "repeated operation";
    const mount = directory.isolation === "private-copy" ? directory.mount : undefined;
    // Where someone replaces the real directory, the copy comes unmounted for a keeper that was there before.
    const mountedOn = mount && `${mount.copy} ${birthTime(BY_PATH, mount.place)}`;
    if (mountedOn !== this.#mountedOn) this.close();
    this.#mountedOn = mountedOn;
    const launch = {
      role,
      argv,
      mount,
      repeats,
      watchdog: this.#state.watchdog,
      answer: () => answerCall(this.#guard!),
    };
    const make = (): Command => {
      const setting = this.#settingFor(manner);
      const filter = commandFilter(false, !repeats, setting.isConcurrent),
        environment = forTracing(setting.environment);
      return new Command({ ...launch, filter }, { ...setting, environment });
    };
    const isOperation = role === "repeated operation";
    const guard = this.newGuard(role, { isOperation, seesEnds: false, seesReads: !repeats });
    try {
      return await (repeats ? getOrMake(this.#commands, JSON.stringify([role, manner]), make) : make()).run();
    } finally {
      guard.end();
    }
  }

  async #runUnderRecorder(role: Role, argv: readonly string[], setting: CommandSetting, byShim: boolean): Promise<Ran> {
    const state = this.#state, isOperation = role === "repeated operation";
    const seesReads = !byShim && role !== "check" && !isOperation;
    if (byShim) state.ownWrites!.hasBlindSpot = true;
    const recording = await record({
      argv,
      role,
      unjudged: { seesReads },
      observe: byShim ? "wrappers" : "supervised",
      shimPath: this.#shimPath,
      directory: state.directory,
      start: state.snapshot,
      spool: state.commandSpool,
      watchdog: state.watchdog,
      guard: this.newGuard(role, { isOperation, seesEnds: true, seesReads }),
      setting,
    }).catch((error) => {
      if (isOperation || !(error instanceof Refusal) || !BEYOND_THE_RECORDER.includes(error.reason)) throw error;
      throw new NeedsRealDirectory(`the ${role} cannot be followed`, true);
    });
    if (byShim && !isOperation && recording.ending.code !== 0 && recording.output.includes(PART_FILES.shim)) {
      throw new NeedsRealDirectory(`the ${role} cannot load the shim`, true);
    }
    state.noteLeftByCommand(recording.final);
    warnOfSurvivors(role, recording.survivors, setting);
    return recording;
  }
}

function stateIsGone(state: string, error: MountDenied): Refusal {
  return new Refusal(
    "state_changed_unaccounted",
    `The copy can no longer be mounted at "${state}" (${error.message})`,
    "Another program has moved or removed that directory. Run the same command again once it is back.",
  );
}
